package storage

import (
	"math"
	"sync"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// transposes reports whether c swaps the two levels of a sparse matrix, and a table of its
// columns is affordable. That takes one counting sort and no list of entries.
func (t *Tensor) transposes(c Conversion) bool {
	if t.Order() != 2 || !t.Format.IsPlain() || !c.Format.IsPlain() || c.Flip != 0 || c.Drop || t.Format.Mode(0) == c.Format.Mode(0) || !t.Format.Kind(1).HasCrd() || !c.Format.Kind(1).HasCrd() {
		return false
	}
	return (c.Format.Kind(0).Full() || t.Extent(1) <= t.Stored()) &&
		t.Levels[1].Crd.Type == scalar.Int32 && t.Levels[0].Crd.Type != scalar.Int64 && !t.HasWidePositions() && max(t.Extent(0), t.Stored()) <= math.MaxInt32
}

// transposeInto is a counting sort by column. Each part of the entries counts its own
// columns, and so knows where each of its entries goes without asking another.
func (t *Tensor) transposeInto(env Env, result *Tensor, format Format) error {
	result.Reshape(t.Dims, format)
	result.Fill = t.Fill
	columns, level := t.Extent(1), &result.Levels[1]
	starts := level.Pos
	if err := starts.Resize(env.Budget, scalar.Int32, columns+1); err != nil {
		return err
	}
	if err := level.Crd.Resize(env.Budget, scalar.Int32, t.Stored()); err != nil {
		return err
	}
	if err := result.Values.Resize(env.Budget, t.Type(), t.Stored()); err != nil {
		return err
	}
	// Each part counts into a table of its own, and the tables must not outweigh the entries.
	parts := max(1, min(parallel.Parts(env.Threads, t.Values.Len()), int(t.Stored()/max(columns, 1))))
	spare := spareTables.Get().(*[]int32)
	defer spareTables.Put(spare)
	tables, err := memory.Resize(env.Budget, *spare, int64(parts)*columns)
	if err != nil {
		return err
	}
	defer memory.Free(env.Budget, tables)
	*spare = tables
	table := func(part int) []int32 { return tables[int64(part)*columns:][:columns] }
	crd := View[int32](t.Levels[1].Crd)
	parallel.Ranges(parts, len(crd), func(part, begin, end int) { countColumns(table(part), crd[begin:end]) })
	startColumns(View[int32](starts), tables, parts)
	move := bySize(t.Type(), scatter[uint8], scatter[uint16], scatter[uint32], scatter[uint64], scatter[complex128])
	parallel.Ranges(parts, len(crd), func(part, begin, end int) { move(result, t, table(part), begin, end) })
	if rows := View[int32](level.Crd); t.Format.Kind(0).HasCrd() && t.Format.Kind(1).HasPos() { // a fiber's number is not yet its row
		parallel.Ranges(parts, len(rows), func(_, begin, end int) {
			for n, fiber := range rows[begin:end] {
				rows[begin+n] = int32(t.Levels[0].Crd.Int(int(fiber)))
			}
		})
	}
	return result.setFibers(env.Budget, starts)
}

// setFibers completes a matrix whose last coordinates are in place, from where each of its rows starts. It takes that array.
func (t *Tensor) setFibers(budget *memory.Budget, pos Array) error {
	first, count, starts := &t.Levels[0], t.Stored(), View[int32](pos)
	if t.Format.Kind(0).Full() {
		t.Levels[1].Pos = pos
		return nil
	}
	repeats := t.Format.Kind(0).Repeats()
	if !repeats {
		count = 0
		for row := range starts[1:] {
			count += int64(min(starts[row+1]-starts[row], 1))
		}
	}
	if err := first.Pos.Resize(budget, scalar.Int32, 2); err != nil {
		return err
	}
	if err := first.Crd.Resize(budget, scalar.Int32, count); err != nil {
		return err
	}
	first.Pos.SetInt(0, 0)
	first.Pos.SetInt(1, count)
	rows, fibers := View[int32](first.Crd), 0
	for row, end := range starts[1:] {
		if begin := starts[fibers]; begin < end {
			if fibers++; repeats {
				for p := begin; p < end; p++ {
					rows[p] = int32(row)
				}
			} else {
				rows[fibers-1] = int32(row)
			}
			starts[fibers] = end
		}
	}
	if memory.Free(budget, starts); repeats {
		return nil
	}
	t.Levels[1].Pos = pos
	return t.Levels[1].Pos.Resize(budget, scalar.Int32, count+1)
}

// spareTables saves a repeated transpose from touching fresh pages. The collector empties it.
var spareTables = sync.Pool{New: func() any { return new([]int32) }}

func countColumns(counts, columns []int32) {
	clear(counts)
	for _, column := range columns {
		counts[column]++
	}
}

// startColumns turns each part's counts into the positions where its entries start, and sets pos.
func startColumns(pos, tables []int32, parts int) {
	columns, before := len(pos)-1, make([]int32, parts+1)
	parallel.Ranges(parts, columns, func(n, begin, end int) {
		var sum int32
		for part := 0; part < parts && n < parts-1; part++ { // nothing follows the last range
			for _, count := range tables[part*columns:][begin:end] {
				sum += count
			}
		}
		before[n+1] = sum
	})
	for n := range parts {
		before[n+1] += before[n]
	}
	parallel.Ranges(parts, columns, func(n, begin, end int) {
		total := before[n]
		for column := begin; column < end; column++ {
			pos[column] = total
			for at := column; at < len(tables); at += columns {
				tables[at], total = total, total+tables[at]
			}
		}
		if n == parts-1 {
			pos[columns] = total
		}
	})
}

// scatter moves the entries [begin, end) of t to the positions that next gives for their
// columns, each with the number of its fiber for a coordinate, or with its row if t has no fibers.
func scatter[T any](result, t *Tensor, next []int32, begin, end int) {
	pos, rows := t.Levels[1].Pos, View[int32](result.Levels[1].Crd)
	if !t.Format.Kind(1).HasPos() {
		oldRows, values, newValues := View[int32](t.Levels[0].Crd), View[T](t.Values), View[T](result.Values)
		for n, column := range View[int32](t.Levels[1].Crd)[begin:end] {
			rows[next[column]], newValues[next[column]] = oldRows[begin+n], values[begin+n]
			next[column]++
		}
		return
	}
	if begin < end {
		scatterFibers(int32(pos.fiberOf(int64(begin))), int64(begin), int64(end), &View[int32](pos)[1], &View[int32](t.Levels[1].Crd)[0], &View[T](t.Values)[0],
			&next[0], &rows[0], &View[T](result.Values)[0])
	}
}

// scatterFibers takes its arrays as pointers, since slices' lengths would not fit the
// registers. The positions in next are a count of these very columns, and so in bounds.
//
//go:noinline
func scatterFibers[T any](fiber int32, p, end int64, stops, columns *int32, values *T, next, newRows *int32, newValues *T) {
	for ; p < end; fiber++ {
		for stop := min(int64(*element(stops, int64(fiber))), end); p < stop; p++ {
			slot := element(next, int64(*element(columns, p)))
			at := int64(*slot)
			*slot = int32(at + 1)
			*element(newRows, at), *element(newValues, at) = fiber, *element(values, p)
		}
	}
}

func element[T any](first *T, n int64) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), int(n)*int(unsafe.Sizeof(*first))))
}
