package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file intersects through marks. A fiber that an inner reduction meets in every iteration of a loop is
// scattered into an array before that loop. The reduction then walks only its other fiber, and looks each
// coordinate up. Either step is left out for fibers so lopsided that galloping does less.

// marks is a fiber that may have been scattered.
type marks struct {
	array *ir.Var // for each coordinate, its place in the fiber from 1 on, or else 0; just a flag if values need no place
	ready ir.Expr // whether it has been
	own   ir.Expr // whether this loop did that
	outer *marks  // those of a loop further out, which may have been too short to repay them; or nil
}

// marking emits a loop by calling build, with the fibers marked that the reductions in it reuse.
func (l *loop) marking(build func()) {
	var fibers []*cursor
	for _, c := range l.markable(l.node, l.Var) {
		if find(fibers, c.iterator) == nil && !l.indexOnly && !l.mode.bare {
			fibers = append(fibers, c)
			l.mark(c)
		}
	}
	build()
	for _, c := range fibers {
		m := l.marked[c.iterator]
		l.If(m.own, func() {
			l.For(c.name("p"), c.begin, c.end, func(p *ir.Var) { l.Store(m.array, c.coordinates.At(p), ir.Int(0)) })
		})
		l.marked[c.iterator] = m.outer
	}
}

// markable returns cursors for those fibers that are known before this loop. outer is the loop just around n.
func (l *loop) markable(n *tree.Node, outer *tree.Var) (fibers []*cursor) {
	for _, inner := range n.Reductions() {
		if inner.Kind != tree.Reduce || l.isKnown(inner) || !inner.Free.Has(outer) {
			continue
		}
		v, term := inner.Vars[0], inner.Args[0]
		if term.Loops {
			fibers = append(fibers, l.markable(term, v)...)
			continue
		}
		if !l.nest.Marks.Has(v) || l.bound.Has(v) || l.nest.Commands != nil {
			continue
		}
		reused := nest.Markable(l.Sparsity(term).Support, v, outer, func(t *tree.Tensor) storage.Format { return l.Tensor(t).Format })
		for _, access := range reused {
			its := l.nest.Accesses[access].Iterators
			if c := find(l.cursorsFor(v, access), its[len(its)-1]); c != nil && access.Free.Within(l.bound|tree.Set(v)) {
				fibers = append(fibers, c)
			}
		}
	}
	return fibers
}

func (l *loop) mark(c *cursor) {
	v, elem := c.iterator.Index.Terms[0].Var, l.coordinateType(c.iterator.Index.Terms[0].Var)
	if c.iterator.Tensor.Ones {
		elem = scalar.Bool
	}
	c.begin, c.end = l.Let(c.name("begin"), c.begin), l.Let(c.name("end"), c.end)
	limit := ir.Add(ir.Mul(ir.Int(nest.MarkedBeside), l.most()), ir.Int(nest.MarkedSlack))
	m := &marks{array: l.scratch(v, scratchKey{iterator: c.iterator, name: c.name("marks")}, plan.Workspace{Type: elem, Initial: scalar.Zero(elem)}),
		outer: l.marked[c.iterator]}
	before := ir.False
	if m.outer != nil {
		before = m.outer.ready
	}
	m.own = l.Let(c.name("marked"), ir.And(ir.Not(before), ir.Less(ir.Sub(c.end, c.begin), limit)))
	m.ready = ir.Or(before, m.own)
	l.If(m.own, func() {
		l.For(c.name("p"), c.begin, c.end, func(p *ir.Var) {
			place := ir.Next(ir.Sub(p, c.begin))
			if elem == scalar.Bool {
				place = ir.True
			}
			l.Store(m.array, c.coordinates.At(p), place)
		})
	})
	l.marked[c.iterator] = m
}

// lookingUp emits an intersection of marked fibers with one other, for when that pays, and else calls usual.
func (l *loop) lookingUp(usual func()) {
	reused := slices.DeleteFunc(slices.Clone(l.cursors), func(c *cursor) bool { return l.marked[c.iterator] == nil })
	if len(reused) == 0 || len(reused) != len(l.cursors)-1 || slices.ContainsFunc(l.cursors, func(c *cursor) bool { return !l.space.Needs(region{cursor: c}) }) {
		usual()
		return
	}
	driver := new(*l.cursors[slices.IndexFunc(l.cursors, func(c *cursor) bool { return l.marked[c.iterator] == nil })])
	pays := ir.True
	for _, c := range reused { // none is empty then, so its first value can stand in for an absent one
		length := ir.Sub(c.end, c.begin)
		pays = ir.And(pays, l.marked[c.iterator].ready, ir.Less(ir.Sub(driver.end, driver.begin), ir.Mul(ir.Int(nest.SearchedBeyond), length)))
	}
	l.Emit(&ir.If{Cond: pays, Then: l.Nested(func() { l.scoped(func() { l.lookUp(driver, reused) }) }), Else: l.Nested(usual)})
}

func (l *loop) lookUp(driver *cursor, reused []*cursor) {
	l.kernels.Marks = true
	driver.narrow(&l.Block, l.loopRange)
	driver.end, l.skips = l.Let(driver.name("end"), driver.end), true
	counted := l.For(driver.name("p"), driver.begin, driver.end, func(p *ir.Var) {
		driver.p = p
		value := l.Declare(l.Var.Name, driver.reached())
		l.iterate(value, []cursorState{{cursor: driver, present: ir.True, counted: true}}, func() {
			found := ir.True
			for _, c := range reused {
				place := l.Declare(c.name("place"), &ir.Load{Array: l.marked[c.iterator].array, At: value})
				has := ir.Cast(place, scalar.Bool)
				at := ir.Sub(ir.Add(c.begin, ir.Cast(place, scalar.Index)), ir.Cast(has, scalar.Index))
				l.positions[c.iterator], found = level.Position{At: at, Present: has, Safe: true}, ir.And(found, has)
			}
			if l.predicated && isCheap(l.node) {
				l.predicate = l.Let("found", ir.WithoutBranches(found))
				l.assume(found)
			}
		})
	})
	counted.Fiber, counted.Reduces, counted.Identity = driver.fiber, l.hints.Reduces, l.hints.Identity
}
