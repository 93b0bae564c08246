package emit

import (
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
)

// builder collects a kernel's statements, and knows what holds where the next one goes.
type builder struct {
	ir.Block
	scope
}

// scope is what is known at a point of a kernel. Each block gets its own copy.
type scope struct {
	bound       tree.VarSet
	coordinates map[*tree.Var]ir.Expr
	ranges      map[*tree.Var]loopRange           // of variables that enclosing loops have narrowed
	positions   map[*nest.Iterator]level.Position // of the iterators that have reached a node
	values      map[*tree.Node]ir.Expr
	visits      map[*tree.Node]ir.Expr // whether a reduction had a term
	rows        map[*tree.Node]*row    // the workspaces that are filled
	marked      map[*nest.Iterator]*marks
	truths      []ir.Expr // conditions known to hold
	// predicate is true, except in a loop that runs its body regardless so as not to
	// branch. The body must then have no effect unless it holds.
	predicate ir.Expr
	// skips is set once some coordinate of the enclosing loops may not get here.
	skips bool
}

func newBuilder() builder {
	return builder{scope: scope{
		coordinates: map[*tree.Var]ir.Expr{}, ranges: map[*tree.Var]loopRange{}, positions: map[*nest.Iterator]level.Position{},
		values: map[*tree.Node]ir.Expr{}, visits: map[*tree.Node]ir.Expr{}, rows: map[*tree.Node]*row{}, predicate: ir.True,
		marked: map[*nest.Iterator]*marks{},
	}}
}

// scoped runs build, and then forgets what it learnt.
func (b *builder) scoped(build func()) {
	outer := b.scope
	b.coordinates, b.ranges, b.positions = maps.Clone(b.coordinates), maps.Clone(b.ranges), maps.Clone(b.positions)
	b.values, b.visits, b.rows, b.truths = maps.Clone(b.values), maps.Clone(b.visits), maps.Clone(b.rows), slices.Clip(b.truths)
	b.marked = maps.Clone(b.marked)
	build()
	b.scope = outer
}

// provided emits build under a condition, which it may then take for granted.
func (b *builder) provided(cond ir.Expr, build func()) {
	if cond = b.simplified(cond); cond == ir.True {
		build()
		return
	}
	b.If(cond, func() {
		b.scoped(func() {
			b.assume(cond)
			b.skips = true
			build()
		})
	})
}

func (s *scope) assume(cond ir.Expr) {
	if call, ok := cond.(*ir.Call); ok && call.Op == scalar.And {
		s.assume(call.Args[0])
		s.assume(call.Args[1])
		return
	}
	s.truths = append(s.truths, cond)
}

// simplified returns cond without the parts that are known to hold.
func (s *scope) simplified(cond ir.Expr) ir.Expr {
	if slices.ContainsFunc(s.truths, func(truth ir.Expr) bool { return ir.Equal(truth, cond) }) {
		return ir.True
	}
	if call, ok := cond.(*ir.Call); ok && (call.Op == scalar.And || call.Op == scalar.Or || call.Op == scalar.Not) {
		args := make([]ir.Expr, len(call.Args))
		for n, arg := range call.Args {
			args[n] = s.simplified(arg)
		}
		if !slices.Equal(args, call.Args) {
			return s.simplified(ir.Apply(call.Op, args...))
		}
	}
	return cond
}

// isKnown reports whether n has been evaluated, as a value or as a row.
func (s *scope) isKnown(n *tree.Node) bool { return s.values[n] != nil || s.rows[n] != nil }

// eachAccess visits the accesses in n that are still to be read, those that pick a
// coordinate before those that they pick for.
func (s *scope) eachAccess(n *tree.Node, visit func(*tree.Node)) {
	if s.isKnown(n) {
		return
	}
	for _, child := range n.Children() {
		s.eachAccess(child, visit)
	}
	if n.Reads() {
		visit(n)
	}
}

// hasLoopsLeft reports whether evaluating n would still take a loop.
func (s *scope) hasLoopsLeft(n *tree.Node) bool {
	if !n.Loops || s.isKnown(n) {
		return false
	}
	return n.Kind == tree.Reduce || n.Kind == tree.Workspace || slices.ContainsFunc(n.Children(), s.hasLoopsLeft)
}
