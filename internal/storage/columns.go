package storage

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file reads a few columns of a matrix that grows by rows, with no pass over the rest. A transposed
// copy would be out of date after each new row. So the columns are indexed in runs of rows, each much
// shorter than the one before, as a search engine keeps its postings.

// lineage is shared by matrices each of which is the one before with more rows.
type lineage struct {
	queried atomic.Bool
	exposed atomic.Bool  // the values may change, so the runs hold their positions and not copies
	cramped atomic.Int64 // the greatest memory limit under which the runs did not fit
	mutex   sync.Mutex
	runs    []columnRun // which are replaced, and never changed
}

// columnRun indexes some rows, and counts rows and positions from its own first.
type columnRun struct {
	*Tensor                 // by columns
	byPosition         bool // it has positions for values
	firstRow, endRow   int64
	firstPosition, end int64
}

// runRatio is how many times the entries of the next run a run must have.
const runRatio = 4

// IsQueriedAgain reports whether t is a sparse matrix that grows, and this has been asked before of it or of an earlier form.
// It is not if its index has proved too large for such a budget.
func (t *Tensor) IsQueriedAgain(budget *memory.Budget) bool {
	return t.growth != nil && t.Format.IndexesColumns() && t.lineage.queried.Swap(true) && budget.Limit() > t.lineage.cramped.Load()
}

// IndexesColumns reports whether a tensor in f keeps an index of its columns once it grows.
func (f Format) IndexesColumns() bool { return f.Order() == 2 && f.IsPlain() && f.Kind(1).HasCrd() }

// Expose says that t's values may be changed from now on.
func (t *Tensor) Expose() {
	if t.lineage != nil {
		t.lineage.exposed.Store(true)
	}
}

// Columns returns the format in which SelectColumns writes.
func (f Format) Columns() Format { return Uniform(Compressed, 2, f.Mode(1), f.Mode(0)) }

// columnRuns returns runs that cover t's rows, and perhaps later ones, unless memory is short.
func (t *Tensor) columnRuns(env Env) (_ []columnRun, ok bool) {
	l := new(lineage)
	if t.growth != nil {
		l = t.lineage
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	next := columnRun{endRow: t.Extent(0), end: t.Stored(), byPosition: l.exposed.Load()}
	if len(l.runs) > 0 && l.runs[0].byPosition != next.byPosition {
		l.runs = nil
	}
	kept := len(l.runs)
	if kept > 0 {
		next.firstRow, next.firstPosition = l.runs[kept-1].endRow, l.runs[kept-1].end
	}
	if next.firstPosition >= next.end {
		return l.runs, true
	}
	for ; kept > 0 && l.runs[kept-1].Stored() < runRatio*(next.end-next.firstPosition); kept-- {
		next.firstRow, next.firstPosition = l.runs[kept-1].firstRow, l.runs[kept-1].firstPosition
	}
	// An index only saves time, so it leaves half of the memory to the run that asks for it.
	half := Env{memory.NewBudget(max(env.Budget.Left()/2, 1)), env.Threads}
	if next.build(half, t) != nil || env.Budget.Reserve(next.Bytes()) != nil {
		l.cramped.Store(max(l.cramped.Load(), env.Budget.Limit()))
		return nil, false
	}
	l.runs = append(l.runs[:kept:kept], next)
	return l.runs, true
}

// build indexes the run's rows of t. It fails only for lack of memory.
func (r *columnRun) build(env Env, t *Tensor) error {
	rows, err := t.Slab(env.Budget, r.firstRow, r.endRow)
	if err == nil && r.byPosition {
		r.Tensor, err = rows.positionsIn(env, t.Format.Columns())
	} else if err == nil {
		r.Tensor, err = rows.Convert(env, t.Format.Columns())
	}
	return err
}

// postings returns the range of a run that holds a column's entries, in rows before end.
func (r columnRun) postings(column, end int64) (first, last int64) {
	count := r.Positions(0)
	at := r.Seek(0, 0, count, column)
	if at == count || r.Levels[0].Crd.Int(int(at)) != column {
		return 0, 0
	}
	if first, last = r.Children(1, at, at+1); r.endRow > end {
		last = r.Seek(1, first, last, max(end-r.firstRow, 0))
	}
	return first, last
}

// SelectColumns overwrites result with those of t's entries whose coordinate in the second level is among some, which ascend.
func (t *Tensor) SelectColumns(env Env, result *Tensor, columns Array) error {
	runs, ok := t.columnRuns(env)
	if !ok {
		return t.scanColumns(env, result, columns)
	}
	counts := []int64{int64(columns.Len()), 0}
	for n := range columns.Len() {
		for _, run := range runs {
			first, last := run.postings(columns.Int(n), t.Extent(0))
			counts[1] += last - first
		}
	}
	result.Reshape(t.Dims, t.Format.Columns())
	if err := result.Reserve(env.Budget, scalar.Int32, t.Type(), counts); err != nil {
		return err
	}
	result.Fill, counts[0], counts[1] = t.Fill, 0, 0
	for n := range columns.Len() {
		for _, run := range runs {
			counts[1] += t.copyPostings(result, counts[1], run, columns.Int(n))
		}
		if pos := result.Levels[1].Pos; counts[1] > pos.Int(int(counts[0])) {
			result.Levels[0].Crd.SetInt(int(counts[0]), columns.Int(n))
			counts[0]++
			pos.SetInt(int(counts[0]), counts[1])
		}
	}
	result.Trim(counts)
	return nil
}

// copyPostings writes a run's part of a column at a position of result, and returns its length.
func (t *Tensor) copyPostings(result *Tensor, at int64, run columnRun, column int64) int64 {
	first, last := run.postings(column, t.Extent(0))
	if first == last {
		return 0
	}
	begin, end := int(at), int(at+last-first)
	result.Levels[1].Crd.Slice(begin, end).CopyShifted(run.Levels[1].Crd.Slice(int(first), int(last)), run.firstRow)
	if to, from := result.Values.Slice(begin, end), run.Values.Slice(int(first), int(last)); run.byPosition {
		to.Gather(t.Values.Slice(int(run.firstPosition), t.Values.Len()), View[int64](from))
	} else {
		copy(to.Bytes, from.Bytes)
	}
	return last - first
}

// scanColumns is SelectColumns with no index.
func (t *Tensor) scanColumns(env Env, result *Tensor, columns Array) error {
	var positions []int
	for position, crd := 0, t.Levels[1].Crd; position < crd.Len(); position++ {
		column := crd.Int(position)
		if _, found := sort.Find(columns.Len(), func(n int) int { return cmp.Compare(column, columns.Int(n)) }); found {
			positions = append(positions, position)
		}
	}
	e, err := NewEntries(env.Budget, slices.Clone(t.Dims), t.Type(), int64(len(positions)))
	if err != nil {
		return err
	}
	for n, position := range positions {
		t.Locate(e.Slice(n, n+1).Coords, position)
		e.Values.Set(n, t.Values.At(position))
	}
	selected, err := e.Pack(env, t.Format.Columns(), t.Fill)
	if err == nil {
		result.Take(selected)
	}
	return err
}
