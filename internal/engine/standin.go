package engine

import (
	"cmp"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file chooses among plans by the kernels that are at hand. A statement's own plan comes first, for
// the best processor that has it. Failing that, a plan for the nearest other sizes stands in: for good
// where nothing can be compiled, and otherwise until the statement has run for as long as a compile takes.

const (
	interpreterSlowdown = 100
	compileWork         = 3e8 // in the planner's nanoseconds
	mostStandIns        = 64  // that are tried
)

// provenance says how a variant came to be chosen.
type provenance struct {
	lack     error // why it must be interpreted; nil if it has kernels
	lacking  bool  // it has none, though other plans of the program may
	standsIn bool
	ideal    *variant // which replaces it once spent is compileWork; or nil
	spent    atomic.Int64
}

// current returns the variant that is to run now.
func (v *variant) current() *variant {
	if v.ideal != nil && (v.spent.Load() > compileWork || v.spent.Add(int64(min(v.work, compileWork))+1) > compileWork) {
		return v.ideal
	}
	return v
}

// choose returns the variant for a problem of a statement, which has those shapes and extents.
func (p *Program) choose(s *statement, problem *plan.Problem, shapes tree.Shapes, extents []int64) (*variant, error) {
	e, supply := p.engine, p.engine.supply()
	if supply.err != nil {
		return nil, supply.err
	}
	ideal, err := e.newVariant(problem, supply.own)
	if err != nil {
		return nil, err
	}
	ideal.lack = supply.lack
	search := standInSearch{e, s, problem, ideal, shapes, extents}
	v := ideal
	if e.config.StandIn != nil {
		v = cmp.Or(search.try(bundle.Use{CPU: ideal.cpu, Sizes: e.config.StandIn(ideal.sizes)}), ideal)
		v.lack = supply.lack
	} else if uses := s.usesAtHand(supply, ideal.sizes.Shape); len(ideal.Calls) > 0 && len(uses) > 0 {
		v = cmp.Or(search.exact(), search.nearest(uses), ideal)
	}
	if v.lacking = v.lack != nil && len(supply.shelf.CPUs()) > 0 && len(v.Calls) > 0; v.lacking {
		v.work *= interpreterSlowdown
	}
	for _, cpu := range supply.named {
		if cpu != ideal.cpu || supply.lack != nil {
			sibling, err := e.newVariant(problem, cpu)
			if err != nil {
				return nil, err
			}
			ideal.siblings = append(ideal.siblings, sibling)
		}
	}
	v.siblings = ideal.siblings
	return v, nil
}

// usesAtHand lists what the kernels that may serve the statement were made for.
func (s *statement) usesAtHand(supply *supply, shape string) []bundle.Use {
	uses := slices.Clone(supply.shelf.Uses(shape))
	if ahead, ok := s.ahead.Get([]byte(shape)); ok {
		uses = append(uses, ahead)
	}
	return uses
}

// standInSearch looks for a plan whose kernels need not be compiled.
type standInSearch struct {
	*Engine
	statement *statement
	problem   *plan.Problem
	ideal     *variant
	shapes    tree.Shapes
	extents   []int64
}

func (s standInSearch) isAtHand(v *variant) bool { return s.supply().cache.Has(s.request(v)) }

// exact returns the plan for the real sizes, if some processor has its kernels.
func (s standInSearch) exact() *variant {
	if s.ideal.lack == nil && s.isAtHand(s.ideal) {
		return s.ideal
	}
	for _, cpu := range s.supply().shelf.CPUs() {
		if v, err := s.newVariant(s.problem, cpu); err == nil && s.isAtHand(v) {
			return v
		}
	}
	return nil
}

// nearest returns the plan of the nearest use that has kernels and suits the real sizes, or nil.
func (s standInSearch) nearest(uses []bundle.Use) *variant {
	cpus := s.supply().shelf.CPUs()
	slices.SortStableFunc(uses, func(a, b bundle.Use) int {
		return cmp.Or(a.Distance(s.ideal.sizes)-b.Distance(s.ideal.sizes), slices.Index(cpus, a.CPU)-slices.Index(cpus, b.CPU))
	})
	var tried []bundle.Use // the kernels of many statements may have been made for the same sizes
	for _, use := range uses {
		if len(tried) == mostStandIns || slices.ContainsFunc(tried, func(other bundle.Use) bool { return reflect.DeepEqual(use, other) }) {
			continue
		}
		tried = append(tried, use)
		if v := s.try(use); v != nil && s.isAtHand(v) {
			if s.ideal.lack == nil {
				v.ideal = s.ideal
			}
			return v
		}
	}
	return nil
}

// try returns the plan for other sizes, unless its dense arrays would take more time than the interpreter, or too much memory.
func (s standInSearch) try(use bundle.Use) *variant {
	const bytesEach = 32 // with room for each thread's
	v, err := s.newVariant(s.problem.Resized(use.Sizes), use.CPU)
	if err != nil {
		return nil
	}
	more := s.denseElements(v) - s.denseElements(s.ideal)
	if more > interpreterSlowdown*s.ideal.work || s.problem.Memory > 0 && more*bytesEach > float64(s.problem.Memory) {
		return nil
	}
	v.StandIn(s.ideal.Plan)
	v.work, v.warning, v.standsIn = s.ideal.work, s.ideal.warning, true
	return v
}

func (s standInSearch) denseElements(v *variant) float64 {
	operands := make([][]int64, len(s.statement.Reads))
	for n, ref := range s.statement.Reads {
		operands[n] = s.shapes[ref.Slot]
	}
	return v.DenseElements(operands, s.statement.appendAddedExtents(slices.Clip(s.extents), v.Plan, s.shapes))
}
