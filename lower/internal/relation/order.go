package relation

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file shows when nested loops give their last variable its values in order. With
// c == 4*j + l, loops over j and l do, provided that l's extent is at most 4.

// Ascending returns the condition under which the last of some loops takes ascending values, each
// once, while the known variables stay as they are; or nil. The relations hold in all its iterations.
func (s *Solver) Ascending(relations []*tree.Node, loops []*tree.Var, known tree.VarSet) *tree.Node {
	conditions := []*tree.Node{tree.Constant(scalar.OfBool(true))}
	var digits []*tree.Var // the loops that may take several values, as a number's digits do
	fixed, bound := known, known
	for _, v := range loops[:len(loops)-1] {
		switch r := s.rangeOf(relations, v, bound); {
		case r != nil && r.IsPoint() && r.Lo.Free.Within(fixed):
			fixed |= tree.Set(v)
		case r != nil && r.IsPoint():
		case r != nil && (r.Lo.Free | r.Hi.Free).Within(known) && s.distance(r.Lo, r.Hi) <= 2:
			fixed, conditions = fixed|tree.Set(v), append(conditions, tree.Call(scalar.LessEqual, r.Hi, r.Lo))
		default:
			digits = append(digits, v)
		}
		bound |= tree.Set(v)
	}
	if len(digits) > 0 {
		r := s.rangeOf(relations, loops[len(loops)-1], bound)
		if r == nil || !r.IsPoint() || !r.Lo.Free.Within(fixed|tree.Set(digits...)) {
			return nil
		}
		weights := s.weighted(r.Lo, digits)
		if weights == nil {
			return nil
		}
		conditions = append(conditions, weights...)
	}
	return tree.Chain(scalar.And, conditions)
}

// rangeOf returns a range with both bounds that one of the relations gives v, a point if there is one; or nil.
func (s *Solver) rangeOf(relations []*tree.Node, v *tree.Var, known tree.VarSet) (best *Range) {
	for _, n := range relations {
		if r := s.Solve(n, true, v, known).Atom; r != nil && r.Lo != nil && r.Hi != nil && r.Period == nil && (best == nil || r.IsPoint()) {
			best = r
		}
	}
	return best
}

// weighted returns the conditions under which each digit of a number outweighs those after it, or nil if they seem not to.
func (s *Solver) weighted(number *tree.Node, digits []*tree.Var) (conditions []*tree.Node) {
	least := tree.Int(1)
	for n := len(digits) - 1; n >= 0; n-- {
		weight := coefficient(number, digits[n])
		if weight == nil || !s.Fits(number) || !s.Fits(least) {
			return nil
		}
		// A sample has each extent at the top of its class, which may be twice too much.
		if at := (sample{Solver: s}); 2*at.value(weight).Float() < at.value(least).Float() {
			return nil
		}
		conditions = append(conditions, tree.Call(scalar.LessEqual, least, weight))
		least = tree.Simplified(scalar.Multiply, weight, tree.LengthOf(digits[n]))
	}
	return conditions
}

// coefficient returns by how much n grows with v, if that is a size; or nil.
func coefficient(n *tree.Node, v *tree.Var) *tree.Node {
	switch {
	case !n.Free.Has(v):
		return tree.Int(0)
	case n.Kind == tree.Coordinate:
		return tree.Int(1)
	case n.Kind != tree.Apply || len(n.Args) != 2:
		return nil
	}
	a, b := coefficient(n.Args[0], v), coefficient(n.Args[1], v)
	switch {
	case a == nil || b == nil:
	case n.Op == scalar.Add, n.Op == scalar.Subtract:
		return tree.Simplified(n.Op, a, b)
	case n.Op == scalar.Multiply && n.Args[0].IsSize():
		return tree.Simplified(n.Op, n.Args[0], b)
	case n.Op == scalar.Multiply && n.Args[1].IsSize():
		return tree.Simplified(n.Op, a, n.Args[1])
	}
	return nil
}
