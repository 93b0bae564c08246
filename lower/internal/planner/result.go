package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file decides a result's format, its fill, and the way in which it is written.

// request is what is asked of a result.
type request struct {
	name   string
	vars   []*tree.Var     // by mode
	format *storage.Format // nil for any sparse one
	fill   scalar.Value    // the zero Value for the one that follows from the body
	drops  bool

	everywhere bool   // see nest
	row        string // if set, the index of a workspace that the nest must have
}

func (r request) isDense() bool { return r.format != nil && r.format.IsDense() }

func (r request) inStorageOrder() []*tree.Var {
	if r.format == nil {
		return r.vars
	}
	vars := make([]*tree.Var, len(r.vars))
	for level := range vars {
		vars[level] = r.vars[r.format.Mode(level)]
	}
	return vars
}

// settle works out the result's fill, and whether the loops may skip anything.
func (r *request) settle(c *catalog, body *tree.Node) {
	s := c.Sparsity(body)
	switch {
	case r.fill.Type != 0:
		r.everywhere = !r.isDense() && !s.Support.IsAlways() && !s.Is(r.fill)
		r.drops = r.drops || r.everywhere
	case s.Support.IsAlways() || len(r.vars) == 0:
		r.fill = scalar.Zero(body.Type)
	case s.Known() && s.Fill.Kind == tree.Literal:
		r.fill = s.Value
	}
}

// drops reports whether a sparse result leaves out entries that equal its fill. It
// does unless its pattern follows from the operands' patterns alone.
func (c *catalog) drops(body *tree.Node) bool {
	overDenseSpace := c.Sparsity(body).Support.Holds(func(f sparsity.Fact) bool {
		if f.Kind != sparsity.Present {
			return true
		}
		format := c.tensors[f.Node.Tensor].Format
		return format.Kind(format.Order() - 1).Full()
	})
	return overDenseSpace && body.Op != scalar.Choose || !structural(body)
}

func structural(n *tree.Node) bool {
	switch n.Op {
	case nil:
		return n.Kind != tree.Ahead || structural(n.Args[0])
	case scalar.Choose:
		return structural(n.Args[1]) && structural(n.Args[2])
	}
	return n.Op.Is(scalar.Structural) && !slices.ContainsFunc(n.Args, func(arg *tree.Node) bool { return !structural(arg) })
}

// sparseVars returns those of vars along which body has gaps that a sparse operand leaves.
func (c *catalog) sparseVars(vars []*tree.Var, body *tree.Node) []*tree.Var {
	s := c.Sparsity(body).Support
	return slices.DeleteFunc(slices.Clone(vars), func(v *tree.Var) bool {
		return s.Holds(func(f sparsity.Fact) bool {
			if f.Kind == sparsity.IsTrue || f.Kind == sparsity.IsFalse {
				_, bounds := sparsity.Slope(f.Node, v)
				return !bounds
			}
			return f.Kind != sparsity.Present || !f.Node.Free.Has(v) || c.tensors[f.Node.Tensor].Format.IsDense() && c.paid.Has(v)
		})
	})
}

// suitsDense reports whether a result is best stored dense: when nothing makes it
// sparse, or when a reduction leaves only whole rows empty.
func (c *catalog) suitsDense(vars []*tree.Var, body *tree.Node) bool {
	sparse := c.sparseVars(vars, body)
	return len(sparse) == 0 && (tree.Set(vars...).Within(c.paid) || c.Sparsity(body).Support.IsAlways()) ||
		len(sparse) == 1 && body.Loops && tree.Set(vars...).Within(c.paid)
}

// sparseFormat returns the usual sparse format with modes in the given order.
func (c *catalog) sparseFormat(vars []*tree.Var, modes ...int) storage.Format {
	format := storage.RowsOf(storage.Dense, len(vars), modes...)
	if len(vars) != 2 || !c.paid.Has(vars[format.Mode(0)]) {
		return storage.Uniform(storage.Compressed, len(vars), modes...)
	}
	return format
}

// final returns the request for the statement's own result.
func (c *catalog) final(body *tree.Node) request {
	s := c.Statement
	r := request{name: s.Result.Name, vars: s.Free, format: c.Format, drops: c.drops(body)}
	if r.format == nil && c.suitsDense(s.Free, body) && (!s.Result.Hidden || len(c.sparseVars(s.Free, body)) == 0) {
		r.format = new(storage.Uniform(storage.Dense, len(s.Free)))
	} else if r.format == nil {
		r.format = new(c.sparseFormat(s.Free))
	}
	if c.Fill.Type != 0 {
		var err error
		if r.fill, err = storage.Fit(c.Fill, body.Type); err != nil {
			c.fail("the fill of %s: %w", r.name, err)
		}
	}
	return r
}

// temporary returns the request for a part that is computed ahead of target. It
// stays sparse if a sparse target's pattern could depend on its own.
func (c *catalog) temporary(name string, vars []*tree.Var, part *tree.Node, target request) request {
	r := request{name: name, vars: vars}
	if c.suitsDense(vars, part) && (target.isDense() || len(c.sparseVars(vars, part)) == 0) {
		r.format = new(storage.Uniform(storage.Dense, len(vars)))
	}
	return r
}

// write completes a nest with the way to write its result, and costs that.
func (p *planner) write(target request, l loops, op *scalar.Op, body placed) route {
	n := &step{vars: target.vars, loops: l.vars, lanes: l.lanes, op: op, body: body.node,
		flat:       p.Schedule.Flattens() && len(l.vars) > 1 && !body.node.Any(func(n *tree.Node) bool { return n.Kind == tree.Workspace }),
		everywhere: target.everywhere, drops: target.drops && !target.isDense()}
	free := tree.Set(target.vars...)
	entries := l.innermost().least(p.volume(free))
	if !target.everywhere {
		entries = entries.least(p.projection(body.node, free))
	}
	format, cost := p.method(n, target, l)
	extents := make([]amount, len(target.vars))
	for mode, v := range target.vars {
		extents[mode] = p.extent(v)
	}
	layout := plan.Layout{Format: format, Type: body.node.Type, Fill: target.fill}
	n.result = p.declare(target.name, layout, extents, entries)
	n.cost = total(body.cost, cost, n.result.entries().scaled(costLoad), same(costStep))
	if len(extents) > 0 {
		n.cost = n.cost.plus(n.result.levels[0].positions.scaled(costLoad))
	}
	if n.method == plan.InPlace && op != nil && !free.Has(l.vars[0]) {
		n.cost = n.cost.times(p.privacyPenalty(n))
	}
	if target.format == nil || *target.format == format {
		return route{[]*step{n}, n.result, n.cost}
	}
	layout.Format = *target.format
	converted := p.declare(target.name, layout, extents, entries)
	converted.source, n.converted = n.result, converted
	return route{[]*step{n}, converted, n.cost.plus(conversionCost(n.result, converted))}
}

// projection bounds the coordinates at which body has entries, through the
// variables that its reductions bind if that is tighter.
func (p *planner) projection(body *tree.Node, free tree.VarSet) amount {
	s := p.Sparsity(body).Support
	all := free
	for _, f := range s.Atoms() {
		all |= f.Node.Free
	}
	return p.points(s, free, 0).least(p.points(s, all, 0))
}

// method picks the way to write, and returns the format written and the cost.
func (p *planner) method(n *step, target request, l loops) (storage.Format, amount) {
	if target.isDense() {
		each := costLoad
		if n.op != nil {
			each += costScatter
		}
		if order := target.inStorageOrder(); len(order) > 0 && order[len(order)-1] != l.vars[len(l.vars)-1] && l.lanes == nil {
			each += costStride
		}
		return *target.format, l.cost(each)
	}
	var modes []int
	for _, v := range tree.Set(target.vars...).Filter(l.vars) {
		modes = append(modes, slices.Index(target.vars, v))
	}
	format := p.sparseFormat(target.vars, modes...)
	if n.method = plan.Append; n.op != nil || n.flat {
		n.method = plan.Collect
	}
	if wanted := target.format; wanted != nil && (n.method == plan.Collect || slices.Equal(wanted.Modes(), modes)) {
		format = *wanted
	}
	if n.method == plan.Collect {
		return format, l.cost(costSort)
	}
	return format, l.cost(costAppend)
}

// privacyPenalty doubles the cost of a scatter whose result outweighs its
// operands, since threads could not each have a copy of it.
func (p *planner) privacyPenalty(n *step) amount {
	size, operands, penalty := n.result.entries(), p.reading(n.body), same(1)
	if size.typical > operands.typical && operands.typical > 0 {
		penalty.typical = 2
	}
	if size.actual > operands.actual && operands.actual > 0 {
		penalty.actual = 2
	}
	return penalty
}
