package relation

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// Interval holds every value of a real expression. If the value may be NaN, so are its ends.
type Interval struct{ Lo, Hi float64 }

// exactlyBelow is where floats stop holding every integer.
const exactlyBelow = 1 << 53

// Point returns the interval of one value.
func Point(v scalar.Value) Interval {
	if v.Type.Kind() == scalar.Complex {
		return Whole(v.Type)
	}
	x := Interval{v.Float(), v.Float()}
	if v.Type.IsInexact() {
		return x
	}
	return x.rounded(1e-15)
}

// Whole returns the interval of any value of a type.
func Whole(t scalar.Type) Interval {
	if t.IsInexact() {
		return Interval{math.NaN(), math.NaN()}
	}
	return Point(scalar.Least(t)).Hull(Point(scalar.Greatest(t)))
}

// Hull returns the least interval that holds two.
func (x Interval) Hull(y Interval) Interval { return Interval{min(x.Lo, y.Lo), max(x.Hi, y.Hi)} }

// IsPoint reports whether the interval holds one value.
func (x Interval) IsPoint() bool { return x.Lo == x.Hi }

// Narrows reports whether the interval says more than the type does.
func (x Interval) Narrows(t scalar.Type) bool { return x.Lo <= x.Hi && x != Whole(t) }

func (x Interval) magnitude() float64 { return max(-x.Lo, x.Hi) }

// rounded moves outwards, by a share of its size, each end that arithmetic may have rounded.
func (x Interval) rounded(share float64) Interval {
	slack := func(end float64) float64 {
		if math.IsInf(end, 0) || end == math.Trunc(end) && math.Abs(end)*share < 1 {
			return 0
		}
		return math.Abs(end) * share
	}
	return Interval{x.Lo - slack(x.Lo), x.Hi + slack(x.Hi)}
}

// Interval returns one that holds n for any operands that the plan may meet.
func (s *Solver) Interval(n *tree.Node) Interval {
	switch n.Kind {
	case tree.Literal:
		return Point(n.Value)
	case tree.Coordinate:
		return Interval{0, s.Interval(tree.LengthOf(n.Vars[0])).Hi}
	case tree.Length, tree.Extent:
		if class, known := s.class(n); known {
			return Interval{0, float64(class.Limit())}
		}
		return Interval{0, 1 << 62}
	case tree.Apply:
		args := make([]Interval, len(n.Args))
		for position, arg := range n.Args {
			args[position] = s.Interval(arg)
		}
		return Applied(n, args)
	}
	return Whole(n.Type)
}

// Fits reports whether an int64 is sure not to have overflowed, and to have room for a step either way.
func (s *Solver) Fits(n *tree.Node) bool { return s.Interval(n).magnitude() < 1<<63 }

// Applied returns the interval of an operator's result, given those of its arguments.
func Applied(n *tree.Node, args []Interval) Interval {
	x, whole := applied(n, args), Whole(n.Type)
	switch {
	case !(x.Lo <= x.Hi) || n.Type.Kind() == scalar.Complex:
		return whole
	case n.Op.Selects() || n.Op == scalar.Minimum || n.Op == scalar.Maximum:
		return x
	case n.Type == scalar.Float32 && x.magnitude() > math.MaxFloat32/2:
		return whole
	case n.Type == scalar.Float32:
		return x.rounded(1e-6)
	}
	if x = x.rounded(1e-15); !n.Type.IsInexact() && (x.Lo < whole.Lo || x.Hi > whole.Hi || n.Type.Size() == 8 && x.Hi >= 1<<63) {
		return whole
	}
	return x
}

// applied ignores overflow and rounding.
func applied(n *tree.Node, args []Interval) Interval {
	a, b, unknown := args[0], args[len(args)-1], Whole(scalar.Float64)
	switch op := n.Op; {
	case op.Selects():
		return args[1].Hull(args[2])
	case op.Definition != nil || slices.ContainsFunc(args, func(x Interval) bool { return !(x.Lo <= x.Hi) }):
		return unknown
	case op == scalar.Minimum:
		return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}
	case op == scalar.Maximum:
		return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case n.Type == scalar.Bool:
		return compared(n, a, b)
	case op.IsCast() && n.Type.IsInexact():
		return a
	case math.IsInf(a.Hull(b).magnitude(), 0):
		return unknown
	case op.IsCast():
		return Interval{math.Trunc(a.Lo), math.Trunc(a.Hi)}
	}
	if x, ok := divided(n.Op, a, b); ok && n.Type.IsInteger() {
		return x
	}
	return arithmetic(n.Op, a, b)
}

func arithmetic(op *scalar.Op, a, b Interval) Interval {
	corners := func(f func(x, y float64) float64) Interval {
		values := []float64{f(a.Lo, b.Lo), f(a.Lo, b.Hi), f(a.Hi, b.Lo), f(a.Hi, b.Hi)}
		return Interval{slices.Min(values), slices.Max(values)}
	}
	magnitude := Interval{max(0, a.Lo, -a.Hi), a.magnitude()}
	switch {
	case op == scalar.Add:
		return Interval{a.Lo + b.Lo, a.Hi + b.Hi}
	case op == scalar.Subtract:
		return Interval{a.Lo - b.Hi, a.Hi - b.Lo}
	case op == scalar.FromEnd:
		return a.Hull(Interval{min(a.Lo, 0) + b.Lo, min(a.Hi, 0) + b.Hi})
	case op == scalar.Negative:
		return Interval{-a.Hi, -a.Lo}
	case op == scalar.Multiply:
		return corners(func(x, y float64) float64 { return x * y })
	case op == scalar.Absolute:
		return magnitude
	case op == scalar.Square, op == scalar.Power && b == Interval{2, 2}:
		return Interval{magnitude.Lo * magnitude.Lo, magnitude.Hi * magnitude.Hi}
	case op == scalar.Divide && b.Lo > 0:
		return corners(func(x, y float64) float64 { return x / y })
	case op == floor:
		return Interval{math.Floor(a.Lo), math.Floor(a.Hi)}
	case op == scalar.FloorDivide && b.Lo > 0:
		x := corners(func(x, y float64) float64 { return x / y })
		return Interval{math.Floor(x.Lo), math.Ceil(x.Hi)}
	}
	return Whole(scalar.Float64)
}

// divided serves the division of integers, where a divisor may be 0 and then gives 0.
func divided(op *scalar.Op, a, b Interval) (Interval, bool) {
	switch {
	case b.Lo < 0:
	case op == scalar.Mod, op == scalar.Remainder && a.Lo >= 0, op == scalar.BitwiseAnd:
		return Interval{0, b.Hi}, true
	case op == scalar.FloorDivide && b.Lo == 0, op == scalar.Quotient, op == scalar.RightShift:
		return a.Hull(Interval{}), true
	}
	return Interval{}, false
}

// compared decides a comparison, where the sides' intervals do.
func compared(n *tree.Node, a, b Interval) Interval {
	op, _, _ := comparison(n, true)
	if n.Op.IsCast() {
		b = Interval{}
	}
	always := func(op *scalar.Op) bool {
		switch op {
		case scalar.Less:
			return a.Hi < b.Lo
		case scalar.LessEqual:
			return a.Hi <= b.Lo
		case scalar.Greater:
			return a.Lo > b.Hi
		case scalar.GreaterEqual:
			return a.Lo >= b.Hi
		case scalar.NotEqual:
			return a.Hi < b.Lo || a.Lo > b.Hi
		}
		return op == scalar.Equal && a.IsPoint() && a == b
	}
	switch {
	case always(op):
		return Interval{1, 1}
	case always(comparisons[op].negated):
		return Interval{0, 0}
	}
	return Interval{0, 1}
}
