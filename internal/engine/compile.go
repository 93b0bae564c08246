package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// Compile loads the kernels of every statement, with no run. Operands may be missing, as for Explain.
// Until a run's own plans repay a compile, these stand in for them.
func (p *Program) Compile(ctx context.Context, operands Tensors) error {
	p, err := p.For(operands)
	if err != nil {
		return err
	}
	planned, err := p.variantsAhead(ctx, operands)
	if err != nil {
		return err
	}
	return parallel.Tasks(p.engine.config.Threads, len(planned), func(_, n int) error {
		s, v := planned[n].statement, planned[n].variant
		_, pinned, _, err := p.load(ctx, s, v)
		if pinned == nil {
			return err
		}
		if pinned.Unpin(); v.sizes.Grown == 0 { // a first run counts on no index
			s.ahead.Put([]byte(v.sizes.Shape), bundle.Use{CPU: v.cpu, Sizes: v.sizes}, maxVariants)
		}
		return nil
	})
}

// variantsAhead plans the runs that Compile prepares for. An earlier value that is missing here, as y may be
// in y(i) += x(i), may be given to them or not. A bundle need have the kernels for only one of the two.
func (p *Program) variantsAhead(ctx context.Context, operands Tensors) ([]plannedStatement, error) {
	missing := slices.DeleteFunc(slices.Clone(p.tree.Inputs()), func(ref *tree.Tensor) bool { return !ref.Optional || opaque.Open(operands[ref.Name]) != nil })
	given, err := p.variantsWithout(ctx, operands, nil)
	if len(missing) == 0 {
		return given, err
	}
	notGiven, otherErr := p.variantsWithout(ctx, operands, missing)
	lacks := func(planned []plannedStatement) bool {
		return slices.ContainsFunc(planned, func(s plannedStatement) bool { return s.variant.lacking })
	}
	switch {
	case otherErr != nil || err == nil && lacks(notGiven) && !lacks(given):
		return given, cmp.Or(context.Cause(ctx), err)
	case err != nil || lacks(given) && !lacks(notGiven):
		return notGiven, otherErr
	}
	return append(given, notGiven...), nil
}

// variantsWithout plans a run that has every input but some, which start empty.
func (p *Program) variantsWithout(ctx context.Context, operands Tensors, missing []*tree.Tensor) ([]plannedStatement, error) {
	assumed, shapes, err := p.assume(operands, false)
	if err != nil {
		return nil, err
	}
	assumed.Absent = slices.DeleteFunc(assumed.Absent, func(ref *tree.Tensor) bool { return !slices.Contains(missing, ref) })
	for _, ref := range missing {
		empty, err := p.specFor(ref).Empty(storage.NewEnv(p.engine.config.MemoryLimit, 1), shapes[ref.Slot])
		if err != nil {
			return nil, err
		}
		assumed.Layouts[ref.Slot] = plan.LayoutOf(empty)
	}
	c := compilation{Program: p, layouts: map[*tree.Tensor]plan.Layout{}, vast: map[*tree.Tensor]*statement{},
		uses: p.usesFor(func(s *tree.Statement) bool { return s.Result == p.tree.Result() })}
	_, err = p.planWith(assumed, shapes, operands, false, func(s *statement, problem *plan.Problem, shapes tree.Shapes, extents []int64) (*plan.Plan, error) {
		v, err := c.plan(ctx, s, problem, shapes, extents)
		if err != nil {
			return nil, err
		}
		c.addQuery(s, problem, shapes, extents, v)
		return v.Plan, c.add(ctx, s, problem, shapes, v)
	})
	return c.planned, err
}

// compilation gathers the plans that a run may come to need.
type compilation struct {
	*Program
	uses    []use
	layouts map[*tree.Tensor]plan.Layout
	vast    map[*tree.Tensor]*statement // the results that a run may defer, and their statements
	planned []plannedStatement
}

type plannedStatement struct {
	*statement
	variant *variant
}

// plan plans a statement as a run would.
func (c *compilation) plan(ctx context.Context, s *statement, problem *plan.Problem, shapes tree.Shapes, extents []int64) (*variant, error) {
	problem.Context, problem.Memory = ctx, memory.NewBudget(c.engine.config.MemoryLimit).Limit()
	for n, ref := range s.Reads {
		c.layouts[ref] = problem.Operands[n]
	}
	s.anticipate(problem, shapes, extents)
	return c.choose(s, problem, shapes, extents)
}

// add takes a statement's plan, and another that has the results which could be vast inlined. Of
// those that lack kernels it takes only one that no run could do without, since that is a fault.
func (c *compilation) add(ctx context.Context, s *statement, problem *plan.Problem, shapes tree.Shapes, v *variant) error {
	isSpared := s.Moves // which mostly hands its operand's memory on
	switch joint := c.inlined(s, func(t *tree.Tensor) *statement { return c.vast[t] }); {
	case joint == nil:
	case c.uses[slices.Index(c.statements, s)].inlinable && joint.IsOuter():
		c.vast[s.Result], isSpared = s, true
	case joint != s:
		extents := make([]int64, len(joint.Vars))
		if err := joint.Extents(shapes, extents); err != nil {
			return err
		}
		w, err := c.plan(ctx, joint, c.jointProblem(s, joint, extents, problem, v), shapes, extents)
		if isSpared = err == nil && !w.lacking; isSpared {
			c.planned = append(c.planned, plannedStatement{joint, w})
		}
	}
	if !v.lacking || !isSpared {
		c.planned = append(c.planned, plannedStatement{s, v})
	}
	return nil
}

// addQuery takes the plan that reads a few columns of a large matrix that grows, if s can have one beside v.
// It must store its result as v does, if later statements are planned for that.
func (c *compilation) addQuery(s *statement, problem *plan.Problem, shapes tree.Shapes, extents []int64, v *variant) {
	query := problem.AsQuery()
	if query == nil {
		return
	}
	w, err := c.choose(s, query, shapes, extents)
	if err == nil && w.sizes.Grown != 0 && !w.lacking && (s.Result == c.tree.Result() || w.Result().Format == v.Result().Format) {
		c.planned = append(c.planned, plannedStatement{s, w})
	}
}

// jointProblem is that of s with others inlined, whose result is stored as v would have stored it.
func (c *compilation) jointProblem(s, joint *statement, extents []int64, apart *plan.Problem, v *variant) *plan.Problem {
	reads, spec := make([]plan.Layout, len(joint.Reads)), joint.spec
	for n, ref := range joint.Reads {
		reads[n] = c.layouts[ref]
	}
	if s.Result.Variable {
		spec = spec.StoredAs(&v.Result().Layout)
	}
	spec.Format, spec.Absent = &v.Result().Format, apart.Absent
	spec.Keeps = s.keepsFills(v, func(t *tree.Tensor) bool { return c.vast[t] != nil && !c.layouts[t].Format.IsDense() })
	return c.problem(joint, reads, extents, spec)
}

// anticipate tells the planner what a run would.
func (s *statement) anticipate(problem *plan.Problem, shapes tree.Shapes, extents []int64) {
	iterates := s.Loop != nil
	problem.Inside = s.staysInside(shapes, extents)
	problem.Iteration = plan.Iteration{Step: iterates, Hidden: iterates && !s.Result.Variable && !s.probed}
	for n, layout := range problem.Operands {
		if !s.seesFill(n, layout.Format) {
			problem.Operands[n].Fill = scalar.Zero(layout.Type)
		}
		if s.Reads[n] == s.Result && layout.Format.IsDense() {
			problem.Overwrites = append(problem.Overwrites, n)
		}
	}
}
