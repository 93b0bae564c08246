package planner

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/nest"
)

// assembly turns a route into a program of nests.
type assembly struct {
	*catalog
	program     *nest.Program
	added       map[*tensor]bool
	temporaries int
	operands    float64 // their entries
}

func (c *catalog) assemble(r route) *nest.Program {
	a := &assembly{catalog: c, program: &nest.Program{Statement: c.Statement, Extents: c.Extents, Analysis: c.Analysis}, added: map[*tensor]bool{}}
	for _, ref := range c.Statement.Reads {
		if t := c.tensors[ref]; t.stored != nil {
			t.Layout = *t.stored
		}
		a.add(c.tensors[ref])
		a.operands += c.tensors[ref].entries().actual
	}
	for _, s := range append(slices.Clip(r.earlier), r.step) {
		if a.isCopy(s) {
			a.shortCut(s)
			continue
		}
		s.Body.Walk(func(access *tree.Node) {
			if access.Reads() {
				a.provide(a.tensors[access.Tensor])
			}
		})
		a.add(s.written)
		a.program.Steps = append(a.program.Steps, a.nest(s))
	}
	a.provide(r.result)
	return a.program
}

// add gives a tensor its place in the program, and a name if it has none.
func (a *assembly) add(t *tensor) {
	switch {
	case t.Name != "":
	case t.source == nil || t.sourceModes != nil:
		a.temporaries++
		t.Name = fmt.Sprint("tmp", a.temporaries)
	default: // copies of one tensor in different orders get different names
		for t.Name = t.source.Name; slices.ContainsFunc(a.program.Tensors, func(other *plan.Tensor) bool { return other.Name == t.Name }); {
			t.Name += "t"
		}
	}
	if t.source != nil {
		t.Source = t.source.Tensor
	}
	if t.Ref.Name == "" { // an operand's is shared with other plans
		t.Ref.Name = t.Name
	}
	t.Index, a.added[t] = len(a.program.Tensors), true
	a.program.Tensors = append(a.program.Tensors, t.Tensor)
}

// isCopy reports whether a nest only copies a tensor that is stored anew before it
// or after it anyway.
func (a *assembly) isCopy(s *step) bool {
	if s.Body.Kind != tree.Access || s.Op != nil || s.Drops || s.format.IsDense() || s.result.triangle.IsSet() {
		return false
	}
	t, fill := a.tensors[s.Body.Tensor], s.written.Fill
	return (t.source != nil && t.sourceModes == nil || t.source == nil && s.result != s.written) &&
		(fill.Type == 0 || t.Fill.Type != 0 && fill.Same(t.Fill)) &&
		len(s.Body.Indices) == len(s.Vars) && s.Body.Free == tree.Set(s.Vars...) && isPlain(s.Body)
}

// shortCut has such a nest's result made straight from the original.
func (a *assembly) shortCut(s *step) {
	s.result.source = a.tensors[s.Body.Tensor].original()
	for _, v := range s.Vars {
		s.result.sourceModes = append(s.result.sourceModes, slices.IndexFunc(s.Body.Indices, func(x tree.Index) bool { return x.Terms[0].Var == v }))
	}
}

// provide adds the step that makes a copy, unless it is there already.
func (a *assembly) provide(t *tensor) {
	if a.added[t] {
		return
	}
	a.provide(t.source)
	a.add(t)
	step := &plan.Restore{From: t.source.Tensor, To: t.Tensor, Modes: t.sourceModes,
		Conversion: storage.Conversion{Format: t.Format, Flip: t.flip, Triangle: t.triangle, Computed: !t.Format.IsPlain() && t.sourceModes == nil}}
	if t.only != nil {
		step.Only = t.only.Tensor
	}
	a.program.Steps = append(a.program.Steps, step)
}

// hopeless is a number of iterations that no machine will finish.
const hopeless = 1 << 52

func (a *assembly) nest(s *step) *nest.Nest {
	if (s.Everywhere || a.Sparsity(s.Body).Support.IsAlways()) && !s.format.IsDense() && a.volume(tree.Set(s.Order...)).actual > hopeless {
		a.fail("%s differs from its fill almost everywhere, and there is not enough time or memory for that; "+
			"let its fill follow from the operands' by leaving out taco.Fill(%[1]q, …)", s.written.Name)
	}
	if s.Result = s.written.Tensor; s.Result.Invariant {
		s.cost.actual *= plan.LikelyIterations
	}
	s.Body = a.scatterUnion(s)
	s.Marks, s.Hashed = a.spareRows(scalar.Index), ^tree.VarSet(0)
	s.Body.Walk(func(n *tree.Node) {
		if n.Kind == tree.Workspace && !a.hashes[n] { // rows over one variable are all of a kind
			s.Hashed &^= tree.Set(n.Row())
		}
	})
	s.Estimate = plan.Estimate{Work: s.cost.actual, Iterations: s.cost.iterations, Sure: s.cost.sure, Entries: s.written.entries().actual, Operands: a.operands}
	return a.program.New(s.Outline)
}
