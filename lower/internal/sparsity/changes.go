package sparsity

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// This file finds where an update can change its result. The earlier value plays the part of a fill.

// Changes returns where the body of a result over vars may differ from the operands whose memory
// is the result's. It reports false if it reads any element of those but the one that it computes.
func (a *Analysis) Changes(body *tree.Node, vars []*tree.Var, overwritten []*tree.Tensor) (Support, bool) {
	u := update{a.fixing(0), overwritten, body.Type}
	if body.Any(func(n *tree.Node) bool {
		return n.Reads() && slices.Contains(overwritten, n.Tensor) &&
			!slices.EqualFunc(n.Indices, vars, func(x tree.Index, v *tree.Var) bool { return x.Same(tree.Plain(v)) })
	}) {
		return Dense.Support, false
	}
	return u.changes(body), true
}

type update struct {
	*derivation
	overwritten []*tree.Tensor
	elem        scalar.Type // of the result
}

func (u update) changes(n *tree.Node) Support {
	switch {
	case n.Kind == tree.Access && slices.Contains(u.overwritten, n.Tensor):
		return formula.Never[Fact]()
	case n.Kind != tree.Apply:
	case n.Op.IsCast() && holdsExactly(n.Type, u.elem):
		return u.changes(n.Args[0])
	case n.Op.Selects():
		return formula.AnyOf(formula.AllOf(u.may(n.Args[0], true), u.changes(n.Args[1])), formula.AllOf(u.may(n.Args[0], false), u.changes(n.Args[2])))
	case len(n.Args) == 2:
		for position, arg := range n.Args {
			if other := u.of(n.Args[1-position]); other.Known() && leavesAlone(n, position, other.Value) {
				if changes := u.changes(arg); !changes.IsAlways() {
					return formula.AnyOf(changes, other.Support)
				}
			}
		}
	}
	return Dense.Support
}

// holdsExactly reports whether a type has every value of another.
func holdsExactly(t, other scalar.Type) bool {
	return scalar.Promote(t, other) == t && (!other.IsInteger() || other.Size() < 8 || !t.IsInexact())
}

// leavesAlone reports whether a binary operator gives back one argument if the other has a value.
func leavesAlone(n *tree.Node, position int, other scalar.Value) bool {
	op := n.Op
	if undone := op.Undoes(); undone != nil && position == 0 {
		op = undone
	}
	identity, ok := op.Identity(n.Type)
	return ok && n.Args[position].Type == n.Type && identity.Same(other)
}
