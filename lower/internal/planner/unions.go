package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file adds many sparse rows in a workspace, one after another. A merge would look at every
// one of them for each entry of the result, and guess wrongly which have it.

// The least sizes that are worth a workspace.
const (
	leastScatteredOperands = 5
	leastScatteredEntries  = 1 << 15
)

// scatterUnion returns a step's body with the sum that leads its last loop in a workspace, if that sum has many operands.
func (c *catalog) scatterUnion(s *step) *tree.Node {
	if s.Method != plan.Append || len(s.Order) == 0 || s.Body.Loops || s.Everywhere || s.Along != nil || c.Schedule != nil || !c.isAtLeast(s.entries, leastScatteredEntries) {
		return s.Body
	}
	row, support, scattered := s.Order[len(s.Order)-1], c.Sparsity(s.Body).Support, s.Body
	if !c.spareRows(s.Body.Type).Has(row) || support.IsAlways() {
		return s.Body
	}
	s.Body.Any(func(n *tree.Node) bool {
		if n.Kind != tree.Apply || !c.Sparsity(n).Support.Equal(support) {
			return false
		}
		op, operands := c.unionOperands(n, row)
		if len(operands) == 0 || !c.isAtLeast(same(float64(len(operands))), leastScatteredOperands) {
			return false
		}
		scattered = s.Body.Replace(n, tree.New(tree.Node{Kind: tree.Workspace, Type: n.Type, Op: op, Vars: []*tree.Var{row}, Args: []*tree.Node{tree.Chain(op, operands)}}))
		return true
	})
	return scattered
}

// unionOperands returns n as a chain of an operator, if its operands all run along row, and add nothing where they have no entry.
func (c *catalog) unionOperands(n *tree.Node, row *tree.Var) (op *scalar.Op, operands []*tree.Node) {
	if op = n.Op; op == scalar.Subtract && n.Type != scalar.Bool {
		op = scalar.Add
	}
	if !op.Is(scalar.Commutative|scalar.Associative) || slices.ContainsFunc(n.Args, func(arg *tree.Node) bool { return arg.Type != n.Type }) {
		return nil, nil
	}
	var collect func(n *tree.Node, negated bool) bool
	collect = func(n *tree.Node, negated bool) bool {
		if subtracts := op == scalar.Add && n.Op == scalar.Subtract && n.Type != scalar.Bool; n.Kind == tree.Apply && (n.Op == op || subtracts) {
			return collect(n.Args[0], negated) && collect(n.Args[1], negated != subtracts)
		}
		if operands = append(operands, n); negated {
			operands[len(operands)-1] = tree.Call(scalar.Negative, n)
		}
		return n.Free.Has(row) && c.Neutral(op, n)
	}
	if !collect(n, false) {
		return nil, nil
	}
	return op, operands
}
