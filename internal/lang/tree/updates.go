package tree

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file types the joining of new values to an earlier one. Those that land at
// computed coordinates are a reduction with a guard, beside an access to the earlier value.

func (n *Node) isGuarded() bool { return n.Kind == Reduce && len(n.Args) > 1 }

// started applies n's operator to typed arguments, with the identity in place of the absent one.
func (t *typer) started(n *Node, args []*Node, absent int) *Node {
	args[absent] = t.start(n, args[absent].Type)
	// Where no value lands, their reduction is the identity too.
	if n.Op == t.Absent.Starts || n.Op.Selects() && n.Args[0].Kind == Reduce {
		return args[1]
	}
	return Call(n.Op, args...)
}

// start returns the value that the absent operand stands for.
func (t *typer) start(at *Node, elem scalar.Type) *Node {
	identity, ok := t.Absent.Starts.Identity(elem)
	if !ok {
		return t.fail(at, "%s has no earlier value, and %s has no identity to start from", t.Absent.Name, t.Absent.Starts.Name).Node
	}
	return Constant(identity.Convert(elem))
}

// joinedTo returns the type of the earlier value that n joins one of its arguments to, or 0 if that is reduced as any other is.
func (t *typer) joinedTo(n, reduction *Node) scalar.Type {
	at := slices.IndexFunc(n.Args, func(arg *Node) bool { return arg.Kind == Access })
	counts := reduction.Op == scalar.Add || reduction.Op == scalar.Multiply
	switch {
	case at < 0 || !reduction.isGuarded():
		return 0
	case n.Args[at].Tensor == t.Absent:
		// The identity shows where nothing lands, and must be that of the result's type.
		if !counts && t.Result != 0 && reduction.Op.Defined(t.Result.Kind()) {
			return t.Result
		}
		return 0
	case counts && t.Of(n.Args[at].Tensor) == scalar.Bool:
		return 0
	}
	return t.Of(n.Args[at].Tensor)
}

// joined types a guarded reduction as if each term were applied to a value of the earlier type.
func (t *typer) joined(n *Node, earlier scalar.Type, s setting) typed {
	if n.Op.Definition != nil || n.Op.Result(scalar.Float64) != scalar.Float64 {
		s.wanted = 0
	}
	s.sameKind = s.sameKind || !n.Op.Is(scalar.Arithmetic) && bitwise(n.Op)
	terms := t.node(n.Args[0], s)
	both := []typed{{Constant(scalar.Zero(earlier)), earlier, false}, terms}
	params, natural, err := n.Op.Signature(resolved(n.Op, both))
	if err != nil {
		return t.fail(n, "%v; cast its argument, or give it a type", err)
	}
	return typed{t.guarded(n, Converted(terms.Node, carried(n.Op, params, both, s))), natural, false}
}

// guarded reduces a typed body where n's guard holds.
func (t *typer) guarded(n, body *Node) *Node {
	identity, ok := n.Op.Identity(body.Type)
	switch guard := t.node(n.Args[1], setting{}).Node; {
	case !ok:
		return t.fail(n, `%s needs an identity to combine the values that land on a coordinate; declare it, as with taco.Properties(%[1]q, "identity=0")`, n.Op.Name).Node
	case slices.ContainsFunc(n.Vars, t.Empty.Has):
		return Constant(identity)
	case guard.Kind != Literal:
		body = Call(scalar.Choose, guard, body, Constant(identity))
	}
	return Reduction(n.Op, n.Vars, body)
}

// keepingUnreached returns updated, which is n typed, or the earlier value where nothing lands.
// Most identities see to that, but gcd's drops a sign, and that of any makes a bool.
func (t *typer) keepingUnreached(n *Node, earlier, updated typed) typed {
	reduction, joint := n.Args[1], updated.Args[1].Type
	identity, _ := reduction.Op.Identity(joint)
	probe := scalar.Of(int64(-2)).Convert(earlier.Type)
	if n.Op.Is(scalar.Arithmetic) || n.Op.Definition != nil || n.Op.Eval(probe.Convert(joint), identity).Convert(earlier.Type) == probe {
		return updated
	}
	lands := t.node(Guarded(scalar.Or, reduction.Vars, Constant(scalar.Of(true)), reduction.Args[1]), setting{})
	elem := scalar.Promote(earlier.Type, updated.Type)
	return typed{Call(scalar.Choose, lands.Node, Converted(updated.Node, elem), Converted(earlier.Node, elem)), scalar.Promote(earlier.natural, updated.natural), false}
}
