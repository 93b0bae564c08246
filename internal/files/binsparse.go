package files

import (
	"fmt"
	"sort"
	"strings"

	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file reads a Binsparse tensor, whatever its container.

// structures maps Binsparse's words for a symmetry, less the triangle's name.
var structures = map[string]symmetry{"": general, "symmetric": symmetric, "skew_symmetric": skew, "hermitian": hermitian}

func binsparseContent(s *Source, f *binsparse.File) (*content, error) {
	structure, known := structures[strings.TrimSuffix(strings.TrimSuffix(f.Structure, "_lower"), "_upper")]
	if !known || structure != general && f.Format.IsDense() {
		return nil, fmt.Errorf("the structure %.40q is not known for format %s", f.Structure, f.Format)
	}
	c := &content{symmetry: structure, kept: true, load: func() (*storage.Tensor, error) { return f.Tensor(s.env) }}
	if c.Header = (Header{Dims: f.Dims, Type: f.Type, Fill: f.Fill, Count: f.Stored, Dense: f.Format.IsDense()}); len(f.Dims) > 0 {
		c.scan = func(yield yield) error { return scanSlabs(s.env, f, yield) }
	}
	return c, nil
}

// scanSlabs reads a tensor in slabs of a few batches, so that its pages need not all be in memory.
func scanSlabs(env storage.Env, f *binsparse.File, yield yield) error {
	const entries, fibers = 4 * batchLength, 8 * batchLength
	mode := f.Format.Mode(0)
	var room scratch
	for begin, extent := int64(0), f.Dims[mode]; begin < extent && f.Stored > 0; {
		span, enough := extent-begin, f.EntriesBefore(begin)+entries
		if f.Format.Kind(0).Full() {
			span = min(span, fibers)
		}
		end := begin + max(1, gallop(span, func(n int64) bool { return f.EntriesBefore(begin+n+1) > enough }))
		slab, err := f.Slab(storage.Env{Budget: slabBudget(env), Threads: env.Threads}, begin, end)
		if err != nil {
			return err
		}
		err = room.scan(slab, func(batch *storage.Entries) error {
			shift(batch.Coords[mode], begin)
			return yield(batch)
		})
		if err != nil {
			return err
		}
		begin = end
	}
	return nil
}

// slabBudget bounds a part of a file that is dropped before the next is read.
func slabBudget(env storage.Env) *memory.Budget {
	return memory.NewBudget(max(env.Budget.Left(), 16<<20))
}

// gallop is sort.Search that looks little beyond its answer, so that a compressed array is read in order.
func gallop(count int64, reached func(int64) bool) int64 {
	bound := int64(1)
	for bound < count && !reached(bound) {
		bound *= 2
	}
	return int64(sort.Search(int(min(bound, count)), func(n int) bool { return reached(int64(n)) }))
}
