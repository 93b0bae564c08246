package engine

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file spares a result that is far larger than its operands, and that the caller does not take. Its
// statement is deferred. Each reader then computes what it needs of it, as a part of its own
// expression, if the planner finds that cheaper. The first that does not has the statement run after all.

// deferral is a statement that has not run.
type deferral struct {
	*statement     // nil if there is none
	number     int // in the program
	to         destination
	work       float64 // of running it, and those deferred that it reads, for each of its readers
	operands   float64 // the entries that all those read
}

// A result is vast if it has vastBeside times the entries of the operands, and at least vastFrom.
const (
	vastBeside = 4
	vastFrom   = 1 << 20
)

func (f *frame) isDeferred(t *tree.Tensor) bool { return f.deferred[t.Slot].statement != nil }

// sizeOf returns what the current statement costs with the deferred ones that it reads, and whether its result is vast.
func (f *frame) sizeOf(s *statement, v *variant) (d deferral, vast bool) {
	d.work = v.work
	for n, ref := range s.Reads {
		switch earlier, promised := f.deferred[ref.Slot], f.promises[ref.Slot].plan; {
		case earlier.statement != nil:
			if earlier.invariant && !s.invariant { // it would run in one iteration only
				earlier.work /= plan.LikelyIterations
			}
			d.work, d.operands = d.work+earlier.work, d.operands+earlier.operands
		case promised != nil:
			d.operands += promised.Entries()
		default:
			d.operands += float64(f.operands[n].Stored())
		}
	}
	return d, v.Entries() >= max(vastBeside*d.operands, vastFrom)
}

// deferIfVast defers the nth statement, which has just been planned, if that may spare its result.
// So it does one that has no kernels, since its readers' may have it inlined.
func (f *frame) deferIfVast(ctx context.Context, n int, v *variant, to destination) bool {
	s := f.statements[n]
	if !f.uses[n].inlinable {
		return false
	}
	d, vast := f.sizeOf(s, v)
	if !vast && !f.engine.config.Debug.Eager && (!v.lacking || f.hasKernelsIfInlined(ctx, s, v, to)) {
		return false
	}
	f.deferred[s.Result.Slot] = deferral{s, n, to, d.work / float64(f.uses[n].readers), d.operands}
	f.promise(s, v, to.tensor)
	return true
}

// hasKernelsIfInlined reports whether the current statement has them once the deferred ones are a part of it.
func (f *frame) hasKernelsIfInlined(ctx context.Context, s *statement, v *variant, to destination) bool {
	if !slices.ContainsFunc(s.Reads, f.isDeferred) {
		return false
	}
	same := to
	_, w := f.inlineIfCheaper(ctx, s, v, &same)
	_, err := f.plan(ctx, s, to) // which makes it the current one again
	return err == nil && w != nil && !w.lacking
}

// inlineIfCheaper returns the current statement with the deferred ones that it reads inlined, and its
// plan; or nil. It then sets the destination to store the result as it would have been.
func (f *frame) inlineIfCheaper(ctx context.Context, s *statement, v *variant, to *destination) (*statement, *variant) {
	apart, _ := f.sizeOf(s, v)
	joint, same := f.inlined(s, func(t *tree.Tensor) *statement { return f.deferred[t.Slot].statement }), *to
	if joint == nil || s.probed && !v.Result().Format.IsDense() { // the joint expression may show that fewer entries are needed
		return nil, nil
	}
	same.format = &v.Result().Format
	same.keeps = s.keepsFills(v, func(t *tree.Tensor) bool { return f.isDeferred(t) && !f.promised(t).Format.IsDense() })
	w, err := f.plan(ctx, joint, same)
	if err != nil || w.work > apart.work && !f.engine.config.Debug.Eager || !w.Result().HasFillOf(v.Result().Layout) {
		return nil, nil
	}
	*to = same
	return joint, w
}

// keepsFills reports whether s, with others inlined, must keep the entries that equal its fill, as its own plan v would.
func (s *statement) keepsFills(v *variant, isInlinedAndSparse func(*tree.Tensor) bool) bool {
	return !v.Drops() && !slices.ContainsFunc(s.Reads, isInlinedAndSparse)
}

// force runs the deferred statements whose results the nth reads.
func (f *frame) force(ctx context.Context, n int) error {
	f.waiting = append(f.waiting, n)
	defer func() { f.number, f.waiting = n, f.waiting[:len(f.waiting)-1] }()
	for _, ref := range f.statements[n].Reads {
		if d := f.deferred[ref.Slot]; d.statement != nil {
			f.number, f.deferred[ref.Slot] = d.number, deferral{}
			if err := f.compute(ctx, d.number, d.to, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// inlined returns s with every deferred statement that it depends on inlined, or nil if that is too large.
func (p *Program) inlined(s *statement, deferred func(*tree.Tensor) *statement) *statement {
	for s != nil {
		at := slices.IndexFunc(s.Reads, func(t *tree.Tensor) bool { return deferred(t) != nil })
		if at < 0 {
			break
		}
		s = p.inlining(s, deferred(s.Reads[at]))
	}
	return s
}

// inlining returns s with one earlier statement inlined. It remembers that, and so its plans.
func (p *Program) inlining(s, earlier *statement) *statement {
	s.inlineMutex.Lock()
	defer s.inlineMutex.Unlock()
	if joint, known := s.inlinings[earlier]; known {
		return joint
	}
	if s.inlinings == nil {
		s.inlinings = map[*statement]*statement{}
	}
	const mostNodes = 1000
	var joint *statement
	if inlined := s.Inlined(earlier.Statement); inlined != nil && inlined.Body.Size() <= mostNodes {
		spec := s.spec
		spec.Intermediates, spec.Invariant, spec.Staged = nil, 0, true
		joint = p.newStatement(inlined, spec)
		joint.invariant, joint.inlines = s.invariant, append(slices.Clip(s.inlines), earlier.Result.Written())
		for n, ref := range inlined.Reads[:min(len(inlined.Reads), 64)] {
			if s.isInvariant(ref) || earlier.isInvariant(ref) {
				joint.spec.Invariant |= 1 << n
			}
		}
	}
	s.inlinings[earlier] = joint
	return joint
}

// isInvariant reports whether s reads a tensor that its loop does not change.
func (s *statement) isInvariant(t *tree.Tensor) bool {
	at := slices.Index(s.Reads, t)
	return at >= 0 && s.spec.Invariant>>at&1 != 0
}
