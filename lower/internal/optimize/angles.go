package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// tameAngles lets a dense loop with a sine, a cosine or a tangent be vectorised. Those branch for a
// vast angle, so a first loop looks for one. If there is none, a copy without the branches runs.
func tameAngles(f *ir.Func, _ target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok {
			return []ir.Stmt{s}
		}
		angles := anglesIn(loop)
		if len(angles) == 0 {
			return []ir.Stmt{s}
		}
		var b ir.Block
		wild := b.Declare("wild", ir.Int(0))
		b.For(loop.Var.Name, loop.Begin, loop.End, func(v *ir.Var) {
			for _, angle := range angles {
				size := ir.Apply(scalar.Absolute, ir.Replace(angle, loop.Var, v))
				b.Assign(wild, ir.Add(wild, ir.Cast(ir.Not(ir.Less(size, ir.Const{Value: scalar.OfFloat(size.Type(), scalar.TameBelow)})), scalar.Index)))
			}
		})
		tame := ir.Clone([]ir.Stmt{loop}, map[*ir.Var]ir.Expr{})
		ir.Walk(tame, func(s ir.Stmt) {
			for _, e := range ir.Exprs(s) {
				*e = tamed(*e)
			}
		})
		b.Emit(&ir.If{Cond: ir.Eq(wild, ir.Int(0)), Then: tame, Else: []ir.Stmt{loop}})
		return b.Stmts
	})
}

func takesAngle(e ir.Expr) bool {
	call, ok := e.(*ir.Call)
	return ok && call.Op.Tame != nil && call.Type().Kind() == scalar.Floating
}

// anglesIn returns the arguments of such functions in a loop, if it has no branch and all can be computed ahead.
func anglesIn(loop *ir.For) (angles []ir.Expr) {
	if _, lanes := loop.End.(ir.Const); lanes || loop.Limit != nil || slices.ContainsFunc(loop.Body, func(s ir.Stmt) bool { return ir.Blocks(s) != nil }) {
		return nil
	}
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		if takesAngle(e) {
			angles = append(angles, e.(*ir.Call).Args[0])
		}
	})
	if len(angles) == 0 {
		return nil
	}
	defs, local, plain := definitionsIn(loop.Body), declared(loop.Body), true
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		call, calls := e.(*ir.Call)
		_, selects := e.(*ir.Select)
		plain = plain && !selects && (!calls || call.Op != scalar.And && call.Op != scalar.Or && call.Op.Definition == nil)
	})
	for n, angle := range angles {
		angles[n] = defs.expanded(angle)
		// An independent loop reads each element before it writes that.
		plain = plain && !ir.Mentions(angles[n], func(v *ir.Var) bool { return local[v] || !defs.isFixed(v) && (!v.Array || !loop.Independent) })
	}
	if !plain {
		return nil
	}
	return angles
}

func tamed(e ir.Expr) ir.Expr {
	call, ok := e.(*ir.Call)
	if !ok {
		return e
	}
	other := &ir.Call{Op: call.Op}
	if takesAngle(call) {
		other.Op = call.Op.Tame
	}
	for _, arg := range call.Args {
		other.Args = append(other.Args, tamed(arg))
	}
	return other
}
