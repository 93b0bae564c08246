package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// largestVersioned is the greatest ir.Size of a kernel whose loops get two versions. Each costs the C compiler some milliseconds.
const largestVersioned = 2500

// versionLoops gives an innermost loop that asks for rows a second version, for the fibers that ask for none.
// Those are served from the caches, where one more branch for each entry costs up to a fifth of the time.
// Only the arithmetic of a widest block hides it.
func versionLoops(f *ir.Func, machine target.Machine) {
	if ir.Size(f.Body) > largestVersioned {
		return
	}
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loopDepth(loop.Body) > 0 || vectorsIn(loop.Body)*machine.VectorBytes >= machine.BlockBytes() {
			return []ir.Stmt{s}
		}
		early := earlyBranch(loop)
		if early == nil {
			return []ir.Stmt{s}
		}
		plain := copyOf(loop)
		plain.Body, early.Aside = plain.Body[1:], false
		return []ir.Stmt{&ir.If{Cond: ir.Replace(early.Cond, loop.Var, loop.Begin), Aside: true, Then: []ir.Stmt{loop}, Else: []ir.Stmt{plain}}}
	})
}

// earlyBranch returns the aside with which a loop's body starts, if only iterations below a fixed bound take it; or nil.
func earlyBranch(loop *ir.For) *ir.If {
	if len(loop.Body) == 0 {
		return nil
	}
	branch, ok := loop.Body[0].(*ir.If)
	if !ok || !branch.Aside || len(branch.Else) > 0 {
		return nil
	}
	if test, ok := branch.Cond.(*ir.Call); ok && test.Op == scalar.Less && test.Args[0] == ir.Expr(loop.Var) && isInvariant(test.Args[1], loop) {
		return branch
	}
	return nil
}

// vectorsIn counts the vectors that a body's loops over lanes cover.
func vectorsIn(body []ir.Stmt) (vectors int) {
	ir.Walk(body, func(s ir.Stmt) {
		if lanes, ok := s.(*ir.For); ok {
			vectors += lanes.Vectors
		}
	})
	return vectors
}
