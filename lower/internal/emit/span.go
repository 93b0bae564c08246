package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/lower/internal/nest"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// span is the range [lo, hi) of a loop's values, if cond holds, and else nothing.
type span struct {
	lo, hi ir.Expr // nil for no bound
	period ir.Expr // if set, the range repeats at every multiple of this
	point  ir.Expr // if set, the range is this one value
	full   bool    // hi is the loop's extent
	cond   ir.Expr
	// The range may be where an access stays inside its tensor, or where a fact holds.
	inside *nest.Iterator
	fact   sparsity.Fact
}

// next returns the span's least value from floor on, or past if it has none.
func (s *span) next(b *ir.Block, floor, past ir.Expr) ir.Expr {
	if s.period != nil {
		phase := b.Let("phase", ir.Cast(ir.Apply(scalar.Mod, ir.Cast(ir.Sub(floor, s.lo), scalar.Int64), ir.Cast(s.period, scalar.Int64)), scalar.Index))
		return ir.Choose(ir.Less(phase, ir.Sub(s.hi, s.lo)), floor, ir.Add(floor, ir.Sub(s.period, phase)))
	}
	cond, first := s.cond, floor
	if s.lo != nil {
		first = ir.Max(floor, s.lo)
	}
	if s.hi != nil {
		cond = ir.And(cond, ir.Less(floor, s.hi))
	}
	return ir.Choose(cond, first, past)
}

// most returns at least the number of the span's values in a range, of which width is the capped length.
func (s *span) most(in span, width ir.Expr) ir.Expr {
	switch {
	case s.point != nil:
		return ir.Int(1)
	case s.lo == nil || s.hi == nil:
		return ir.Choose(s.cond, width, ir.Int(0))
	}
	length := ir.Max(ir.Sub(s.hi, s.lo), ir.Int(0))
	if s.period != nil {
		length = ir.Mul(ir.Min(length, s.period), ir.Add(ir.Apply(scalar.Quotient, ir.Max(ir.Sub(in.hi, in.lo), ir.Int(0)), s.period), ir.Int(2)))
	}
	return ir.Min(width, length)
}
