package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// tracksVisits reports whether it matters if a reduction had any term: it does for
// the pattern of a sparse result.
func (e *emitter) tracksVisits() bool { return e.nest.Method != plan.InPlace }

// reduce evaluates a reduction over one variable in a loop of its own. If the
// body's fill is not the identity, the loop counts its terms, and the fill is
// folded in for the rest.
func (e *emitter) reduce(n *tree.Node) ir.Expr {
	v, op, body := n.Vars[0], n.Op, n.Args[0]
	e.hoistReductions(body)
	s := e.Reducing(body, e.bound)
	identity, hasIdentity := op.Identity(n.Type)
	if !hasIdentity {
		identity = scalar.Zero(n.Type)
	}
	skips := !s.Support.IsAlways() && (!hasIdentity || !s.Is(identity))
	acc := e.Declare(tree.ReductionName(op)+"_"+v.Name, ir.Const{Value: identity})
	terms, found := e.Declare("terms", ir.Int(0)), e.Declare("found", ir.False) // removed if nothing needs them

	l := request{Loop: e.nest.Reductions[n].Loops[0], node: body, support: s.Support, predicated: hasIdentity, speculates: hasIdentity && op.Is(scalar.Cheap), body: func() {
		term := selecting(e.predicate, e.value(body), ir.Const{Value: identity}, true)
		if hasIdentity {
			e.Assign(acc, ir.Apply(op, acc, term))
		} else {
			term = e.Let("t", term)
			e.Assign(acc, ir.Choose(ir.Eq(terms, ir.Int(0)), term, ir.Apply(op, acc, term)))
		}
		e.Assign(terms, ir.Add(terms, ir.Cast(e.predicate, scalar.Index)))
		e.Assign(found, ir.Or(e.predicate, found))
	}}
	if hasIdentity && op.Is(scalar.Cheap) {
		l.hints = ir.Hints{Reduces: acc, Identity: ir.Const{Value: identity}}
	}
	predicate := e.predicate
	e.predicate = ir.True
	e.loop(l)
	e.predicate = predicate

	if skips && !hasIdentity {
		e.If(ir.Eq(terms, ir.Int(0)), func() {
			e.scoped(func() { e.Assign(acc, e.value(s.Fill)) })
			e.Assign(terms, ir.Int(1))
		})
	}
	if skips {
		covered := e.rangeOf(v) // a chunk answers only for what it skipped itself
		e.foldInto(acc, op, s, s.Fill, ir.Sub(ir.Sub(covered.hi, covered.lo), terms))
	}
	if static := e.Sparsity(body); e.tracksVisits() && !static.Support.IsAlways() && s.Fill == static.Fill {
		// A loop that no fact about v restricts has terms whenever it runs.
		if !s.Support.Holds(func(f sparsity.Fact) bool { return f.Kind == sparsity.Present && !f.Node.Free.Has(v) }) {
			e.visits[n] = found
		}
	}
	e.values[n] = acc
	return acc
}

// foldInto applies op to acc count times, each time with the value of term, whose
// sparsity is s. It doubles the term, so a count of 2^62 takes 62 steps.
func (e *emitter) foldInto(acc *ir.Var, op *scalar.Op, s sparsity.Sparsity, term *tree.Node, count ir.Expr) {
	count = e.Let("skipped", count)
	e.provided(ir.Apply(scalar.Greater, count, ir.Int(0)), func() {
		switch value := e.value(term); {
		case e.Stable(op, s):
			e.Assign(acc, ir.Apply(op, acc, value))
		case op == scalar.Add && acc.Elem.Kind() != scalar.Complex:
			e.Assign(acc, ir.Add(acc, ir.Mul(value, ir.Cast(count, acc.Elem))))
		default:
			power, left := e.Declare("power", value), e.Declare("left", count)
			e.While(ir.Apply(scalar.Greater, left, ir.Int(0)), func() {
				e.If(ir.Eq(ir.Apply(scalar.BitwiseAnd, left, ir.Int(1)), ir.Int(1)), func() { e.Assign(acc, ir.Apply(op, acc, power)) })
				e.Assign(power, ir.Apply(op, power, power))
				e.Assign(left, ir.Apply(scalar.RightShift, left, ir.Int(1)))
			})
		}
	})
}
