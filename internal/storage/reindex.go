package storage

import (
	"sync/atomic"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file lets an iteration read a sparse tensor in two orders, and pay for the second only once.

// reindexing is what a tensor remembers of the iterations that have read one structure.
type reindexing struct {
	structure *[]int64
	copied    atomic.Pointer[Tensor]
}

// Revisit reports whether it has been called before since t's index was last written.
func (t *Tensor) Revisit() bool {
	if known := t.reindexing.Load(); known != nil && known.structure == t.structure() {
		return true
	}
	t.reindexing.Store(&reindexing{structure: t.structure()})
	return false
}

// Reindexed returns t's pattern in another format, with the position in t of each entry for
// its value. t keeps the last one until its own index is written over, so it must only be read.
func (t *Tensor) Reindexed(env Env, format Format) (_ *Tensor, err error) {
	t.Revisit()
	known := t.reindexing.Load()
	if copied := known.copied.Load(); copied != nil && copied.Format == format {
		return copied, env.Budget.Reserve(copied.Bytes())
	}
	positions, copied := t.Share(), new(Tensor)
	if positions.Values, err = NewArray(env.Budget, scalar.Int64, t.Stored()); err != nil {
		return nil, err
	}
	defer env.Budget.Release(int64(len(positions.Values.Bytes)))
	positions.Fill = scalar.Zero(scalar.Int64)
	for n, values := 0, View[int64](positions.Values); n < len(values); n++ {
		values[n] = int64(n)
	}
	if err := positions.ConvertInto(env, copied, Conversion{Format: format}); err != nil {
		return nil, err
	}
	known.copied.Store(copied)
	return copied, nil
}
