package tree

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Typing is what must be known to type a statement.
type Typing struct {
	Of     func(*Tensor) scalar.Type
	Result scalar.Type // what the user gave the result, or 0
	Empty  VarSet      // the variables whose extent is 0
	Absent *Tensor     // an operand with no value, which stands for the identity of its Starts; or nil
}

// Typed returns the statement's body with a type on every node and every
// conversion explicit. Its type is the result's.
func (s *Statement) Typed(typing Typing) (*Node, error) {
	t := typer{Typing: typing, source: s.Source}
	if s.Moves && typing.Absent != nil { // a bool adapts to any type that it meets
		start := t.start(s.Body, cmp.Or(typing.Result, scalar.Bool))
		return start, t.err
	}
	body := t.node(s.Body, setting{wanted: typing.Result})
	if typing.Result != 0 {
		return Converted(body.Node, typing.Result), t.err
	}
	return body.Node, t.err
}

// Converted casts a typed node to t.
func Converted(n *Node, t scalar.Type) *Node {
	switch {
	case n.Type == t:
		return n
	case n.Kind == Literal:
		return Constant(n.Value.Convert(t))
	}
	return Call(scalar.Cast(t), n)
}

type typer struct {
	Typing
	source string
	err    error // the first one
}

// typed is a typed node. Its natural type is the one that NumPy would give it;
// the type in which it is carried may be wider.
type typed struct {
	*Node
	natural scalar.Type
	weak    bool
}

// setting is what a node's ancestors ask of its type.
type setting struct {
	summed bool        // it lies under a sum or a product
	wanted scalar.Type // the result's type, while it may still widen the arithmetic
	// sameKind is set below a function, whose argument may grow wider but must stay
	// of its kind: gcd needs an integer, and sqrt(-x) a zero imaginary part without a sign.
	sameKind bool
}

func (t *typer) fail(n *Node, format string, args ...any) typed {
	if t.err == nil {
		t.err = Errorf(t.source, n.Offset, format, args...)
	}
	return typed{Int(0), scalar.Int64, true}
}

func (t *typer) node(n *Node, s setting) typed {
	switch n.Kind {
	case Literal:
		return typed{Constant(n.Value), n.Value.Type, true}
	case Apply:
		return t.apply(n, s)
	case Reduce:
		return t.reduce(n, s)
	case Along:
		return t.along(n, s)
	case Inlined:
		result := t.node(n.Args[0], setting{})
		return typed{result.Node, result.Type, false}
	case Pick:
		if count := t.node(n.Args[0], setting{}); n.Counts && count.Type.IsInexact() {
			return t.fail(n, "a count must be an integer, but %v is %v; cast it with int64()", n, count.Type)
		}
		return typed{t.pick(n.Args[0]), scalar.Int64, false}
	}
	leaf := *n.Map(t.pick)
	switch leaf.Type = scalar.Int64; n.Kind {
	case Access:
		leaf.Type = t.Of(n.Tensor)
	case Stored:
		leaf.Type = scalar.Bool
	}
	return typed{&leaf, leaf.Type, n.Kind == Extent}
}

func (t *typer) pick(n *Node) *Node {
	coordinate := t.node(n, setting{})
	if coordinate.Type.IsInexact() {
		return t.fail(n, "a coordinate must be an integer, but %v is %v; cast it with int64()", n, coordinate.Type).Node
	}
	return Converted(coordinate.Node, scalar.Int64)
}

func (t *typer) apply(n *Node, s setting) typed {
	op, weak := n.Op, n.Op.Definition == nil && !n.Op.IsCast()
	if !weak || op.Result(scalar.Float64) != scalar.Float64 {
		s.wanted = 0
	}
	// An absent operand takes the type of the new value, which is always the second argument.
	absent := slices.IndexFunc(n.Args, func(arg *Node) bool { return arg.Kind == Access && arg.Tensor == t.Absent })
	var args, promoted []typed
	for position, arg := range n.Args {
		if position == absent {
			arg = n.Args[1]
		}
		inner := s
		inner.sameKind = s.sameKind || !op.Is(scalar.Arithmetic) && !op.Selects()
		if !op.Promotes(position) {
			inner.wanted = 0
		}
		if earlier := t.joinedTo(n, arg); earlier != 0 && op.Promotes(position) {
			args = append(args, t.joined(arg, earlier, inner))
		} else {
			args = append(args, t.node(arg, inner))
		}
		if weak = weak && args[position].weak; op.Promotes(position) {
			promoted = append(promoted, args[position])
		}
	}
	if op == scalar.Ldexp && args[1].natural.IsInexact() {
		return t.fail(n.Args[1], "the exponent of ldexp must be an integer, not %v; cast it with int64()", args[1].natural)
	}
	params, natural, err := op.Signature(resolved(op, promoted))
	if err != nil {
		return t.fail(n, "%v; cast its arguments, or give them a type", err)
	}
	elem := carried(op, params, promoted, s)
	if op.Mixed() != nil && elem != scalar.Uint64 && mixSigns(args[0].Type, args[1].Type) {
		op, elem = op.Mixed(), args[0].Type.Widened()
	}
	params, _, _ = op.Signature(elem)
	nodes := make([]*Node, len(args))
	for position, arg := range args {
		nodes[position] = Converted(arg.Node, params[position])
	}
	if absent >= 0 {
		return typed{t.started(n, nodes, absent), natural, false}
	}
	if op.IsCast() {
		return typed{Converted(nodes[0], natural), natural, false}
	}
	result := typed{folded(Call(op, nodes...)), natural, weak}
	if len(args) == 2 && n.Args[1].isGuarded() && n.Args[0].Kind == Access && t.err == nil {
		return t.keepingUnreached(n, args[0], result)
	}
	return result
}

// mixSigns reports whether no integer type holds both of two integer types.
func mixSigns(a, b scalar.Type) bool {
	return a.IsInteger() && b.IsInteger() && !scalar.Promote(a, b).IsInteger()
}

// resolved returns the type that op is asked to work in. A function of floats takes
// each integer to a float on its own, which may be narrower than the float that holds
// their common type.
func resolved(op *scalar.Op, args []typed) scalar.Type {
	t := common(args)
	if len(args) == 2 && !args[0].weak && !args[1].weak && t.IsInteger() && !op.Defined(scalar.Signed) && op.Definition == nil {
		first, _, _ := op.Signature(args[0].natural)
		second, _, _ := op.Signature(args[1].natural)
		return scalar.Promote(first[0], second[0])
	}
	return t
}

// common returns the type to which arguments promote. A weak integer is never wrapped
// into the others' type: it widens that type if it is a literal that does not fit, or
// an extent, which might not.
func common(args []typed) scalar.Type {
	var strong, weak scalar.Type
	for _, arg := range args {
		if arg.weak {
			weak = promote(weak, arg.natural)
		} else {
			strong = promote(strong, arg.natural)
		}
	}
	if strong == 0 || weak == 0 {
		return max(strong, weak)
	}
	result := scalar.PromoteWeak(strong, weak)
	for _, arg := range args {
		fits := arg.Kind == Literal && arg.Value.Fits(result) || arg.Kind != Literal && result.Size() >= arg.natural.Size()
		if arg.weak && result.IsInteger() && !fits {
			result = scalar.Promote(result, arg.natural)
		}
	}
	return result
}

func promote(a, b scalar.Type) scalar.Type {
	if a == 0 {
		return b
	}
	return scalar.Promote(a, b)
}

// carried returns the type in which op is computed, given its natural parameters.
func carried(op *scalar.Op, params []scalar.Type, args []typed, s setting) scalar.Type {
	t := params[0]
	if op.Selects() {
		t = params[1]
	}
	if op.Definition != nil || op.IsCast() {
		return t
	}
	widenTo := func(wider scalar.Type) {
		if wider != 0 && scalar.Promote(t, wider) == wider && op.Defined(wider.Kind()) {
			t = wider
		}
	}
	if s.summed && op.Is(scalar.Arithmetic) {
		t = t.Widened()
	}
	if t.Kind() == s.wanted.Kind() || !s.sameKind && (op.Is(scalar.Arithmetic) || t.IsInexact()) {
		widenTo(s.wanted)
	}
	for _, arg := range args {
		if arg.Type != arg.natural && (op.Is(scalar.Arithmetic) || op.Is(scalar.Cheap) && !bitwise(op) || t.IsInexact()) {
			widenTo(arg.Type)
		}
	}
	return t
}

// bitwise reports whether op works on integers alone, so that its result depends on their width.
func bitwise(op *scalar.Op) bool { return !op.Defined(scalar.Floating) }

// folded evaluates exact operators on literals, so that -2, 1/3 and 2**10 are literals too.
func folded(n *Node) *Node {
	values := make([]scalar.Value, len(n.Args))
	for position, arg := range n.Args {
		if arg.Kind != Literal || !n.Op.Is(scalar.Cheap) && (arg.Type.IsInexact() || n.Op.Definition != nil) {
			return n
		}
		values[position] = arg.Value
	}
	return Constant(n.Op.Eval(values...))
}

func (t *typer) reduce(n *Node, s setting) typed {
	op := n.Op
	widens := (op == scalar.Add || op == scalar.Multiply) && !n.Places && len(n.Vars) > 0
	if s.summed = s.summed || widens; op.Definition != nil || op.Result(scalar.Float64) != scalar.Float64 {
		s.wanted = 0
	}
	inner := s
	inner.sameKind = s.sameKind || !op.Is(scalar.Arithmetic) && bitwise(op)
	body := t.node(n.Args[0], inner)
	params, natural, err := op.Signature(body.natural)
	if err != nil {
		return t.fail(n, "%v; cast its argument, or give it a type", err)
	}
	if widens {
		natural = natural.Widened()
	}
	elem := carried(op, params, []typed{body}, setting{summed: widens, wanted: s.wanted, sameKind: s.sameKind})
	if n.isGuarded() {
		return typed{t.guarded(n, Converted(body.Node, elem)), natural, false}
	}
	if at := slices.IndexFunc(n.Vars, t.Empty.Has); at >= 0 {
		identity, ok := op.Identity(elem)
		// The bounds of a type serve min and max inside a kernel, but are no answer for a user.
		if !ok || op == scalar.Minimum || op == scalar.Maximum {
			return t.fail(n, "%s has no identity, and %s has extent 0", ReductionName(op), n.Vars[at].Name)
		}
		return typed{Constant(identity), natural, false}
	}
	return typed{Reduction(op, n.Vars, Converted(body.Node, elem)), natural, false}
}
