package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
)

// This file emits the nest's own loops around a sparse result, in any format.
//
// The result's levels fall into segments. Each starts at a counted level, goes on with the
// levels that share its positions, and ends with any full ones below. Full levels may also
// come before the first segment. A node of a segment is added once something has been
// added under it, and only then is its memory written, so no fiber is ever empty.

func (s *step) sparseKernels() {
	k, name := &s.kernels, s.nest.Result.Name
	appending := func(kind, comment string, m mode) *plan.Call {
		return s.kernel(kind, comment, m, func(e *emitter) { (&appender{emitter: e, format: s.nest.Written()}).emit() })
	}
	if !s.nest.CountFirst && !s.outgrowsFibers() {
		k.Bound = appending("bound", "Adds to counts at least the size of each level of "+name+".", mode{estimate: true})
	}
	k.Count = appending("count", "Adds to counts the size of each level of "+name+".", mode{})
	k.Run = appending("evaluate", "Appends entries to "+name+", from the positions in counts.", everything)
	if k.Pattern != nil {
		k.Map = s.kernel("map", "Computes the values of "+name+", which has the index of "+k.Pattern.Name+".", everything, func(e *emitter) {
			(&appender{emitter: e, format: s.nest.Written()}).mapValues()
		})
	}
	if s.nest.Method == plan.Collect {
		k.Combine = s.kernel("combine", "Joins sorted entries that share their coordinates.", everything, combine)
	}
	if s.Parts && s.nest.Method == plan.Collect && s.nest.Op != nil && !s.nest.Drops {
		s.slotKernels()
	} else if s.Parts && s.nest.Method == plan.Append {
		k.Index = appending("assemble", "Builds the index of "+name+".", mode{index: true})
		k.Values = appending("compute", "Computes the values of "+name+", whose index is built.", mode{values: true})
	}
}

// appender writes a sparse result in order, or counts what that would write.
type appender struct {
	*emitter
	format   storage.Format
	segments []*segment
}

// segment is the levels [first, end), of which those from full on are full.
type segment struct {
	first, full, end int
	size             *ir.Var // its nodes so far
	// row is the last of its parents whose fiber's start is recorded. It is needed if
	// those are in a full level, and the loops may pass some by.
	row     *ir.Var
	usesRow bool
	written *ir.Var // in the last segment, if it has full levels: whether the present node has an entry
}

func (a *appender) level(l int) level.Level { return level.Of(a.format, l) }

func (a *appender) findSegments() {
	for l := range a.format.Order() {
		properties := a.level(l).Properties()
		if properties.Counted {
			size := a.Declare(a.resultArrays(l).Name("size"), &ir.Load{Array: a.counts(), At: ir.Int(l)})
			a.segments = append(a.segments, &segment{first: l, size: size, row: &ir.Var{Name: "row", Elem: scalar.Index}})
		}
		if len(a.segments) == 0 {
			continue
		}
		if a.last().end = l + 1; !properties.Full {
			a.last().full = l + 1
		}
	}
}

func (a *appender) emit() {
	a.findSegments()
	a.narrowToChunk()
	top, everyRow := a.segments[0], false
	loops := a.Nested(func() {
		a.scoped(func() { a.settle(a.ownLoop(0, func() { everyRow = a.descend(0, level.Root.At) })) })
	})
	begin, end := a.chunk(a.nest.Outer.Name)
	top.usesRow = top.first > 0 && !everyRow && a.mode.index
	a.flatOr(a.Nested(func() {
		for n, s := range a.segments {
			if s.usesRow && n == 0 {
				a.Emit(&ir.Decl{Var: s.row, Init: a.firstUnder(begin, 1, s.first)})
			} else if s.usesRow {
				a.Emit(&ir.Decl{Var: s.row, Init: a.firstUnder(a.segments[n-1].size, a.segments[n-1].full, s.first)})
			}
		}
		if a.Emit(loops...); top.usesRow {
			a.startRows(top, a.firstUnder(end, 1, top.first), top.size)
		}
	}))
	for _, s := range a.segments {
		a.Store(a.counts(), ir.Int(s.first), s.size)
	}
}

func (a *appender) last() *segment { return a.segments[len(a.segments)-1] }

// firstUnder follows a position down through the full levels [from, to), at coordinate 0.
func (a *appender) firstUnder(position ir.Expr, from, to int) ir.Expr {
	for l := from; l < to; l++ {
		position = a.level(l).Slot(a.resultArrays(l), position, nil, ir.Int(0))
	}
	return position
}

// startRows records that each of a segment's fibers up to a parent's starts at a
// position, unless its start is recorded already.
func (a *appender) startRows(s *segment, parent, start ir.Expr) {
	if !a.mode.index {
		return
	}
	s.usesRow = true
	a.While(ir.Less(s.row, parent), func() {
		a.Assign(s.row, ir.Next(s.row))
		a.startFiber(s, s.row, start)
	})
}

func (a *appender) startFiber(s *segment, parent, start ir.Expr) {
	if a.mode.index {
		a.level(s.first).AppendBound(&a.Block, a.resultArrays(s.first), parent, start)
	}
}

// descend emits the loop at a depth, under a position of the level above. It reports
// whether the loops over the full levels before the first segment skip nothing.
func (a *appender) descend(depth int, parent ir.Expr) (everyRow bool) {
	// A list is collected under more loops than it has levels, and only the last matters.
	l, innermost := max(depth-(len(a.nest.Loops)-a.format.Order()), -1), depth == len(a.nest.Loops)-1
	r := a.ownLoop(depth, nil)
	if a.mode.estimate && l == a.last().full-1 {
		a.tallyEntries(a.last().size, r)
		return false
	}
	r.predicated = innermost && a.speculates() && a.nest.Along == nil
	r.speculates = r.predicated
	if r.hints.Independent = r.Lanes; r.Lanes && !a.mode.values { // all lanes take one path, so the first tells the pattern
		v := r.Var
		a.ranges[v], r.hints.Independent = loopRange{span: span{lo: ir.Int(0), hi: ir.Min(a.extentOf(v), ir.Int(1)), cond: ir.True}}, false
	}
	r.body = func() {
		at := a.slot(l, parent)
		inner := func() { everyRow = a.descend(depth+1, at) }
		if innermost {
			inner = func() { a.entry(at) }
		}
		switch n := slices.IndexFunc(a.segments, func(s *segment) bool { return l < s.end }); {
		case l == a.segments[0].first-1 && l >= 0:
			a.row(at, inner)
			everyRow = !a.skips
		case l == a.segments[n].full-1 && !innermost:
			a.node(n, inner)
		case l == a.segments[n].end-1 && !innermost:
			a.fiber(a.segments[n+1], inner, func(start ir.Expr) { a.startRows(a.segments[n+1], at, start) })
		default:
			inner()
		}
	}
	a.loop(r)
	return everyRow
}

// slot returns the position in level l of the present coordinates.
func (a *appender) slot(l int, parent ir.Expr) ir.Expr {
	if l < 0 {
		return parent
	}
	var count ir.Expr
	if n := slices.IndexFunc(a.segments, func(s *segment) bool { return s.first == l }); n >= 0 {
		count = a.segments[n].size
	}
	arrays := a.resultArrays(l)
	return a.level(l).Slot(arrays, parent, count, a.coordinates[arrays.over])
}

// row emits build for a parent of the first segment, which exists whatever is under it.
func (a *appender) row(at ir.Expr, build func()) {
	top := a.segments[0]
	if a.skips {
		a.startRows(top, at, top.size)
	}
	if build(); !a.skips {
		a.startFiber(top, ir.Next(at), top.size)
	}
}

// fiber emits build, and then keep if that has added anything to a segment.
func (a *appender) fiber(s *segment, build func(), keep func(start ir.Expr)) {
	start := a.Declare(a.resultArrays(s.first).Name("before"), s.size)
	build()
	a.If(ir.Apply(scalar.Greater, s.size, start), func() { keep(start) })
}

// node emits build for a node of the nth segment, and adds the node if that adds anything under it.
func (a *appender) node(n int, build func()) {
	s := a.segments[n]
	if s == a.last() {
		s.written = a.Declare("written", ir.False)
		build()
		a.If(s.written, func() {
			a.appendCoordinates(s)
			a.Assign(s.size, ir.Next(s.size))
		})
		return
	}
	below := a.segments[n+1]
	a.fiber(below, build, func(ir.Expr) {
		if a.appendCoordinates(s); s.full == s.end {
			a.startFiber(below, ir.Next(s.size), below.size)
		} else {
			a.startRows(below, a.firstUnder(ir.Next(s.size), s.full, s.end), below.size)
		}
		a.Assign(s.size, ir.Next(s.size))
	})
}

func (a *appender) appendCoordinates(s *segment) {
	for l := s.first; a.mode.index && l < s.full; l++ {
		arrays := a.resultArrays(l)
		a.level(l).AppendCoordinate(&a.Block, arrays, s.size, a.coordinates[arrays.over])
	}
}

// speculates reports whether the kernel may write an entry before it knows to keep it.
func (a *appender) speculates() bool {
	return a.mode.index == a.mode.values && !a.nest.CountFirst && !a.outgrowsFibers() && a.last().full == a.last().end
}

// entry adds one at a position. Where the loop does not branch, it writes one
// regardless, and counts it only if it is to be kept.
func (a *appender) entry(at ir.Expr) {
	s, value, keep := a.last(), a.result(), ir.True
	if a.nest.Drops && a.nest.Method == plan.Append {
		value = a.Let("value", value)
		keep = differs(value, a.fillOf(a.nest.Result))
	}
	step := ir.Int(1)
	if a.predicate != ir.True || keep != ir.True && a.speculates() && isCheap(a.nest.Body) {
		step, keep = ir.Cast(ir.WithoutBranches(ir.And(a.predicate, keep)), scalar.Index), ir.True
		a.kernels.Overshoots = a.kernels.Overshoots || a.mode.index
	}
	a.If(keep, func() {
		if s.full == s.end {
			a.appendCoordinates(s)
		} else {
			a.openNode(s)
		}
		if a.mode.values {
			a.Store(a.vals(a.nest.Result), at, value)
		}
		if s.full == s.end {
			a.Assign(s.size, ir.Add(s.size, step))
		}
	})
}

// openNode sets the values under a node to the fill, when the first of them is about to be written.
func (a *appender) openNode(s *segment) {
	if a.mode.values && a.nest.Lanes == nil { // lanes write them all
		a.If(ir.Not(s.written), func() {
			a.For("p", a.firstUnder(s.size, s.full, s.end), a.firstUnder(ir.Next(s.size), s.full, s.end), func(p *ir.Var) {
				a.Store(a.vals(a.nest.Result), p, a.fillOf(a.nest.Result))
			})
		})
	}
	a.Assign(s.written, ir.True)
}

func differs(value, fill ir.Expr) ir.Expr {
	switch constant, known := fill.(ir.Const); {
	case fill == ir.False:
		return value
	case known && !constant.IsNaN():
		return ir.Apply(scalar.NotEqual, value, fill)
	}
	return ir.Apply(scalar.Differs, value, fill)
}
