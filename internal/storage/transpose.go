package storage

import (
	"math"
	"sort"
	"unsafe"

	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/parallel"
	"github.com/taco-go/taco/internal/scalar"
)

// transposes reports whether c swaps the two levels of a matrix whose new first
// level is dense, which takes one counting sort and no list of entries.
func (t *Tensor) transposes(c Conversion) bool {
	return c.Format.Letters() == "ds" && c.Flip == 0 && !c.Drop &&
		(t.Format.Letters() == "ds" || t.Format.Letters() == "ss") && t.Format.Mode(0) != c.Format.Mode(0) &&
		t.Levels[1].Crd.Type == scalar.Int32 && t.Extent(0) <= math.MaxInt32 && t.Stored() <= math.MaxInt32
}

func (t *Tensor) transposeInto(env Env, result *Tensor, format Format) (err error) {
	result.Reshape(t.Dims, format)
	result.Fill = t.Fill
	columns, level := t.Extent(1), &result.Levels[1]
	if level.Pos, err = memory.Resize(env.Budget, level.Pos, columns+1); err != nil {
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
	tables, err := memory.Make[int32](env.Budget, int64(parts)*columns)
	if err != nil {
		return err
	}
	defer memory.Free(env.Budget, tables)
	table := func(part int) []int32 { return tables[int64(part)*columns:][:columns] }

	crd := View[int32](t.Levels[1].Crd)
	parallel.Ranges(parts, len(crd), func(part, begin, end int) {
		counts := table(part)
		for _, column := range crd[begin:end] {
			counts[column]++
		}
	})
	total := int32(0)
	for column := range columns {
		level.Pos[column] = int64(total)
		for at := column; at < int64(len(tables)); at += columns {
			tables[at], total = total, total+tables[at]
		}
	}
	level.Pos[columns] = int64(total)
	move := bySize(t.Type(), scatter[uint8], scatter[uint16], scatter[uint32], scatter[uint64], scatter[complex128])
	parallel.Ranges(parts, len(crd), func(part, begin, end int) { move(result, t, table(part), begin, end) })
	return nil
}

// scatter moves the entries [begin, end) of t to the places that next gives for their columns.
func scatter[T any](result, t *Tensor, next []int32, begin, end int) {
	pos, columns, values := t.Levels[1].Pos, View[int32](t.Levels[1].Crd), View[T](t.Values)
	rows, moved := View[int32](result.Levels[1].Crd), View[T](result.Values)
	fiber := sort.Search(len(pos)-1, func(n int) bool { return pos[n+1] > int64(begin) })
	// The rows of a block of entries are spelt out first, so that the loop that moves
	// them has no fiber's end to mispredict, and keeps many stores in flight.
	var block [1024]int32
	for ; begin < end; begin += len(block) {
		count := min(len(block), end-begin)
		clear(block[:])
		row := int32(fiber)
		for ; int(pos[fiber+1]) < begin+count; fiber++ {
			block[int(pos[fiber+1])-begin]++
		}
		for n, started := range block[:count] {
			row += started
			block[n] = row
		}
		if !t.Format.Kind(0).Locates() {
			for n, position := range block[:count] {
				block[n] = int32(t.Levels[0].Crd.Int(int(position)))
			}
		}
		place(block[:count], columns[begin:], values[begin:], &next[0], &rows[0], &moved[0])
	}
}

// place takes its targets as pointers, since slices' lengths would not fit the
// registers. The places in next are a count of these very columns, and so in bounds.
//
//go:noinline
func place[T any](rows, columns []int32, values []T, next, newRows *int32, newValues *T) {
	columns, values = columns[:len(rows)], values[:len(rows)]
	for n, row := range rows {
		slot := element(next, columns[n])
		at := *slot
		*slot = at + 1
		*element(newRows, at), *element(newValues, at) = row, values[n]
	}
}

func element[T any](first *T, n int32) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), int(n)*int(unsafe.Sizeof(*first))))
}
