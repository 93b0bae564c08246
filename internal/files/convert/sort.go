package convert

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// mostRuns bounds the files that one merge has open.
const mostRuns = 200

// sorter orders any number of entries within a budget: it sorts as many as fit,
// writes them out as a run, and merges the runs. Repeats keep their order.
type sorter struct {
	env     storage.Env
	scratch string
	dims    []int64
	modes   []int // slowest first
	values  scalar.Type
	written int // runs so far
}

// sorted returns the stream of source's count entries in order.
func (s *sorter) sorted(ctx context.Context, source stream, count int64) stream {
	return func(emit func(*storage.Entries) error) error {
		room := s.env.Budget.Left()
		capacity := max(1, min(count, room/s.bytesAnEntry()))
		if capacity >= count {
			return s.inRuns(source, capacity, func(run stream) error { return run(emit) })
		}
		var runs []string
		err := s.inRuns(source, capacity, func(run stream) error {
			path, err := s.spool(run)
			runs = append(runs, path)
			return err
		})
		if err != nil {
			return err
		}
		width := int(min(max(room/2/readerBytes(len(s.dims), s.values), 2), mostRuns))
		if runs, err = s.reduce(ctx, runs, width); err != nil {
			return err
		}
		return s.merged(ctx, runs)(emit)
	}
}

// bytesAnEntry counts an entry, and its share of the spare array that sorting takes.
func (s *sorter) bytesAnEntry() int64 {
	size := s.values.Size() + max(8, s.values.Size())
	for _, extent := range s.dims {
		size += storage.CoordinateType(extent).Size()
	}
	return int64(size)
}

// inRuns passes source on in sorted runs of capacity entries, and a shorter last one.
func (s *sorter) inRuns(source stream, capacity int64, pass func(run stream) error) error {
	buffer, err := storage.NewEntries(s.env.Budget, s.dims, s.values, capacity)
	if err != nil {
		return err
	}
	defer func() {
		for _, a := range buffer.Arrays() {
			memory.Discard(s.env.Budget, a.Bytes)
		}
	}()
	held, wide := 0, newBatch(len(s.dims), s.values)
	flush := func() error {
		run := buffer.Slice(0, held)
		if err := run.Sort(s.env, s.modes); err != nil {
			return err
		}
		held = 0
		return pass(batches(run, wide))
	}
	err = source(func(batch *storage.Entries) error {
		for done := 0; done < batch.Len(); {
			if held == buffer.Len() {
				if err := flush(); err != nil {
					return err
				}
			}
			n := min(batch.Len()-done, buffer.Len()-held)
			for mode, coords := range batch.Coords {
				buffer.Coords[mode].Slice(held, held+n).CopyIndices(coords.Slice(done, done+n))
			}
			copy(buffer.Values.Slice(held, held+n).Bytes, batch.Values.Slice(done, done+n).Bytes)
			held, done = held+n, done+n
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func (s *sorter) spool(run stream) (string, error) {
	s.written++
	path := filepath.Join(s.scratch, "run-"+strconv.Itoa(s.written))
	_, err := writeSpool(path, run)
	return path, err
}

// reduce merges neighbouring runs until at most width are left.
func (s *sorter) reduce(ctx context.Context, runs []string, width int) ([]string, error) {
	for len(runs) > width {
		var longer []string
		for group := range slices.Chunk(runs, width) {
			path, err := s.spool(s.merged(ctx, group))
			if err != nil {
				return nil, err
			}
			longer = append(longer, path)
		}
		runs = longer
	}
	return runs, nil
}

// merged streams the entries of runs in order, and removes the runs.
func (s *sorter) merged(ctx context.Context, runs []string) stream {
	return func(emit func(*storage.Entries) error) error {
		var heap cursors
		for number, path := range runs {
			reader, err := openSpool(path, len(s.dims), s.values)
			if err != nil {
				return err
			}
			defer os.Remove(path)
			defer reader.file.Close()
			c := &cursor{reader: reader, number: number, modes: s.modes, key: make([]int64, len(s.modes))}
			if err := c.advance(); err != nil {
				return err
			}
			heap = append(heap, c)
		}
		slices.SortFunc(heap, (*cursor).compare) // a sorted list is a heap
		for batch := newBatch(len(s.dims), s.values); len(heap) > 0; {
			count, err := heap.take(batch)
			if err != nil || ctx.Err() != nil {
				return errors.Join(err, context.Cause(ctx))
			}
			if err := emit(batch.Slice(0, count)); err != nil {
				return err
			}
		}
		return nil
	}
}

// cursor stands on one entry of a run.
type cursor struct {
	reader *spoolReader
	number int // of the run, which breaks ties
	modes  []int
	batch  *storage.Entries // nil at the run's end
	at     int
	size   int     // of batch
	key    []int64 // the entry's coordinates, slowest first
}

func (c *cursor) advance() (err error) {
	if c.at++; c.at >= c.size {
		if c.batch, err = c.reader.next(); c.batch == nil {
			return err
		}
		c.at, c.size = 0, c.batch.Len()
	}
	for level, mode := range c.modes {
		c.key[level] = storage.View[int64](c.batch.Coords[mode])[c.at]
	}
	return nil
}

func (c *cursor) compare(other *cursor) int {
	for level, coordinate := range c.key {
		if coordinate != other.key[level] {
			return int(coordinate - other.key[level])
		}
	}
	return c.number - other.number
}

// cursors is a binary heap, least first.
type cursors []*cursor

// take moves the least entries into batch, and returns how many.
func (h *cursors) take(batch *storage.Entries) (count int, err error) {
	size := batch.Values.Type.Size()
	for ; count < batchSize && len(*h) > 0; count++ {
		least := (*h)[0]
		for level, mode := range least.modes {
			storage.View[int64](batch.Coords[mode])[count] = least.key[level]
		}
		copy(batch.Values.Bytes[count*size:][:size], least.batch.Values.Bytes[least.at*size:])
		if err := least.advance(); err != nil {
			return 0, err
		}
		if last := len(*h) - 1; least.batch == nil {
			(*h)[0], *h = (*h)[last], (*h)[:last]
		}
		h.sink()
	}
	return count, nil
}

// sink moves the first cursor down to its place.
func (h cursors) sink() {
	for parent, child := 0, 1; child < len(h); parent, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].compare(h[child]) < 0 {
			child++
		}
		if h[parent].compare(h[child]) < 0 {
			return
		}
		h[parent], h[child] = h[child], h[parent]
	}
}
