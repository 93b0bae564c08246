package ir

import (
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Verify checks that f is well typed, and that each variable is declared once and
// used only in its scope. An error is a fault of the compiler, not of its user.
func Verify(f *Func) error {
	v := verifier{result: f.Result, visible: make(map[*Var]bool, usualVars)}
	for _, param := range f.Params {
		v.declare(param)
	}
	v.block(f.Body, false)
	if err := errors.Join(v.faults...); err != nil {
		return fmt.Errorf("internal error: bad IR in %s: %w", f.Name, err)
	}
	return nil
}

// usualVars spares the table of variables from growing, in most kernels.
const usualVars = 48

type verifier struct {
	result  scalar.Type
	visible map[*Var]bool // false once out of scope
	faults  []error
}

func (v *verifier) require(ok bool, what, name string) {
	if !ok {
		v.faults = append(v.faults, fmt.Errorf("%s: %s", name, what))
	}
}

func (v *verifier) declare(x *Var) {
	_, seen := v.visible[x]
	v.require(!seen, "declared twice", x.Name)
	v.visible[x] = true
}

func (v *verifier) use(x *Var, asArray bool) {
	v.require(v.visible[x], "used out of scope", x.Name)
	v.require(x.Array == asArray, "an array and a scalar are confused", x.Name)
}

func (v *verifier) block(block []Stmt, inLoop bool) {
	for n, s := range block {
		switch s := s.(type) {
		case *Decl:
			if s.Var.Lanes == 0 {
				v.expect(s.Init, s.Var.Elem, s.Var.Name)
			}
			v.declare(s.Var)
			defer func() { v.visible[s.Var] = false }()
		case *Assign:
			v.use(s.Var, false)
			v.expect(s.Value, s.Var.Elem, s.Var.Name)
		case *Store:
			v.expect(&Load{s.Array, s.At}, s.Array.Elem, s.Array.Name)
			v.expect(s.Value, s.Array.Elem, s.Array.Name)
		case *If:
			v.expect(s.Cond, scalar.Bool, "if")
			v.block(s.Then, inLoop)
			v.block(s.Else, inLoop)
		case *For:
			v.indices(s.Var.Name, s.Begin, s.End)
			v.require(!s.Overlaps || !IsStreamedCopy(s) || n > 0 && IsStreamedCopy(block[n-1]), "overlaps no streamed copy", s.Var.Name)
			v.declare(s.Var)
			v.block(s.Body, true)
			v.visible[s.Var] = false
		case *While:
			v.expect(s.Cond, scalar.Bool, "while")
			v.block(s.Body, true)
		case *Break:
			v.require(inLoop, "outside a loop", "break")
		case *Return:
			v.expect(s.Value, v.result, "return")
		case *Prefetch:
			v.use(s.Array, true)
			v.indices("prefetch", s.At, s.Count)
		}
	}
}

func (v *verifier) indices(where string, exprs ...Expr) {
	for _, e := range exprs {
		v.expect(e, scalar.Index, where)
	}
}

func (v *verifier) expect(e Expr, t scalar.Type, where string) {
	if e.Type() != t {
		v.require(false, fmt.Sprintf("%v where %v is wanted", e.Type(), t), where)
	}
	switch e := e.(type) {
	case *Var:
		v.use(e, false)
	case *Load:
		v.use(e.Array, true)
		v.indices(e.Array.Name, e.At)
	case *Select:
		v.expect(e.Cond, scalar.Bool, where)
		v.expect(e.Then, t, where)
		v.expect(e.Else, t, where)
	case *Seek:
		v.use(e.Array, true)
		v.indices("seek", e.Begin, e.End, e.Target)
	case *Call:
		params, _, err := e.Op.Signature(e.Args[0].Type())
		v.require(err == nil && len(params) == len(e.Args), "no such signature", e.Op.Name)
		for n := range min(len(params), len(e.Args)) {
			v.expect(e.Args[n], params[n], e.Op.Name)
		}
	}
}
