package exec

import (
	"slices"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/loader"
)

// Repetition is a short job that a loop runs again and again. Deciding how to run it takes longer than
// a small frontier's kernel does, so the calls of one iteration are noted, and later ones bind
// anew only the tensors that the loop changes. The calls keep their workspaces, which every kernel leaves clean.
type Repetition struct {
	step    *plan.Compute // nil until a job has proved repeatable
	calls   []notedCall
	tensors []*storage.Tensor // by Index
	dims    []int64
	room    []int64 // for so many nodes in each level of the result
	worker  *worker // that made the calls
	counts  []int64 // which they were given
}

type notedCall struct {
	*plan.Call
	arguments
	changing []changingArg
}

// changingArg is an argument that comes from a tensor that the loop changes.
type changingArg struct {
	*plan.Arg
	place int // among the arrays, or the scalars
}

// IsReady reports whether Run may be called.
func (p *Repetition) IsReady() bool { return p.step != nil }

// Forget lets go of the job's tensors. It keeps its own memory for the next one.
func (p *Repetition) Forget() {
	for n := range p.calls {
		clear(p.calls[n].arrays)
	}
	clear(p.tensors)
	p.step, p.calls = nil, p.calls[:0]
}

// note adds a call that has just been made with some arguments.
func (p *Repetition) note(call *plan.Call, made *arguments) {
	const most = 3 // which is one too many to repeat
	if len(p.calls) == most {
		return
	}
	p.calls = slices.Grow(p.calls, 1)[:len(p.calls)+1]
	noted := &p.calls[len(p.calls)-1]
	noted.Call, noted.changing = call, noted.changing[:0]
	noted.copyFrom(made, len(call.Args))
	arrays, scalars := 0, 0
	for n := range call.Args {
		arg, place := &call.Args[n], &scalars
		if arg.IsArray() {
			place = &arrays
		}
		if arg.Tensor != nil && !arg.Tensor.Invariant {
			noted.changing = append(noted.changing, changingArg{arg, *place})
		}
		*place++
	}
}

// finish readies the repetition, if the job that has just run made only the calls that would serve any other iteration.
func (p *Repetition) finish(r *Runner) {
	steps := r.Plan.Steps
	step, computes := steps[len(steps)-1].(*plan.Compute)
	if !computes || r.Plan.Wide || len(r.cuts) != 2 || slices.ContainsFunc(step.Workspaces, plan.Workspace.IsHashed) ||
		slices.ContainsFunc(steps[:len(steps)-1], func(earlier plan.Step) bool { return !earlier.Writes().Invariant }) {
		return
	}
	wanted := []*plan.Call{step.Fill, step.Run}
	if step.Fill == nil {
		wanted = wanted[1:]
	}
	if !slices.EqualFunc(p.calls, wanted, func(made notedCall, call *plan.Call) bool { return made.Call == call }) {
		return
	}
	p.step, p.worker, p.counts = step, r.workers[0], r.workers[0].counts
	p.tensors, p.dims = append(p.tensors[:0], r.tensors...), append(p.dims[:0], r.dims...)
	if p.room = append(p.room[:0], p.dims...); step.Method == plan.Append { // of a vector, since nothing was counted
		copy(p.room, r.starts.row(1))
	}
}

// Result returns the tensor that the job writes.
func (p *Repetition) Result() *storage.Tensor { return p.tensors[len(p.tensors)-1] }

// Run runs the job again, on the same tensors, with its plan's compiled kernels.
func (p *Repetition) Run(budget *memory.Budget, kernels []loader.Function) error {
	step, result, background := p.step, p.Result(), p.step.Background
	result.Reshape(p.dims, step.Result.Format)
	if step.Fill != nil {
		p.call(&p.calls[0], kernels)
		background = p.worker.fillOut(step.Result.Type)
	}
	setFill(result, step, background)
	if err := result.Reserve(budget, scalar.Int32, step.Result.Type, p.room); err != nil {
		return err
	}
	if step.Method == plan.InPlace && step.NeedsBackground() {
		result.Values.Fill(background)
	}
	clear(p.counts)
	if p.call(&p.calls[len(p.calls)-1], kernels); step.Method == plan.Append {
		trim(budget, result, p.counts)
	}
	return nil
}

func (p *Repetition) call(c *notedCall, kernels []loader.Function) {
	for _, arg := range c.changing {
		if t := p.tensors[arg.Tensor.Index]; arg.IsArray() {
			c.setArray(arg.place, arrayIn(t, arg.Arg), 0)
		} else {
			scalarIn(t, arg.Arg).Store(unsafe.Pointer(&c.scalars[arg.place]))
		}
	}
	kernels[c.Number].Call(c.list)
}
