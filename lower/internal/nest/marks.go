package nest

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// A fiber that an inner loop intersects again and again is marked in an array, and then looked up.

// A fiber is marked if it is at most MarkedBeside times as long as the loop that reuses it, and MarkedSlack more.
const (
	MarkedBeside = 16
	MarkedSlack  = 64
)

// Markable returns the fibers that an innermost loop over v intersects, and that stay the same throughout
// the loop just outside it, over outer. It returns none unless there is just one other.
func Markable(s sparsity.Support, v, outer *tree.Var, formatOf func(*tree.Tensor) storage.Format) (reused []*tree.Node) {
	var walked *tree.Node
	for _, part := range s.Parts(formula.And) {
		isSparseInV := func(f sparsity.Fact) bool {
			return f.IsEntry() && f.Node.Free.Has(v) && !formatOf(f.Node.Tensor).IsDense()
		}
		if !part.Mentions(isSparseInV) {
			continue
		}
		n := part.Atom.Node
		if part.Connective != formula.Atomic || !endsIn(n, v, formatOf(n.Tensor)) {
			return nil
		}
		switch {
		case !n.Free.Has(outer):
			reused = append(reused, n)
		case walked != nil && (walked.Tensor != n.Tensor || !slices.EqualFunc(walked.Indices, n.Indices, tree.Index.Same)):
			return nil
		default:
			walked = n
		}
	}
	if walked == nil {
		return nil
	}
	return reused
}

// endsIn reports whether v runs over just the last level of an access, and that is stepped.
func endsIn(n *tree.Node, v *tree.Var, format storage.Format) bool {
	last := format.Order() - 1
	for l := range last {
		if n.Indices[format.Mode(l)].Free().Has(v) {
			return false
		}
	}
	return level.IsStepped(format, last) && n.Indices[format.Mode(last)].Same(tree.Plain(v))
}
