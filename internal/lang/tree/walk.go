package tree

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Children returns n's arguments, or the expressions that pick its coordinates.
func (n *Node) Children() []*Node {
	children := slices.Clip(n.Args)
	for _, index := range n.Indices {
		if index.Pick != nil {
			children = append(children, index.Pick)
		}
	}
	return children
}

// Map returns n with each child replaced by what f gives for it, or n itself if none changes.
func (n *Node) Map(f func(*Node) *Node) *Node {
	var mapped *Node
	change := func() *Node {
		if mapped == nil {
			mapped = new(*n)
			mapped.Args, mapped.Indices = slices.Clone(n.Args), slices.Clone(n.Indices)
		}
		return mapped
	}
	for k, old := range n.Args {
		if arg := f(old); arg != old {
			change().Args[k] = arg
		}
	}
	for k := range n.Indices {
		if old := n.Indices[k].Pick; old != nil {
			if pick := f(old); pick != old {
				change().Indices[k].Pick = pick
			}
		}
	}
	if mapped == nil {
		return n
	}
	return New(*mapped)
}

// Replace returns n with every occurrence of old replaced.
func (n *Node) Replace(old, replacement *Node) *Node {
	if n == old {
		return replacement
	}
	return n.Map(func(child *Node) *Node { return child.Replace(old, replacement) })
}

// Walk visits every node under n, and then n.
func (n *Node) Walk(visit func(*Node)) {
	for _, child := range n.Children() {
		child.Walk(visit)
	}
	visit(n)
}

// Size counts n and the nodes under it.
func (n *Node) Size() (size int) {
	n.Walk(func(*Node) { size++ })
	return size
}

// Any reports whether holds is true of n or of a node under it.
func (n *Node) Any(holds func(*Node) bool) bool {
	return holds(n) || slices.ContainsFunc(n.Children(), func(child *Node) bool { return child.Any(holds) })
}

// Mentions reports whether v occurs in n, free or not.
func (n *Node) Mentions(v *Var) bool {
	return n.Any(func(part *Node) bool { return part.Free.Has(v) || slices.Contains(part.Vars, v) })
}

// Operands returns the nodes that a chain of op joins: n alone if it is no such chain.
func (n *Node) Operands(op *scalar.Op) []*Node {
	return n.appendOperands(make([]*Node, 0, 4), op)
}

func (n *Node) appendOperands(operands []*Node, op *scalar.Op) []*Node {
	if n.Kind != Apply || n.Op != op {
		return append(operands, n)
	}
	return n.Args[1].appendOperands(n.Args[0].appendOperands(operands, op), op)
}

// IsSquare reports whether n is the square of its first argument, in either spelling.
func (n *Node) IsSquare() bool {
	return n.Op == scalar.Square || n.Op == scalar.Power && n.Args[1].Kind == Literal && n.Args[1].Value == scalar.OfInt(n.Type, 2)
}

// IsCheap reports whether n's own operator, which it must have, takes only an instruction or two.
func (n *Node) IsCheap() bool { return n.Op.Is(scalar.Cheap) || n.IsSquare() }

// Reductions returns the reductions and workspaces in n that lie in no other.
func (n *Node) Reductions() []*Node {
	if n.Kind == Reduce || n.Kind == Workspace {
		return []*Node{n}
	}
	var found []*Node
	for _, child := range n.Children() {
		if child.Loops {
			found = append(found, child.Reductions()...)
		}
	}
	return found
}

// Row returns the variable that a workspace holds a value for each of, or that an operator runs along.
func (n *Node) Row() *Var { return n.Vars[len(n.Vars)-1] }

// Ready returns one of n's Reductions that is computed once the loops over bound are
// open, and before the loop over next, or nil. next is nil in the innermost loop.
func (n *Node) Ready(bound VarSet, next *Var) *Node {
	for _, inner := range n.Reductions() {
		if inner.Kind == Reduce && inner.Free.Within(bound) || inner.Kind == Workspace && (next == nil || next == inner.Row()) {
			return inner
		}
	}
	return nil
}

// Renamed returns n with the variable w in place of v.
func (n *Node) Renamed(v, w *Var) *Node {
	renamed := *n.Map(func(child *Node) *Node { return child.Renamed(v, w) })
	renamed.Vars, renamed.Indices = slices.Clone(renamed.Vars), slices.Clone(renamed.Indices)
	if at := slices.Index(renamed.Vars, v); at >= 0 {
		renamed.Vars[at] = w
	}
	for mode, x := range renamed.Indices {
		if at := slices.IndexFunc(x.Terms, func(term Term) bool { return term.Var == v }); at >= 0 {
			renamed.Indices[mode].Terms = slices.Clone(x.Terms)
			renamed.Indices[mode].Terms[at].Var = w
		}
	}
	return New(renamed)
}
