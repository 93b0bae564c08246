package notation

import (
	"cmp"
	"maps"
	"math"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

var binaryOperators = func() map[string]*scalar.Op {
	table := map[string]*scalar.Op{}
	for _, op := range scalar.Builtins() {
		if op.Symbol != "" && op.Arity == 2 {
			table[op.Symbol] = op
		}
	}
	return table
}()

var constants = map[string]scalar.Value{
	"inf": scalar.Of(math.Inf(1)), "nan": scalar.Of(math.NaN()), "true": scalar.Of(true), "false": scalar.Of(false),
}

func literal(v scalar.Value, offset int) *tree.Node {
	return &tree.Node{Kind: tree.Literal, Value: v, Offset: offset}
}

func apply(op *scalar.Op, offset int, args ...*tree.Node) *tree.Node {
	return tree.New(tree.Node{Kind: tree.Apply, Op: op, Args: args, Offset: offset})
}

func (c *checker) expression(e *expression) *tree.Node {
	rest := e.Rest
	return c.climb(e.First, &rest, 0)
}

// climb builds the expression that starts at first, taking operators from rest as
// long as they bind at least as tightly as least.
func (c *checker) climb(first *unary, rest *[]*binary, least int) *tree.Node {
	left := c.unary(first, rest)
	for previous := 0; len(*rest) > 0 && tree.Precedence((*rest)[0].Operator) >= least; {
		next := (*rest)[0]
		*rest = (*rest)[1:]
		op, precedence := binaryOperators[next.Operator], tree.Precedence(next.Operator)
		if precedence == previous && precedence == tree.Precedence("<") {
			return c.fail(next.Pos.Offset, "comparisons do not chain; join them with &&")
		}
		if previous = precedence; op != scalar.Power { // which alone groups to the right
			precedence++
		}
		left = apply(op, next.Pos.Offset, left, c.climb(next.Operand, rest, precedence))
	}
	return left
}

// unary applies prefixes, which bind less tightly than a power: -a**2 is -(a**2).
func (c *checker) unary(u *unary, rest *[]*binary) *tree.Node {
	if len(u.Prefixes) == 0 {
		return c.primary(u.Operand)
	}
	operand := c.climb(&unary{Pos: u.Pos, Prefixes: u.Prefixes[1:], Operand: u.Operand}, rest, tree.PrefixPrecedence)
	switch u.Prefixes[0] {
	case "-":
		return negated(operand, u.Pos.Offset)
	case "!":
		return apply(scalar.Not, u.Pos.Offset, operand)
	}
	return operand
}

func negated(n *tree.Node, offset int) *tree.Node {
	switch {
	case n.Kind != tree.Literal || n.Value.Type == scalar.Bool:
		return apply(scalar.Negative, offset, n)
	case n.Value == scalar.Of[uint64](1<<63):
		return literal(scalar.Least(scalar.Int64), offset)
	case n.Value.Type == scalar.Uint64:
		return literal(scalar.Of(-n.Value.Float()), offset)
	}
	return literal(scalar.Negative.Eval(n.Value), offset)
}

func (c *checker) primary(p *primary) *tree.Node {
	offset := p.Pos.Offset
	switch {
	case p.Number != "":
		value, err := scalar.Parse(strings.TrimSuffix(p.Number, "u"))
		if err != nil {
			return c.fail(offset, "%v", err)
		}
		if strings.HasSuffix(p.Number, "u") && value.Type.IsInexact() {
			return c.fail(offset, "the suffix u marks a whole number of up to 64 bits")
		}
		return literal(value, offset)
	case p.Dots:
		return c.fail(offset, "... stands for any number of whole indices, once among those of a tensor or a reduction, as in A(...,k) or max[...](A(...))")
	case p.Group != nil:
		return c.expression(p.Group)
	case p.Arguments != nil && (p.Arguments.Open == "(") != (p.Arguments.Shut == ")"):
		return c.fail(offset, "%s is closed by %s", p.Arguments.Open, p.Arguments.Shut)
	case p.Brackets != nil:
		return c.reduction(p)
	case c.isAccess(p):
		return c.access(p)
	case p.Arguments != nil:
		return c.call(p)
	case c.indices[p.Name] || c.scope[p.Name] != nil:
		return coordinate(c.variable(p.Name, offset), offset)
	}
	if value, ok := constants[p.Name]; ok && !c.declared[p.Name] {
		return literal(value, offset)
	}
	return c.access(p)
}

func coordinate(v *tree.Var, offset int) *tree.Node {
	return tree.New(tree.Node{Kind: tree.Coordinate, Vars: []*tree.Var{v}, Offset: offset})
}

func (c *checker) call(p *primary) *tree.Node {
	offset, list, op := p.Pos.Offset, p.Arguments.List, c.operator(p.Name)
	if op == nil && p.Name == extentFunction {
		return c.extent(p)
	}
	args := make([]*tree.Node, len(list))
	for n, e := range list {
		args[n] = c.expression(e)
	}
	switch {
	case op != nil && len(args) != op.Arity:
		return c.fail(offset, "%s takes %s, not %d%s", p.Name, counted(op.Arity, "argument", "arguments"), len(args), c.reductionHint(p))
	case op != nil:
		return apply(op, offset, args...)
	case p.Name == storedFunction && len(args) == 1 && args[0].Kind == tree.Access:
		stored := *args[0]
		stored.Kind = tree.Stored
		return &stored
	case p.Name == storedFunction:
		return c.fail(offset, "stored takes one access, as in stored(A(i,j))")
	case len(args) != 2 || args[0].Kind != tree.Literal || args[1].Kind != tree.Literal:
		return c.fail(offset, "complex takes two numbers, as in complex(1,2); for tensors write a + complex(0,1) * b")
	}
	return literal(scalar.Of(complex(args[0].Value.Float(), args[1].Value.Float())), offset)
}

// extent = "extent" "(" name "," [ "-" ] number ")"
func (c *checker) extent(p *primary) *tree.Node {
	if list := p.Arguments.List; len(list) == 2 && list[0].bareName() != "" {
		if mode := c.expression(list[1]); mode.Kind == tree.Literal && mode.Value.Type == scalar.Int64 {
			return c.extentOf(c.tensor(list[0].bareName(), unstated, p.Pos.Offset), int(mode.Value.Int()), p.Pos.Offset)
		}
	}
	return c.fail(p.Pos.Offset, "extent takes a tensor's name and a mode, as in extent(A,0)")
}

// extentOf returns the extent of a mode, which counts from the last if it is negative.
func (c *checker) extentOf(t *tree.Tensor, mode, offset int) *tree.Node {
	switch {
	case c.program.IsOutline() && t.Open: // which may yet have any mode
		mode = 0
	case mode >= 0:
	case t.Order == unstated:
		return c.fail(offset, "the order of %s is not known here, so its modes cannot count from the last; count from 0, or read %[1]s first", t.Name)
	case mode < -t.Order:
		return c.fail(offset, "%s has %s, and so no mode %d", t.Name, counted(t.Order, "mode", "modes"), mode)
	default:
		mode += t.Order
	}
	n := &tree.Node{Kind: tree.Extent, Tensor: t, Mode: mode, Offset: offset}
	c.extentUses = append(c.extentUses, extentUse{c.source, n})
	return n
}

// reducer returns the operator that a name reduces by.
func (c *checker) reducer(name string, offset int) *scalar.Op {
	switch op := cmp.Or(c.operator(name), reductions[name]); {
	case op == nil:
		c.fail(offset, "there is no operator %s to reduce by%s", name, c.hint(name))
	case op.Is(scalar.Commutative | scalar.Associative):
		return op
	case op.Definition != nil:
		c.fail(offset, `a reduction needs a commutative, associative operator; if %s is one, declare it, as with taco.Properties(%[1]q, "commutative,associative")`, name)
	default:
		c.fail(offset, "a reduction needs a commutative, associative operator, and %s is not one", name)
	}
	return scalar.Add
}

// reduction = name "[" name { "," name } "]" "(" expression ")"
func (c *checker) reduction(p *primary) *tree.Node {
	offset := p.Pos.Offset
	switch {
	case p.Brackets.Slice:
		return c.fail(offset, "a window must be a whole index of a tensor, as in A(i[2:7],j)")
	case c.alongOperator(p.Name) != nil:
		return c.along(p, c.alongOperator(p.Name))
	case p.Arguments == nil || len(p.Arguments.List) != 1 || len(p.Brackets.List) == 0 && !c.template.emptied(&p.Brackets.List):
		return c.fail(offset, "a reduction looks like max[j](A(i,j)), and an access like A(i,j)")
	}
	op := c.reducer(p.Name, offset)
	outer := c.scope
	defer func() { c.scope = outer }()
	c.scope = maps.Clone(outer)
	var vars []*tree.Var
	for _, e := range p.Brackets.List {
		name := e.bareName()
		if name == "" || c.scope[name] != outer[name] {
			return c.fail(e.offset(), "a reduction's brackets list indices, each once")
		}
		c.scope[name] = c.newVar(name, e.offset())
		vars = append(vars, c.scope[name])
	}
	if len(vars) == 0 { // one value is reduced, which gives it the type of any other reduction
		vars = append(vars, c.newVar("once", offset))
		vars[0].Role, vars[0].Stated = "the one value of a ... with no indices", integer(1)
	}
	body := c.expression(p.Arguments.List[0])
	return tree.New(tree.Node{Kind: tree.Reduce, Op: op, Vars: vars, Args: []*tree.Node{body}, Offset: offset})
}
