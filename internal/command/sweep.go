package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/command/worker"
	"github.com/taco-go/taco/kernelcache"
)

const sweepUsage = `taco-go sweep "PROGRAM"... -each=A:FOLDER -csv=FILE [flags]
taco-go sweep -program=NAME:TEXT... -vary=NAME:V1,V2... [-each=A:FOLDER] [flags]

Runs each program, with each combination of values, on every file, and writes a CSV row for
each run. A run that fails is a row that says why, and the sweep goes on.
Of programs with one name or none, a file gets the one that gives A as many indices as it has,
and each -setup goes with the programs whose orders it fits.
In -i, -o and -expect, {name} stands for the file's name without its extension.

  taco-go sweep "y(i) = A(i,j) * x(j)" -each=A:matrices -g=x:r -csv=spmv.csv \
    -vary=format:csr,coo -f=A:{format} -time=10 -timeout=60s -plot=spmv.svg`

func sweepCommand(ctx context.Context, c console, args []string) error {
	if worker.Started() {
		return serveRuns()
	}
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
	if err := s.prepare(texts, clusterOf(ctx)); err != nil {
		return err
	}
	s.warnOfDroppedPaths(flagsGiven(s.flags(), args))
	if cl := clusterOf(ctx); cl != nil {
		return s.runShared(ctx, cl)
	}
	table, todo, err := s.begin(ctx)
	if err != nil {
		return err
	}
	err = s.runAll(ctx, todo, table.Append)
	if err == nil {
		err = s.draw(ctx, table)
	}
	s.conclude(s.stats())
	return errors.Join(err, table.Close())
}

// begin returns the table, and the runs of this shard that have no row in it.
func (s *sweeper) begin(ctx context.Context) (*sweep.Table, []sweep.Run, error) {
	items, err := s.list(ctx)
	if err != nil {
		return nil, nil, err
	}
	runs := s.shard.Runs(sweep.Runs(items, len(s.trials)))
	table, kept, err := s.openTable(runs)
	if err != nil {
		return nil, nil, err
	}
	if s.plot != "" {
		table.Retain()
	}
	todo := kept.Remaining(runs, s.cases(), func(message string) { s.warn(s.csv + ": " + message) })
	s.skipped = len(runs) - len(todo)
	return table, todo, nil
}

func (s *sweeper) openTable(runs []sweep.Run) (table *sweep.Table, kept sweep.Kept, err error) {
	switch heading := sweep.Heading(s.variables); {
	case s.streams():
		table, err = sweep.Stream(s.out, heading)
	case s.resume:
		table, kept, err = sweep.Open(s.csv, heading, nil)
	case s.shard.Count > 1: // the rows that stay are those of other shards
		table, _, err = sweep.Open(s.csv, heading, sweep.Replacing(runs, s.cases()))
	default:
		table, err = sweep.Create(s.csv, heading)
	}
	return table, kept, err
}

func (s *sweeper) runAll(ctx context.Context, runs []sweep.Run, record func(sweep.Row) error) error {
	defer s.progress.Hide()
	s.progress.Total = len(runs)
	for n, run := range runs {
		t := s.trials[run.Case]
		title := strings.TrimSpace(run.Name + " " + t.Case.String())
		s.progress.Show(title)
		row, err := s.row(ctx, t, task{Item: run.Item, More: n+1 < len(runs) && runs[n+1].Item == run.Item})
		if ctx.Err() != nil { // the run is not to blame, so it gets no row
			return fmt.Errorf("%w; -resume goes on from %s", context.Cause(ctx), title)
		}
		if s.streams() {
			s.progress.Hide()
		}
		if err == nil {
			err = record(row)
		}
		if err != nil {
			return err
		}
		s.progress.Counts[row.Status]++
	}
	return nil
}

// row makes one run. Whatever goes wrong with that is in the row; an error means that no run can be made.
func (s *sweeper) row(ctx context.Context, t *trial, work task) (sweep.Row, error) {
	var err error
	if work.Inputs, err = s.locateInputs(ctx, t, work.Item); err != nil {
		return failed(t.blankRow(work.Item), err), nil
	}
	if t.timeout > 0 {
		return s.supervisor.row(ctx, t, work)
	}
	return s.runner.row(ctx, t, work, func(*sweep.Input) {}), nil
}

func (s *sweeper) stats() kernelcache.Stats { return addStats(s.runner.stats(), s.supervisor.stats()) }

func addStats(a, b kernelcache.Stats) kernelcache.Stats {
	return kernelcache.Stats{Hits: a.Hits + b.Hits, Misses: a.Misses + b.Misses, Compiles: a.Compiles + b.Compiles,
		Evictions: a.Evictions + b.Evictions, Loaded: a.Loaded + b.Loaded, CompileTime: a.CompileTime + b.CompileTime}
}

// conclude prints the closing line.
func (s *sweeper) conclude(stats kernelcache.Stats) {
	out, unit, earlier := s.out, "runs", ""
	if s.streams() {
		out = s.errs
	}
	if len(s.trials) == 1 && s.operand != "" {
		unit = "files"
	}
	if s.skipped > 0 {
		earlier = fmt.Sprintf(", %d done before", s.skipped)
	}
	fmt.Fprintf(out, "%d %s in %v: %v%s; kernel cache: %d hits, %d misses, %d compiles, %d evictions, %d loaded\n",
		s.progress.Done(), unit, s.progress.Elapsed().Round(time.Millisecond), s.progress.Counts, earlier,
		stats.Hits, stats.Misses, stats.Compiles, stats.Evictions, stats.Loaded)
}
