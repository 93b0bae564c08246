package sparsity

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// derivation derives sparsity, bottom up.
type derivation struct {
	*Analysis
	// fixed are variables to take as constant. What depends on them alone is its own
	// fill, so that sum[j](f(A(i,j), m(i))) need visit only A's entries.
	fixed  tree.VarSet
	memo   map[*tree.Node]Sparsity
	ranges map[*tree.Node]bounded
}

func (a *derivation) of(n *tree.Node) Sparsity {
	s, done := a.memo[n]
	if !done {
		if s = a.derive(n); s.Support.IsAlways() {
			s = Dense
		} else if s.Known() && s.Value.ShapesCode() {
			s.Fill = tree.Constant(s.Value)
		}
		a.memo[n] = s
	}
	return s
}

func (a *derivation) derive(n *tree.Node) Sparsity {
	switch {
	case n.Kind == tree.Literal:
		return Sparsity{formula.Never[Fact](), n, n.Value}
	case n.Kind == tree.Fiber:
		return a.fiber(n)
	case n.Free.Within(a.fixed) && (n.Kind != tree.Apply || n.Free != 0):
		return Sparsity{Support: formula.Never[Fact](), Fill: n}
	case n.Reads():
		return a.access(n)
	case n.Kind == tree.Coordinate, n.Kind == tree.Along:
		return Dense
	case n.Kind == tree.Reduce, n.Kind == tree.Workspace:
		return a.reduction(n)
	case n.Kind == tree.Ahead:
		return a.of(n.Args[0])
	case n.Kind == tree.Fold:
		return a.fold(n)
	case n.Op.Selects():
		return a.selection(n)
	case n.Op == scalar.And, n.Op == scalar.Or:
		return a.connective(n)
	}
	return a.application(n)
}

// mayMiss reports whether n is an access that can find no entry.
func (a *Analysis) mayMiss(n *tree.Node) bool {
	return n.Reads() && (!a.layout(n.Tensor).Format.IsDense() || slices.ContainsFunc(n.Indices, func(x tree.Index) bool { return !x.Inside }))
}

func (a *derivation) access(n *tree.Node) Sparsity {
	t := a.layout(n.Tensor)
	switch {
	case !a.mayMiss(n):
		return Dense
	case n.Kind == tree.Stored:
		return Sparsity{Support: formula.Only(Fact{Present, n}), Value: scalar.OfBool(false)}
	}
	return Sparsity{formula.Only(Fact{Present, n}), &tree.Node{Kind: tree.Fill, Type: n.Type, Tensor: n.Tensor}, t.Fill}
}

func (a *derivation) all(nodes []*tree.Node) []Sparsity {
	result := make([]Sparsity, len(nodes))
	for n, node := range nodes {
		result[n] = a.of(node)
	}
	return result
}

// union is the rule that always holds: n differs from its operator applied to the
// fills only where an argument differs from its own.
func (a *derivation) union(n *tree.Node) Sparsity {
	s := Sparsity{Support: formula.Never[Fact]()}
	for _, arg := range a.all(n.Args) {
		s.Support = formula.AnyOf(s.Support, arg.Support)
	}
	if !s.Support.IsAlways() {
		s.Fill = n.Map(func(arg *tree.Node) *tree.Node { return a.of(arg).Fill })
	}
	return s
}

func (a *derivation) application(n *tree.Node) Sparsity {
	args := a.all(n.Args)
	if s, ok := absorbed(n.Op, args); ok {
		return s
	}
	if s, ok := a.ofIndices(n); ok {
		return s
	}
	s := a.union(n)
	if !s.Support.IsAlways() && !slices.ContainsFunc(args, func(arg Sparsity) bool { return !arg.Known() }) {
		values := make([]scalar.Value, len(args))
		for position, arg := range args {
			values[position] = arg.Value
		}
		s.Value = a.eval(n.Op, values...)
	}
	return s
}

// ofIndices returns the sparsity that follows from what is known of indices as numbers, if any does.
func (a *derivation) ofIndices(n *tree.Node) (Sparsity, bool) {
	if a.plain || n.Free == 0 || n.Op.Definition != nil {
		return Dense, false
	}
	for _, rule := range []func(*tree.Node) (Sparsity, bool){a.ranged, a.related, a.relatedWhereUnstored} {
		if s, ok := rule(n); ok {
			return s, true
		}
	}
	return Dense, false
}

func (a *derivation) reduction(n *tree.Node) Sparsity {
	s := a.of(n.Args[0])
	if s.Support.IsAlways() {
		return Dense
	}
	s.Support = formula.AllOf(s.Support, formula.Only(Fact{Visited, n}))
	if a.Stable(n.Op, s) {
		return s
	}
	for _, v := range n.Vars {
		start, count := s.Fill, tree.LengthOf(v)
		if identity, ok := n.Op.Identity(n.Type); ok {
			start = tree.Constant(identity)
		} else {
			count = tree.Call(scalar.Subtract, count, tree.Int(1))
		}
		s.Fill, s.Value = tree.Folding(n.Op, start, s.Fill, count), scalar.Value{}
	}
	return s
}

// fiber adds the coordinates of a scan's mask to those of its terms, since it is written there.
func (a *derivation) fiber(n *tree.Node) Sparsity {
	s := a.of(n.Args[0])
	if len(n.Args) > 1 && n.Args[1].Type == scalar.Bool {
		s.Support = formula.AnyOf(s.Support, a.of(n.Args[1]).Support)
	}
	return s
}

func (a *derivation) fold(n *tree.Node) Sparsity {
	s, start, term, count := a.union(n), a.of(n.Args[0]), a.of(n.Args[1]), a.of(n.Args[2])
	if !start.Known() || !term.Known() || s.Support.IsAlways() {
		return s
	}
	if count.Is(scalar.Zero(scalar.Int64)) {
		s.Value = start.Value
	} else if a.Stable(n.Op, term) && a.countsEverything(n.Args[2]) {
		s.Value = a.eval(n.Op, start.Value, term.Value)
	}
	return s
}

// countsEverything reports whether a count is a product of extents, and so not 0, where nothing is stored.
func (a *derivation) countsEverything(count *tree.Node) bool {
	return count.Op == scalar.Subtract && a.of(count.Args[1]).Is(scalar.Zero(scalar.Int64)) &&
		!count.Args[0].Any(func(n *tree.Node) bool { return n.Kind != tree.Length && n.Op != scalar.Multiply })
}
