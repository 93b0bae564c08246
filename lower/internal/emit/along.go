package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file emits the operators along an index. An ordinary loop hands them a fiber's entries
// in ascending order. The gaps, which all hold the fill, are accounted for without being
// visited. An argmax and a scan need no memory; topk and sort list the fiber (rank.go).

// fiber emits the nest's operator for the fiber that the outer loops have reached.
type fiber struct {
	*emitter
	*nest.Along
	fill ir.Expr // of the gaps; nil if there are none
	sink func()  // writes the body's value at the present coordinates
}

func (e *emitter) fiber(sink func()) fiber {
	f := fiber{emitter: e, Along: e.nest.Along, sink: sink}
	if !e.nest.Support.IsAlways() {
		f.fill = e.Let("gap_value", e.value(f.sparsity().Fill))
	}
	return f
}

func (f fiber) sparsity() sparsity.Sparsity { return f.Sparsity(f.nest.Body) }

func (f fiber) extent() ir.Expr { return f.extentOf(f.Node.Row()) }

// result returns the value that the nest writes, inside all of its sink's loops.
func (e *emitter) result() ir.Expr {
	if along := e.nest.Along; along != nil && along.Node.Along.Form.Binds() {
		return e.fiber(nil).extreme()
	}
	return e.value(e.nest.Body)
}

// transform emits an operator whose index stays free, in place of the sink's last loop.
func (f fiber) transform() {
	switch f.Node.Along.Form {
	case tree.Scan:
		f.scan()
	case tree.TopK:
		f.greatest()
	default:
		f.sorted()
	}
}

// each emits visit for every entry of the fiber.
func (f fiber) each(visit func(at, value ir.Expr)) {
	f.iterateOver(request{Loop: f.Loops[0], node: f.nest.Body, support: f.nest.Support, body: func() {
		visit(f.coordinates[f.Node.Row()], f.Let("term", f.value(f.nest.Body)))
	}})
}

// put writes a value of the result. Coordinates must ascend.
func (f fiber) put(at, value ir.Expr) {
	f.scoped(func() {
		f.coordinates[f.Node.Row()], f.values[f.nest.Body], f.skips = at, value, true
		f.sink()
	})
}

// extreme returns the first coordinate of the greatest or the least value. NaN beats any number.
func (f fiber) extreme() ir.Expr {
	worst, yields := scalar.Least(f.nest.Body.Type), scalar.LessEqual
	if f.Node.Along.Form == tree.ArgMin {
		worst, yields = scalar.Greatest(f.nest.Body.Type), scalar.GreaterEqual
	}
	beats := func(a, b ir.Expr) ir.Expr { return unlessNaN(b, ir.Not(ir.Apply(yields, a, b))) }
	// If nothing beats the worst value, all are equal to it, and the first is at 0.
	best, found, gap := f.Declare("best", ir.Const{Value: worst}), f.Declare("best_at", ir.Int(0)), f.Declare("first_gap", ir.Int(0))
	f.each(func(at, value ir.Expr) {
		if f.fill == nil { // a full fiber is long, and seldom meets a better value
			take := f.Nested(func() {
				f.Assign(found, at)
				f.Assign(best, value)
			})
			f.Emit(&ir.If{Cond: beats(value, best), Then: take, Aside: true})
			return
		}
		better := f.Declare("better", beats(value, best))
		f.Assign(found, selecting(better, at, found, true))
		f.Assign(best, selecting(better, value, best, true))
		f.Assign(gap, ir.Add(gap, ir.Cast(ir.Eq(at, gap), scalar.Index)))
	})
	if f.fill != nil {
		wins := ir.Or(beats(f.fill, best), ir.And(ir.Less(gap, found), ir.Not(beats(best, f.fill))))
		f.If(ir.And(ir.Less(gap, f.extent()), wins), func() { f.Assign(found, gap) })
	}
	return ir.Cast(found, scalar.Int64)
}

// scan writes the running reduction. Under a mask, it writes only where that is true.
func (f fiber) scan() {
	op, body := f.Node.Along.Op, f.nest.Body
	identity, _ := op.Identity(body.Type)
	running, next := f.Declare("running", ir.Const{Value: identity}), f.Declare("next", ir.Int(0))
	masked := len(body.Args) > 1
	f.each(func(at, value ir.Expr) {
		wanted := ir.True
		if masked {
			wanted = f.Let("wanted", f.value(body.Args[1]))
		}
		if s := f.sparsity(); f.fill != nil && masked {
			f.foldInto(running, op, s, s.Fill, ir.Sub(at, next))
		} else if f.fill != nil {
			f.scanGap(running, next, at)
		}
		f.Assign(running, ir.Apply(op, running, value))
		f.If(wanted, func() { f.put(at, running) })
		f.Assign(next, ir.Next(at))
	})
	if f.fill != nil && !masked {
		f.scanGap(running, next, f.extent())
	}
}

// scanGap carries a scan over the gap [from, to). The planner leaves gaps only if a second
// copy of the fill changes nothing, so they have one value, which is often the fill itself.
func (f fiber) scanGap(running *ir.Var, from, to ir.Expr) {
	f.If(ir.Less(from, to), func() {
		f.Assign(running, ir.Apply(f.Node.Along.Op, running, f.fill))
		f.If(differs(running, f.fill), func() {
			f.For("gap", from, to, func(at *ir.Var) { f.put(at, running) })
		})
	})
}
