package exec

import (
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/interp"
	"github.com/taco-go/taco/internal/run/script"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/loader"
)

// Kernels are a plan's kernels, by number: compiled, or else interpreted.
type Kernels struct {
	Compiled    []loader.Function // and last, the player of scripts
	Interpreted []*interp.Func
	// Steps, if set, is how many loop iterations the interpreter has left. With one
	// thread, it lets a test bound the work without a clock.
	Steps *int64
}

func playerAmong(compiled []loader.Function) loader.Function { return compiled[len(compiled)-1] }

// Interpret returns a plan's kernels for the interpreter.
func Interpret(p *plan.Plan) Kernels {
	var k Kernels
	for _, call := range p.Calls {
		k.Interpreted = append(k.Interpreted, interp.New(call.Func))
	}
	return k
}

// arguments is what a compiled kernel is passed.
type arguments struct {
	arrays    []unsafe.Pointer // which keep the memory alive
	addresses []uintptr        // of their elements 0, which for a slab lie before it
	scalars   [][2]uint64
	list      *loader.Args // the two above
}

// reserve makes room for so many arguments of either kind.
func (a *arguments) reserve(count int) {
	if len(a.arrays) <= count {
		a.arrays, a.addresses, a.scalars = make([]unsafe.Pointer, count+1), make([]uintptr, count+1), make([][2]uint64, count+1)
		a.list = loader.NewArgs(unsafe.Pointer(&a.addresses[0]), unsafe.Pointer(&a.scalars[0]))
	}
}

// copyFrom makes a's first arguments of either kind those of another call.
func (a *arguments) copyFrom(other *arguments, count int) {
	a.reserve(count)
	copy(a.arrays, other.arrays)
	copy(a.addresses, other.addresses)
	copy(a.scalars, other.scalars)
}

// setArray passes bytes that start some way into the array that the kernel addresses.
func (a *arguments) setArray(n int, bytes []byte, origin int64) {
	a.arrays[n] = unsafe.Pointer(unsafe.SliceData(bytes))
	a.addresses[n] = uintptr(a.arrays[n]) - uintptr(origin)
}

// callIn adds a call with these arguments to a script.
func (a *arguments) callIn(s *script.Script, f loader.Function) {
	s.Call(f, unsafe.Pointer(&a.addresses[0]), unsafe.Pointer(&a.scalars[0]))
}

func (w *worker) fillOut(t scalar.Type) scalar.Value { return scalar.Load(t, unsafe.Pointer(&w.fill)) }

// call runs a kernel on a range of its outermost loop.
func (w *worker) call(call *plan.Call, begin, end int64) error {
	w.scratch.unfinished++
	err := w.invoke(call, begin, end)
	if err == nil {
		w.scratch.unfinished--
	}
	return err
}

func (w *worker) invoke(call *plan.Call, begin, end int64) error {
	if w.Kernels.Compiled == nil {
		args := make([]interp.Arg, len(call.Args))
		for n := range call.Args {
			if arg := &call.Args[n]; arg.IsArray() {
				args[n].Bytes, args[n].Origin = w.array(arg), w.origin(arg)
			} else {
				args[n].Value = w.scalar(arg, begin, end)
			}
		}
		_, err := w.Kernels.Interpreted[call.Number].CallSharing(args, w.Kernels.Steps)
		return err
	}
	w.bind(call, begin, end)
	w.Kernels.Compiled[call.Number].Call(w.list)
	if w.Repetition != nil && w == w.workers[0] {
		w.Repetition.note(w, call)
	}
	return nil
}

// bind sets a call's arguments. From one chunk to the next it keeps those that come from a step's operands,
// since IsRagged and IsScattered take as long as a small chunk does.
func (w *worker) bind(call *plan.Call, begin, end int64) {
	w.reserve(len(call.Args))
	arrays, scalars := 0, 0
	for n := range call.Args {
		arg := &call.Args[n]
		stale := w.bound != call || arg.Tensor == nil || arg.Tensor == w.step.Result || w.slab(arg) != nil
		if arg.IsArray() {
			if stale {
				w.setArray(arrays, w.array(arg), w.origin(arg))
			}
			arrays++
		} else {
			if stale {
				w.scalar(arg, begin, end).Store(unsafe.Pointer(&w.scalars[scalars]))
			}
			scalars++
		}
	}
	w.bound = call
}

func bytesOf[T int64 | uint64](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// tensor returns what holds an argument's data.
func (w *worker) tensor(arg *plan.Arg) *storage.Tensor {
	if s := w.slab(arg); s != nil {
		return &s.Tensor
	}
	return w.tensors[arg.Tensor.Index]
}

func (w *worker) slab(arg *plan.Arg) *slab {
	if w.slabs == nil || arg.Tensor == nil {
		return nil
	}
	return w.slabs[arg.Tensor.Index]
}

// origin returns how many bytes of the whole array lie before those that the worker has.
func (w *worker) origin(arg *plan.Arg) int64 {
	switch s := w.slab(arg); {
	case arg.Source == plan.Partial, w.output != nil && arg.Source == plan.Values && arg.Tensor == w.step.Result:
		return w.privateOrigin
	case s != nil && arg.Source == plan.Pos:
		return s.origin(arg.Level) * int64(w.Plan.PositionType().Size())
	case s != nil && arg.Source == plan.Values:
		return s.origin(s.Order()) * int64(s.Type().Size())
	}
	return 0
}

func (w *worker) array(arg *plan.Arg) []byte {
	switch arg.Source {
	case plan.Pos:
		if w.Plan.Wide {
			return bytesOf(w.tensor(arg).WidePositions(arg.Level))
		}
	case plan.Scratch:
		return w.scratch.bytes(arg.Level)
	case plan.Counts:
		return bytesOf(w.counts)
	case plan.Slots:
		return storage.ArrayOf(w.Result.Map.Slots).Bytes
	case plan.Partial:
		return w.partial
	case plan.FillOut:
		return bytesOf(w.fill[:])
	case plan.Values:
		if w.output != nil && arg.Tensor == w.step.Result {
			return w.output
		}
	}
	return arrayIn(w.tensor(arg), arg.Source, arg.Level)
}

// arrayIn returns an argument that is one of a tensor's arrays.
func arrayIn(t *storage.Tensor, source plan.Source, level int) []byte {
	switch source {
	case plan.Pos:
		return t.Levels[level].Pos.Bytes
	case plan.Crd:
		return t.Levels[level].Crd.Bytes
	}
	return t.Values.Bytes
}

// scalarIn returns any other that comes from a tensor.
func scalarIn(t *storage.Tensor, source plan.Source, level int) scalar.Value {
	switch source {
	case plan.Fill:
		return t.Fill
	case plan.Scattered:
		return scalar.OfBool(t.IsScattered(level))
	case plan.Ragged:
		return scalar.OfBool(t.IsRagged(level))
	case plan.Dim:
		return scalar.OfInt(scalar.Index, t.Extent(level))
	}
	return scalar.OfInt(scalar.Index, t.Positions(level))
}

func (w *worker) scalar(arg *plan.Arg, begin, end int64) scalar.Value {
	size := end
	switch arg.Source {
	case plan.Literal:
		return arg.Value
	case plan.Ragged:
		return scalar.OfBool(w.LeastWork > 0 || w.tensor(arg).IsRagged(arg.Level))
	case plan.Fill, plan.Scattered, plan.Dim, plan.Positions:
		return scalarIn(w.tensor(arg), arg.Source, arg.Level)
	case plan.Extent:
		size = w.Extents[arg.Var.ID]
	case plan.Size:
		size, _ = w.Shapes.Size(arg.Size)
	case plan.PartBegin:
		size = w.part[0]
	case plan.PartEnd:
		size = w.part[1]
	case plan.Begin:
		size = begin
	}
	return scalar.OfInt(scalar.Index, size)
}
