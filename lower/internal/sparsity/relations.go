package sparsity

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/relation"
)

// This file makes a relation among indices a sparse operand, whose entries are where it has
// its rarer value. A loop finds those by solving it, as it finds a tensor's by stepping.

// IsCondition reports whether the fact is about the value of a bool.
func (f Fact) IsCondition() bool { return f.Kind == IsTrue || f.Kind == IsFalse }

// IsEquation reports whether the fact is that two values are equal.
func (f Fact) IsEquation() bool {
	return f.IsCondition() && relation.IsEquation(f.Node, f.Kind == IsTrue)
}

// having returns the fact that a bool has a value.
func having(n *tree.Node, value bool) Fact {
	if value {
		return Fact{IsTrue, n}
	}
	return Fact{IsFalse, n}
}

// Strength returns how much a fact confines loops as a relation.
func (a *Analysis) Strength(f Fact) relation.Strength {
	if !f.IsCondition() {
		return relation.None
	}
	return a.StrengthOf(f.Node, f.Kind == IsTrue, 0)
}

// IsRelation reports whether a fact can be solved for some index.
func (a *Analysis) IsRelation(f Fact) bool { return a.Strength(f) != relation.None }

// IsNarrow reports whether a fact bounds some index on both sides.
func (a *Analysis) IsNarrow(f Fact) bool { return a.Strength(f) == relation.TwoSided }

// Solution returns the values of v that a fact allows, given the known variables.
func (a *Analysis) Solution(f Fact, v *tree.Var, known tree.VarSet) relation.Solution {
	if !f.IsCondition() {
		return relation.Solution{Ranges: formula.Always[*relation.Range]()}
	}
	return a.Solve(f.Node, f.Kind == IsTrue, v, known)
}

// InOrder returns the condition under which a workspace's terms come in ascending order of its
// row, one for each coordinate, given the variables that are bound outside it; or nil.
func (a *Analysis) InOrder(workspace *tree.Node, bound tree.VarSet) *tree.Node {
	var relations []*tree.Node
	for _, part := range a.Sparsity(workspace.Args[0]).Support.Parts(formula.And) {
		if part.Connective == formula.Atomic && part.Atom.Kind == IsTrue {
			relations = append(relations, part.Atom.Node)
		}
	}
	return a.Ascending(relations, workspace.Vars, bound)
}

// related returns the sparsity of a bool, if it is a relation.
func (a *derivation) related(n *tree.Node) (Sparsity, bool) {
	if n.Type != scalar.Bool {
		return Dense, false
	}
	whenTrue, whenFalse := a.StrengthOf(n, true, a.fixed), a.StrengthOf(n, false, a.fixed)
	rare := whenTrue >= whenFalse
	return Sparsity{Support: formula.Only(having(n, rare)), Value: scalar.OfBool(!rare)}, max(whenTrue, whenFalse) != relation.None
}

// relatedWhereUnstored returns the sparsity of n if, where one argument holds its fill, a relation
// between that fill and the other says whether n has a constant value. So min(A(i,j), i - j) is 0
// except where A is stored, or i - j < 0.
func (a *derivation) relatedWhereUnstored(n *tree.Node) (Sparsity, bool) {
	for position := 0; len(n.Args) == 2 && position < 2; position++ {
		arg, other := a.of(n.Args[position]), n.Args[1-position]
		if !arg.Known() || arg.Value.IsNaN() || len(relation.Variables(other)) == 0 {
			continue
		}
		fill, s := tree.Constant(arg.Value), Dense
		switch beyond := map[*scalar.Op]*scalar.Op{scalar.Minimum: scalar.Less, scalar.Maximum: scalar.Greater}[n.Op]; {
		case beyond != nil && a.Interval(other).Narrows(other.Type):
			if f := (Fact{IsTrue, tree.Call(beyond, other, fill)}); a.IsRelation(f) {
				s = Sparsity{formula.Only(f), fill, arg.Value}
			}
		case n.Type == scalar.Bool && n.Args[position].Reads():
			if related, ok := a.related(n.Replace(n.Args[position], fill)); ok {
				s = related
			}
		}
		if s.Known() {
			s.Support = formula.AnyOf(arg.Support, s.Support)
			return s, true
		}
	}
	return Dense, false
}
