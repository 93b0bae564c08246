package optimize

import (
	"math"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// deferNaN takes the test for NaN out of a running minimum or maximum of floats.
// What is left is one instruction; a flag beside it remembers whether a term was NaN.
func deferNaN(f *ir.Func, _ target.Machine) {
	beats := map[*scalar.Op]*scalar.Op{scalar.Minimum: scalar.Less, scalar.Maximum: scalar.Greater}
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok {
			return []ir.Stmt{s}
		}
		var before, body, after ir.Block
		for _, inner := range loop.Body {
			acc, op, term := accumulation(inner)
			if beats[op] == nil || acc.Elem.Kind() != scalar.Floating || uses(loop.Body, acc) != 2 {
				body.Emit(inner)
				continue
			}
			seen := before.Declare("nan", ir.False)
			term = body.Let("term", term)
			body.Assign(acc, ir.Choose(ir.Apply(beats[op], term, acc), term, acc))
			body.Assign(seen, ir.Apply(scalar.BitwiseOr, seen, ir.Apply(scalar.Lookup("isnan"), term)))
			after.Assign(acc, ir.Choose(seen, ir.Const{Value: scalar.OfFloat(acc.Elem, math.NaN())}, acc))
		}
		loop.Body = body.Stmts
		before.Emit(loop)
		return append(before.Stmts, after.Stmts...)
	})
}

// accumulation takes acc = op(acc, term) apart. op is nil for any other statement.
func accumulation(s ir.Stmt) (acc *ir.Var, op *scalar.Op, term ir.Expr) {
	if assign, ok := s.(*ir.Assign); ok {
		if call, ok := assign.Value.(*ir.Call); ok && len(call.Args) == 2 && call.Args[0] == ir.Expr(assign.Var) {
			return assign.Var, call.Op, call.Args[1]
		}
	}
	return nil, nil, nil
}

// uses counts how often a block reads, sets or declares v.
func uses(block []ir.Stmt, v *ir.Var) (count int) {
	ir.Walk(block, func(s ir.Stmt) {
		if target := ir.Target(s); target != nil && *target == v {
			count++
		}
	})
	ir.WalkExprs(block, func(e ir.Expr) {
		if e == ir.Expr(v) {
			count++
		}
	})
	return count
}
