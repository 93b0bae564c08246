package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/taco-go/taco/internal/base/lru"
	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// maxVariants bounds the plans that one statement remembers.
const maxVariants = 32

// statement is a statement with its recent plans.
type statement struct {
	*tree.Statement
	spec     plan.Spec      // what the options ask of its result, and its schedule
	final    bool           // no later one assigns to its name
	probed   bool           // a later one asks where its result has entries
	affine   []tree.Index   // the indices that could overflow
	affineIn []tree.Mode    // the mode of each
	overruns []*tree.Tensor // the operands that it may read outside of
	ranked   []*tree.Tensor // the operands whose fill a topk keeps
	picks    []*tree.Tensor // the operands whose values are coordinates
	deciding []int          // as from Deciding
	needs    []*tree.Tensor // as from Needs
	variants lru.Table[*variant]
	ahead    lru.Table[bundle.Use] // by Shape: what Compile has built it for

	inlines     []string // the results whose statements are a part of this one
	inlineMutex sync.Mutex
	inlinings   map[*statement]*statement // this one with another inlined, or nil if that is too large

	// These are for a statement in a loop.
	invariant, readsInvariant bool
	writers                   int64 // the statements there that write its result

	startsFrontier bool // it is a move, of which isFrontier holds

	// These are for the first statement that leads into an outermost loop.
	settles     int            // the loop's end
	liveIn      []*tree.Tensor // what it needs from before
	settlements lru.Table[[]plan.Layout]
}

// needsMeasuring stands under a guard for which the planner asks for statistics. The plans
// are then under longer guards, which hold those too.
var needsMeasuring = new(variant)

// add appends one of the statements of p's tree.
func (p *Program) add(s *tree.Statement, spec plan.Spec) {
	p.statements = append(p.statements, p.newStatement(s, spec))
}

func (p *Program) newStatement(s *tree.Statement, spec plan.Spec) *statement {
	if s.Recurrence != nil {
		p.dropSchedule(s, &spec)
	}
	for _, ref := range s.Reads {
		if !ref.Input && p.specFor(ref).Format == nil {
			spec.Intermediates = append(spec.Intermediates, ref.Name)
		}
	}
	result := &statement{Statement: s, ranked: s.Body.TopKOperands(), spec: spec, final: p.tree.Last(s.Result.Name) == s.Result, deciding: s.Deciding(), needs: s.Needs()}
	result.probed = slices.ContainsFunc(p.tree.Statements, func(later *tree.Statement) bool {
		return later.Body.Any(func(n *tree.Node) bool { return n.Kind == tree.Stored && n.Tensor == s.Result })
	})
	s.Body.Walk(func(n *tree.Node) {
		if n.Kind == tree.Pick && n.Args[0].Kind == tree.Access && n.Free != 0 {
			result.picks = append(result.picks, n.Args[0].Tensor)
		}
		for mode, x := range n.Indices {
			if !x.Inside {
				result.overruns = append(result.overruns, n.Tensor)
			}
			if !x.Inside && x.Pick == nil {
				result.affine, result.affineIn = append(result.affine, x), append(result.affineIn, tree.Mode{Tensor: n.Tensor, Mode: mode})
			} else if x.Pick != nil && x.Pick.Kind == tree.Access && len(x.Pick.Indices) > 0 {
				result.picks = append(result.picks, x.Pick.Tensor)
			}
		}
	})
	return result
}

// variant returns the plan for the frame's operands and extents. Its positions are narrow,
// unless an operand's are not, or a run has found them too short.
func (s *statement) variant(ctx context.Context, f *frame, spec plan.Spec) (*variant, error) {
	for n, t := range f.operands {
		if promised := f.promises[s.Reads[n].Slot].plan; promised != nil {
			spec.Wide = spec.Wide || promised.Wide
		} else {
			spec.Wide = spec.Wide || t.HasWidePositions()
		}
	}
	v, err := s.variantUnder(ctx, f, spec)
	if err == nil && v.overflowed.Load() {
		spec.Wide = true
		return s.variantUnder(ctx, f, spec)
	}
	return v, err
}

// variantUnder returns the plan for a spec. The guard under which it is remembered holds all that the planner is told.
func (s *statement) variantUnder(ctx context.Context, f *frame, spec plan.Spec) (*variant, error) {
	f.guard = spec.AppendGuard(f.guard[:0])
	for _, extent := range f.extents {
		f.guard = append(f.guard, byte(plan.ClassOf(extent)))
	}
	for n, t := range f.operands {
		if layout := f.promised(s.Reads[n]); layout != nil {
			f.guard = layout.AppendGuard(f.guard, s.seesFill(n, layout.Format))
		} else {
			f.guard = plan.AppendGuard(f.guard, t, s.seesFill(n, t.Format))
		}
	}
	classes := len(f.guard)
	v, ok := s.variants.Get(f.guard)
	if v == needsMeasuring {
		f.guard = plan.AppendMeasuredGuard(f.guard, f.existing(s), f.extents)
		v, ok = s.variants.Get(f.guard)
	}
	if ok {
		return v.current(), nil
	}
	f.guard = f.guard[:classes]
	problem := f.problem(s, f.operandLayouts(s), f.extents, spec)
	problem.Memory = f.env.Budget.Limit()
	problem.Context, problem.Measure = ctx, sync.OnceValue(func() plan.Statistics {
		s.variants.Put(f.guard, needsMeasuring, maxVariants)
		f.guard = plan.AppendMeasuredGuard(f.guard, f.existing(s), f.extents)
		return plan.Measure(f.existing(s), f.extents)
	})
	v, err := f.choose(s, problem, f.shapes, f.extents)
	if err != nil {
		return nil, err
	}
	s.variants.Put(f.guard, v, maxVariants)
	return v.current(), nil
}

// appendAddedExtents appends the extents of the variables that the planner added to the
// statement's own. Each has that of the first mode that it walks.
func (s *statement) appendAddedExtents(extents []int64, p *plan.Plan, shapes tree.Shapes) []int64 {
	for _, added := range p.Statement.Vars[len(s.Vars):] {
		extents = append(extents, shapes.Of(added.Walks[0]))
	}
	return extents
}

// staysInside reports whether the statement has affine indices, and none leaves its tensor.
func (s *statement) staysInside(shapes tree.Shapes, extents []int64) bool {
	for n, x := range s.affine {
		if least, greatest := shapes.Reach(x, extents); least < 0 || greatest >= float64(shapes.Of(s.affineIn[n])) {
			return false
		}
	}
	return len(s.affine) > 0
}

// seesFill reports whether the statement can meet the fill of its nth operand. That of a dense
// result may change on every step of an iteration, and must not call for a new plan each time.
func (s *statement) seesFill(n int, format storage.Format) bool {
	return !format.IsDense() || slices.Contains(s.overruns, s.Reads[n]) || slices.Contains(s.ranked, s.Reads[n])
}

func (f *frame) operandLayouts(s *statement) []plan.Layout {
	layouts := make([]plan.Layout, len(f.operands))
	for n, t := range f.operands {
		if promised := f.promised(s.Reads[n]); promised != nil {
			layouts[n] = *promised
		} else {
			layouts[n] = plan.LayoutOf(t)
		}
		if !s.seesFill(n, layouts[n].Format) {
			layouts[n].Fill = scalar.Zero(layouts[n].Type)
		}
	}
	return layouts
}

// problem describes a statement to the planner.
func (p *Program) problem(s *statement, operands []plan.Layout, extents []int64, spec plan.Spec) *plan.Problem {
	problem := &plan.Problem{Statement: s.Statement, Operands: operands, Spec: spec,
		Target: p.engine.config.Target, Memory: p.engine.config.MemoryLimit, Debug: p.engine.config.Debug}
	for _, extent := range extents {
		problem.Extents = append(problem.Extents, plan.ClassOf(extent))
	}
	return problem
}
