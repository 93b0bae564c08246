package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// removeDeadCode keeps only what the stores to a kernel's parameters depend on.
// This is what turns one loop nest into a kernel that only counts.
func removeDeadCode(f *ir.Func, _ target.Machine) {
	l := liveness{vars: map[*ir.Var]bool{}, stmts: map[ir.Stmt]bool{}}
	for _, param := range f.Params {
		l.vars[param] = true
	}
	for known := -1; known != len(l.vars)+len(l.stmts); {
		known = len(l.vars) + len(l.stmts)
		l.mark(f.Body, nil)
	}
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		if !l.stmts[s] {
			return nil
		}
		return []ir.Stmt{s}
	})
}

type liveness struct {
	vars  map[*ir.Var]bool
	stmts map[ir.Stmt]bool
}

// mark finds the live statements of a block in a loop, and reports whether it has any.
func (l liveness) mark(block []ir.Stmt, loop ir.Stmt) (alive bool) {
	for _, s := range slices.Backward(block) {
		live, inner := false, loop
		switch s.(type) {
		case *ir.For, *ir.While:
			inner = s
		case *ir.Break, *ir.Prefetch:
			live = l.stmts[loop]
		case *ir.Decl, *ir.Assign, *ir.Store:
			live = l.vars[*ir.Target(s)]
		}
		for _, nested := range ir.Blocks(s) {
			live = l.mark(*nested, inner) || live
		}
		if alive = alive || live; live && !l.stmts[s] {
			l.stmts[s] = true
			for _, e := range ir.Exprs(s) {
				eachVar(*e, func(v *ir.Var) { l.vars[v] = true })
			}
		}
	}
	return alive
}

func eachVar(e ir.Expr, visit func(*ir.Var)) {
	ir.Inspect(e, func(part ir.Expr) {
		if v, ok := part.(*ir.Var); ok {
			visit(v)
		}
	})
}
