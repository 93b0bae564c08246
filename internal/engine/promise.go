package engine

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// This file holds what both kinds of fusion need (inline.go, pipeline.go): who reads each
// result, and a way to plan a statement before its operands are computed.

// use says what becomes of a statement's result, given the results that the caller takes.
type use struct {
	live       bool // some wanted result needs it
	readers    int  // the live statements that need it
	lastReader int  // the last of them, or forever if the caller or a loop keeps it
	inlinable  bool // each of them could compute it for itself
}

const forever = math.MaxInt

// usesFor works that out for every statement.
func (p *Program) usesFor(wanted func(*tree.Statement) bool) []use {
	live, uses := p.tree.Live(wanted), make([]use, len(p.statements))
	horizons := make([]int, len(uses)) // the last statement into which each may be inlined, through others
	for n, s := range slices.Backward(p.statements) {
		u := use{live: live[n], inlinable: s.IsInlinable() && s.spec.IsDefault()}
		for later := n + 1; later < len(uses); later++ {
			if reader := p.statements[later]; live[later] && slices.Contains(reader.needs, s.Result) {
				u.readers, u.lastReader, horizons[n] = u.readers+1, later, max(horizons[n], horizons[later])
				u.inlinable = u.inlinable && reader.Loop == s.Loop && reader.spec.Schedule == nil && reader.CanInline(s.Result)
			}
		}
		if wanted(s.Statement) || s.Result.Variable || u.readers == 0 || s.Result.Reach || p.countsBy(s.Result) {
			u.lastReader, u.inlinable = forever, false
		}
		// Its operands must keep their values until then.
		if u.inlinable && !s.invariant && slices.ContainsFunc(p.statements[n:horizons[n]], func(other *statement) bool { return other.Result.Variable }) {
			u.inlinable = false
		}
		if uses[n] = u; !u.inlinable {
			horizons[n] = n
		}
	}
	return uses
}

// countsBy reports whether some loop's count mentions a tensor.
func (p *Program) countsBy(t *tree.Tensor) bool {
	return slices.ContainsFunc(p.statements, func(s *statement) bool { return slices.Contains(s.Loop.Controls(), t) })
}

// runsWith reports whether two statements run equally often.
func (s *statement) runsWith(other *statement) bool {
	return s.Loop == other.Loop && s.invariant == other.invariant
}

// promise stands for a result that has a plan, but no values yet.
type promise struct {
	plan   *plan.Plan      // nil if nothing is promised
	tensor *storage.Tensor // that it will be written to
	dims   []int64
}

// promise has later statements planned for the result of the plan that was just made.
func (f *frame) promise(s *statement, v *variant, t *storage.Tensor) {
	p := &f.promises[s.Result.Slot]
	p.plan, p.tensor, p.dims = v.Plan, t, p.dims[:0]
	for _, free := range s.Free {
		p.dims = append(p.dims, f.extents[free.ID])
	}
	if f.shapes[s.Result.Slot] = p.dims; p.dims == nil {
		f.shapes[s.Result.Slot] = []int64{}
	}
}

// forgetPromise ends that.
func (f *frame) forgetPromise(t *tree.Tensor) {
	f.promises[t.Slot].plan, f.promises[t.Slot].tensor = nil, nil
}

// promised returns the layout of a tensor that is yet to be computed, or nil.
func (f *frame) promised(t *tree.Tensor) *plan.Layout {
	if p := f.promises[t.Slot].plan; p != nil {
		return &p.Result().Layout
	}
	return nil
}

// existing returns the current statement's operands, with nil for those that are only promised.
func (f *frame) existing(s *statement) []*storage.Tensor {
	f.measurable = append(f.measurable[:0], f.operands...)
	for n, ref := range s.Reads {
		if f.promised(ref) != nil {
			f.measurable[n] = nil
		}
	}
	return f.measurable
}
