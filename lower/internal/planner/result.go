package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file decides a result's format and its fill.

// request is what is asked of a result.
type request struct {
	name   string
	vars   []*tree.Var     // by mode
	format *storage.Format // nil for any sparse one
	fill   scalar.Value    // the zero Value for the one that follows from the body
	drops  bool
	// patterned is set if the statement's result is sparse, so that it matters where this one has entries.
	patterned bool

	temporary  bool   // no other statement reads it
	everywhere bool   // as in nest.Outline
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
		if !f.IsEntry() {
			return true
		}
		format := c.tensors[f.Node.Tensor].Format
		return level.Of(format, format.Order()-1).Properties().Full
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
			return !f.IsEntry() || !f.Node.Free.Has(v) || c.tensors[f.Node.Tensor].Format.IsDense() && c.affordable.Has(v)
		})
	})
}

// suitsDense reports whether a result is best stored dense: when nothing makes it
// sparse, or when a reduction leaves only whole rows empty.
func (c *catalog) suitsDense(vars []*tree.Var, body *tree.Node) bool {
	sparse := c.sparseVars(vars, body)
	return len(sparse) == 0 && (tree.Set(vars...).Within(c.affordable) || c.Sparsity(body).Support.IsAlways()) ||
		len(sparse) == 1 && body.Loops && tree.Set(vars...).Within(c.affordable)
}

// sparseFormat returns the usual sparse format with modes in the given order.
func (c *catalog) sparseFormat(vars []*tree.Var, modes ...int) storage.Format {
	format := storage.RowsOf(storage.Dense, len(vars), modes...)
	if len(vars) != 2 || !c.affordable.Has(vars[format.Mode(0)]) {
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
	if r.patterned = !r.isDense(); c.Fill.Type != 0 {
		var err error
		if r.fill, err = storage.Fit(c.Fill, body.Type); err != nil {
			c.fail("the fill of %s: %w", r.name, err)
		}
	}
	return r
}

// temporary returns the request for a part that is computed ahead of a reader. It stays
// sparse if a sparse result's pattern could depend on its own, or if few entries are expected.
func (p *planner) temporary(name string, vars []*tree.Var, part *tree.Node, reader request) request {
	const sparseBelow = 1.0 / 16
	r, free := request{name: name, vars: vars, patterned: reader.patterned, temporary: true}, tree.Set(vars...)
	if p.suitsDense(vars, part) && (len(p.sparseVars(vars, part)) == 0 ||
		!r.patterned && (!p.byActual || p.projection(p.Sparsity(part).Support, free, 0).actual > sparseBelow*p.volume(free).actual)) {
		r.format = new(storage.Uniform(storage.Dense, len(vars)))
	}
	return r
}
