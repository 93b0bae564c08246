package scalar

import (
	"fmt"
	"slices"
	"strings"
)

// Op is an operator or a function: a built-in, a cast, or a user's.
type Op struct {
	Name   string
	Symbol string // its spelling as an operator of the notation, if it has one
	Arity  int
	Traits Traits
	// Definition is set for a user's operator, and stands in for the fields below.
	Definition Definition

	aliases  string
	typing   typing
	target   Type // of a cast
	mixed    *Op  // of a comparison
	rows     [kinds]row
	variadic func(args operands) Value // stands in for the rows' eval, given more than two arguments
	identity func(Type) Value
	absorbs  []absorption

	Tame *Op // if set, the same function without a branch, for floats whose size is less than TameBelow
}

// operands holds the arguments of any built-in. It is passed by value, so that they stay off the heap.
type operands [1 + GroupSize]Value

// Traits is a set of an operator's properties.
type Traits uint8

// The traits. A Structural operator keeps explicit zeros, so that its result's
// pattern does not depend on values. An Arithmetic one is carried in 64 bits
// under a sum. A Cheap one costs less than a mispredicted branch.
const (
	Commutative Traits = 1 << iota
	Associative
	Idempotent
	Structural
	Arithmetic
	Cheap
)

// Definition is what a user's operator knows about itself.
type Definition interface {
	Signature() (params []Type, result Type)
	Eval(args []Value) Value
	// Absorb is as for Op.
	Absorb(args []Value) (Value, bool)
	Identity() (Value, bool)
}

// typing says how the types of an operator's arguments and result follow from
// the type to which its arguments promote.
type typing uint8

const (
	uniform   typing = iota // all have that type
	predicate               // the result is a bool
	logical                 // all are bools
	magnitude               // the result is real
	quotient                // integers divide as float64
	doubling                // all are float64 or complex128
	tallying                // the result is a uint8
	mixing                  // one argument is an int64 and the other a uint64, and the result is a bool
	scaling                 // the second argument is an integer
	selecting               // the first argument is a bool
)

// row implements an operator for one kind of argument.
type row struct {
	c    string // see Spell
	eval func(a, b Value) Value
}

// absorption gives the result that one argument's value decides, if it does.
type absorption func(position int, v Value) (Value, bool)

// Is reports whether the operator has all of the traits.
func (op *Op) Is(traits Traits) bool { return op.Traits&traits == traits }

// IsCast reports whether the operator only converts its argument.
func (op *Op) IsCast() bool { return op.target != 0 }

// Promotes reports whether the argument at position takes part in promotion.
func (op *Op) Promotes(position int) bool {
	return (op.typing != scaling || position == 0) && (op.typing != selecting || position > 0)
}

// Signature returns the types of the operator's parameters and result when its
// arguments promote to common.
func (op *Op) Signature(common Type) (params []Type, result Type, err error) {
	if op.Definition != nil {
		params, result = op.Definition.Signature()
		return params, result, nil
	}
	t, err := op.domain(common)
	params = slices.Repeat([]Type{t}, op.Arity)
	switch op.typing {
	case scaling:
		params[1] = Int64
	case selecting:
		params[0] = Bool
	case mixing:
		params[1] = Int64
		if t == Int64 {
			params[1] = Uint64
		}
	}
	return params, op.Result(t), err
}

// domain returns the nearest type to t for which the operator is implemented.
func (op *Op) domain(t Type) (Type, error) {
	has := func(kind Kind) bool { return op.rows[kind].c != "" }
	switch {
	case op.typing == logical:
		return Bool, nil
	case op.typing == doubling:
		return Promote(t, Float64), nil
	case has(t.Kind()), op.IsCast(), op.typing == selecting:
		return t, nil
	case t == Bool && has(Signed):
		return Int8, nil
	case !t.IsInexact() && op.typing == quotient:
		return Float64, nil
	case !t.IsInexact() && has(Floating):
		return Promote(t, Float32), nil
	}
	return t, fmt.Errorf("%s is not defined for %v", op.Name, t)
}

// Result returns the type of the result for arguments of type t.
func (op *Op) Result(t Type) Type {
	switch {
	case op.Definition != nil:
		_, result := op.Definition.Signature()
		return result
	case op.IsCast():
		return op.target
	case op.typing == predicate, op.typing == mixing:
		return Bool
	case op.typing == tallying:
		return Uint8
	case op.typing == magnitude:
		return t.Real()
	}
	return t
}

// Eval applies the operator to arguments of the types that Signature gives.
func (op *Op) Eval(args ...Value) Value {
	switch {
	case op.Definition != nil:
		return op.Definition.Eval(slices.Clone(args))
	case op.IsCast():
		return args[0].Convert(op.target)
	case op.typing == selecting && args[0].Bool():
		return args[1]
	case op.typing == selecting:
		return args[2]
	case op.variadic != nil:
		var all operands
		copy(all[:], args)
		return op.variadic(all)
	}
	return op.rows[args[0].Type.Kind()].eval(args[0], args[len(args)-1])
}

// Absorb returns the result if the known arguments decide it, taking the others
// to be finite and a divisor not to be zero. An unknown argument is the zero Value.
func (op *Op) Absorb(args []Value) (Value, bool) {
	if op.Definition != nil {
		return op.Definition.Absorb(args)
	}
	for position, v := range args {
		for _, rule := range op.absorbs {
			if v.Type == 0 {
				continue
			}
			if result, ok := rule(position, v); ok {
				return result, true
			}
		}
	}
	return Value{}, false
}

// Identity returns the value of type t that the operator leaves others unchanged by.
func (op *Op) Identity(t Type) (Value, bool) {
	switch {
	case op.Definition != nil:
		return op.Definition.Identity()
	case op.identity == nil:
		return Value{}, false
	}
	return op.identity(t), true
}

// Names returns the operator's name and then its aliases.
func (op *Op) Names() []string { return strings.Fields(op.Name + " " + op.aliases) }

// Defined reports whether a built-in works on a kind without converting it.
func (op *Op) Defined(kind Kind) bool {
	return op.rows[kind].c != "" || op.IsCast() || op.typing == selecting
}

// Builtins lists the functions of the notation, casts included.
func Builtins() []*Op {
	return slices.Concat(arithmetic, ordering, logic, integral, analytic, casts[Bool:Index])
}

var byName = func() map[string]*Op {
	table := map[string]*Op{}
	for _, op := range Builtins() {
		for _, name := range op.Names() {
			table[name] = op
		}
	}
	return table
}()

// Lookup returns the built-in of that name, or nil.
func Lookup(name string) *Op { return byName[name] }

var casts = func() (all [Index + 1]*Op) {
	for t := Bool; t <= Index; t++ {
		all[t] = &Op{Name: t.String(), aliases: types[t].aliases, Arity: 1, Traits: Structural | Cheap, target: t}
	}
	return all
}()

// Cast returns the operator that converts to t.
func Cast(t Type) *Op { return casts[t] }
