package relation

import (
	"math"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// Width estimates how many of a variable's values, of which there are extent, lie in some ranges.
// A range with one bound counts as all of them, unless an intersection gives it the other.
func (s *Solver) Width(ranges Ranges, extent float64) float64 {
	if ranges.Connective == formula.Or {
		var sum float64
		for _, term := range ranges.Terms {
			sum += s.Width(term, extent)
		}
		return min(sum, extent)
	}
	width, share := extent, 1.0
	parts := ranges.Parts(formula.And)
	for _, part := range parts {
		switch r := part.Atom; {
		case r == nil && len(parts) > 1 && !part.Mentions(func(r *Range) bool { return r.Period == nil }):
			share *= s.Width(part, extent) / max(extent, 1)
		case r == nil:
			width = min(width, s.Width(part, extent))
		case r.rare:
			return 0
		case r.Period != nil:
			share *= min(s.distance(r.Lo, r.Hi)/s.distance(tree.Int(1), r.Period), 1)
		case r.Lo != nil:
			for _, other := range parts {
				if other.Atom != nil && other.Atom.Hi != nil && other.Atom.Period == nil {
					width = min(width, s.distance(r.Lo, other.Atom.Hi))
				}
			}
		}
	}
	return max(width*share, min(extent, 1))
}

// distance returns about the most values from lo to hi. It evaluates both with every index in
// the middle of its extent, and then with one index or one operand's value moved at a time.
func (s *Solver) distance(lo, hi *tree.Node) float64 {
	key := [2]*tree.Node{lo, hi}
	if known, done := s.widths[key]; done {
		return known
	}
	most := 1.0
	try := func(at sample) { most = max(most, at.value(hi).Float()-at.value(lo).Float()+1) }
	try(sample{Solver: s})
	for _, bound := range key {
		bound.Walk(func(n *tree.Node) {
			if n.Kind == tree.Coordinate || n.Reads() {
				try(sample{s, n, 0})
				try(sample{s, n, 2})
			}
		})
	}
	s.widths[key] = most
	return most
}

// sample is a made-up point, at which one leaf is some multiple of its usual value.
type sample struct {
	*Solver
	moved  *tree.Node
	factor float64
}

// usualValue is taken for any value of an operand, such as a bandwidth.
const usualValue = 32

func (s sample) value(n *tree.Node) scalar.Value {
	x := float64(usualValue)
	switch {
	case n.Kind == tree.Literal:
		return n.Value
	case n.Kind == tree.Apply && n.Op.Definition == nil:
		args := make([]scalar.Value, len(n.Args))
		for position, arg := range n.Args {
			args[position] = s.value(arg)
		}
		return n.Op.Eval(args...)
	case n.Kind == tree.Coordinate:
		x = s.value(tree.LengthOf(n.Vars[0])).Float() / 2
	case n.Kind == tree.Length, n.Kind == tree.Extent:
		if class, known := s.class(n); known {
			x = float64(min(class.Bound(), 1<<62))
		}
	}
	if n == s.moved || s.moved != nil && n.Kind == tree.Coordinate && s.moved.Kind == tree.Coordinate && n.Free == s.moved.Free {
		x *= s.factor
	}
	return scalar.OfFloat(n.Type, math.Floor(x))
}
