package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/kernelcache"
)

const sweepUsage = `taco-go sweep "PROGRAM"... -each=A:FOLDER -csv=FILE [flags]

Runs a program on every file in one process, and writes a CSV row for each.
A file that cannot be read or run is a row with an error, and the sweep goes on.
With several programs, each file gets the one that gives A as many indices as it has.
In -i and -o, {name} stands for the file's name without its extension.

  taco-go sweep "y(i) = A(i,j) * x(j)" -each=A:matrices -g=x:r -csv=spmv.csv`

func sweepCommand(ctx context.Context, c console, args []string) error {
	s := newSweeper(c)
	texts, err := parseFlags(s.flags(), args)
	if err != nil {
		return err
	}
	if s.help {
		fmt.Fprint(c.out, usage(sweepUsage, s.flags()))
		return nil
	}
	defer s.close()
	s.shareHost(clusterOf(ctx))
	if err := s.prepare(texts); err != nil {
		return err
	}
	flags := flagsGiven(s.flags(), args)
	s.warnOfDroppedPaths(flags)
	s.fingerprint = s.fingerprintOf(texts, flags)
	if cl := clusterOf(ctx); cl != nil {
		return s.runShared(ctx, cl)
	}
	items, err := s.list(ctx)
	if err != nil {
		return err
	}
	table, todo, err := s.openTable(items)
	if err != nil {
		return err
	}
	s.progress.Total = len(todo)
	err = errors.Join(s.runAll(ctx, todo, table.Append), table.Close())
	s.conclude(s.engine.Stats(), len(items)-len(todo))
	return err
}

func (s *sweeper) runAll(ctx context.Context, items []sweep.Item, record func(sweep.Row) error) error {
	defer s.progress.Hide()
	for _, item := range items {
		s.progress.Show(item.Name)
		row := s.row(ctx, item)
		if ctx.Err() != nil { // the file is not to blame, so it gets no row
			return fmt.Errorf("%w; -resume goes on from %s", context.Cause(ctx), item.Name)
		}
		if s.streams() {
			s.progress.Hide()
		}
		if err := record(row); err != nil {
			return err
		}
		s.progress.Count(row)
	}
	return nil
}

// conclude prints the closing line.
func (s *sweeper) conclude(stats kernelcache.Stats, skipped int) {
	out, progress, earlier := s.out, s.progress, ""
	if s.streams() {
		out = s.errs
	}
	if skipped > 0 {
		earlier = fmt.Sprintf(", %d done before", skipped)
	}
	fmt.Fprintf(out, "%d files in %v: %d ok, %d failed%s; kernel cache: %d hits, %d misses, %d compiles, %d evictions, %d loaded\n",
		progress.Done, progress.Elapsed().Round(time.Millisecond), progress.Done-progress.Failed, progress.Failed, earlier,
		stats.Hits, stats.Misses, stats.Compiles, stats.Evictions, stats.Loaded)
}
