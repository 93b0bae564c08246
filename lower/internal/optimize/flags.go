package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// hoistFlags sets ahead of a loop a flag that each of its iterations would set, such as the one that says that a
// reduction has a term. What is left is a plain reduction, or nothing at all.
func hoistFlags(f *ir.Func, _ target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loop.Directives != (ir.Directives{}) || breaks(loop.Body) {
			return []ir.Stmt{s}
		}
		var b ir.Block
		loop.Body = slices.DeleteFunc(slices.Clone(loop.Body), func(inner ir.Stmt) bool {
			flag := flagSetBy(inner, loop)
			if flag != nil {
				b.Assign(flag, ir.Or(flag, ir.Less(loop.Begin, loop.End)))
			}
			return flag != nil
		})
		if len(loop.Body) > 0 {
			b.Emit(loop)
		}
		return b.Stmts
	})
}

// flagSetBy returns the flag from outside a loop that a statement sets, if the loop does nothing else with it; or nil.
func flagSetBy(s ir.Stmt, loop *ir.For) *ir.Var {
	if set, ok := s.(*ir.Assign); ok && set.Value == ir.True && uses([]ir.Stmt{loop}, set.Var) == 1 {
		return set.Var
	}
	return nil
}
