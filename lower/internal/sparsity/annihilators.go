package sparsity

import (
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// absorbed finds the sets of sparse arguments whose fills alone decide the result.
// The result can differ only where each such set has a member that does.
func absorbed(op *scalar.Op, args []Sparsity) (Sparsity, bool) {
	const mostTogether = 4 // beyond so many arguments, try them only one at a time
	s := Sparsity{Support: formula.Always[Fact]()}
	var deciding []uint
	values := make([]scalar.Value, len(args))
	for set := uint(1); set < 1<<len(args) && set != 0; set++ {
		if len(args) > mostTogether && bits.OnesCount(set) > 1 {
			set = 1<<bits.Len(set) - 1
			continue
		}
		if slices.ContainsFunc(deciding, func(smaller uint) bool { return smaller&^set == 0 }) {
			continue
		}
		members, ok := fillsOf(op, args, set, values)
		if !ok {
			continue
		}
		if result, decided := op.Absorb(values); decided && (!s.Known() || s.Is(result)) {
			s = Sparsity{formula.AllOf(s.Support, members), tree.Constant(result), result}
			deciding = append(deciding, set)
		} else if decided {
			return s, false // as in inf + -inf
		}
	}
	return s, s.Known()
}

// fillsOf sets values to the arguments that are known where those in set hold their fills.
func fillsOf(op *scalar.Op, args []Sparsity, set uint, values []scalar.Value) (members Support, ok bool) {
	clear(values)
	for position, arg := range args {
		constant := arg.Support.IsNever()
		if set>>position&1 != 0 {
			if constant || !arg.Known() {
				return members, false
			}
			values[position], members = arg.Value, formula.AnyOf(members, arg.Support)
		} else if constant && op.Definition != nil {
			values[position] = arg.Value
		}
	}
	return members, true
}
