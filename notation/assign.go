package notation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// target is the left side of a statement.
type target struct {
	name   string
	offset int
	op     *scalar.Op   // that joins a value to the earlier one; nil for a plain assignment
	old    *tree.Tensor // its earlier value, if any of that is kept
	isNew  bool         // the name had no value before the statement
	free   []*tree.Var
	modes  []place
}

// place is what the left side says of one mode: a variable, with a window or
// not, or else a fixed or a computed coordinate.
type place struct {
	v        *tree.Var
	window   *tree.Window
	fixed    *tree.Node
	computed *tree.Node
}

// assignedBy returns the operator of a compound assignment, or nil.
func (c *checker) assignedBy(a *assigner) *scalar.Op {
	if a.Name != "" {
		return c.reducer(a.Name, a.Pos.Offset)
	}
	return binaryOperators[strings.TrimSuffix(a.Symbol, "=")]
}

// combining returns the operator that reduces the values which land on one coordinate.
func (t target) combining() *scalar.Op {
	if t.op == nil {
		return scalar.Add
	}
	return cmp.Or(t.op.Undoes(), t.op)
}

func (t target) scatters() bool {
	return slices.ContainsFunc(t.modes, func(p place) bool { return p.computed != nil })
}

// isPlain reports whether each mode has an index of its own, from end to end.
func (t target) isPlain() bool {
	return len(t.free) == len(t.modes) && !slices.ContainsFunc(t.modes, func(p place) bool { return p.v == nil || p.window != nil })
}

func (c *checker) assign(s *assignment) {
	t := c.target(s)
	body := c.placeSums(c.expression(s.Right), t.free)
	if earlier := c.current[t.name]; earlier != nil {
		c.checkOrder(earlier, len(t.modes), t.offset)
	}
	if c.err != nil {
		return
	}
	if t.op != nil && !t.scatters() {
		body = apply(t.op, t.offset, c.readOld(t), body)
	}
	switch {
	case s.Sweep != nil:
		c.recur(t, s.Sweep, body)
	case t.scatters():
		c.scatter(t, body)
	case t.isPlain():
		c.finish(c.resultFor(t, len(t.free)), t.free, body)
	default:
		c.replacePart(t, body)
	}
}

// replacePart ends a statement that has windows, fixed coordinates or a diagonal on its left.
func (c *checker) replacePart(t target, body *tree.Node) {
	part := c.hiddenTensor(t, "part")
	c.finish(part, t.free, body)
	c.insert(t, c.spread(t, part))
}

func (c *checker) target(s *assignment) target {
	left, op := s.Left, c.assignedBy(s.Assign)
	t := target{name: left.Name, offset: left.Pos.Offset, op: op, isNew: c.current[left.Name] == nil}
	var list []*expression
	if left.Arguments != nil {
		list = left.Arguments.List
	}
	if op != nil || s.Sweep != nil || slices.ContainsFunc(list, func(e *expression) bool { return !c.indices[e.bareName()] }) {
		t.old = c.tensor(t.name, len(list), t.offset)
		t.old.Optional = t.old.Optional || t.isNew
	}
	for mode, e := range list {
		p := c.place(t, mode, e)
		t.modes = append(t.modes, p)
		for _, v := range p.coordinate().Free.Filter(c.statement.Vars) {
			if !slices.Contains(t.free, v) {
				t.free = append(t.free, v)
			}
		}
	}
	if t.isNew && (t.scatters() || op != nil && op != scalar.Add) {
		t.old.Starts, t.old.Replaced = t.combining(), op == nil
	}
	return t
}

// place = name | window | expression
func (c *checker) place(t target, mode int, e *expression) (p place) {
	of := tree.Mode{Tensor: t.old, Mode: mode}
	if primary := e.alone(); primary != nil && primary.isWindow() {
		p.window = new(c.window(primary, of))
		p.v = p.window.Var
		return p
	}
	switch n := c.expression(e); {
	case n.Kind == tree.Coordinate:
		if p.v = n.Vars[0]; t.old != nil {
			p.v.Walks = append(p.v.Walks, of)
		}
	case n.IsSize():
		// A window of one checks that the coordinate lies inside.
		p.fixed, c.statement.Windows = n, append(c.statement.Windows, tree.WindowAt(c.hiddenVar("_", t, mode), of, n))
	default:
		markPicks(n)
		p.computed = n
	}
	return p
}

// readOld reads the part of the earlier value that the statement replaces.
func (c *checker) readOld(t target) *tree.Node {
	n := tree.Node{Kind: tree.Access, Tensor: t.old, Offset: t.offset}
	for _, p := range t.modes {
		switch {
		case p.window != nil:
			n.Indices = append(n.Indices, windowIndex(*p.window))
		case p.v != nil:
			n.Indices = append(n.Indices, tree.Plain(p.v))
		default:
			n.Indices = append(n.Indices, tree.Index{Offset: p.fixed, Inside: true})
		}
	}
	return tree.New(n)
}

// hiddenTensor returns a tensor with a mode for each of the left side's variables.
func (c *checker) hiddenTensor(t target, suffix string) *tree.Tensor {
	tensor := c.newTensor(t.name+"_"+suffix, len(t.free), t.offset)
	tensor.Hidden, tensor.Part = true, &tree.Part{Of: t.name}
	for _, v := range t.free {
		tensor.Part.Indices = append(tensor.Part.Indices, v.Name)
	}
	return tensor
}

// hiddenVar returns a variable that serves one mode of the left side.
func (c *checker) hiddenVar(name string, t target, mode int) *tree.Var {
	v := c.newVar(name, t.offset)
	v.Role = fmt.Sprintf("mode %d of %s", mode, t.name)
	return v
}

// first returns the first mode of the left side that v indexes.
func (t target) first(v *tree.Var) int {
	return slices.IndexFunc(t.modes, func(p place) bool { return p.v == v })
}

// stride returns the step of a mode's window, or nil for 1.
func (p place) stride() *tree.Node {
	if p.window == nil {
		return nil
	}
	return tree.Unless(1, p.window.Step)
}

// spread moves part's entries apart where the left side has a stride, as in
// spread(n) = sum[i](where(n == step*i, part(i), 0)), so that they need only a shift.
func (c *checker) spread(t target, part *tree.Tensor) *tree.Tensor {
	if !slices.ContainsFunc(t.free, func(v *tree.Var) bool { return t.modes[t.first(v)].stride() != nil }) {
		return part
	}
	c.begin(c.statement.Text, t.offset)
	var narrow, wide, summed []*tree.Var
	var conditions []*tree.Node
	for mode, old := range t.free {
		v := c.hiddenVar(old.Name+"_part", t, t.first(old))
		v.Walks = []tree.Mode{{Tensor: part, Mode: mode}}
		narrow, wide = append(narrow, v), append(wide, v)
		if stride := t.modes[t.first(old)].stride(); stride != nil {
			wide[mode] = c.hiddenVar(old.Name+"_spread", t, t.first(old))
			wide[mode].Stated = apply(scalar.Multiply, 0, stride, &tree.Node{Kind: tree.Extent, Tensor: part, Mode: mode})
			summed = append(summed, v)
			conditions = append(conditions, apply(scalar.Equal, 0, coordinate(wide[mode], 0), apply(scalar.Multiply, 0, stride, coordinate(v, 0))))
		}
	}
	sum := tree.Guarded(scalar.Add, summed, tree.Read(part, 0, narrow), tree.Chain(scalar.And, conditions))
	sum.Places = true
	spread := c.hiddenTensor(t, "spread")
	c.finish(spread, wide, sum)
	return spread
}

// insert writes the whole result: part, shifted, where the left side reaches, and
// the earlier value or nothing elsewhere.
func (c *checker) insert(t target, part *tree.Tensor) {
	c.begin(c.statement.Text, t.offset)
	vars := make([]*tree.Var, len(t.modes))
	read := tree.Node{Kind: tree.Access, Tensor: part, Indices: make([]tree.Index, part.Order)}
	var conditions []*tree.Node
	for mode, p := range t.modes {
		v := c.hiddenVar(fmt.Sprint(t.name, "_", mode), t, mode)
		if vars[mode] = v; t.old != nil {
			v.Walks = []tree.Mode{{Tensor: t.old, Mode: mode}}
		}
		conditions = append(conditions, p.reaches(v)...)
		if p.v == nil {
			continue
		}
		first, partMode := t.first(p.v), slices.Index(t.free, p.v)
		if p.window == nil && p.stride() == t.modes[first].stride() {
			v.Walks = append(v.Walks, tree.Mode{Tensor: part, Mode: partMode})
		}
		switch {
		case first < mode:
			conditions = append(conditions, t.modes[first].sameIndex(vars[first], p, v))
		case p.window == nil:
			read.Indices[partMode] = tree.Plain(v)
		default:
			read.Indices[partMode] = tree.Index{Terms: []tree.Term{{Var: v}}, Offset: tree.Unless(0, negated(p.window.Lo, 0).FoldedSize())}
		}
	}
	elsewhere := nothing()
	if t.old != nil {
		elsewhere = tree.Read(t.old, 0, vars)
	}
	c.finish(c.resultFor(t, len(vars)), vars, choose(conditions, tree.New(read), elsewhere))
}

// reaches returns the conditions under which the place includes the coordinate v.
func (p place) reaches(v *tree.Var) []*tree.Node {
	at := coordinate(v, 0)
	if p.fixed != nil {
		return []*tree.Node{apply(scalar.Equal, 0, at, p.fixed)}
	}
	if p.window == nil {
		return nil
	}
	conditions := []*tree.Node{apply(scalar.GreaterEqual, 0, at, p.window.Lo), apply(scalar.Less, 0, at, p.window.Hi)}
	if p.stride() != nil {
		phase := apply(scalar.Remainder, 0, p.distance(v), p.stride())
		conditions = append(conditions, apply(scalar.Equal, 0, phase, integer(0)))
	}
	return conditions
}

// distance returns how far the coordinate v lies from the place's start.
func (p place) distance(v *tree.Var) *tree.Node {
	if p.window == nil {
		return coordinate(v, 0)
	}
	return apply(scalar.Subtract, 0, coordinate(v, 0), p.window.Lo)
}

// sameIndex is the condition that coordinates v and w stand for one value of the
// variable that places p and q share.
func (p place) sameIndex(v *tree.Var, q place, w *tree.Var) *tree.Node {
	left, right := p.distance(v), q.distance(w)
	if p.stride() != nil {
		left = apply(scalar.Quotient, 0, left, p.stride())
	}
	if q.stride() != nil {
		left = apply(scalar.Multiply, 0, left, q.stride())
	}
	return apply(scalar.Equal, 0, right, left)
}

func choose(conditions []*tree.Node, then, otherwise *tree.Node) *tree.Node {
	return apply(scalar.Choose, 0, tree.Chain(scalar.And, conditions), then, otherwise)
}

// nothing is a zero that adapts to every type.
func nothing() *tree.Node { return literal(scalar.Of(false), 0) }
