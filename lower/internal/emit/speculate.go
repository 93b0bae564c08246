package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file runs a cheap innermost body whatever the operands' values say. A branch on those is often
// mispredicted, which costs more than the body, and it keeps a loop out of vectors.

// maySpeculate reports whether a loop's body, whose accesses are located, is to run that way.
func (e *emitter) maySpeculate(r request) bool {
	return r.speculates && r.node.Free.Within(e.bound) && !r.node.Loops && isCheap(r.node) && r.support.Mentions(e.testsValues)
}

// speculate emits the body wherever the rest of its support holds. A predicated one is told whether all of it does.
func (e *emitter) speculate(r request) {
	e.provided(e.condition(r.support.Keeping(func(f sparsity.Fact) bool { return !e.testsValues(f) })), func() {
		e.scoped(func() {
			if holds := e.condition(r.support); r.predicated {
				e.predicate = e.Let("holds", ir.WithoutBranches(ir.And(e.predicate, holds)))
				e.assume(holds)
			}
			r.body()
		})
	})
}

// testsValues reports whether a fact is a condition on elements that are sure to exist. To assume it then makes no load unsafe.
func (e *emitter) testsValues(f sparsity.Fact) bool {
	reads, exist := false, true
	if f.IsCondition() {
		e.eachAccess(f.Node, func(access *tree.Node) {
			p := e.progressOf(access)
			reads, exist = true, exist && access.Kind == tree.Access && p.next == nil && p.Present == ir.True
		})
	}
	return reads && exist && !f.Node.Loops
}
