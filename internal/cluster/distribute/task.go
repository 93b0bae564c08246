package distribute

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower"
)

// task is a statement or a part of one. Its body is typed, so that a part means alone
// what it meant in the whole, and its sizes are numbers, so that they do not follow
// the extents of slabs.
type task struct {
	*scope
	result tree.Tensor // only its name and its flags count
	text   string
	free   []*tree.Var
	body   *tree.Node
	spec   plan.Spec
}

// scope is what the tasks of one statement share.
type scope struct {
	statement *tree.Statement
	extents   []int64 // by variable ID
	values    map[*tree.Tensor]*Tensor
}

// newTask checks a statement against its operands.
func newTask(s *tree.Statement, spec plan.Spec, shapes tree.Shapes, values map[*tree.Tensor]*Tensor) (task, error) {
	t := task{scope: &scope{s, make([]int64, len(s.Vars)), values}, result: *s.Result, text: s.Text, free: s.Free, spec: spec}
	if err := s.Extents(shapes, t.extents); err != nil {
		return t, err
	}
	typing := tree.Typing{Of: func(ref *tree.Tensor) scalar.Type { return values[ref].local.Type() }, Result: spec.Type, Absent: spec.Absent}
	for _, v := range s.Vars {
		if t.extents[v.ID] == 0 {
			typing.Empty |= tree.Set(v)
		}
	}
	body, err := s.Typed(typing)
	if err != nil {
		return t, err
	}
	var affine []tree.Index
	for _, access := range accesses(body) {
		affine = append(affine, slices.DeleteFunc(slices.Clone(access.Indices), func(x tree.Index) bool { return x.Inside || x.Pick != nil })...)
	}
	t.body, t.spec.Type, t.spec.Absent = t.withNumbers(body, shapes), body.Type, nil
	return t, shapes.CheckReach(affine, t.extents)
}

// accesses returns the nodes under n that read a tensor.
func accesses(n *tree.Node) (list []*tree.Node) {
	n.Walk(func(part *tree.Node) {
		if part.Reads() {
			list = append(list, part)
		}
	})
	return list
}

// withNumbers replaces every size under n by its value.
func (t task) withNumbers(n *tree.Node, shapes tree.Shapes) *tree.Node {
	number := func(size *tree.Node) *tree.Node {
		if size == nil {
			return nil
		}
		value, _ := shapes.Size(size)
		return tree.Int(value)
	}
	switch n.Kind {
	case tree.Extent:
		return number(n)
	case tree.Length:
		return tree.Int(t.extents[n.Vars[0].ID])
	}
	mapped := *n.Map(func(child *tree.Node) *tree.Node { return t.withNumbers(child, shapes) })
	mapped.Indices = slices.Clone(mapped.Indices)
	for mode := range mapped.Indices {
		x := &mapped.Indices[mode]
		x.Offset, x.Terms = number(x.Offset), slices.Clone(x.Terms)
		for k := range x.Terms {
			x.Terms[k].Stride = number(x.Terms[k].Stride)
		}
	}
	return &mapped
}

func offsetOf(x tree.Index) int64 {
	offset, _ := tree.Shapes(nil).Size(x.Offset)
	return offset
}

// slope returns how far an index moves with each step of a term's variable.
func slope(term tree.Term) int64 {
	stride, _ := tree.Shapes(nil).Size(term.Stride)
	if term.Negative {
		return -max(stride, 1)
	}
	return max(stride, 1)
}

// part returns the task that computes a node under t's body, and a node that reads its result.
func (t task) part(n *tree.Node) (task, *tree.Node) {
	inner := n.Free &^ tree.Set(t.free...)
	free := append(n.Free.Filter(t.free), inner.Filter(t.statement.Vars)...)
	ref := &tree.Tensor{Name: fmt.Sprint(t.statement.Result.Name, "_", len(t.values)), Order: len(free)}
	read := tree.Read(ref, n.Type, free)
	return task{t.scope, *ref, fmt.Sprint(read, " = ", n), free, n, plan.Spec{Type: n.Type}}, read
}

// replaced returns t with a node of its body replaced.
func (t task) replaced(old, replacement *tree.Node) task {
	t.body = t.body.Replace(old, replacement)
	t.text = fmt.Sprint(tree.Read(&t.result, 0, t.free), " = ", t.body)
	return t
}

// settleFormat asks for the format that the result would have in one process, since
// left to themselves the ranks might each choose another.
func (t *task) settleFormat() error {
	if t.spec.Format != nil {
		return nil
	}
	whole := t.shifted(nil, span{}, func(access *tree.Node) (string, int, span) { return access.Tensor.Name, 0, span{} })
	problem := &plan.Problem{Statement: whole.Statements[0], Spec: plan.Spec{Type: t.spec.Type, Fill: t.spec.Fill}}
	for _, ref := range problem.Statement.Reads {
		problem.Operands = append(problem.Operands, t.valueOf(ref.Name).layout())
	}
	for _, extent := range t.extents {
		problem.Extents = append(problem.Extents, plan.ClassOf(extent))
	}
	p, err := lower.Statement(problem)
	if err == nil {
		t.spec.Format = new(p.Result().Format)
	}
	return err
}

// valueOf returns the operand of a name, of which a statement reads only one value.
func (t task) valueOf(name string) *Tensor {
	list := accesses(t.body)
	return t.values[list[slices.IndexFunc(list, func(n *tree.Node) bool { return n.Tensor.Name == name })].Tensor]
}

// placement says for an access which operand it reads, and what span of which mode that holds.
type placement func(access *tree.Node) (name string, mode int, held span)

// shifted returns t as a program in which v, unless it is nil, runs over one span only.
func (t task) shifted(v *tree.Var, over span, place placement) *tree.Program {
	s := &tree.Statement{Source: t.statement.Source, Text: t.text, Offset: t.statement.Offset, Scatters: t.statement.Scatters}
	for _, old := range t.statement.Vars {
		s.Vars = append(s.Vars, &tree.Var{Name: old.Name, ID: old.ID, Stated: tree.Int(t.extents[old.ID])})
	}
	if v != nil {
		s.Vars[v.ID].Stated = tree.Int(over.length())
	}
	shift := shifter{s, v, over.begin, place}
	s.Free, s.Body = shift.vars(t.free), shift.node(t.body)
	s.Result = &tree.Tensor{Name: t.result.Name, Slot: len(s.Reads), Order: len(t.free), Hidden: t.result.Hidden}
	return &tree.Program{Text: s.Source, Tensors: append(slices.Clone(s.Reads), s.Result), Statements: []*tree.Statement{s}}
}

// shifter copies nodes into another statement, in which v counts from origin.
type shifter struct {
	into   *tree.Statement
	v      *tree.Var
	origin int64
	place  placement
}

func (s shifter) vars(old []*tree.Var) (vars []*tree.Var) {
	for _, v := range old {
		vars = append(vars, s.into.Vars[v.ID])
	}
	return vars
}

func (s shifter) node(n *tree.Node) *tree.Node {
	copied := *n.Map(s.node)
	copied.Vars = s.vars(n.Vars)
	switch {
	case n.Kind == tree.Coordinate && n.Vars[0] == s.v:
		return tree.Call(scalar.Add, &copied, tree.Int(s.origin))
	case n.Reads():
		name, cutMode, held := s.place(n)
		copied.Tensor, copied.Indices = s.operand(name, len(n.Indices)), slices.Clone(copied.Indices)
		for mode, x := range copied.Indices {
			if mode == cutMode {
				copied.Indices[mode] = s.index(x, held.begin, true)
			} else {
				copied.Indices[mode] = s.index(x, 0, false)
			}
		}
	}
	return &copied
}

func (s shifter) operand(name string, order int) *tree.Tensor {
	at := slices.IndexFunc(s.into.Reads, func(t *tree.Tensor) bool { return t.Name == name })
	if at < 0 {
		at = len(s.into.Reads)
		s.into.Reads = append(s.into.Reads, &tree.Tensor{Name: name, Slot: at, Order: order, Input: true})
	}
	return s.into.Reads[at]
}

// index returns x for a mode whose coordinates count from begin. A mode that is cut
// is just as long as x reaches.
func (s shifter) index(x tree.Index, begin int64, isCut bool) tree.Index {
	offset := offsetOf(x) - begin
	if term, ok := x.Term(s.v); ok {
		offset += slope(term) * s.origin
		x.Whole = x.Whole && isCut
	}
	if x.Offset, x.Terms = nil, slices.Clone(x.Terms); offset != 0 {
		x.Offset = tree.Int(offset)
	}
	for k, term := range x.Terms {
		x.Terms[k].Var = s.into.Vars[term.Var.ID]
	}
	return x
}
