package lower

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/tree"
)

// fact is an atom of a support. Whoever cannot decide one yet takes it as true.
type fact struct {
	kind factKind
	node *tree.Node
}

type factKind uint8

const (
	present factKind = iota // the access finds a stored entry
	visited                 // the reduction has a term inside its body's support
	isTrue                  // the bool is true
	isFalse                 // the bool is false
)

func (f fact) isEquation() bool {
	return f.kind == isTrue && f.node.Op == scalar.Equal || f.kind == isFalse && f.node.Op == scalar.NotEqual
}

// support says where an expression may differ from its fill.
type support = formula[fact]

// sparsity is an expression's support and fill.
type sparsity struct {
	support support
	fill    *tree.Node   // nil if the support is everything
	value   scalar.Value // of the fill, or the zero Value if it is not known yet
}

func (s sparsity) known() bool { return s.value.Type != 0 }

// is reports whether the fill is known to be v.
func (s sparsity) is(v scalar.Value) bool { return s.known() && s.value.Same(v) }

var dense = sparsity{support: always[fact]()}

// analysis derives sparsity, bottom up.
type analysis struct {
	*catalog
	// fixed are variables to take as constant. What depends on them alone is its own
	// fill, so that sum[j](f(A(i,j), m(i))) need visit only A's entries.
	fixed tree.VarSet
	memo  map[*tree.Node]sparsity
}

func (c *catalog) analysis(fixed tree.VarSet) *analysis {
	if c.analyses[fixed] == nil {
		c.analyses[fixed] = &analysis{c, fixed, map[*tree.Node]sparsity{}}
	}
	return c.analyses[fixed]
}

// sparsity derives n's sparsity with a fill that is the same everywhere.
func (c *catalog) sparsity(n *tree.Node) sparsity { return c.analysis(0).of(n) }

func (a *analysis) of(n *tree.Node) sparsity {
	s, done := a.memo[n]
	if !done {
		if s = a.derive(n); s.support.isAlways() {
			s = dense
		} else if s.known() && s.value.ShapesCode() {
			s.fill = tree.Constant(s.value)
		}
		a.memo[n] = s
	}
	return s
}

func (a *analysis) derive(n *tree.Node) sparsity {
	switch {
	case n.Kind == tree.Literal:
		return sparsity{never[fact](), n, n.Value}
	case n.Free.Within(a.fixed) && (n.Kind != tree.Apply || n.Free != 0):
		return sparsity{support: never[fact](), fill: n}
	case n.Reads():
		return a.access(n)
	case n.Kind == tree.Coordinate:
		return dense
	case n.Kind == tree.Reduce, n.Kind == tree.Workspace:
		return a.reduction(n)
	case n.Kind == tree.Fold:
		return a.fold(n)
	case n.Op.Selects():
		return a.selection(n)
	case n.Op == scalar.And, n.Op == scalar.Or:
		return a.connective(n)
	}
	return a.application(n)
}

func (a *analysis) access(n *tree.Node) sparsity {
	t := a.tensors[n.Tensor]
	switch {
	case t.Format.IsDense() && !slices.ContainsFunc(n.Indices, func(x tree.Index) bool { return !x.Inside }):
		return dense
	case n.Kind == tree.Stored:
		return sparsity{support: only(fact{present, n}), value: scalar.OfBool(false)}
	}
	return sparsity{only(fact{present, n}), &tree.Node{Kind: tree.Fill, Type: n.Type, Tensor: n.Tensor}, t.Fill}
}

func (a *analysis) all(nodes []*tree.Node) []sparsity {
	result := make([]sparsity, len(nodes))
	for n, node := range nodes {
		result[n] = a.of(node)
	}
	return result
}

// union is the rule that always holds: n differs from its operator applied to the
// fills only where an argument differs from its own.
func (a *analysis) union(n *tree.Node) sparsity {
	s := sparsity{support: never[fact]()}
	for _, arg := range a.all(n.Args) {
		s.support = anyOf(s.support, arg.support)
	}
	if !s.support.isAlways() {
		s.fill = n.Map(func(arg *tree.Node) *tree.Node { return a.of(arg).fill })
	}
	return s
}

func (a *analysis) application(n *tree.Node) sparsity {
	args := a.all(n.Args)
	if s, ok := absorbed(n.Op, args); ok {
		return s
	}
	s := a.union(n)
	if !s.support.isAlways() && !slices.ContainsFunc(args, func(arg sparsity) bool { return !arg.known() }) {
		values := make([]scalar.Value, len(args))
		for position, arg := range args {
			values[position] = arg.value
		}
		s.value = a.eval(n.Op, values...)
	}
	return s
}

// eval applies op to fills, on which a user's operator might not end.
func (c *catalog) eval(op *scalar.Op, args ...scalar.Value) scalar.Value {
	result := op.Eval(args...)
	if result.Type == 0 {
		c.fail("the operator %s does not end on the fill values %v", op.Name, args)
	}
	return result
}

// absorbed finds the sets of sparse arguments whose fills alone decide the result.
// The result can differ only where each such set has a member that does.
func absorbed(op *scalar.Op, args []sparsity) (sparsity, bool) {
	const mostTogether = 4 // beyond so many arguments, try them only one at a time
	s := sparsity{support: always[fact]()}
	var deciding []uint
	for set := uint(1); set < 1<<len(args) && set != 0; set++ {
		if len(args) > mostTogether && bits.OnesCount(set) > 1 {
			set = 1<<bits.Len(set) - 1
			continue
		}
		values, members, ok := fillsOf(op, args, set)
		if !ok || slices.ContainsFunc(deciding, func(smaller uint) bool { return smaller&^set == 0 }) {
			continue
		}
		if result, decided := op.Absorb(values); decided && (!s.known() || s.is(result)) {
			s = sparsity{allOf(s.support, members), tree.Constant(result), result}
			deciding = append(deciding, set)
		} else if decided {
			return s, false // as in inf + -inf
		}
	}
	return s, s.known()
}

// fillsOf returns the arguments that are known where those in set hold their fills.
func fillsOf(op *scalar.Op, args []sparsity, set uint) (values []scalar.Value, members support, ok bool) {
	values, members = make([]scalar.Value, len(args)), never[fact]()
	for position, arg := range args {
		constant := arg.support.isNever()
		if set>>position&1 != 0 {
			if constant || !arg.known() {
				return nil, members, false
			}
			values[position], members = arg.value, anyOf(members, arg.support)
		} else if constant && op.Definition != nil {
			values[position] = arg.value
		}
	}
	return values, members, true
}

// may says where the bool n may have the given value. Once a loop has loaded n,
// the facts in it decide, which is how a mask skips the work that it masks.
func (a *analysis) may(n *tree.Node, value bool) support {
	switch {
	case n.Op == scalar.Not && n.Kind == tree.Apply:
		return a.may(n.Args[0], !value)
	case (n.Op == scalar.And || n.Op == scalar.Or) && n.Kind == tree.Apply:
		if (n.Op == scalar.And) == value {
			return allOf(a.may(n.Args[0], value), a.may(n.Args[1], value))
		}
		return anyOf(a.may(n.Args[0], value), a.may(n.Args[1], value))
	}
	s, loaded := a.of(n), only(fact{isFalse, n})
	if value {
		loaded = only(fact{isTrue, n})
	}
	switch {
	case s.is(scalar.OfBool(!value)):
		return allOf(s.support, loaded)
	case n.Kind == tree.Literal:
		return always[fact]()
	}
	return loaded
}

// usual returns the value that the bool n has where no operand holds an entry, or
// false if it has no such value.
func (a *analysis) usual(n *tree.Node) bool { return a.of(n).is(scalar.OfBool(true)) }

func (a *analysis) connective(n *tree.Node) sparsity {
	fill := a.usual(n.Args[0]) && a.usual(n.Args[1]) || n.Op == scalar.Or && (a.usual(n.Args[0]) || a.usual(n.Args[1]))
	s := sparsity{support: a.may(n, !fill), value: scalar.OfBool(fill)}
	return a.tighter(s, n)
}

func (a *analysis) selection(n *tree.Node) sparsity {
	condition, then, otherwise := n.Args[0], a.of(n.Args[1]), a.of(n.Args[2])
	s := otherwise
	if then.fill != nil && (a.usual(condition) || otherwise.fill == nil) {
		s = then
	}
	if s.fill == nil {
		return dense
	}
	differs := func(branch sparsity) support {
		if branch.fill == s.fill || s.known() && branch.is(s.value) {
			return branch.support
		}
		return always[fact]()
	}
	s.support = anyOf(allOf(a.may(condition, true), differs(then)), allOf(a.may(condition, false), differs(otherwise)))
	return a.tighter(s, n)
}

// tighter returns s, unless it leaves the space open where the plain union does not,
// as happens when a condition's fill is not known until the kernel runs.
func (a *analysis) tighter(s sparsity, n *tree.Node) sparsity {
	if union := a.union(n); open(s.support) && !open(union.support) {
		return union
	}
	return s
}

// open reports whether a support can hold where no operand has an entry.
func open(s support) bool { return s.holds(func(f fact) bool { return f.kind != present }) }

func (a *analysis) reduction(n *tree.Node) sparsity {
	s := a.of(n.Args[0])
	if s.support.isAlways() {
		return dense
	}
	s.support = allOf(s.support, only(fact{visited, n}))
	if a.stable(n.Op, s) {
		return s
	}
	for _, v := range n.Vars {
		start, count := s.fill, length(v)
		if identity, ok := n.Op.Identity(n.Type); ok {
			start = tree.Constant(identity)
		} else {
			count = tree.Call(scalar.Subtract, count, tree.Int(1))
		}
		s.fill, s.value = folding(n.Op, start, s.fill, count), scalar.Value{}
	}
	return s
}

// stable reports whether op, applied to any number of copies of a fill, gives that fill.
func (c *catalog) stable(op *scalar.Op, s sparsity) bool {
	return op.Is(scalar.Idempotent) || s.known() && c.eval(op, s.value, s.value).Same(s.value)
}

// neutral reports whether a reduction of body by op may ignore what it does not visit.
func (c *catalog) neutral(op *scalar.Op, body *tree.Node) bool {
	identity, ok := op.Identity(body.Type)
	s := c.sparsity(body)
	return ok && (s.support.isAlways() || s.is(identity))
}

func (a *analysis) fold(n *tree.Node) sparsity {
	s, start, term := a.union(n), a.of(n.Args[0]), a.of(n.Args[1])
	// Where nothing is stored, the count is a whole extent, which is not 0.
	if start.known() && term.known() && a.stable(n.Op, term) {
		s.value = a.eval(n.Op, start.value, term.value)
	}
	return s
}

func length(v *tree.Var) *tree.Node {
	return &tree.Node{Kind: tree.Length, Type: scalar.Int64, Vars: []*tree.Var{v}}
}

func folding(op *scalar.Op, start, term, count *tree.Node) *tree.Node {
	return tree.New(tree.Node{Kind: tree.Fold, Type: term.Type, Op: op, Args: []*tree.Node{start, term, count}})
}

// reducing returns the sparsity under which a reduction's loop over body runs,
// given the variables that are bound outside it.
func (c *catalog) reducing(body *tree.Node, bound tree.VarSet) sparsity {
	unbounded := func(s sparsity) bool {
		return s.support.holds(func(f fact) bool { return f.kind != present || f.node.Free.Within(bound) })
	}
	static := c.sparsity(body)
	if bound &= body.Free; bound != 0 && unbounded(static) {
		if dynamic := c.analysis(bound).of(body); !unbounded(dynamic) {
			return dynamic
		}
	}
	return static
}

// describe puts a support into words.
func describe(s support) string {
	s = substitute(s, func(f fact) support {
		if f.kind == visited {
			return always[fact]()
		}
		return only(f)
	})
	switch {
	case s.isAlways():
		return "every coordinate"
	case s.isNever():
		return "nothing"
	}
	joined := func(word string) func(...string) string {
		return func(terms ...string) string { return "(" + strings.Join(terms, word) + ")" }
	}
	text := fold(s, func(f fact) string {
		access := *f.node
		access.Kind = tree.Access
		switch f.kind {
		case present:
			return access.String() + " is stored"
		case isFalse:
			return f.node.String() + " is false"
		}
		return f.node.String() + " is true"
	}, joined(" and "), joined(" or "))
	if s.connective != atomic {
		text = text[1 : len(text)-1]
	}
	return "only where " + text
}
