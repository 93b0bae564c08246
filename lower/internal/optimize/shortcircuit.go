package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// shortCircuit leaves a fiber once its terms have decided an any or an all. A loop over a dense
// range is left alone, since it runs in vectors.
func shortCircuit(f *ir.Func, _ target.Machine) {
	ir.Walk(f.Body, func(s ir.Stmt) {
		loop, ok := s.(*ir.For)
		if !ok || loop.Limit == nil || loop.Reduces == nil {
			return
		}
		if decided := decision(loop); decided != nil {
			loop.Body, loop.Reduces = append(loop.Body, &ir.If{Cond: decided, Then: []ir.Stmt{&ir.Break{}}}), nil
		}
	})
}

// decision returns the condition under which a loop's later iterations change nothing, or nil if there is none.
func decision(loop *ir.For) ir.Expr {
	settled := declared(loop.Body)
	decided := decisionIn(loop.Body, loop, settled)
	for v := range assigned(loop.Body) {
		if !settled[v] {
			return nil
		}
	}
	return decided
}

// decisionIn finds the one accumulation in a block. It adds to settled the flags that are set whenever that runs.
func decisionIn(block []ir.Stmt, loop *ir.For, settled map[*ir.Var]bool) (decided ir.Expr) {
	for _, s := range block {
		if branch, ok := s.(*ir.If); ok && decided == nil {
			decided = decisionIn(branch.Then, loop, settled)
		} else if acc, op, _ := accumulation(s); acc == loop.Reduces && (op == scalar.Or || op == scalar.And) {
			if decided, settled[acc] = acc, true; op == scalar.And {
				decided = ir.Not(acc)
			}
		}
	}
	for _, s := range block {
		if flag := flagSetBy(s, loop); flag != nil && decided != nil {
			settled[flag] = true
		}
	}
	return decided
}
