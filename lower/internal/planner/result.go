package planner

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file says what is asked of a result, and decides the format of a temporary.

// request is what is asked of a result.
type request struct {
	name   string
	vars   []*tree.Var     // by mode
	format *storage.Format // nil for any sparse one
	fill   scalar.Value    // the zero Value for the one that follows from the body
	drops  bool
	// patterned is set if the statement's result is sparse, so that it matters where this one has entries.
	patterned bool

	recurs     bool // it is the result of a recurrence
	temporary  bool // no other statement reads it
	everywhere bool // as in nest.Outline
	// overwritten is the operands whose memory is the result's.
	overwritten []*tree.Tensor
	along       *tree.Node // if set, the operator to apply to each of the body's fibers
	row         string     // if set, the index of a workspace that the nest must have
}

func (r request) isDense() bool { return r.format != nil && r.format.IsDense() }

// endsInRows reports whether a sparse result has one dense level, its last, under each entry of a sparse one, and keeps every value there.
func (r request) endsInRows() bool {
	last := len(r.vars) - 1
	return last > 0 && !r.drops && !r.everywhere && !level.IsStepped(*r.format, last) && level.IsStepped(*r.format, last-1)
}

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
	case r.along != nil: // which has a fill of its own
	case r.recurs:
		r.everywhere, r.overwritten, r.fill = true, nil, cmp.Or(r.fill, scalar.Zero(body.Type))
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
	overDenseSpace := !c.Statement.Scatters && c.Sparsity(body).Support.Holds(func(f sparsity.Fact) bool {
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

// sparseVars returns those of vars along which a support has gaps: ones that a sparse operand
// leaves, or a condition that bounds them.
func (c *catalog) sparseVars(vars []*tree.Var, s sparsity.Support, bounds func(sparsity.Fact, *tree.Var) bool) []*tree.Var {
	return slices.DeleteFunc(slices.Clone(vars), func(v *tree.Var) bool {
		return s.Holds(func(f sparsity.Fact) bool {
			if f.IsCondition() {
				return !bounds(f, v)
			}
			return !f.IsEntry() || !f.Node.Free.Has(v) || c.tensors[f.Node.Tensor].Format.IsDense() && c.affordable.Has(v)
		})
	})
}

// solves reports whether a relation bounds v.
func (c *catalog) solves(f sparsity.Fact, v *tree.Var) bool {
	return !c.Solution(f, v, f.Node.Free).IsAlways()
}

// suitsDense reports whether a result is best stored dense, given the variables along which it has
// gaps: when nothing makes it sparse, or when a reduction leaves only whole rows empty.
func (c *catalog) suitsDense(vars, sparse []*tree.Var, s sparsity.Support, body *tree.Node) bool {
	return len(sparse) == 0 && (tree.Set(vars...).Within(c.affordable) || s.IsAlways()) ||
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

// temporary returns the request for a part that is computed ahead of a reader. It stays
// sparse if a sparse result's pattern could depend on its own, or if few entries are expected.
func (p *planner) temporary(name string, vars []*tree.Var, part *tree.Node, reader request) request {
	r, s := request{name: name, vars: vars, patterned: reader.patterned, temporary: true}, p.Sparsity(part).Support
	if sparse := p.sparseVars(vars, s, p.solves); p.suitsDense(vars, sparse, s, part) && (len(sparse) == 0 || !r.patterned && !p.isRelationAlone(part) && (!p.byActual || !p.isScant(s, vars))) {
		r.format, r.vars = new(storage.Uniform(storage.Dense, len(vars))), p.inDenseOrder(vars, part, reader)
	}
	return r
}

// scantShare is the part of its coordinates below which a tensor is better sparse.
const scantShare = 1.0 / 16

// isScant reports whether a support leaves most of a tensor over vars empty, for the operands at hand.
func (p *planner) isScant(s sparsity.Support, vars []*tree.Var) bool {
	return p.projection(s, tree.Set(vars...), 0).actual <= scantShare*p.volume(tree.Set(vars...)).actual
}

// visits returns where a nest must compute the result.
func (r request) visits(c *catalog, body *tree.Node) sparsity.Support {
	if changes, ok := r.changes(c, body); ok {
		return changes
	}
	if r.everywhere {
		return sparsity.Dense.Support
	}
	return c.Sparsity(body).Support
}

// changes returns where an update in place can change the result, if that is not everywhere.
func (r request) changes(c *catalog, body *tree.Node) (sparsity.Support, bool) {
	if len(r.overwritten) == 0 {
		return sparsity.Dense.Support, false
	}
	changes, _ := c.Changes(body, r.vars, r.overwritten)
	return changes, !changes.IsAlways()
}
