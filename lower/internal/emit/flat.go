package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file writes a result that has its operand's pattern, as a function of one tensor's entries
// does. One flat loop computes the values, in vectors, and the index is copied. If a value turns out to
// be the fill, and so must be left out, the chunk starts again with the usual loops. A large result
// also gets a kernel for the values alone, so that it can share the index.

// patternSource returns the access whose pattern the nest's result has, or nil.
func (a *appender) patternSource() *tree.Node {
	n := a.nest
	source := n.Support.Atom.Node
	switch {
	case a.mode != everything, n.Method != plan.Append, n.Op != nil, n.Along != nil, n.Commands != nil:
		return nil // it does not simply append what it computes, in the planner's own loops
	case len(a.segments) != 1, a.last().full != a.last().end:
		return nil // its values are not at the positions of one counted level
	case n.Body.Loops, n.Drops && isCheap(n.Body):
		return nil // vectors would not help, or not repay a second start
	case !n.Support.Equal(formula.Only(sparsity.Fact{Kind: sparsity.Present, Node: source})):
		return nil
	}
	access := n.Accesses[source]
	if access.Tensor.Format != a.format || access.Tensor.Kept || !slices.EqualFunc(source.Indices, n.Vars, func(x tree.Index, v *tree.Var) bool { return x.Same(tree.Plain(v)) }) {
		return nil
	}
	if n.Body.Any(func(part *tree.Node) bool {
		return part.Kind == tree.Coordinate || part.Reads() && part.Free != 0 && !slices.Equal(n.Accesses[part].Iterators, access.Iterators)
	}) {
		return nil
	}
	return source
}

// flatOr emits the flat loop if the nest allows one, and otherwise the usual loops.
func (a *appender) flatOr(usual []ir.Stmt) {
	source := a.patternSource()
	if source == nil {
		a.Emit(usual...)
		return
	}
	a.kernels.Flat = true
	its, s, rows := a.nest.Accesses[source].Iterators, a.last(), a.rangeOf(a.nest.Outer)
	if operand := a.nest.Accesses[source].Tensor; a.mayShare(operand) {
		a.kernels.Pattern = operand
	}
	entries := a.entriesOf(source)
	shift := a.Let("shift", ir.Sub(s.size, entries.lo))
	whole := a.flatValues(source, entries, shift)
	index := a.Nested(func() {
		for l := s.first; l < s.full; l++ {
			a.For("p", entries.lo, entries.hi, func(p *ir.Var) {
				coordinate := levelOf(its[l]).(level.Stepped).Coordinates(a.arraysOf(its[l])).At(p)
				a.level(l).AppendCoordinate(&a.Block, a.resultArrays(l), ir.Add(p, shift), coordinate)
			})
		}
		if s.first > 0 {
			a.For("row", a.firstUnder(rows.lo, 1, s.first), a.firstUnder(rows.hi, 1, s.first), func(row *ir.Var) {
				a.startFiber(s, ir.Next(row), ir.Add(a.fiberStart(source, ir.Next(row)), shift))
			})
		}
		a.Assign(s.size, ir.Add(entries.hi, shift))
	})
	if whole == ir.True {
		a.Emit(index...)
	} else {
		a.Emit(&ir.If{Cond: whole, Then: index, Else: usual})
	}
}

// leastShared is the class of the fewest entries whose copying costs more than another kernel's compiling.
const leastShared plan.Class = 18

// mayShare reports whether the result could have an operand's own index, and would gain by that.
func (a *appender) mayShare(operand *plan.Tensor) bool {
	return !a.Standalone && operand.Entries() >= leastShared &&
		slices.EqualFunc(operand.Levels, a.nest.Result.Levels, func(x, y plan.Level) bool { return x.Crd == y.Crd })
}

// mapValues emits the kernel for a result that shares its index.
func (a *appender) mapValues() {
	a.findSegments()
	a.narrowToChunk()
	source := a.patternSource()
	a.Store(a.counts(), ir.Int(0), ir.Cast(ir.Not(a.flatValues(source, a.entriesOf(source), ir.Int(0))), scalar.Index))
}

// fiberStart returns the source's first position under a parent.
func (a *appender) fiberStart(source *tree.Node, parent ir.Expr) ir.Expr {
	it := a.nest.Accesses[source].Iterators[a.last().first]
	begin, _ := levelOf(it).(level.Stepped).Bounds(a.arraysOf(it), level.Position{At: parent})
	return begin
}

// entriesOf returns the source's positions that lie in the chunk.
func (a *appender) entriesOf(source *tree.Node) span {
	first, rows := a.last().first, a.rangeOf(a.nest.Outer)
	before := func(row ir.Expr) ir.Expr {
		if first > 0 {
			return a.fiberStart(source, a.firstUnder(row, 1, first))
		}
		it := a.nest.Accesses[source].Iterators[0]
		counted, arrays := levelOf(it).(level.Stepped), a.arraysOf(it)
		begin, end := counted.Bounds(arrays, level.Root)
		return counted.Coordinates(arrays).Seek(begin, end, row)
	}
	return span{lo: a.Let("first", before(rows.lo)), hi: a.Let("last", before(rows.hi))}
}

// flatValues computes the values for a range of the source's entries. It returns the condition that all are kept.
func (a *appender) flatValues(source *tree.Node, entries span, shift ir.Expr) ir.Expr {
	values, body := a.vals(a.nest.Result), a.nest.Body
	each := func(over span, use func(p *ir.Var, value ir.Expr)) {
		a.For("p", over.lo, over.hi, func(p *ir.Var) {
			a.scoped(func() {
				for _, it := range a.nest.Accesses[source].Iterators {
					a.positions[it] = level.Position{At: p, Present: ir.True}
				}
				a.bound |= body.Free
				a.locate(body)
				use(p, a.value(body))
			})
		})
	}
	a.locate(body)
	if a.hoist(body); !a.nest.Drops {
		each(entries, func(p *ir.Var, value ir.Expr) { a.Store(values, ir.Add(p, shift), value) })
		return ir.True
	}
	// The result may have room only for what is kept, so the values wait in the cache until that is known.
	size := a.Target.L1 / 16 / body.Type.Size()
	fills, waiting := a.Declare("fills", ir.Int(0)), &ir.Var{Name: "values", Elem: body.Type, Array: true, Lanes: max(size, 1)}
	a.Emit(&ir.Decl{Var: waiting})
	a.StripMine(ir.Tile{Name: "block", Size: int64(waiting.Lanes)}, "p", entries.lo, entries.hi, 0, func(lo, hi ir.Expr) {
		each(span{lo: lo, hi: hi}, func(p *ir.Var, value ir.Expr) { a.Store(waiting, ir.Sub(p, lo), value) })
		a.For("p", ir.Int(0), ir.Sub(hi, lo), func(p *ir.Var) {
			a.Assign(fills, ir.Add(fills, ir.Cast(ir.Not(differs(&ir.Load{Array: waiting, At: p}, a.fillOf(a.nest.Result))), fills.Elem)))
		})
		a.If(ir.Less(ir.Int(0), fills), func() { a.Emit(&ir.Break{}) })
		a.For("p", lo, hi, func(p *ir.Var) { a.Store(values, ir.Add(p, shift), &ir.Load{Array: waiting, At: ir.Sub(p, lo)}) })
	})
	return ir.Eq(fills, ir.Int(0))
}
