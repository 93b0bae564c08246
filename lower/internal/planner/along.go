package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file plans the operators along an index. Each gets a nest whose last loop runs along
// that index, and into which its argument is fused as any body is. What lies around the
// operator reads its result, so no other part of the planner meets one.

// routeToResult returns the route for a statement's whole body.
func (c *catalog) routeToResult(body *tree.Node) route {
	a := alongRoutes{catalog: c}
	var last route
	if body.IsAlong() && c.Fill.Type == 0 && body.Free == tree.Set(c.Statement.Free...) {
		last = a.route(request{name: c.Statement.Result.Name, vars: c.Statement.Free, format: c.Format}, body, nil)
	} else {
		body = a.extracted(body, nil)
		last = c.choose(c.final(body), body)
	}
	last.earlier = joined(a.steps, last.earlier)
	return last
}

// alongRoutes collects the steps that compute operators along an index ahead of their readers.
type alongRoutes struct {
	*catalog
	steps []*step
}

// extracted returns n with each such operator read from a temporary. around is what encloses n.
func (a *alongRoutes) extracted(n *tree.Node, around []*tree.Node) *tree.Node {
	if !n.IsAlong() {
		around = append(slices.Clip(around), n)
		return n.Map(func(child *tree.Node) *tree.Node { return a.extracted(child, around) })
	}
	vars := n.Free.Filter(appearance(n))
	r := a.route(request{vars: vars, temporary: true}, n, a.maskAround(n, around))
	a.steps = append(joined(a.steps, r.earlier), r.step)
	return tree.Read(r.result.Ref, n.Type, vars)
}

// route finds the cheapest way to compute an operator, at least wherever a mask is true.
func (a *alongRoutes) route(target request, n, mask *tree.Node) route {
	n = n.Map(func(child *tree.Node) *tree.Node { return a.extracted(child, nil) })
	fiber := tree.Node{Kind: tree.Fiber, Type: n.Args[0].Type, Along: n.Along, Vars: n.Vars, Args: n.Args}
	if mask != nil {
		fiber.Args = []*tree.Node{n.Args[0], mask}
	}
	s := a.Sparsity(n.Args[0])
	// Each further copy of such a fill gives the scan another value.
	target.everywhere = n.Along.Form == tree.Scan && mask == nil && !s.Support.IsAlways() && !a.Stable(n.Along.Op, s)
	switch {
	case target.format != nil:
	case len(target.vars) == 0 || mask == nil && a.alongSuitsDense(n, target):
		target.format = new(storage.Uniform(storage.Dense, len(target.vars)))
	case !target.temporary:
		target.format = new(a.sparseFormat(target.vars))
	}
	target.along, target.patterned = n, !target.isDense() || n.Along.Form == tree.TopK
	return a.routeFor(target, tree.New(fiber))
}

// alongSuitsDense reports whether an operator's result is best stored dense.
func (c *catalog) alongSuitsDense(n *tree.Node, target request) bool {
	form := n.Along.Form
	if form != tree.TopK && (target.everywhere || c.Sparsity(n.Args[0]).Support.IsAlways()) {
		return true
	}
	return (form.Binds() || form == tree.Scan) && len(target.vars) == 1 && n.Free.Within(c.affordable)
}

// maskAround returns a sparse condition outside which nothing reads a scan, or nil. The
// other operators give no more entries than they take, and so need none.
func (c *catalog) maskAround(scan *tree.Node, around []*tree.Node) *tree.Node {
	if scan.Along.Form != tree.Scan {
		return nil
	}
	var conditions []*tree.Node
	inner := scan
	for _, outer := range slices.Backward(around) {
		if outer.Kind != tree.Apply { // a reduction's fill may be the reduction itself, which reads the whole scan
			break
		}
		if outer.Op.Selects() && outer.Args[0] != inner && outer.Args[2] != inner {
			conditions = append(conditions, c.confining(outer.Args[0], scan, true)...)
		}
		conditions, inner = append(conditions, c.confining(outer, scan, false)...), outer
	}
	if len(conditions) == 0 {
		return nil
	}
	return tree.Chain(scalar.And, conditions)
}

// confining returns a sparse condition on a scan's indices outside which n is its fill, whatever
// the operators along an index give; or none. With isTest, that fill must be false.
func (c *catalog) confining(n, scan *tree.Node, isTest bool) []*tree.Node {
	s := c.Sparsity(n)
	if isTest && !s.Is(scalar.OfBool(false)) {
		return nil
	}
	condition := conditionOf(s.Support.Keeping(func(f sparsity.Fact) bool {
		return f.Kind != sparsity.Visited && f.Node.Free.Within(scan.Free) && !f.Node.Loops && !f.Node.Any((*tree.Node).IsAlong)
	}))
	if !c.Sparsity(condition).Is(scalar.OfBool(false)) {
		return nil
	}
	return []*tree.Node{condition}
}

// loopVars returns the variables of the nest's own loops, as the result would have them.
func (r request) loopVars() []*tree.Var {
	if r.along != nil && r.along.Along.Form.Binds() {
		return append(slices.Clip(r.inStorageOrder()), r.along.Row())
	}
	return r.inStorageOrder()
}

// mayOpen returns those of the variables still to be bound whose loop may come next.
func (r request) mayOpen(free []*tree.Var) []*tree.Var {
	if r.along == nil || len(free) == 1 {
		return free
	}
	return (^tree.Set(r.along.Row())).Filter(free)
}

// completeAlong gives a step its operator, and returns the layout of its result.
func (f *fuser) completeAlong(s *step) plan.Layout {
	n := f.target.along
	s.Along = &nest.Along{Reduction: nest.Reduction{Node: n}, Elsewhere: f.alongFill(s), Vast: !f.affordable.Has(n.Row())}
	s.Drops = !s.format.IsDense()
	layout := plan.Layout{Format: s.format, Type: n.Type}
	if s.Along.Elsewhere.Kind == tree.Literal {
		layout.Fill = s.Along.Elsewhere.Value
	}
	return layout
}

// alongFill returns the fill of the result of a step's operator.
func (f *fuser) alongFill(s *step) *tree.Node {
	n := f.target.along
	switch fill := f.Sparsity(s.Body).Fill; {
	case n.Along.Form.Binds(), s.Everywhere:
	case fill != nil:
		return fill
	case n.Along.Form == tree.TopK:
		return f.writtenFill(n.Args[0])
	}
	return tree.Constant(scalar.Zero(n.Type))
}

// writtenFill returns the fill of an expression as the user wrote it, for a nest that reads it
// from dense tensors. A topk shows that fill, so it must not depend on what is stored ahead.
func (c *catalog) writtenFill(n *tree.Node) *tree.Node {
	switch s := c.Sparsity(n); {
	case n.Kind == tree.Ahead:
		return c.writtenFill(n.Args[0])
	case s.Known():
		return tree.Constant(s.Value)
	case s.Fill != nil && !s.Fill.Any((*tree.Node).Reads) && !s.Fill.Loops:
		return s.Fill
	case n.Kind == tree.Access && c.tensors[n.Tensor].Fill.Type != 0:
		return tree.Constant(c.tensors[n.Tensor].Fill)
	}
	return tree.Constant(scalar.Zero(n.Type))
}

// conditionOf returns a support, which mentions no reduction, as an expression.
func conditionOf(s sparsity.Support) *tree.Node {
	joining := func(op *scalar.Op) func(...*tree.Node) *tree.Node {
		return func(terms ...*tree.Node) *tree.Node {
			if len(terms) == 0 {
				return tree.Constant(scalar.OfBool(op == scalar.And))
			}
			return tree.Chain(op, terms)
		}
	}
	return formula.Fold(s, func(f sparsity.Fact) *tree.Node {
		switch f.Kind {
		case sparsity.Present:
			return storedIn(f.Node)
		case sparsity.IsFalse:
			return tree.Call(scalar.Not, f.Node)
		}
		return f.Node
	}, joining(scalar.And), joining(scalar.Or))
}
