package nest

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// KeyBound bounds the coordinates in any row of a workspace, which are the keys if it is
// hashed. They are no more than the positions of some levels put together. Kernels never
// allocate, so a row that has no such bound cannot be hashed.
type KeyBound struct {
	Levels []plan.Arg // each asks for plan.Positions
	Most   float64    // their sum, going by their classes
}

// BoundKeys returns the least bound that the support of a workspace's term gives, or nil.
func BoundKeys(workspace *tree.Node, term sparsity.Support, tensor func(*tree.Tensor) *plan.Tensor) *KeyBound {
	return formula.Fold(term, func(f sparsity.Fact) *KeyBound {
		if !f.IsEntry() {
			return nil
		}
		return boundByAccess(workspace, f.Node, tensor(f.Node.Tensor))
	}, leastBound, sumOfBounds)
}

// boundByAccess looks for a stepped level in which each position stands for at most one
// coordinate of the row. That is not so if the index also has a variable that the workspace reduces.
func boundByAccess(workspace, access *tree.Node, t *plan.Tensor) *KeyBound {
	for l, mode := range t.Format.Modes() {
		x := access.Indices[mode]
		if _, has := x.Term(workspace.Row()); has && x.Free().Within(workspace.Free) && level.IsStepped(t.Format, l) {
			return &KeyBound{[]plan.Arg{{Source: plan.Positions, Tensor: t, Level: l}}, float64(t.Levels[l].Positions.Bound())}
		}
	}
	return nil
}

func leastBound(bounds ...*KeyBound) (least *KeyBound) {
	for _, bound := range bounds {
		if bound != nil && (least == nil || bound.Most < least.Most) {
			least = bound
		}
	}
	return least
}

func sumOfBounds(bounds ...*KeyBound) *KeyBound {
	if len(bounds) == 0 || slices.Contains(bounds, nil) {
		return nil
	}
	sum := new(KeyBound)
	for _, bound := range bounds {
		sum.Levels, sum.Most = append(sum.Levels, bound.Levels...), sum.Most+bound.Most
	}
	return sum
}
