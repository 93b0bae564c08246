package userop

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/interp"
)

const (
	// evalWork is how many nodes of IR may be interpreted before an operator is taken
	// not to end. They take about a tenth of a second.
	evalWork = 1 << 22
	// cheapSize is the most nodes in an operator that costs less than a mispredicted branch.
	cheapSize = 24
)

// definition is the ir.Definition of a user's operator. Once Parse returns, it is immutable.
type definition struct {
	op          *scalar.Op
	code        *ir.Func
	interpreted *interp.Func
	size        int64 // the most nodes in one function, of this and those that it calls

	identity     scalar.Value // the zero Value if there is none
	annihilators []annihilator
}

// annihilator is a declared value of one argument, which is then the result too.
type annihilator struct {
	position int
	value    scalar.Value
}

// define makes an operator of code, with the traits that its structure shows.
func define(code *ir.Func) *definition {
	d := &definition{code: code, interpreted: interp.New(code)}
	d.op = &scalar.Op{Name: code.Name, Arity: len(code.Params), Definition: d}
	d.measure()
	if isSymmetric(code) {
		d.op.Traits |= scalar.Commutative
	}
	if wrapped := wrappedOperator(code); wrapped != nil {
		d.op.Traits |= wrapped.Traits & (scalar.Associative | scalar.Idempotent)
		if identity, ok := wrapped.Identity(code.Result); ok && newTrial(d).identity(identity) == nil {
			d.identity = identity
		}
	}
	return d
}

// measure finds the operator's size, and whether it is cheap.
func (d *definition) measure() {
	var own, inlined int64
	cheap := true
	ir.Walk(d.code.Body, func(s ir.Stmt) {
		_, loops := s.(*ir.While)
		own, cheap = own+1, cheap && !loops
	})
	ir.WalkExprs(d.code.Body, func(e ir.Expr) {
		own++
		if call, ok := e.(*ir.Call); ok {
			cheap = cheap && call.Op.Is(scalar.Cheap)
			if callee, ok := call.Op.Definition.(*definition); ok {
				d.size, inlined = max(d.size, callee.size), inlined+callee.size
			}
		}
	})
	if d.size = max(d.size, own); cheap && own+inlined <= cheapSize {
		d.size = own + inlined
		d.op.Traits |= scalar.Cheap
	}
}

func (d *definition) Func() *ir.Func { return d.code }

func (d *definition) Signature() (params []scalar.Type, result scalar.Type) {
	params = make([]scalar.Type, len(d.code.Params))
	for n, param := range d.code.Params {
		params[n] = param.Elem
	}
	return params, d.code.Result
}

func (d *definition) Identity() (scalar.Value, bool) { return d.identity, d.identity.Type != 0 }

// Eval returns the zero Value if the operator does not end.
func (d *definition) Eval(args []scalar.Value) scalar.Value { return d.evalWithin(args, evalWork) }

func (d *definition) evalWithin(args []scalar.Value, work int64) scalar.Value {
	passed := make([]interp.Arg, len(args))
	for n, arg := range args {
		passed[n].Value = arg
	}
	// A step is a call or a round of a loop, so it costs at most the size of a function.
	result, err := d.interpreted.CallWithin(passed, 1+work/d.size)
	if err != nil {
		return scalar.Value{}
	}
	return result
}

func (d *definition) Absorb(args []scalar.Value) (scalar.Value, bool) {
	if slices.Contains(args, scalar.Value{}) {
		return d.decide(args)
	}
	// With every argument known, only an annihilator decides anything. Any other value is
	// left to the kernel, whose math library may round it differently.
	for position := 0; position < len(args) && len(args) > 1; position++ {
		alone := make([]scalar.Value, len(args))
		alone[position] = args[position]
		if result, ok := d.decide(alone); ok {
			return result, true
		}
	}
	return scalar.Value{}, false
}

func (d *definition) decide(args []scalar.Value) (scalar.Value, bool) {
	guesses := make([]guess, len(args))
	for n, arg := range args {
		guesses[n].Value = arg
	}
	result := (&evaluator{fuel: new(absorbFuel)}).call(d, guesses)
	return result.Value, result.known()
}
