package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// hoist evaluates the largest parts of n that the bound variables settle, so that
// inner loops do not repeat them.
func (e *emitter) hoist(n *tree.Node) {
	switch {
	case e.values[n] != nil, n.Kind == tree.Literal, n.Kind == tree.Coordinate, n.Kind == tree.Extent:
	case n.Free.Within(e.bound):
		e.bind(n)
	case e.rows[n] == nil:
		for _, child := range n.Children() {
			e.hoist(child)
		}
	}
}

// hoistReductions is hoist for just the parts that take a loop.
func (e *emitter) hoistReductions(n *tree.Node) {
	switch {
	case !e.hasLoopsLeft(n):
	case n.Free.Within(e.bound):
		e.bind(n)
	default:
		for _, child := range n.Children() {
			e.hoistReductions(child)
		}
	}
}

// bind evaluates n once, and gives the value a name.
func (e *emitter) bind(n *tree.Node) ir.Expr {
	if e.values[n] == nil {
		name := "t"
		if n.Kind == tree.Access {
			name = n.Tensor.Name + "_val"
		}
		value := e.Let(name, e.value(n))
		e.values[n] = value
	}
	return e.values[n]
}

// value evaluates n, whose free variables are bound and whose accesses are located.
func (e *emitter) value(n *tree.Node) ir.Expr {
	if value := e.values[n]; value != nil {
		return value
	}
	switch n.Kind {
	case tree.Literal:
		return e.literal(n)
	case tree.Coordinate:
		return ir.Cast(e.coordinates[n.Vars[0]], n.Type)
	case tree.Extent:
		return ir.Cast(e.size(n, levelName(n.Tensor.Name, n.Mode, "extent"), 0), n.Type)
	case tree.Length:
		return ir.Cast(e.extentOf(n.Vars[0]), n.Type)
	case tree.Fill:
		return e.fillOf(e.Tensor(n.Tensor).Holder())
	case tree.Stored:
		return e.progressOf(n).Present
	case tree.Access:
		return e.entry(e.nest.Accesses[n].Tensor, e.progressOf(n).Position)
	case tree.Workspace:
		return workspace{e, e.nest.Reductions[n]}.read()
	case tree.Reduce:
		return e.reduce(n)
	case tree.Fiber:
		return e.value(n.Args[0])
	case tree.Fold:
		acc := e.Declare("folded", e.value(n.Args[0]))
		s := e.Sparsity(n.Args[1])
		if !s.Support.IsNever() { // the term may then be anything, and not just its fill
			s = sparsity.Dense
		}
		e.foldInto(acc, n.Op, s, n.Args[1], ir.Cast(e.value(n.Args[2]), scalar.Index))
		return acc
	}
	return e.apply(n)
}

// entry returns a tensor's value at a position.
func (e *emitter) entry(t *plan.Tensor, at level.Position) ir.Expr {
	if t.Ones {
		return ir.Choose(e.simplified(at.Present), ir.Const{Value: scalar.One(t.Type)}, e.fillOf(t.Holder()))
	}
	if t.Kept {
		at.At = &ir.Load{Array: e.param(plan.Arg{Source: plan.Values, Tensor: t}, t.Name+"_from", scalar.Index), At: at.At}
	}
	if t.Holder().Format.IsPattern() {
		at.At, at.Safe = ir.Int(0), true
	}
	return e.load(e.vals(t.Holder()), at, e.fillOf(t.Holder()))
}

func (e *emitter) load(array *ir.Var, at level.Position, fill ir.Expr) ir.Expr {
	return selecting(e.simplified(at.Present), &ir.Load{Array: array, At: at.At}, fill, at.Safe)
}

func selecting(cond, then, otherwise ir.Expr, eager bool) ir.Expr {
	chosen := ir.Choose(cond, then, otherwise)
	if selection, ok := chosen.(*ir.Select); ok && selection.Cond == cond {
		selection.Eager = eager
	}
	return chosen
}

// apply evaluates an operator. Outside the node's sparsity.Support its value is its fill,
// even where the operator would give NaN, and its reductions need not run.
func (e *emitter) apply(n *tree.Node) ir.Expr {
	if n.Op.Selects() {
		return e.choice(n)
	}
	s, costly := e.Sparsity(n), e.hasLoopsLeft(n)
	if s.Fill != nil && s.Fill.Kind == tree.Literal && !s.Support.Holds(func(f sparsity.Fact) bool {
		return f.Kind != sparsity.Present || e.progressOf(f.Node).Present != ir.False
	}) {
		return e.value(s.Fill)
	}
	// Exact built-ins give their fill by themselves, and so does any operator without an annihilator.
	mayDiffer := n.Type.IsInexact() && n.Op.Arity > 1 || n.Op.Definition != nil
	if s.Fill == nil || !costly && !mayDiffer || !e.Annihilates(n) {
		return e.operate(n)
	}
	inside := e.condition(s.Support)
	switch {
	case inside == ir.True:
		return e.operate(n)
	case inside == ir.False:
		return e.value(s.Fill)
	case !costly:
		var then ir.Expr
		if prelude := e.Nested(func() { e.scoped(func() { e.assume(inside); then = e.operate(n) }) }); len(prelude) == 0 {
			return ir.Choose(inside, then, e.value(s.Fill))
		}
	}
	result := e.Declare("t", e.value(s.Fill))
	e.lazily(n, inside, func() { e.Assign(result, e.operate(n)) })
	return result
}

func (e *emitter) operate(n *tree.Node) ir.Expr {
	if n.IsSquare() {
		return ir.Apply(scalar.Square, e.value(n.Args[0]))
	}
	args := make([]ir.Expr, len(n.Args))
	for position, arg := range n.Args {
		args[position] = e.value(arg)
	}
	// An absent term of a sum is left out. That changes only the sign of a zero.
	if zero := (ir.Const{Value: scalar.Zero(n.Type)}); n.Op == scalar.Add && args[0] == zero {
		return args[1]
	} else if (n.Op == scalar.Add || n.Op == scalar.Subtract) && args[1] == zero {
		return args[0]
	}
	return ir.Apply(n.Op, args...)
}

// choice evaluates a where, running only the reductions of the side that it takes.
func (e *emitter) choice(n *tree.Node) ir.Expr {
	cond := e.simplified(e.value(n.Args[0]))
	switch {
	case cond == ir.True:
		return e.value(n.Args[1])
	case cond == ir.False:
		return e.value(n.Args[2])
	case !e.hasLoopsLeft(n.Args[1]) && !e.hasLoopsLeft(n.Args[2]):
		return ir.Choose(cond, e.value(n.Args[1]), e.value(n.Args[2]))
	}
	cond = e.Let("t", cond)
	result := e.Declare("t", ir.Const{Value: scalar.Zero(n.Type)})
	e.lazily(n.Args[1], cond, func() { e.Assign(result, e.value(n.Args[1])) })
	e.lazily(n.Args[2], ir.Not(cond), func() { e.Assign(result, e.value(n.Args[2])) })
	return result
}

// lazily emits build under a condition. It carries out of that block whether each
// of n's reductions had a term, on which the result's pattern may depend.
func (e *emitter) lazily(n *tree.Node, cond ir.Expr, build func()) {
	var pending []*tree.Node
	var flags []*ir.Var
	for _, reduction := range n.Reductions() {
		if reduction.Kind == tree.Reduce && e.tracksVisits() && e.values[reduction] == nil && reduction.Free.Within(e.bound) && !slices.Contains(pending, reduction) {
			pending, flags = append(pending, reduction), append(flags, e.Declare("found", ir.False))
		}
	}
	e.provided(cond, func() {
		build()
		for position, reduction := range pending {
			e.Assign(flags[position], e.decide(sparsity.Fact{Kind: sparsity.Visited, Node: reduction}))
		}
	})
	for position, reduction := range pending {
		e.visits[reduction] = flags[position]
	}
}
