package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// This file keeps RunInto's promises about a result that the caller provides.

// results says which of a run's results the caller takes, and in what tensors.
type results struct {
	last    *formats.Tensor // receives the last statement's
	named   Tensors         // each receives the last value of its name
	refill  bool
	updates bool // named is the operands' own map
}

// destination is where a statement's result goes.
type destination struct {
	tensor  *storage.Tensor
	shaped  bool            // the tensor's shape, format and type are to stay
	refill  bool            // its index may stay too
	updates bool            // the run is an Update
	format  *storage.Format // if set, that which a fresh result is to have
	keeps   bool            // as in plan.Spec
	wide    bool            // as in plan.Spec
	ones    uint64          // as in plan.Spec
	empty   *formats.Tensor // the caller's zero Tensor, if that is to receive it
}

// tensorFor returns the caller's tensor for a statement's result, or nil.
func (to results) tensorFor(p *tree.Program, s *tree.Statement) *formats.Tensor {
	switch {
	case to.last != nil && s.Result == p.Result():
		return to.last
	case to.named != nil && p.Last(s.Result.Name) == s.Result:
		return to.named[s.Result.Name]
	}
	return nil
}

func (f *frame) destinationOf(s *statement, to results) destination {
	given := to.tensorFor(f.tree, s.Statement)
	switch existing := opaque.Open(given); {
	case given == nil:
		return destination{tensor: &f.temporaries[s.Result.Slot], shaped: s.Result.Variable && !s.Moves && f.tensors[s.Result.Slot] != nil, updates: to.updates}
	case existing == nil:
		return destination{tensor: new(storage.Tensor), refill: to.refill, empty: given, updates: to.updates}
	default:
		return destination{tensor: existing, shaped: true, refill: to.refill, updates: to.updates}
	}
}

// publish gives a finished result to the caller.
func (d destination) publish() {
	if d.empty != nil {
		*d.empty = *opaque.Seal[formats.Tensor](d.tensor)
	}
	d.tensor.Scatter()
}

// discard leaves the caller's tensor valid, if a plan has failed to write it.
func (d destination) discard(p *plan.Plan) {
	if d.shaped && !d.tensor.Format.IsDense() {
		d.tensor.Clear(p.Result().Type)
	}
}

// autos holds the format auto for each order, so that asking for it allocates nothing.
var autos = func() (formats [storage.MaxOrder + 1]storage.Format) {
	for order := range formats {
		formats[order] = storage.Auto(order)
	}
	return formats
}()

// variantFor returns a plan whose result suits the destination.
func (f *frame) variantFor(ctx context.Context, s *statement, to destination) (*variant, error) {
	spec, t := f.specOf(s), to.tensor
	spec.Iteration, spec.Absent, spec.Ones = f.iteration(s, to), s.ReadsOneOf(f.absent), to.ones
	spec.Inside, spec.Keeps, spec.Wide = s.staysInside(f.shapes, f.extents), to.keeps, to.wide
	if spec.Parts = to.refill; !to.shaped {
		spec.Format = cmp.Or(to.format, spec.Format)
		return s.variant(ctx, f, spec)
	}
	fits := t.Order() == len(s.Free)
	for mode := 0; fits && mode < t.Order(); mode++ {
		fits = t.Dims[mode] == f.extents[s.Free[mode].ID]
	}
	if !fits {
		return nil, f.shapeError(s, t)
	}
	format := &t.Format
	if auto := spec.Format != nil && spec.Format.IsAuto(); auto && t.Format.IsDense() {
		spec.Format = nil
	} else if auto || spec.Format == nil && t.Auto {
		spec.Format, format = nil, &autos[t.Order()]
	}
	if spec.Format != nil && *spec.Format != t.Format || spec.Type != 0 && spec.Type != t.Type() {
		return nil, fmt.Errorf("the result is %v in format %q, which the options for %s contradict", t.Type(), t.Format, s.Result.Name)
	}
	// The type is stated only where it differs, since stating it may widen the arithmetic.
	spec.Format, spec.Overwrites = format, f.overwritten(t)
	v, err := s.variant(ctx, f, spec)
	if err == nil && v.Result().Type == t.Type() {
		return v, nil
	}
	spec.Type = t.Type()
	return s.variant(ctx, f, spec)
}

// iteration says how much a statement may count on being run again.
func (f *frame) iteration(s *statement, to destination) plan.Iteration {
	it := plan.Iteration{Step: to.shaped || to.refill || to.updates || s.Loop != nil, Hidden: (to.updates || s.Loop != nil) && !to.shaped && to.empty == nil && !s.probed}
	if !slices.ContainsFunc(f.operands, func(t *storage.Tensor) bool { return t.Order() == 1 && !t.Format.IsDense() }) {
		return it
	}
	for n, t := range f.operands[:min(len(f.operands), 64)] {
		if !s.Reads[n].Input {
			continue
		}
		if to.updates && t.Order() > 1 && !t.Format.IsDense() && t.Revisit() {
			it.Steady |= 1 << n
		}
		if t.IsQueriedAgain(f.env.Budget) {
			it.Grown |= 1 << n
		}
	}
	return it
}

func (f *frame) shapeError(s *statement, t *storage.Tensor) error {
	var dims []int64
	for _, v := range s.Free {
		dims = append(dims, f.extents[v.ID])
	}
	if s.Result.Variable {
		return s.ChangedShape(storage.Shape(dims), storage.Shape(t.Dims))
	}
	return fmt.Errorf("%w: %s is %s, but the tensor given for it is %s", tree.ErrShape, s.Result.Name, storage.Shape(dims), storage.Shape(t.Dims))
}

// execute runs the frame's job into the destination.
func (f *frame) execute(ctx context.Context, s *statement, to destination) error {
	job, t := &f.runner.Job, to.tensor
	// A read-only dense tensor needs new memory, and must keep the old until it has that.
	temporary := &f.temporaries[s.Result.Slot]
	if s.Result.Variable {
		temporary = &f.spares[s.Result.Slot]
	}
	if job.Result = t; to.shaped && (t.ReadOnly && t.Format.IsDense() || !job.Plan.InPlace() && f.overlapsOperand(t)) {
		job.Result = temporary
		f.runner.Recording.Erase() // it would miss the copy
	}
	// The frame may have been left a sparse result's old values, which the caller can still read.
	if job.Result == temporary && f.overlapsOperand(temporary) {
		temporary.Values = storage.Array{}
	}
	refills := to.refill && job.Result == t && job.Plan.Refillable()
	job.Refill, job.Maps = refills && t.BuiltFrom(job.Plan.ID, job.Operands), refills
	if err := f.runner.Run(ctx); err != nil {
		if job.Result == t {
			to.discard(job.Plan)
		}
		return err
	}
	switch {
	case refills && !job.Refill:
		t.RecordSources(job.Plan.ID, job.Operands, s.deciding)
	case job.Result == t:
	case t.Format.IsDense() && !t.ReadOnly && !s.Result.Variable:
		copy(t.Values.Bytes, job.Result.Values.Bytes)
		t.Fill = job.Result.Fill
	default:
		t.Swap(job.Result)
	}
	return nil
}

// overwritten lists the operands whose memory is t's, element for element. It lists none
// if another overlaps t in any other way, since t can then not be written in place.
func (f *frame) overwritten(t *storage.Tensor) []int {
	f.aliases = f.aliases[:0]
	for n, operand := range f.operands {
		if !operand.Overlaps(t) {
			continue
		}
		if t.ReadOnly || !operand.SameMemory(t) {
			return nil
		}
		f.aliases = append(f.aliases, n)
	}
	return f.aliases
}

// overlapsOperand reports whether writing t could change an operand.
func (f *frame) overlapsOperand(t *storage.Tensor) bool {
	return slices.ContainsFunc(f.operands, func(operand *storage.Tensor) bool { return operand == t || operand.Overlaps(t) })
}
