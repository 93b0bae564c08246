package userop

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
)

// reachable drops the statements that follow a jump, and reports whether control can
// pass the end of the block.
func reachable(block []ir.Stmt) (kept []ir.Stmt, completes bool) {
	for n, s := range block {
		switch s := s.(type) {
		case *ir.Return, *ir.Break:
			completes = false
		case *ir.If:
			var then, otherwise bool
			s.Then, then = reachable(s.Then)
			s.Else, otherwise = reachable(s.Else)
			completes = then || otherwise
		case *ir.While:
			s.Body, _ = reachable(s.Body)
			completes = s.Cond != ir.True || slices.ContainsFunc(s.Body, breaks)
		default:
			completes = true
		}
		if !completes {
			return block[:n+1], false
		}
	}
	return block, true
}

// breaks reports whether s can leave the loop around it.
func breaks(s ir.Stmt) bool {
	if branch, ok := s.(*ir.If); ok {
		return slices.ContainsFunc(branch.Then, breaks) || slices.ContainsFunc(branch.Else, breaks)
	}
	_, isBreak := s.(*ir.Break)
	return isBreak
}

// removeUnused drops the variables that neither the result nor a loop depends on. A
// loop always stays, since whether it ends is part of what the function does.
func removeUnused(f *ir.Func) {
	used := map[ir.Expr]bool{}
	for known := -1; known != len(used); {
		known = len(used)
		markUsed(f.Body, used)
	}
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		if target := ir.Target(s); target != nil && !used[*target] {
			return nil
		}
		if branch, ok := s.(*ir.If); ok && len(branch.Then)+len(branch.Else) == 0 {
			return nil
		}
		return []ir.Stmt{s}
	})
}

// markUsed adds what the block's needed statements read, and reports whether it has any.
func markUsed(block []ir.Stmt, used map[ir.Expr]bool) (anyNeeded bool) {
	for _, s := range slices.Backward(block) {
		_, isBranch := s.(*ir.If)
		needed := !isBranch && (ir.Target(s) == nil || used[*ir.Target(s)])
		for _, inner := range ir.Blocks(s) {
			needed = markUsed(*inner, used) || needed
		}
		if anyNeeded = anyNeeded || needed; needed {
			for _, e := range ir.Exprs(s) {
				ir.Inspect(*e, func(part ir.Expr) { used[part] = true })
			}
		}
	}
	return anyNeeded
}
