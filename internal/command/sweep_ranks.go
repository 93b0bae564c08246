package command

import (
	"context"
	"errors"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/kernelcache"
)

// tally is what a rank has to tell the first one after its share of a sweep.
type tally struct {
	Done, Failed int
	Stats        kernelcache.Stats
	Rows         []sweep.Row // those that it could not write itself
}

// runShared runs a rank's share of the items. Each rank adds its own rows to a table
// in a file, so that a job that is killed can be resumed.
func (s *sweeper) runShared(ctx context.Context, cl *cluster) (err error) {
	var items, todo []sweep.Item
	var table *sweep.Table
	if cl.Rank == 0 {
		if items, err = s.list(ctx); err != nil {
			return err
		}
		if table, todo, err = s.openTable(items); err != nil {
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
		table, _, err = sweep.Open(s.csv, nil, sweep.KeepAll)
	}
	if err != nil {
		return err
	}
	if err := cl.Barrier(); err != nil { // opening a table trims it, so no row may be under way
		return err
	}
	var mine tally
	record := func(row sweep.Row) error { mine.Rows = append(mine.Rows, row); return nil }
	if table != nil {
		record = table.Append
	}
	if err := s.runAll(ctx, sweep.Shard{Index: cl.Rank, Count: cl.Size}.Of(todo), record); err != nil {
		return err
	}
	mine.Done, mine.Failed, mine.Stats = s.progress.Done, s.progress.Failed, s.engine.Stats()
	tallies, err := ranks.Gather(cl.Group, mine)
	if err != nil || cl.Rank > 0 {
		return err
	}
	return s.concludeShared(table, tallies, len(items)-len(todo))
}

func (s *sweeper) concludeShared(table *sweep.Table, tallies []tally, skipped int) error {
	stats := tallies[0].Stats
	for _, t := range tallies[1:] {
		for _, row := range t.Rows {
			if err := table.Append(row); err != nil {
				return err
			}
		}
		s.progress.Done, s.progress.Failed = s.progress.Done+t.Done, s.progress.Failed+t.Failed
		stats.Hits, stats.Misses, stats.Compiles = stats.Hits+t.Stats.Hits, stats.Misses+t.Stats.Misses, stats.Compiles+t.Stats.Compiles
		stats.Evictions, stats.Loaded = stats.Evictions+t.Stats.Evictions, stats.Loaded+t.Stats.Loaded
	}
	s.conclude(stats, skipped)
	return nil
}
