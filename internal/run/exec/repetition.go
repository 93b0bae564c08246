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
//
// Kernels push the plan out of the caches, so a repetition has its own copy of all that it needs of that.
type Repetition struct {
	calls       []notedCall // one for each temporary; the last step's Fill, if it has one; and its Run
	temporaries int
	spoilt      bool            // a temporary took more than that
	result      *storage.Tensor // nil until a job has proved repeatable
	format      storage.Format
	elem        scalar.Type
	values      storage.Array // of a dense result, as it was left

	appends, blanks  bool         // whether the result is sparse; and whether it is first set to its background
	fill, background scalar.Value // as planned, or as the Fill call last found
	dims, room       []int64      // room is for so many nodes in each level
	counts           []int64      // that the calls were given
	worker           *worker      // that made them
	last             outcome
}

type notedCall struct {
	arguments
	number, count int // of the kernel, and of its arguments
	changing      []changingArg
	// For a temporary: its memory, which no other job may have, and the value that it is first set to, if any.
	temporary  *storage.Tensor
	values     storage.Array
	background scalar.Value
}

// changingArg is an argument that comes from a tensor that the loop changes.
type changingArg struct {
	tensor       *storage.Tensor
	source       plan.Source
	level, place int // its place among the arrays, or the scalars
}

// Result returns the tensor that the job writes, or nil if it cannot be repeated.
func (p *Repetition) Result() *storage.Tensor { return p.result }

// Forget lets go of the job's tensors. It keeps its own memory for the next one.
func (p *Repetition) Forget() {
	for n := range p.calls {
		clear(p.calls[n].arrays)
		clear(p.calls[n].changing)
	}
	p.result, p.values, p.calls, p.last = nil, storage.Array{}, p.calls[:0], outcome{}
	p.temporaries, p.spoilt = 0, false
}

// note adds a call that a worker has just made.
func (p *Repetition) note(w *worker, call *plan.Call) {
	const most = 3 // for a step, which is one too many to repeat
	if p.spoilt || len(p.calls) == p.temporaries+most {
		return
	}
	p.calls = slices.Grow(p.calls, 1)[:len(p.calls)+1]
	noted := &p.calls[len(p.calls)-1]
	noted.number, noted.count, noted.changing = call.Number, len(call.Args), noted.changing[:0]
	noted.copyFrom(&w.arguments, len(call.Args))
	arrays, scalars := 0, 0
	for n := range call.Args {
		arg, place := &call.Args[n], &scalars
		if arg.IsArray() {
			place = &arrays
		}
		if t := arg.Tensor; t != nil && !t.Invariant && (t.Index < len(w.Operands) || t == w.Plan.Result()) {
			noted.changing = append(noted.changing, changingArg{w.tensor(arg), arg.Source, arg.Level, *place})
		}
		*place++
	}
}

// noteTemporary is told of each step but the last, once it has run.
func (p *Repetition) noteTemporary(r *Runner, step plan.Step) {
	if step.Writes().Invariant || p.spoilt {
		return
	}
	compute, computes := step.(*plan.Compute)
	if !computes || compute.Method != plan.InPlace || !r.isOneChunk(compute) || len(p.calls) != p.temporaries+1 || compute.Fill != nil {
		p.spoilt = true
		return
	}
	call := &p.calls[p.temporaries]
	if p.temporaries, call.background = p.temporaries+1, (scalar.Value{}); compute.NeedsBackground() {
		call.background = compute.Background.Convert(compute.Result.Type)
	}
	call.temporary = r.tensors[compute.Result.Index]
}

// isOneChunk reports whether the step that has just run did so in one piece, with workspaces that suit any operands.
func (r *Runner) isOneChunk(step *plan.Compute) bool {
	return len(r.cuts) == 2 && !slices.ContainsFunc(step.Workspaces, plan.Workspace.IsHashed)
}

// finish readies the repetition, if the job that has just run made only the calls that would serve any other iteration.
func (p *Repetition) finish(r *Runner) {
	steps := r.Plan.Steps
	step, computes := steps[len(steps)-1].(*plan.Compute)
	if !computes || r.Plan.Wide || p.spoilt || !r.isOneChunk(step) {
		return
	}
	wanted := []*plan.Call{step.Fill, step.Run}
	if step.Fill == nil {
		wanted = wanted[1:]
	}
	if !slices.EqualFunc(p.calls[p.temporaries:], wanted, func(made notedCall, call *plan.Call) bool { return made.number == call.Number }) {
		return
	}
	for n := range p.temporaries {
		call := &p.calls[n]
		call.values, call.temporary.Values = call.temporary.Values, call.values
	}
	p.result, p.format, p.elem, p.fill, p.background = r.Result, step.Result.Format, step.Result.Type, step.Result.Fill, step.Background
	p.appends, p.blanks = step.Method == plan.Append, step.Method == plan.InPlace && step.NeedsBackground()
	p.values, p.worker, p.counts = r.Result.Values, r.workers[0], r.workers[0].counts
	if p.dims, p.room = append(p.dims[:0], r.dims...), append(p.room[:0], r.dims...); p.appends { // to a vector, since nothing was counted
		copy(p.room, r.starts.row(1))
	}
}

// outcome is what a loop's plans count on in a result.
type outcome struct {
	fill, background scalar.Value
	entries          plan.Class
}

// Run runs the job again, on the same tensors, with its plan's compiled kernels. It reports whether the job is steady:
// it has written the memory that its result had, with the fill and the size class of the time before, and Lap.Add could do the same.
func (p *Repetition) Run(budget *memory.Budget, kernels []loader.Function) (steady bool, err error) {
	result, before := p.result, p.last
	for n := range p.temporaries {
		if call := &p.calls[n]; call.background.Type != 0 {
			call.values.Fill(call.background)
		}
		p.calls[n].repeat(kernels)
	}
	if fill := p.fillCall(); fill != nil {
		fill.repeat(kernels)
		p.background = p.worker.fillOut(p.elem)
	}
	arrays := arraysOf(result)
	if p.appends || !result.Values.Is(p.values) {
		result.Reshape(p.dims, p.format)
		if err := result.Reserve(budget, scalar.Int32, p.elem, p.room); err != nil {
			return false, err
		}
		p.values = result.Values
		clear(p.counts)
	}
	if setFill(result, p.fill, p.background); p.blanks {
		result.Values.Fill(p.background)
	}
	if p.calls[len(p.calls)-1].repeat(kernels); p.appends {
		trim(budget, result, p.counts)
	}
	p.last = outcome{result.Fill, p.background, plan.ClassOf(result.Stored())}
	return p.last == before && arraysOf(result) == arrays && (!p.appends || isList(result)), nil
}

// fillCall returns the call that finds the result's background, or nil.
func (p *Repetition) fillCall() *notedCall {
	if len(p.calls) == p.temporaries+1 {
		return nil
	}
	return &p.calls[p.temporaries]
}

// arraysOf returns where a dense tensor's arrays lie, or a sparse vector's.
func arraysOf(t *storage.Tensor) (arrays [3]*byte) {
	if arrays[0] = unsafe.SliceData(t.Values.Bytes); len(t.Levels) > 0 {
		arrays[1], arrays[2] = unsafe.SliceData(t.Levels[0].Pos.Bytes), unsafe.SliceData(t.Levels[0].Crd.Bytes)
	}
	return arrays
}

func (c *notedCall) repeat(kernels []loader.Function) {
	for _, arg := range c.changing {
		if arg.source.IsArray() {
			c.setArray(arg.place, arrayIn(arg.tensor, arg.source, arg.level), 0)
		} else {
			scalarIn(arg.tensor, arg.source, arg.level).Store(unsafe.Pointer(&c.scalars[arg.place]))
		}
	}
	kernels[c.number].Call(c.list)
}
