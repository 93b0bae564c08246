// Package interp runs the loop IR in Go, checking every array access. It stands
// in where there is no C compiler, evaluates users' operators on fills, and lets
// tests run thousands of programs in seconds.
//
// A function is translated once into a tree of closures over numbered slots.
package interp

import (
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// errOutOfSteps says that a function did not end within its limit.
var errOutOfSteps = errors.New("it does not end")

// Arg is an argument: the bytes of an array, or a scalar.
type Arg struct {
	Bytes  []byte
	Origin int64 // where Bytes starts in the whole array, if it is only a part
	Value  scalar.Value
}

// Func is a translated function. It is safe for concurrent use.
type Func struct {
	name   string
	result scalar.Type
	slots  int
	body   action
}

// frame is the state of one call.
type frame struct {
	slots  []Arg
	result scalar.Value
	steps  *int64 // the loop iterations left, shared with callers; nil for no limit
	err    error
}

// flow says how a statement ended.
type flow uint8

const (
	onward flow = iota
	broke
	returned
)

type (
	action    func(*frame) flow
	evaluator func(*frame) scalar.Value
)

// translator numbers a function's variables as it meets them.
type translator struct {
	slots   map[*ir.Var]int
	callees map[*ir.Func]*Func
}

// New translates f.
func New(f *ir.Func) *Func { return translate(f, map[*ir.Func]*Func{}) }

func translate(f *ir.Func, callees map[*ir.Func]*Func) *Func {
	if done, ok := callees[f]; ok {
		return done
	}
	t := translator{map[*ir.Var]int{}, callees}
	for _, param := range f.Params {
		t.slot(param)
	}
	body := t.block(f.Body)
	callees[f] = &Func{f.Name, f.Result, len(t.slots), body}
	return callees[f]
}

// CallWithin runs the function and returns its result, if it has one. It gives up with
// an error after so many loop iterations and calls.
func (f *Func) CallWithin(args []Arg, steps int64) (scalar.Value, error) {
	return f.CallSharing(args, &steps)
}

// CallSharing is like CallWithin, but draws on a count of steps that other calls share. nil is no limit.
func (f *Func) CallSharing(args []Arg, steps *int64) (scalar.Value, error) {
	fr := frame{slots: make([]Arg, f.slots), steps: steps}
	copy(fr.slots, args)
	if fr.step() {
		f.body(&fr)
	}
	if fr.err != nil && !errors.Is(fr.err, errOutOfSteps) {
		return fr.result, fmt.Errorf("internal error in %s: %w", f.name, fr.err)
	}
	return fr.result, fr.err
}

// step reports whether the call may go on.
func (fr *frame) step() bool {
	if fr.steps != nil {
		if *fr.steps--; *fr.steps < 0 {
			fr.err = errOutOfSteps
		}
	}
	return fr.err == nil
}

func (t translator) slot(v *ir.Var) int {
	if _, ok := t.slots[v]; !ok {
		t.slots[v] = len(t.slots)
	}
	return t.slots[v]
}

func (t translator) block(block []ir.Stmt) action {
	actions := make([]action, len(block))
	for n, s := range block {
		actions[n] = t.statement(s)
	}
	return func(fr *frame) flow {
		for _, run := range actions {
			if ended := run(fr); ended != onward {
				return ended
			}
		}
		return onward
	}
}

func (t translator) statement(s ir.Stmt) action {
	switch s := s.(type) {
	case *ir.Decl:
		if s.Var.Lanes == 0 {
			return t.assignment(s.Var, s.Init)
		}
		slot, size := t.slot(s.Var), s.Var.Lanes*s.Var.Elem.Size()
		return func(fr *frame) flow { fr.slots[slot].Bytes = make([]byte, size); return onward }
	case *ir.Assign:
		return t.assignment(s.Var, s.Value)
	case *ir.Store:
		element, at, value := t.element(s.Array), t.expr(s.At), t.expr(s.Value)
		return func(fr *frame) flow { value(fr).Store(element(fr, at(fr).Int())); return onward }
	case *ir.If:
		cond, then, otherwise := t.expr(s.Cond), t.block(s.Then), t.block(s.Else)
		return func(fr *frame) flow {
			if cond(fr).Bool() {
				return then(fr)
			}
			return otherwise(fr)
		}
	case *ir.For:
		start := t.assignment(s.Var, s.Begin)
		loop := repeat(t.expr(ir.Less(s.Var, s.End)), t.block(append(s.Body[:len(s.Body):len(s.Body)], &ir.Assign{Var: s.Var, Value: ir.Next(s.Var)})))
		return func(fr *frame) flow { start(fr); return loop(fr) }
	case *ir.While:
		return repeat(t.expr(s.Cond), t.block(s.Body))
	case *ir.Break:
		return func(*frame) flow { return broke }
	case *ir.Return:
		value := t.expr(s.Value)
		return func(fr *frame) flow { fr.result = value(fr); return returned }
	case *ir.Prefetch:
		at := t.expr(s.At) // the loads that find the address must be in bounds
		return func(fr *frame) flow { at(fr); return onward }
	}
	return func(fr *frame) flow { fr.err = fmt.Errorf("unknown statement %T", s); return returned }
}

func (t translator) assignment(v *ir.Var, e ir.Expr) action {
	slot, value := t.slot(v), t.expr(e)
	return func(fr *frame) flow { fr.slots[slot].Value = value(fr); return onward }
}

func repeat(cond evaluator, body action) action {
	return func(fr *frame) flow {
		for cond(fr).Bool() {
			if !fr.step() {
				return returned
			}
			switch body(fr) {
			case broke:
				return onward
			case returned:
				return returned
			}
		}
		return onward
	}
}
