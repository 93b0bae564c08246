package lower

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/schedule"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
)

// assembly turns a route into the steps of a plan.
type assembly struct {
	*catalog
	plan  *plan.Plan
	added map[*tensor]bool
	last  *tensor // the statement's result
}

func newAssembly(c *catalog) *assembly {
	a := &assembly{c, &plan.Plan{ID: rand.Uint64(), Statement: c.Statement}, map[*tensor]bool{}, nil}
	for _, ref := range c.Statement.Reads {
		a.addTensor(c.tensors[ref])
	}
	return a
}

func (a *assembly) addTensor(t *tensor) {
	// Copies of one operand in different orders get different names.
	for t.source != nil && t.Name != t.source.Name && t.sourceModes == nil && slices.ContainsFunc(a.plan.Tensors, func(other *plan.Tensor) bool { return other.Name == t.Name }) {
		t.Name += "t"
		t.ref.Name = t.Name
	}
	t.Index, a.added[t] = len(a.plan.Tensors), true
	a.plan.Tensors = append(a.plan.Tensors, t.Tensor)
}

func (a *assembly) addRoute(r route) {
	a.last = r.result
	for _, n := range r.nests {
		if a.isCopy(n) {
			a.shortCut(n)
			continue
		}
		n.body.Walk(func(access *tree.Node) {
			if access.Reads() {
				a.provide(a.tensors[access.Tensor])
			}
		})
		a.addTensor(n.result)
		a.plan.Steps = append(a.plan.Steps, a.compute(n))
	}
	a.provide(r.result)
}

// isCopy reports whether a nest only copies a tensor that is stored anew before it
// or after it anyway.
func (a *assembly) isCopy(n *nest) bool {
	if n.body.Kind != tree.Access || n.drops || n.result.Format.IsDense() {
		return false
	}
	t := a.tensors[n.body.Tensor]
	return (t.source != nil && t.sourceModes == nil || t.source == nil && n.converted != nil) &&
		(n.result.Fill.Type == 0 || t.Fill.Type != 0 && n.result.Fill.Same(t.Fill)) &&
		len(n.body.Indices) == len(n.vars) && n.body.Free == tree.Set(n.vars...) &&
		!slices.ContainsFunc(n.body.Indices, func(x tree.Index) bool { return !x.Whole })
}

// shortCut has such a nest's result made straight from the original.
func (a *assembly) shortCut(n *nest) {
	result := cmp.Or(n.converted, n.result)
	result.source = a.tensors[n.body.Tensor].original()
	for _, v := range n.vars {
		result.sourceModes = append(result.sourceModes, slices.IndexFunc(n.body.Indices, func(x tree.Index) bool { return x.Terms[0].Var == v }))
	}
}

// provide adds the step that makes a copy, unless it is there already.
func (a *assembly) provide(t *tensor) {
	if a.added[t] {
		return
	}
	a.provide(t.source)
	a.addTensor(t)
	a.plan.Steps = append(a.plan.Steps, &plan.Restore{From: t.source.Tensor, To: t.Tensor, Modes: t.sourceModes,
		Conversion: storage.Conversion{Format: t.Format, Flip: t.flip}})
}

// hopeless is a number of iterations that no machine will finish.
const hopeless = 1 << 52

func (a *assembly) compute(n *nest) *plan.Compute {
	s := a.sparsity(n.body)
	step := &plan.Compute{Result: n.result.Tensor, Vars: n.vars, Method: n.method, Loops: n.loops, Op: n.op,
		Body: n.body, Work: n.cost.actual, Drops: n.drops}
	if n.everywhere {
		s = dense
	}
	step.Visits = describe(s.support)
	if n.body.Kind == tree.Reduce && len(n.vars) == 0 {
		step.Visits = describe(a.sparsity(n.body.Args[0]).support)
	}
	if s.support.isAlways() && !n.result.Format.IsDense() && a.volume(tree.Set(n.loops...)).actual > hopeless {
		a.fail("%s differs from its fill almost everywhere, and there is not enough time or memory for that; "+
			"let its fill follow from the operands' by leaving out taco.Fill(%[1]q, …)", n.result.Name)
	}
	b := builder{assembly: a, nest: n, step: step, support: s.support, spaces: map[scratchKey]int{}}
	b.share()
	b.obey()
	switch {
	case s.fill == nil || len(n.vars) == 0:
		step.Background = scalar.Zero(n.body.Type)
		if n.op != nil {
			step.Background, _ = n.op.Identity(n.body.Type)
		}
	case s.fill.Kind == tree.Literal:
		step.Background = s.fill.Value
	default:
		step.Fill = b.fillKernel(s.fill)
	}
	if n.method == plan.InPlace {
		b.denseKernels()
	} else {
		b.sparseKernels()
	}
	return step
}

// builder generates the kernels of one step.
type builder struct {
	*assembly
	nest    *nest
	step    *plan.Compute
	support support            // of the nest's own loops
	spaces  map[scratchKey]int // the number of each workspace array
}

// obey applies what the schedule says of threads.
func (b *builder) obey() {
	if b.Schedule == nil || b.step.Outer == nil {
		return
	}
	b.step.Schedule = b.Schedule.Commands
	switch b.Schedule.Index(b.step.Outer).Threads {
	case schedule.No:
		b.step.Split = plan.Serial
	case schedule.Yes:
		b.step.Threaded = true
	}
}

// share decides how threads may share the outermost loop.
func (b *builder) share() {
	n, step := b.nest, b.step
	switch {
	case len(n.loops) > 0:
		if step.Outer, step.Split = n.loops[0], plan.Disjoint; n.method == plan.InPlace && !slices.Contains(n.vars, step.Outer) {
			step.Split = plan.Private
		} else if len(workspacesOver(step.Outer, n.body)) > 0 {
			step.Split = plan.Serial // or every range would fill the whole row
		}
	case n.body.Kind == tree.Reduce && b.neutral(n.body.Op, n.body.Args[0]):
		step.Outer, step.Split, step.Op = n.body.Vars[0], plan.Private, n.body.Op
	default:
		return
	}
	var driver *tensor
	n.body.Walk(func(access *tree.Node) {
		if t := b.tensors[access.Tensor]; access.Reads() && !t.Format.IsDense() {
			first := access.Indices[t.Format.Mode(0)]
			if first.Whole && first.Terms[0].Var == step.Outer && (driver == nil || t.entries().actual > driver.entries().actual) {
				driver, step.Driver = t, t.Tensor
			}
		}
	})
}
