package tree

import "github.com/taco-go/taco/internal/lang/scalar"

// Extremes finds formulas for the least and the greatest value that an integer
// expression takes as some variables run over their extents. It assumes no overflow.
type Extremes struct {
	Over   VarSet
	Length func(*Var) *Node
	// Search, if it is set, gives the extreme of a part that no rule settles, and every answer
	// is then attained. If not, answers are only bounds, and nil where there is none.
	Search func(n *Node, greatest bool) *Node
}

// Of returns the greatest value of n, or the least.
func (e Extremes) Of(n *Node, greatest bool) *Node {
	switch {
	case n.Free&e.Over == 0:
		return n
	case n.Kind == Coordinate && greatest:
		return Minus(e.Length(n.Vars[0]), Int(1))
	case n.Kind == Coordinate:
		return Int(0)
	case n.Kind == Apply && (e.Search == nil || e.splits(n)):
		if extreme := e.ofCall(n, greatest); extreme != nil {
			return extreme
		}
	}
	if e.Search == nil {
		return nil
	}
	return e.Search(n, greatest)
}

// splits reports whether n's arguments reach their extremes independently, and whether
// that saves anything: a search over one access's variables costs no more than the access.
func (e Extremes) splits(n *Node) bool {
	return (len(n.Args) != 2 || n.Args[0].Free&n.Args[1].Free&e.Over == 0) &&
		!n.Any(func(part *Node) bool { return part.Reads() && (n.Free & e.Over).Within(part.Free) })
}

func (e Extremes) ofCall(n *Node, greatest bool) *Node {
	a, b := n.Args[0], n.Args[len(n.Args)-1]
	switch n.Op {
	case scalar.Add:
		return both(Plus, e.Of(a, greatest), e.Of(b, greatest))
	case scalar.Subtract:
		return both(Minus, e.Of(a, greatest), e.Of(b, !greatest))
	case scalar.Negative:
		return both(Minus, Int(0), e.Of(a, !greatest))
	case scalar.Minimum, scalar.Maximum:
		return both(calling(n.Op), e.Of(a, greatest), e.Of(b, greatest))
	case scalar.Absolute, scalar.Square:
		return e.ofMagnitude(n, greatest)
	case scalar.Multiply:
		return e.atCorners(n, greatest)
	case scalar.FloorDivide, scalar.RightShift, scalar.LeftShift:
		if b.Free&e.Over == 0 {
			return e.atCorners(n, greatest)
		}
	case scalar.Mod:
		if b.IsSize() && (b.isNatural() || e.Search != nil) {
			return e.ofRemainder(a, b, greatest)
		}
	}
	return nil
}

// both applies f, unless an argument is missing.
func both(f func(a, b *Node) *Node, a, b *Node) *Node {
	if a == nil || b == nil {
		return nil
	}
	return f(a, b)
}

func calling(op *scalar.Op) func(a, b *Node) *Node {
	return func(a, b *Node) *Node { return Simplified(op, a, b) }
}

// isNatural reports whether n is plainly not negative.
func (n *Node) isNatural() bool {
	return n.Kind == Extent || n.Kind == Coordinate || n.Kind == Literal && n.Value.Float() >= 0
}

func (e Extremes) ofMagnitude(n *Node, greatest bool) *Node {
	if !greatest && e.Search == nil {
		return Int(0)
	}
	lo, hi := e.Of(n.Args[0], false), e.Of(n.Args[0], true)
	if !greatest || lo == nil || hi == nil {
		return nil
	}
	return Call(scalar.Maximum, Call(n.Op, lo), Call(n.Op, hi))
}

// atCorners serves an operator that is monotone in each argument while the other is fixed.
func (e Extremes) atCorners(n *Node, greatest bool) (extreme *Node) {
	// ends lists the values of one argument that are worth trying.
	ends := func(arg, other *Node) []*Node {
		if arg.Free&e.Over == 0 || other.isNatural() {
			return []*Node{e.Of(arg, greatest)}
		}
		return []*Node{e.Of(arg, false), e.Of(arg, true)}
	}
	better := calling(map[bool]*scalar.Op{true: scalar.Maximum, false: scalar.Minimum}[greatest])
	for _, a := range ends(n.Args[0], n.Args[1]) {
		for _, b := range ends(n.Args[1], n.Args[0]) {
			switch corner := both(calling(n.Op), a, b); {
			case corner == nil:
				return nil
			case extreme == nil:
				extreme = corner
			default:
				extreme = better(extreme, corner)
			}
		}
	}
	return extreme
}

// ofRemainder is exact over the variables that move the dividend through a run of
// consecutive values, and searches over the others.
func (e Extremes) ofRemainder(dividend, divisor *Node, greatest bool) *Node {
	last := calling(scalar.Maximum)(Minus(divisor, Int(1)), Int(0))
	if e.Search == nil {
		return map[bool]*Node{true: last, false: Int(0)}[greatest]
	}
	run := Extremes{Over: e.Over & unitSteps(dividend), Length: e.Length}
	if run.Over == 0 || !greatest {
		return nil
	}
	lo, hi := run.Of(dividend, false), run.Of(dividend, true)
	extreme := Call(scalar.Minimum, last, Plus(calling(scalar.Mod)(lo, divisor), Minus(hi, lo)))
	if extreme.Free&e.Over != 0 {
		return e.Search(extreme, true)
	}
	return extreme
}

// unitSteps returns the variables that enter n just once, and only by sums and differences.
func unitSteps(n *Node) VarSet {
	switch {
	case n.Kind == Coordinate:
		return n.Free
	case n.Kind != Apply || n.Op != scalar.Add && n.Op != scalar.Subtract:
		return 0
	}
	return unitSteps(n.Args[0])&^n.Args[1].Free | unitSteps(n.Args[1])&^n.Args[0].Free
}

// StepsByOne reports whether v enters one side of a binary operator just once, and only by sums and differences.
func (n *Node) StepsByOne(v *Var) bool {
	return len(n.Args) == 2 && unitSteps(Call(scalar.Subtract, n.Args[0], n.Args[1])).Has(v)
}
