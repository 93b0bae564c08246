package command

import (
	"context"
	"errors"
	"slices"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/kernelcache"
)

// tally is what a rank has to tell the first one after its share of a sweep.
type tally struct {
	Counts sweep.Counts
	Stats  kernelcache.Stats
	Rows   []sweep.Row // those that it could not write itself
}

// runShared makes a rank's share of the runs. Each rank adds its own rows to a table
// in a file, so that a job that is killed can be resumed.
func (s *sweeper) runShared(ctx context.Context, cl *cluster) (err error) {
	if err := s.checkSameCases(cl); err != nil {
		return err
	}
	var todo []sweep.Run
	var table *sweep.Table
	if cl.Rank == 0 {
		if table, todo, err = s.begin(ctx); err != nil {
			return err
		}
	}
	defer func() {
		if table != nil {
			err = errors.Join(err, table.Close())
		}
	}()
	todo, err = ranks.FromFirst(cl.Group, todo)
	if err == nil && cl.Rank > 0 && !s.streams() {
		table, _, err = sweep.Open(s.csv, sweep.Heading(s.variables), nil)
	}
	if err != nil {
		return err
	}
	if err := cl.Barrier(); err != nil { // opening a table trims it, so no row may be under way
		return err
	}
	mine := tally{Counts: s.progress.Counts}
	record := func(row sweep.Row) error { mine.Rows = append(mine.Rows, row); return nil }
	if table != nil {
		record = table.Append
	}
	if err := s.runAll(ctx, sweep.Shard{Index: cl.Rank, Count: cl.Size}.Runs(todo), record); err != nil {
		return err
	}
	mine.Stats = s.stats()
	tallies, err := ranks.Gather(cl.Group, mine)
	if err != nil || cl.Rank > 0 {
		return err
	}
	return s.concludeShared(ctx, table, tallies)
}

// checkSameCases finds out ranks that have read different files of programs.
func (s *sweeper) checkSameCases(cl *cluster) error {
	first, err := ranks.FromFirst(cl.Group, s.cases())
	if err == nil && !slices.EqualFunc(first, s.cases(), func(a, b sweep.Case) bool { return a.Fingerprint == b.Fingerprint }) {
		return errors.New("the ranks find different programs under the same names; put the files that -program names where all ranks share them")
	}
	return err
}

func (s *sweeper) concludeShared(ctx context.Context, table *sweep.Table, tallies []tally) error {
	stats := tallies[0].Stats
	for _, t := range tallies[1:] {
		for _, row := range t.Rows {
			if err := table.Append(row); err != nil {
				return err
			}
		}
		for status, count := range t.Counts {
			s.progress.Counts[status] += count
		}
		stats = addStats(stats, t.Stats)
	}
	defer s.conclude(stats)
	return s.draw(ctx, table)
}
