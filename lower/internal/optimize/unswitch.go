package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// mostDuplicated is the greatest ir.Size of the statements beside a branch that are copied into both its arms.
const mostDuplicated = 64

// unswitch turns a loop around one of some branches into that branch around two loops, if no iteration changes its condition.
// C compilers do so only for small, innermost loops.
func unswitch(loop *ir.For, branches map[*ir.If]bool) []ir.Stmt {
	at := slices.IndexFunc(loop.Body, func(s ir.Stmt) bool {
		branch, ok := s.(*ir.If)
		return ok && branches[branch]
	})
	if at < 0 {
		return []ir.Stmt{loop}
	}
	branch, before, after := loop.Body[at].(*ir.If), loop.Body[:at], loop.Body[at+1:]
	if !isInvariant(branch.Cond, loop) || ir.Size(before)+ir.Size(after) > mostDuplicated {
		return []ir.Stmt{loop}
	}
	other := *loop
	other.Body, loop.Body = slices.Concat(before, branch.Then, after), slices.Concat(before, branch.Else, after)
	branch.Then, branch.Else = ir.Clone([]ir.Stmt{&other}, map[*ir.Var]ir.Expr{}), unswitch(loop, branches)
	return []ir.Stmt{branch}
}

// isInvariant reports whether e may be evaluated before a loop, even one with no iterations.
func isInvariant(e ir.Expr, loop *ir.For) bool {
	local, changed, invariant := declared([]ir.Stmt{loop}), assigned(loop.Body), true
	ir.Inspect(e, func(part ir.Expr) {
		switch part := part.(type) {
		case *ir.Var:
			invariant = invariant && !part.Array && !local[part] && !changed[part]
		case *ir.Call:
			invariant = invariant && part.Op.Is(scalar.Cheap)
		case *ir.Load, *ir.Seek:
			invariant = false
		}
	})
	return invariant
}
