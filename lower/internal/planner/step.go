package planner

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/nest"
)

// assembly turns a route into the steps of a plan.
type assembly struct {
	*catalog
	plan  *nest.Program
	added map[*tensor]bool
	last  *tensor // the statement's result
}

func newAssembly(c *catalog) *assembly {
	a := &assembly{c, &nest.Program{Statement: c.Statement, Extents: c.Extents, Analysis: c.Analysis}, map[*tensor]bool{}, nil}
	for _, ref := range c.Statement.Reads {
		a.addTensor(c.tensors[ref])
	}
	return a
}

func (a *assembly) addTensor(t *tensor) {
	// Copies of one operand in different orders get different names.
	for t.source != nil && t.Name != t.source.Name && t.sourceModes == nil && slices.ContainsFunc(a.plan.Tensors, func(other *plan.Tensor) bool { return other.Name == t.Name }) {
		t.Name += "t"
		t.Ref.Name = t.Name
	}
	if t.source != nil {
		t.Source = t.source.Tensor
	}
	t.Index, a.added[t] = len(a.plan.Tensors), true
	a.plan.Tensors = append(a.plan.Tensors, t.Tensor)
}

func (a *assembly) addRoute(r route) {
	a.last = r.result
	for _, n := range r.nests {
		if a.isCopy(n) {
			a.shortCut(n)
			continue
		}
		n.body.Walk(func(access *tree.Node) {
			if access.Reads() {
				a.provide(a.tensors[access.Tensor])
			}
		})
		a.addTensor(n.result)
		a.plan.Steps = append(a.plan.Steps, a.compute(n))
	}
	a.provide(r.result)
}

// isCopy reports whether a nest only copies a tensor that is stored anew before it
// or after it anyway.
func (a *assembly) isCopy(n *step) bool {
	if n.body.Kind != tree.Access || n.drops || n.result.Format.IsDense() {
		return false
	}
	t := a.tensors[n.body.Tensor]
	return (t.source != nil && t.sourceModes == nil || t.source == nil && n.converted != nil) &&
		(n.result.Fill.Type == 0 || t.Fill.Type != 0 && n.result.Fill.Same(t.Fill)) &&
		len(n.body.Indices) == len(n.vars) && n.body.Free == tree.Set(n.vars...) &&
		!slices.ContainsFunc(n.body.Indices, func(x tree.Index) bool { return !x.Whole })
}

// shortCut has such a nest's result made straight from the original.
func (a *assembly) shortCut(n *step) {
	result := cmp.Or(n.converted, n.result)
	result.source = a.tensors[n.body.Tensor].original()
	for _, v := range n.vars {
		result.sourceModes = append(result.sourceModes, slices.IndexFunc(n.body.Indices, func(x tree.Index) bool { return x.Terms[0].Var == v }))
	}
}

// provide adds the step that makes a copy, unless it is there already.
func (a *assembly) provide(t *tensor) {
	if a.added[t] {
		return
	}
	a.provide(t.source)
	a.addTensor(t)
	a.plan.Steps = append(a.plan.Steps, &plan.Restore{From: t.source.Tensor, To: t.Tensor, Modes: t.sourceModes,
		Conversion: storage.Conversion{Format: t.Format, Flip: t.flip}})
}

// hopeless is a number of iterations that no machine will finish.
const hopeless = 1 << 52

func (a *assembly) compute(n *step) *nest.Nest {
	if (n.everywhere || a.Sparsity(n.body).Support.IsAlways()) && !n.result.Format.IsDense() && a.volume(tree.Set(n.loops...)).actual > hopeless {
		a.fail("%s differs from its fill almost everywhere, and there is not enough time or memory for that; "+
			"let its fill follow from the operands' by leaving out taco.Fill(%[1]q, …)", n.result.Name)
	}
	return a.plan.New(nest.Outline{Sink: plan.Sink{Result: n.result.Tensor, Vars: n.vars, Method: n.method, Op: n.op, Drops: n.drops},
		Estimate: plan.Estimate{Work: n.cost.actual}, Order: n.loops, Lanes: n.lanes, Body: n.body, Everywhere: n.everywhere, Perfect: n.flat})
}
