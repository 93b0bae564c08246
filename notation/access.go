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
		if index.Pick != nil && !c.declared[p.Name] && !n.Tensor.Open && (reductions[p.Name] != nil || cannotPick(index.Pick)) {
			return c.fail(p.Pos.Offset, "there is no function %s%s", p.Name, cmp.Or(c.reductionHint(p), c.hint(p.Name),
				`; define it with taco.Operator, or if it is a tensor, say so, as with taco.Declare("`+p.Name+`")`))
		}
		n.Indices = append(n.Indices, index)
	}
	return tree.New(n)
}

// cannotPick reports whether n is so unlikely in an index that name(n) is a misspelt call.
func cannotPick(n *tree.Node) bool {
	if n.IsAlong() && n.Along.Form.Binds() { // which gives a coordinate, whatever it reads
		return false
	}
	return n.Reads() && (len(n.Indices) > 1 || n.Tensor.Open) || n.Kind == tree.Reduce || n.Kind == tree.Literal && n.Value.Type.IsInexact() ||
		slices.ContainsFunc(n.Children(), cannotPick)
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
	if x, ok := tree.Affine(n); ok {
		return x
	}
	if n.Kind == tree.Access {
		n.Tensor.Picks = true
	}
	return tree.Index{Pick: n}
}

func (p *primary) isWindow() bool { return p.Brackets != nil && p.Brackets.Slice && p.Arguments == nil }

// window = name "[" [ size ] ":" [ size ] [ ":" [ size ] ] "]"
func (c *checker) window(p *primary, of tree.Mode) tree.Window {
	v, lo, hi, step := c.variable(p.Name, p.Pos.Offset), integer(0), of.Extent(), integer(1)
	if len(p.Brackets.List) > 1 {
		c.fail(p.Pos.Offset, "a window looks like i[lo:hi:step]")
	}
	if len(p.Brackets.List) > 0 {
		lo = c.size(p.Brackets.List[0])
	}
	if p.Brackets.Hi != nil {
		hi = c.size(p.Brackets.Hi)
	}
	if p.Brackets.Step != nil {
		step = c.size(p.Brackets.Step)
	}
	w := tree.NewWindow(v, of, lo, hi, step)
	c.statement.Windows = append(c.statement.Windows, w)
	return w
}

func windowIndex(w tree.Window) tree.Index {
	return tree.Index{Terms: []tree.Term{{Var: w.Var, Stride: tree.Unless(1, w.Step)}}, Offset: tree.Unless(0, w.Lo), Inside: true}
}

func integer(n int64) *tree.Node { return literal(scalar.Of(n), 0) }

func (c *checker) size(e *expression) *tree.Node {
	n := c.expression(e)
	if !n.IsSize() {
		return c.fail(e.offset(), "this must be made of whole numbers and extent(T,mode); divide with floor_divide")
	}
	return n.FoldedSize()
}
