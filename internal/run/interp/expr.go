package interp

import (
	"fmt"
	"sort"
	"unsafe"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

func (t translator) expr(e ir.Expr) evaluator {
	switch e := e.(type) {
	case *ir.Var:
		slot := t.slot(e)
		return func(fr *frame) scalar.Value { return fr.slots[slot].Value }
	case *ir.Load:
		element, at, elem := t.element(e.Array), t.expr(e.At), e.Array.Elem
		return func(fr *frame) scalar.Value { return scalar.Load(elem, element(fr, at(fr).Int())) }
	case *ir.Select:
		return t.selection(e)
	case *ir.Seek:
		return t.seek(e)
	case *ir.Call:
		return t.call(e)
	}
	value := e.(ir.Const).Value
	return func(*frame) scalar.Value { return value }
}

// element returns a function that finds an element of array. Out of bounds, it
// records an error and yields a harmless place.
func (t translator) element(array *ir.Var) func(*frame, int64) unsafe.Pointer {
	slot, size := t.slot(array), int64(array.Elem.Size())
	return func(fr *frame, at int64) unsafe.Pointer {
		bytes, origin := fr.slots[slot].Bytes, fr.slots[slot].Origin
		if origin != 0 {
			at -= origin / size
		}
		if at < 0 || at >= int64(len(bytes)) || at*size >= int64(len(bytes)) {
			fr.err = fmt.Errorf("%s[%d] is outside its %d elements", array.Name, at, int64(len(bytes))/size)
			return unsafe.Pointer(new(complex128))
		}
		return unsafe.Pointer(&bytes[at*size])
	}
}

func (t translator) selection(e *ir.Select) evaluator {
	cond, then, otherwise := t.expr(e.Cond), t.expr(e.Then), t.expr(e.Else)
	if e.Eager {
		return func(fr *frame) scalar.Value { return scalar.Where.Eval(cond(fr), then(fr), otherwise(fr)) }
	}
	return func(fr *frame) scalar.Value {
		if cond(fr).Bool() {
			return then(fr)
		}
		return otherwise(fr)
	}
}

func (t translator) seek(e *ir.Seek) evaluator {
	element, begin, end, target := t.element(e.Array), t.expr(e.Begin), t.expr(e.End), t.expr(e.Target)
	return func(fr *frame) scalar.Value {
		first, wanted := begin(fr).Int(), target(fr).Int()
		skipped := sort.Search(int(end(fr).Int()-first), func(n int) bool {
			return scalar.Load(e.Array.Elem, element(fr, first+int64(n))).Int() >= wanted
		})
		return scalar.OfInt(scalar.Index, first+int64(skipped))
	}
}

func (t translator) call(e *ir.Call) evaluator {
	op, args := e.Op, make([]evaluator, len(e.Args))
	for n, arg := range e.Args {
		args[n] = t.expr(arg)
	}
	if definition, ok := op.Definition.(ir.Definition); ok {
		return invoke(translate(definition.Func(), t.callees), args)
	}
	a, b := args[0], args[len(args)-1]
	switch {
	case op == scalar.And:
		return func(fr *frame) scalar.Value { return scalar.OfBool(a(fr).Bool() && b(fr).Bool()) }
	case op == scalar.Or:
		return func(fr *frame) scalar.Value { return scalar.OfBool(a(fr).Bool() || b(fr).Bool()) }
	case len(args) == 1:
		return func(fr *frame) scalar.Value { return op.Eval(a(fr)) }
	case len(args) > 2:
		return func(fr *frame) scalar.Value {
			values := make([]scalar.Value, 0, 8)
			for _, arg := range args {
				values = append(values, arg(fr))
			}
			return op.Eval(values...)
		}
	}
	return func(fr *frame) scalar.Value { return op.Eval(a(fr), b(fr)) }
}

func invoke(callee *Func, args []evaluator) evaluator {
	return func(fr *frame) scalar.Value {
		values := make([]Arg, len(args))
		for n, arg := range args {
			values[n].Value = arg(fr)
		}
		result, err := callee.CallSharing(values, fr.steps)
		if err != nil {
			fr.err = err
			return scalar.Zero(callee.result)
		}
		return result
	}
}
