package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// splitAccumulators gives a reduction several accumulators, so that each term need not wait for the one
// before. A C compiler may not do that itself, since it reorders the terms.
func splitAccumulators(f *ir.Func, machine target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loop.Reduces == nil || len(loop.Body) == 0 || !onlyAccumulates(loop) {
			return []ir.Stmt{s}
		}
		acc, op, _ := accumulation(loop.Body[len(loop.Body)-1])
		split := splitIntoLanes
		if loop.Limit != nil {
			if split = splitIntoScalars; !acc.Elem.IsInexact() || !op.Is(scalar.Arithmetic) {
				return []ir.Stmt{s} // the others take one cycle
			}
		}
		var b ir.Block
		start := b.Declare(loop.Var.Name+"_block", loop.Begin)
		split(&b, reduction{loop, acc, op, start}, machine)
		loop.Begin, loop.Reduces = start, nil
		b.Emit(loop)
		return b.Stmts
	})
}

// reduction is a loop that only accumulates. Its iterations from start on are yet to run.
type reduction struct {
	*ir.For
	acc   *ir.Var
	op    *scalar.Op
	start *ir.Var
}

// has is the condition that so many iterations are left.
func (r reduction) has(count int) ir.Expr {
	return ir.Apply(scalar.LessEqual, ir.Add(r.start, ir.Int(count)), r.End)
}

// prefetches asks for the entries well ahead of start, if the loop's are asked for at all.
func (r reduction) prefetches(machine target.Machine) []ir.Stmt {
	if !r.Streams {
		return nil
	}
	return prefetchesFor(r.For, r.start, machine)
}

// term emits the declarations of an iteration some way from start, and returns its term.
func (r reduction) term(b *ir.Block, offset ir.Expr) ir.Expr {
	body := ir.Clone(r.Body, map[*ir.Var]ir.Expr{r.Var: ir.Add(r.start, offset)})
	_, _, term := accumulation(body[len(body)-1])
	b.Emit(body[:len(body)-1]...)
	return term
}

// splitIntoLanes gives a dense loop one accumulator for each lane of a few vectors.
func splitIntoLanes(b *ir.Block, r reduction, machine target.Machine) {
	lanes := machine.AccumulatorBytes() / r.acc.Elem.Size()
	b.If(r.has(lanes), func() { r.inLanes(b, machine, lanes) })
}

// inLanes emits a reduction's whole rounds of so many iterations, over a dense range or a fiber.
func (r reduction) inLanes(b *ir.Block, machine target.Machine, lanes int) {
	partial := declareLanes(b, r.acc, lanes)
	partial.Name += "_lanes"
	forLanes(b, machine, lanes, func(lane *ir.Var) { b.Store(partial, lane, r.Identity) })
	b.While(r.has(lanes), func() {
		b.Emit(r.prefetches(machine)...)
		forLanes(b, machine, lanes, func(lane *ir.Var) {
			term := r.term(b, lane)
			b.Store(partial, lane, ir.Apply(r.op, &ir.Load{Array: partial, At: lane}, term))
		}).Gathers = r.Limit != nil
		b.Assign(r.start, ir.Add(r.start, ir.Int(lanes)))
	})
	for half := lanes / 2; half > 0; half /= 2 {
		forLanes(b, machine, half, func(lane *ir.Var) {
			b.Store(partial, lane, ir.Apply(r.op, &ir.Load{Array: partial, At: lane}, &ir.Load{Array: partial, At: ir.Add(lane, ir.Int(half))}))
		})
	}
	b.Assign(r.acc, ir.Apply(r.op, r.acc, &ir.Load{Array: partial, At: ir.Int(0)}))
}

// splitIntoScalars gives a long fiber a few accumulators, and asks for its entries as it goes. Short
// fibers overlap one another anyway, and a second loop would cost each a mispredicted branch.
func splitIntoScalars(b *ir.Block, r reduction, machine target.Machine) {
	count, shortest := machine.AdditionLatency(), 4 // rounds
	b.If(r.has(shortest*count), func() {
		partials := []*ir.Var{r.acc}
		for len(partials) < count {
			partials = append(partials, b.Declare(r.acc.Name, r.Identity))
		}
		b.While(r.has(count), func() {
			b.Emit(r.prefetches(machine)...)
			for n, partial := range partials {
				b.Assign(partial, ir.Apply(r.op, partial, r.term(b, ir.Int(n))))
			}
			b.Assign(r.start, ir.Add(r.start, ir.Int(count)))
		})
		total := ir.Expr(r.acc)
		for _, partial := range partials[1:] {
			total = ir.Apply(r.op, total, partial)
		}
		b.Assign(r.acc, total)
	})
}

// onlyAccumulates reports whether a loop's body is some declarations and then acc = op(acc, term).
func onlyAccumulates(loop *ir.For) bool {
	last := len(loop.Body) - 1
	acc, _, _ := accumulation(loop.Body[last])
	return acc == loop.Reduces && !slices.ContainsFunc(loop.Body[:last], func(s ir.Stmt) bool {
		_, declares := s.(*ir.Decl)
		return !declares
	})
}
