package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file does without a workspace whose terms come in order, as those of a Kronecker
// product's row do. Each goes straight to the body of the loop that would read the row.

// streamed returns the workspace that is all that a loop follows, and the condition under which its terms come in order.
func (e *emitter) streamed(r request) (w workspace, inOrder ir.Expr) {
	nodes := r.node.Reductions()
	// Another reduction might run over the same variables, which would still be bound.
	if len(nodes) != 1 || nodes[0].Kind != tree.Workspace || nodes[0].Row() != r.Var || len(nodes[0].Vars) == 1 || e.isKnown(nodes[0]) {
		return w, ir.False
	}
	w, alone := workspace{e, e.nest.Reductions[nodes[0]]}, false
	condition := e.InOrder(w.Node, e.bound)
	if condition == nil || !e.located(condition) {
		return w, ir.False
	}
	e.Nested(func() {
		e.scoped(func() {
			e.rows[w.Node] = &row{list: list{iterator: new(nest.Iterator)}, listed: true}
			alone = e.followsOneCursor(r)
		})
	})
	if !alone {
		return w, ir.False
	}
	return w, e.value(condition)
}

// stream runs a loop's body for each of the workspace's terms.
func (w workspace) stream(r request) {
	w.scatter(nil, func(at ir.Expr) {
		w.values[w.Node] = w.Let("term", w.value(w.Term()))
		w.rows[w.Node], w.skips = &row{}, true
		(&loop{emitter: w.emitter, request: r}).iterate(at, nil, nil)
	})
}
