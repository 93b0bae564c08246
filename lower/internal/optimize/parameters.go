package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// removeUnusedParams drops the parameters that only dead code asked for.
func removeUnusedParams(f *ir.Func, _ target.Machine) {
	used := map[*ir.Var]bool{}
	ir.Walk(f.Body, func(s ir.Stmt) {
		if target := ir.Target(s); target != nil {
			used[*target] = true
		}
		for _, e := range ir.Exprs(s) {
			eachVar(*e, func(v *ir.Var) { used[v] = true })
		}
	})
	f.Params = slices.DeleteFunc(f.Params, func(param *ir.Var) bool { return !used[param] })
}
