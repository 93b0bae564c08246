package notation

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file checks recurrences. One is a loop that runs once, and so has a variable for its
// result. Its statement writes that in place, a slice at a time, while it reads it.

// recurrence = "for" name [ "down" ] ":" assignment
func (c *checker) checkRecurrence(s *assignment) {
	l := &tree.Loop{Text: c.textOf(s.Pos.Offset, s.Left.Pos.Offset), Offset: s.Pos.Offset, Count: integer(1), Recurs: true}
	c.inLoop(l, []string{s.Left.Name}, func() { c.checkAssignment(s) })
}

// recur ends the statement as a recurrence along the named index.
func (c *checker) recur(t target, along *sweep, body *tree.Node) {
	mode := slices.IndexFunc(t.modes, func(p place) bool { return p.v != nil && p.v.Name == along.Index })
	switch {
	case !t.isPlain():
		c.fail(t.offset, "the left side of a recurrence has only plain indices, each once, as in x(i) or X(i,k)")
		return
	case mode < 0:
		c.fail(along.Pos.Offset, "%s is not an index of the left side, so it has no slices along that", along.Index)
		return
	}
	s, v := c.statement, t.free[mode]
	s.Recurrence, t.old.Optional = &tree.Recurrence{Var: v, Down: along.Down}, t.isNew
	result := c.resultFor(t, len(t.free))
	var earlier *tree.Tensor // a copy, for the reads that may fall anywhere in the slice that is being written
	var ordered func(n *tree.Node) *tree.Node
	ordered = func(n *tree.Node) *tree.Node {
		if n.IsAlong() && n.Any(func(part *tree.Node) bool { return part.Reads() && part.Tensor == result }) {
			return c.fail(n.Offset, "%s is computed ahead, so in a recurrence it cannot read %s", n.Along.Name, t.name)
		}
		if n = n.Map(ordered); n.Kind != tree.Access || n.Tensor != result {
			return n
		}
		read, old := *n, *n
		if read.During = v; !mayReadOwnSlice(n, t.free, mode) {
			return tree.New(read)
		}
		if earlier == nil {
			earlier = c.hiddenTensor(t, "earlier")
			c.copy(s.Text, s.Offset, result, earlier)
			c.statement = s
		}
		old.Tensor = earlier
		return apply(scalar.Choose, n.Offset, apply(scalar.Equal, n.Offset, tree.Picking(n.Indices[mode].Node()), coordinate(v, n.Offset)), &old, tree.New(read))
	}
	c.finish(result, t.free, ordered(body))
}

// mayReadOwnSlice reports whether an access may read an element of the present slice other than the one that is being computed.
func mayReadOwnSlice(access *tree.Node, free []*tree.Var, along int) bool {
	x := access.Indices[along]
	if len(x.Terms) == 1 && x.Terms[0] == (tree.Term{Var: free[along]}) && x.Offset != nil && x.Offset.Kind == tree.Literal {
		return false
	}
	for mode, x := range access.Indices {
		if mode != along && !x.Same(tree.Plain(free[mode])) {
			return true
		}
	}
	return false
}
