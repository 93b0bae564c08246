package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// This file finds a part that is computed already, perhaps under other names for its variables.

// temporary is a part that has a route.
type temporary struct {
	route
	node   *tree.Node // with its own parts read from their temporaries
	target request
}

// repeated returns a temporary that holds n, and the variables to read it by; or nil.
func (p *planner) repeated(n *tree.Node, target request) (*temporary, []*tree.Var) {
	for at := range p.computed {
		t := &p.computed[at]
		if len(t.target.vars) != len(target.vars) || t.target.isDense() != target.isDense() {
			continue
		}
		if m := new(matcher); m.match(t.node, n, func() bool { return true }) {
			vars := make([]*tree.Var, len(target.vars))
			for mode, v := range t.target.vars {
				vars[mode] = m.image(v)
			}
			return t, vars
		}
	}
	return nil, nil
}

// matcher looks for a renaming of variables that turns one expression into another. Each of
// its methods calls rest once it has a match, and tries another way if that returns false.
type matcher struct {
	pairs [][2]*tree.Var
	tries int
	// symmetryOf, if set, returns the modes of a tensor whose indices may be exchanged.
	symmetryOf func(*tree.Tensor) storage.Pair
}

func (m *matcher) image(v *tree.Var) *tree.Var {
	return m.pairs[slices.IndexFunc(m.pairs, func(pair [2]*tree.Var) bool { return pair[0] == v })][1]
}

func (m *matcher) match(a, b *tree.Node, rest func() bool) bool {
	const mostTries = 1000 // beyond which the part is computed again
	if m.tries++; m.tries > mostTries || a.Kind != b.Kind || a.Type != b.Type || a.Op != b.Op || a.Tensor != b.Tensor || a.Mode != b.Mode || len(a.Vars) != len(b.Vars) {
		return false
	}
	switch {
	case a.Kind == tree.Literal: // a kernel takes most as arguments, and must not rely on their being equal
		return (a == b || a.Value.ShapesCode() && a.Value == b.Value) && rest()
	case a.Reads():
		return m.matchIndices(a.Indices, b.Indices, rest) || m.matchMirrored(a, b, rest)
	case a.Kind == tree.Coordinate, a.Kind == tree.Length:
		return m.pair(a.Vars[0], b.Vars[0], rest)
	case a.Kind == tree.Reduce:
		return m.match(a.Args[0], b.Args[0], func() bool { return m.reducesAlike(a, b) && rest() })
	case a.Kind == tree.Apply && a.Op.Is(scalar.Commutative|scalar.Associative):
		return m.matchLists(a.Operands(a.Op), b.Operands(b.Op), true, rest)
	}
	return m.matchLists(a.Args, b.Args, a.Kind == tree.Apply && a.Op.Is(scalar.Commutative), rest)
}

func (m *matcher) reducesAlike(a, b *tree.Node) bool {
	return !slices.ContainsFunc(a.Vars, func(v *tree.Var) bool { return !a.Args[0].Free.Has(v) || !slices.Contains(b.Vars, m.image(v)) })
}

func (m *matcher) matchLists(a, b []*tree.Node, unordered bool, rest func() bool) bool {
	if len(a) != len(b) || len(a) == 0 {
		return len(a) == len(b) && rest()
	}
	for n := range b {
		if (n == 0 || unordered) && m.match(a[0], b[n], func() bool { return m.matchLists(a[1:], slices.Concat(b[:n], b[n+1:]), unordered, rest) }) {
			return true
		}
	}
	return false
}

func (m *matcher) matchMirrored(a, b *tree.Node, rest func() bool) bool {
	if m.symmetryOf == nil || !m.symmetryOf(a.Tensor).IsSet() {
		return false
	}
	p, mirrored := m.symmetryOf(a.Tensor), slices.Clone(b.Indices)
	mirrored[p[0]], mirrored[p[1]] = mirrored[p[1]], mirrored[p[0]]
	return m.matchIndices(a.Indices, mirrored, rest)
}

// matchIndices takes plain indices, picked ones, and any other only as it is.
func (m *matcher) matchIndices(a, b []tree.Index, rest func() bool) bool {
	if len(a) == 0 {
		return rest()
	}
	x, y, next := a[0], b[0], func() bool { return m.matchIndices(a[1:], b[1:], rest) }
	switch {
	case x.Whole && y.Whole:
		return m.bind(x.Terms[0].Var, y.Terms[0].Var, next) // they have the mode's extent
	case x.Pick != nil && y.Pick != nil:
		return m.match(x.Pick, y.Pick, next)
	case !x.Same(y):
		return false
	}
	for _, term := range x.Terms {
		after := next
		next = func() bool { return m.bind(term.Var, term.Var, after) }
	}
	return next()
}

// pair matches two variables if they are sure to have one extent.
func (m *matcher) pair(v, w *tree.Var, rest func() bool) bool {
	return (v == w || slices.ContainsFunc(v.Walks, func(mode tree.Mode) bool { return slices.Contains(w.Walks, mode) })) && m.bind(v, w, rest)
}

func (m *matcher) bind(v, w *tree.Var, rest func() bool) bool {
	if at := slices.IndexFunc(m.pairs, func(pair [2]*tree.Var) bool { return pair[0] == v || pair[1] == w }); at >= 0 {
		return m.pairs[at] == [2]*tree.Var{v, w} && rest()
	}
	if m.pairs = append(m.pairs, [2]*tree.Var{v, w}); rest() {
		return true
	}
	m.pairs = m.pairs[:len(m.pairs)-1]
	return false
}
