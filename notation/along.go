package notation

import (
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
)

// alongOperator returns the operator along an index that a name stands for, or nil.
// A user's operator hides it.
func (c *checker) alongOperator(name string) *tree.AlongOperator {
	at := slices.IndexFunc(tree.AlongOperators, func(op *tree.AlongOperator) bool { return op.Name == name })
	if at < 0 || c.operator(name) != nil {
		return nil
	}
	return tree.AlongOperators[at]
}

func alongNames() (names []string) {
	for _, op := range tree.AlongOperators {
		names = append(names, op.Name)
	}
	return names
}

// along = name "[" name "]" "(" expression [ "," expression ] ")"
func (c *checker) along(p *primary, op *tree.AlongOperator) *tree.Node {
	offset, arity, example := p.Pos.Offset, 1, op.Name+"[j](A(i,j))"
	if op.Form == tree.TopK {
		arity, example = 2, op.Name+"[j](A(i,j), 10)"
	}
	switch indices := p.Brackets.List; {
	case slices.ContainsFunc(indices, (*expression).isEllipsis):
		return c.fail(offset, "%s runs along one index, so name it, as in %[1]s[j](A(...,j))", op.Name)
	case len(indices) != 1 || indices[0].bareName() == "":
		return c.fail(offset, "%s runs along one index, as in %s", op.Name, example)
	case p.Arguments == nil || len(p.Arguments.List) != arity:
		return c.fail(offset, "%s takes %s, as in %s", op.Name, counted(arity, "argument", "arguments"), example)
	}
	name, at := p.Brackets.List[0].bareName(), p.Brackets.List[0].offset()
	if op.Form.Binds() {
		defer func(outer map[string]*tree.Var) { c.scope = outer }(c.scope)
		c.scope = maps.Clone(c.scope)
		c.scope[name] = c.newVar(name, at)
	} else {
		c.indices[name] = true
	}
	n := tree.Node{Kind: tree.Along, Along: op, Vars: []*tree.Var{c.variable(name, at)}, Offset: offset}
	for _, e := range p.Arguments.List {
		n.Args = append(n.Args, c.expression(e))
	}
	if k := n.Args[arity-1]; op.Form == tree.TopK && (k.Free != 0 || k.Loops || k.Any((*tree.Node).IsAlong)) {
		return c.fail(p.Arguments.List[1].offset(), "topk keeps a number of values that is a size or a scalar tensor, as in %s; compute it in an earlier statement", example)
	}
	return tree.New(n)
}
