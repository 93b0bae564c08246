package storage

import (
	"sync/atomic"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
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
	copied, err := t.positionsIn(env, format)
	if err == nil {
		known.copied.Store(copied)
	}
	return copied, err
}

func (t *Tensor) positionsIn(env Env, format Format) (_ *Tensor, err error) {
	if !t.Format.IsPlain() {
		e, err := t.list(env, t.Dims, scalar.Index, nil)
		if err != nil {
			return nil, err
		}
		e.Values.Type = scalar.Int64
		return e.Pack(env, format, scalar.Zero(scalar.Int64))
	}
	positions, copied := t.Share(), new(Tensor)
	if positions.Values, err = NewArray(env.Budget, scalar.Int64, t.Stored()); err != nil {
		return nil, err
	}
	defer env.Budget.Release(int64(len(positions.Values.Bytes)))
	positions.Fill = scalar.Zero(scalar.Int64)
	countFrom(0, View[int64](positions.Values))
	return copied, positions.ConvertInto(env, copied, Conversion{Format: format})
}

// gatherInto overwrites result with t in another format, whose index t keeps for the next time.
func (t *Tensor) gatherInto(env Env, result *Tensor, format Format) error {
	index, err := t.Reindexed(env, format)
	if err != nil {
		return err
	}
	defer memory.Free(env.Budget, index.Values.Bytes)
	values, positions := result.Values, View[int64](index.Values)
	if result.ReadOnly || result.lent.Load() {
		values = Array{}
	}
	if err := values.Resize(env.Budget, t.Type(), index.Stored()); err != nil {
		return err
	}
	parallel.Ranges(parallel.Parts(env.Threads, len(positions)), len(positions), func(_, begin, end int) {
		values.Slice(begin, end).Gather(t.Values, positions[begin:end])
	})
	index.Longest()
	result.Take(index)
	result.Values, result.Fill = values, t.Fill
	result.borrowed.Store(true)
	return nil
}
