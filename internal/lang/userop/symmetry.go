package userop

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// isSymmetric reports whether f reads the same with its two parameters swapped, up to
// the order of commutative operators' operands.
func isSymmetric(f *ir.Func) bool {
	if len(f.Params) != 2 || f.Params[0].Elem != f.Params[1].Elem {
		return false
	}
	n := numbering{numbers: map[string]int{}, assigned: map[*ir.Var]bool{}}
	ir.Walk(f.Body, func(s ir.Stmt) {
		if assignment, ok := s.(*ir.Assign); ok {
			n.assigned[assignment.Var] = true
		}
	})
	number := func(first, second *ir.Var) int {
		n.vars = map[*ir.Var]int{first: n.of("first"), second: n.of("second")}
		return n.block(f.Body)
	}
	return number(f.Params[0], f.Params[1]) == number(f.Params[1], f.Params[0])
}

// numbering gives equal numbers to pieces of IR that have the same structure.
type numbering struct {
	numbers  map[string]int
	assigned map[*ir.Var]bool
	vars     map[*ir.Var]int
}

func (n numbering) of(head string, parts ...int) int {
	key := fmt.Sprint(head, parts)
	if _, ok := n.numbers[key]; !ok {
		n.numbers[key] = len(n.numbers)
	}
	return n.numbers[key]
}

func (n numbering) block(block []ir.Stmt) int {
	var statements []int
	for _, s := range block {
		if decl, ok := s.(*ir.Decl); ok {
			// A name for a value that never changes is as good as the value.
			if !n.assigned[decl.Var] && !ir.Mentions(decl.Init, func(v *ir.Var) bool { return n.assigned[v] }) {
				n.vars[decl.Var] = n.expr(decl.Init)
				continue
			}
			n.vars[decl.Var] = n.of(decl.Var.Elem.String(), len(n.vars))
		}
		var parts []int
		if target := ir.Target(s); target != nil {
			parts = append(parts, n.vars[*target])
		}
		for _, e := range ir.Exprs(s) {
			parts = append(parts, n.expr(*e))
		}
		for _, inner := range ir.Blocks(s) {
			parts = append(parts, n.block(*inner))
		}
		statements = append(statements, n.of(fmt.Sprintf("%T", s), parts...))
	}
	return n.of("block", statements...)
}

var mirrored = map[*scalar.Op]*scalar.Op{scalar.Greater: scalar.Less, scalar.GreaterEqual: scalar.LessEqual}

func (n numbering) expr(e ir.Expr) int {
	var parts []int
	for _, operand := range ir.Operands(e) {
		parts = append(parts, n.expr(operand))
	}
	switch e := e.(type) {
	case *ir.Var:
		return n.vars[e]
	case ir.Const:
		return n.of(e.Type().String() + " " + e.String())
	case *ir.Call:
		op := e.Op
		if mirror := mirrored[op]; mirror != nil {
			op, parts = mirror, []int{parts[1], parts[0]}
		} else if op.Is(scalar.Commutative) {
			slices.Sort(parts)
		}
		return n.of(fmt.Sprintf("%p", op), parts...)
	}
	return n.of("select", parts...)
}

// wrappedOperator returns the operator that f does nothing but pass its two parameters to, or nil.
func wrappedOperator(f *ir.Func) *scalar.Op {
	only, ok := f.Body[0].(*ir.Return)
	if !ok || len(f.Params) != 2 || f.Params[0].Elem != f.Result || f.Params[1].Elem != f.Result {
		return nil
	}
	call, ok := only.Value.(*ir.Call)
	if !ok || len(call.Args) != 2 || !slices.Contains(call.Args, ir.Expr(f.Params[0])) || !slices.Contains(call.Args, ir.Expr(f.Params[1])) {
		return nil
	}
	return call.Op
}
