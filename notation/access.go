package notation

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// access = name [ "(" index { "," index } ")" ]
func (c *checker) access(p *primary) *tree.Node {
	var list []*expression
	if p.Arguments != nil {
		list = p.Arguments.List
	}
	n := tree.Node{Kind: tree.Access, Tensor: c.tensor(p.Name, len(list), p.Pos.Offset), Offset: p.Pos.Offset}
	n.Tensor.Optional = false
	for mode, e := range list {
		index := c.index(e, tree.Mode{Tensor: n.Tensor, Mode: mode})
		if index.Pick != nil && !c.declared[p.Name] && (reductions[p.Name] != nil || index.Pick.Any(cannotPick)) {
			return c.fail(p.Pos.Offset, "there is no function %s%s", p.Name, cmp.Or(c.reductionHint(p), c.hint(p.Name),
				`; define it with taco.Operator, or if it is a tensor, say so, as with taco.Declare("`+p.Name+`")`))
		}
		n.Indices = append(n.Indices, index)
	}
	return tree.New(n)
}

// cannotPick reports whether n is so unlikely in an index that name(n) is a misspelt call.
func cannotPick(n *tree.Node) bool {
	return n.Reads() && len(n.Indices) > 1 || n.Kind == tree.Reduce || n.Kind == tree.Literal && n.Value.Type.IsInexact()
}

// index = window | expression
func (c *checker) index(e *expression, of tree.Mode) tree.Index {
	if p := e.alone(); p != nil && p.isWindow() {
		return windowIndex(c.window(p, of))
	}
	n := c.expression(e)
	if n.Kind == tree.Coordinate {
		n.Vars[0].Walks = append(n.Vars[0].Walks, of)
		return tree.Plain(n.Vars[0])
	}
	var form affine
	if form.add(n, 1) {
		return form.index()
	}
	if n.Kind == tree.Access {
		n.Tensor.Picks = true
	}
	return tree.Index{Pick: n}
}

func (p *primary) isWindow() bool { return p.Brackets != nil && p.Brackets.Slice && p.Arguments == nil }

// window = name "[" [ size ] ":" [ size ] [ ":" [ size ] ] "]"
func (c *checker) window(p *primary, of tree.Mode) tree.Window {
	w := tree.Window{Var: c.variable(p.Name, p.Pos.Offset), Of: of, Lo: integer(0), Step: integer(1),
		Hi: &tree.Node{Kind: tree.Extent, Tensor: of.Tensor, Mode: of.Mode}}
	if len(p.Brackets.List) > 1 {
		c.fail(p.Pos.Offset, "a window looks like i[lo:hi:step]")
	}
	if len(p.Brackets.List) > 0 {
		w.Lo = c.size(p.Brackets.List[0])
	}
	if p.Brackets.Hi != nil {
		w.Hi = c.size(p.Brackets.Hi)
	}
	if p.Brackets.Step != nil {
		w.Step = c.size(p.Brackets.Step)
	}
	c.statement.Windows = append(c.statement.Windows, w)
	return w
}

func windowIndex(w tree.Window) tree.Index {
	return tree.Index{Terms: []tree.Term{{Var: w.Var, Stride: unless(1, w.Step)}}, Offset: unless(0, w.Lo), Inside: true}
}

func integer(n int64) *tree.Node { return literal(scalar.Of(n), 0) }

// unless returns a size, or nil if it is the literal usual.
func unless(usual int64, size *tree.Node) *tree.Node {
	if size == nil || size.Kind == tree.Literal && size.Value.Int() == usual {
		return nil
	}
	return size
}

func (c *checker) size(e *expression) *tree.Node {
	n := c.expression(e)
	if !n.IsSize() {
		return c.fail(e.offset(), "this must be made of whole numbers and extent(T,mode); divide with floor_divide")
	}
	return foldedSize(n)
}

func foldedSize(n *tree.Node) *tree.Node {
	if n.Any(func(part *tree.Node) bool { return part.Kind == tree.Extent }) {
		return n
	}
	value, _ := tree.Shapes(nil).Size(n)
	return integer(value)
}

// affine is a sum of multiples of variables, and a size.
type affine struct {
	vars         []*tree.Var
	coefficients []int64
	offset       *tree.Node
}

// add adds n times scale, and reports whether n is affine.
func (a *affine) add(n *tree.Node, scale int64) bool {
	switch {
	case n.IsSize():
		if scale != 1 {
			n = apply(scalar.Multiply, n.Offset, integer(scale), n)
		}
		if a.offset != nil {
			n = apply(scalar.Add, n.Offset, a.offset, n)
		}
		a.offset = foldedSize(n)
		return true
	case n.Kind == tree.Coordinate:
		if !slices.Contains(a.vars, n.Vars[0]) {
			a.vars, a.coefficients = append(a.vars, n.Vars[0]), append(a.coefficients, 0)
		}
		a.coefficients[slices.Index(a.vars, n.Vars[0])] += scale
		return true
	case n.Kind != tree.Apply:
		return false
	case n.Op == scalar.Negative:
		return a.add(n.Args[0], -scale)
	case n.Op == scalar.Add:
		return a.add(n.Args[0], scale) && a.add(n.Args[1], scale)
	case n.Op == scalar.Subtract:
		return a.add(n.Args[0], scale) && a.add(n.Args[1], -scale)
	}
	for position := 0; n.Op == scalar.Multiply && position < 2; position++ {
		if factor := n.Args[position]; factor.IsSize() && foldedSize(factor).Kind == tree.Literal {
			return a.add(n.Args[1-position], scale*foldedSize(factor).Value.Int())
		}
	}
	return false
}

func (a *affine) index() tree.Index {
	index := tree.Index{Offset: unless(0, a.offset)}
	for n, coefficient := range a.coefficients {
		if coefficient != 0 {
			stride := unless(1, integer(max(coefficient, -coefficient, 1)))
			index.Terms = append(index.Terms, tree.Term{Var: a.vars[n], Stride: stride, Negative: coefficient < 0})
		}
	}
	return index
}
