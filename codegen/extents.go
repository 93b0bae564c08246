package codegen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// This file prints how the driver finds each extent, and refuses those that its kernels
// would be wrong for.

// limit returns the greatest extent for which code planned for a class is right.
func (d *driver) limit(class plan.Class) int64 {
	allDense := !slices.ContainsFunc(d.program.Plans, func(p *plan.Plan) bool {
		return slices.ContainsFunc(p.Tensors, func(t *plan.Tensor) bool { return !t.Format.IsDense() }) ||
			slices.ContainsFunc(p.Steps, func(s plan.Step) bool { c, ok := s.(*plan.Compute); return ok && len(c.Workspaces) > 0 })
	})
	if slices.ContainsFunc(d.program.Steps(), usesIndices) { // whose ranges the planner has reasoned about
		return class.Limit()
	}
	if allDense || storage.CoordinateType(class.Bound()) == scalar.Int64 {
		return storage.MaxExtent
	}
	return math.MaxInt32
}

func usesIndices(s plan.Step) bool {
	c, ok := s.(*plan.Compute)
	return ok && c.Body.Any(func(n *tree.Node) bool { return n.Kind == tree.Coordinate })
}

// outside returns the condition that an extent is negative or beyond its limit.
func (d *driver) outside(extent string, class plan.Class) string {
	switch limit := d.limit(class); limit {
	case math.MaxInt32:
		return fmt.Sprintf("(uint64_t)%s > INT32_MAX", extent)
	case storage.MaxExtent:
		return fmt.Sprintf("(uint64_t)%s > UINT64_C(1) << 62", extent)
	default:
		return fmt.Sprintf("(uint64_t)%s > UINT64_C(%d)", extent, limit)
	}
}

func (d *driver) dim(t *tree.Tensor, mode int) string {
	if t.Reach {
		return fmt.Sprintf("*(const int64_t *)%s->vals", d.use(d.named[t]))
	}
	return fmt.Sprintf("%s->dims[%d]", d.use(d.named[t]), mode)
}

func (d *driver) checkOperands() {
	var conditions []string
	for _, t := range d.program.Inputs() {
		layout := d.program.Layouts[t.Slot]
		for mode := range t.Order {
			conditions = append(conditions, d.outside(d.dim(t, mode), layout.Extent(mode)))
		}
	}
	d.refuse("TACO_BAD_EXTENT", conditions...)
}

// openModes returns the modes of the result whose extents only the caller can give.
func openModes(p *plan.Program) (modes []int) {
	s := p.Plans[len(p.Plans)-1].Statement
	for mode, v := range s.Free {
		if len(walks(p, v)) == 0 && v.Stated == nil && v.Least == nil && !slices.ContainsFunc(s.Windows, func(w tree.Window) bool { return w.Var == v }) {
			modes = append(modes, mode)
		}
	}
	return modes
}

// walks returns the modes that a variable runs over, of the tensors that exist.
func walks(p *plan.Program, v *tree.Var) []tree.Mode {
	return slices.DeleteFunc(slices.Clone(v.Walks), func(m tree.Mode) bool { return slices.Contains(p.Absent, m.Tensor) })
}

// settle declares a variable's extent, and checks that its uses agree. A stated
// extent counts only where no operand gives one, so that the file serves any size.
func (d *driver) settle(v *tree.Var, planned int64) {
	s, sources := d.plan.Statement, d.sources(v)
	value := fmt.Sprint(planned)
	switch mode := slices.Index(s.Free, v); {
	case len(sources) > 0:
		value = sources[0]
	case v.Stated != nil:
		value = d.size(v.Stated)
	case v.Least != nil:
		value = fmt.Sprintf("job->shaped ? %s : %s", d.dim(s.Result, mode), d.size(v.Least))
	case s.Result == d.program.Tree.Result() && mode >= 0:
		value = d.dim(s.Result, mode)
	default:
		d.comment(fmt.Sprintf("No operand gives the extent of %s; -d=%[1]s:N states it.", v.Name))
	}
	if d.extents[v.ID] = d.offer("const int64_t ", v.Name+"_extent", value); v.Least != nil {
		d.refuse("TACO_BAD_SHAPE", d.extent(v)+" < "+d.expr(d.sizeExpr(v.Least), prefix))
	}
	if value == fmt.Sprint(planned) {
		return
	}
	d.refuse("TACO_BAD_SHAPE", d.disagreements(v, sources)...)
	// What lies in a mode is checked already, unless the plan took it to be far shorter.
	if len(sources) == 0 || d.hasWideExtents() {
		d.refuse("TACO_BAD_EXTENT", d.outside(d.extent(v), plan.ClassOf(planned)))
	}
}

// sources spells the extent that each of a variable's uses gives it.
func (d *driver) sources(v *tree.Var) []string {
	sources := mapped(walks(d.program, v), func(m tree.Mode) string { return d.dim(m.Tensor, m.Mode) })
	for _, w := range d.plan.Statement.Windows {
		if w.Var == v {
			sources = append(sources, fmt.Sprintf(d.own("taco_window(%s, %s, %s, %s)"), d.size(w.Lo), d.size(w.Hi), d.size(w.Step), d.dim(w.Of.Tensor, w.Of.Mode)))
		}
	}
	return sources
}

// disagreements returns the ways in which an extent may not suit its other uses, or
// the schedule's bounds, on which the kernels rely.
func (d *driver) disagreements(v *tree.Var, sources []string) (conditions []string) {
	if len(walks(d.program, v)) == 0 && len(sources) > 0 { // a window that lies outside
		conditions = append(conditions, d.extent(v)+" < 0")
	}
	for n, source := range sources {
		if n > 0 && !slices.Contains(sources[:n], source) {
			conditions = append(conditions, source+" != "+d.extent(v))
		}
	}
	for _, bound := range v.Bounds {
		conditions = append(conditions, fmt.Sprint(d.extent(v), map[bool]string{true: " != ", false: " > "}[bound.Exact], bound.Extent))
	}
	return conditions
}

func (d *driver) hasWideExtents() bool {
	return slices.ContainsFunc(d.program.Layouts, func(layout plan.Layout) bool {
		return slices.ContainsFunc(layout.Levels, func(level plan.Level) bool { return level.Extent.Bound() > math.MaxInt32 })
	})
}

// checkReductions refuses an empty reduction, unless the statement has only sums. Any
// other has no answer, or was planned on the grounds that its operand's fill occurs.
func (d *driver) checkReductions() {
	s := d.plan.Statement
	if s.Body.Any(func(n *tree.Node) bool {
		return n.IsAlong() && n.Along.Form.Binds() || n.Kind == tree.Reduce && !s.Result.Reach && n.Op != scalar.Add && n.Op != scalar.Or
	}) {
		var reduced tree.VarSet
		s.Body.Walk(func(n *tree.Node) {
			if n.Kind == tree.Reduce || n.IsAlong() && n.Along.Form.Binds() {
				reduced |= tree.Set(n.Vars...)
			}
		})
		d.refuse("TACO_BAD_SHAPE", mapped(reduced.Filter(s.Vars), func(v *tree.Var) string { return d.extent(v) + " == 0" })...)
	}
}

// checkReach refuses extents under which an affine index could overflow.
func (d *driver) checkReach(planned []int64) {
	limits := make([]int64, len(planned))
	for id, extent := range planned {
		limits[id] = d.limit(plan.ClassOf(extent))
	}
	var conditions []string
	d.plan.Statement.Body.Walk(func(n *tree.Node) {
		for _, x := range n.Indices {
			if x.Inside || x.Pick != nil || d.isFixed(x) && d.program.Tree.UnknownShapes().CheckReach([]tree.Index{x}, limits) == nil {
				continue
			}
			if condition := d.reach(x) + " > 0x1p62"; !slices.Contains(conditions, condition) {
				conditions = append(conditions, condition)
			}
		}
	})
	d.refuse("TACO_BAD_EXTENT", conditions...)
}

// isFixed reports whether an index's offset and strides are constants.
func (d *driver) isFixed(x tree.Index) bool {
	varies := func(size *tree.Node) bool { _, known := constantSize(d.program, size); return !known }
	return !varies(x.Offset) && !slices.ContainsFunc(x.Terms, func(term tree.Term) bool { return varies(term.Stride) })
}

// reach spells a bound on an index's magnitude, as a float, which cannot overflow.
func (d *driver) reach(x tree.Index) string {
	parts := mapped(x.Terms, func(term tree.Term) string {
		if term.Stride == nil {
			return "(double)" + d.extent(term.Var)
		}
		return "(double)" + d.extent(term.Var) + " * " + d.expr(d.sizeExpr(term.Stride), prefix)
	})
	if x.Offset != nil {
		d.headers["math.h"], parts = true, append(parts, "fabs((double)"+d.expr(d.sizeExpr(x.Offset), prefix)+")")
	}
	return strings.Join(parts, " + ")
}

// size spells a size, of which nil is 0.
func (d *driver) size(n *tree.Node) string { return d.converted(d.sizeExpr(n)) }

func (d *driver) sizeExpr(n *tree.Node) ir.Expr {
	if size, known := constantSize(d.program, n); known {
		return ir.Const{Value: scalar.Of(size)}
	}
	if n.Kind == tree.Extent {
		return d.spelt(d.dim(n.Tensor, n.Mode), scalar.Int64)
	}
	args := make([]ir.Expr, len(n.Args))
	for k, arg := range n.Args {
		args[k] = d.sizeExpr(arg)
	}
	// An extent is at most 2^62, so a small step from it cannot overflow.
	if (n.Op == scalar.Add || n.Op == scalar.Subtract) && n.Args[0].Kind == tree.Extent && below(args[1], 1<<61) {
		return ir.Cast(ir.Apply(n.Op, ir.Cast(args[0], scalar.Index), ir.Cast(args[1], scalar.Index)), scalar.Int64)
	}
	return ir.Apply(n.Op, args...)
}
