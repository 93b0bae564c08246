// Package sparsity derives, for each subexpression, its fill and its support. The fill
// is its value where no operand holds an entry. The support is a formula over facts
// that says where it may differ from that: an operand whose fill annihilates gives
// "and", and any other "or". Functions, masks, semirings and users' operators all go
// through this one derivation. So does a relation among indices, as a sparse operand.
package sparsity

import (
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/relation"
)

// Fact is an atom of a support. Whoever cannot decide one yet takes it as true.
type Fact struct {
	Kind Kind
	Node *tree.Node
}

// Kind is what a fact says of its node.
type Kind uint8

// The kinds of fact.
const (
	Present Kind = iota // the access finds a stored entry
	Visited             // the reduction has a term inside its body's support
	IsTrue              // the bool is true
	IsFalse             // the bool is false
)

// IsEntry reports whether the fact is that an access finds a stored entry.
func (f Fact) IsEntry() bool { return f.Kind == Present }

// Support says where an expression may differ from its fill.
type Support = formula.Formula[Fact]

// Open reports whether a support can hold where no operand has an entry.
func Open(s Support) bool { return s.Holds(func(f Fact) bool { return !f.IsEntry() }) }

// Sparsity is an expression's support and fill.
type Sparsity struct {
	Support Support
	Fill    *tree.Node   // nil if the support is everything
	Value   scalar.Value // of the fill, or the zero Value if it is not known yet
}

// Dense is the sparsity of what may have any value anywhere.
var Dense = Sparsity{Support: formula.Always[Fact]()}

// Known reports whether the fill's value is known before any kernel runs.
func (s Sparsity) Known() bool { return s.Value.Type != 0 }

// Is reports whether the fill is known to be v.
func (s Sparsity) Is(v scalar.Value) bool { return s.Known() && s.Value.Same(v) }

// Analysis derives the sparsity of one statement's expressions, and remembers it.
type Analysis struct {
	*relation.Solver
	plain       bool // as for Plain
	layout      func(*tree.Tensor) *plan.Layout
	derivations map[tree.VarSet]*derivation
	err         error
}

// New returns an analysis of expressions over the tensors that layout describes.
func New(layout func(*tree.Tensor) *plan.Layout, solver *relation.Solver) *Analysis {
	return &Analysis{Solver: solver, layout: layout, derivations: map[tree.VarSet]*derivation{}}
}

// Plain returns an analysis that takes a formula of indices to be dense, unless it is a condition.
func (a *Analysis) Plain() *Analysis {
	plain := New(a.layout, a.Solver)
	plain.plain = true
	return plain
}

// Err returns the first failure of a user's operator on the fills.
func (a *Analysis) Err() error { return a.err }

func (a *Analysis) fixing(fixed tree.VarSet) *derivation {
	if a.derivations[fixed] == nil {
		a.derivations[fixed] = &derivation{a, fixed, map[*tree.Node]Sparsity{}, map[*tree.Node]bounded{}}
	}
	return a.derivations[fixed]
}

// Sparsity derives n's sparsity with a fill that is the same everywhere.
func (a *Analysis) Sparsity(n *tree.Node) Sparsity { return a.fixing(0).of(n) }

// Annihilates reports whether the fill of one of n's arguments narrows its support.
func (a *Analysis) Annihilates(n *tree.Node) bool {
	return !a.Sparsity(n).Support.Equal(a.fixing(0).union(n).Support)
}

// Reducing returns the sparsity under which a reduction's loop over body runs,
// given the variables that are bound outside it.
func (a *Analysis) Reducing(body *tree.Node, bound tree.VarSet) Sparsity {
	// looseness is 0 for a loop that entries confine, 1 for one that takes relations too, and else 2.
	looseness := func(s Sparsity) int {
		switch free := func(f Fact) bool { return !f.IsEntry() || f.Node.Free.Within(bound) }; {
		case !s.Support.Holds(free):
			return 0
		case !s.Support.Holds(func(f Fact) bool { return free(f) && (f.Node.Free.Within(bound) || !a.IsNarrow(f)) }):
			return 1
		}
		return 2
	}
	static := a.Sparsity(body)
	mayGain := func(n *tree.Node) bool { return a.mayMiss(n) || n.Kind == tree.Coordinate }
	if bound &= body.Free; bound != 0 && looseness(static) > 0 && (bound == body.Free || body.Any(mayGain)) {
		if dynamic := a.fixing(bound).of(body); looseness(dynamic) < looseness(static) {
			return dynamic
		}
	}
	return static
}

// Stable reports whether op, applied to any number of copies of a fill, gives that fill.
func (a *Analysis) Stable(op *scalar.Op, s Sparsity) bool {
	return op.Is(scalar.Idempotent) || s.Known() && a.eval(op, s.Value, s.Value).Same(s.Value)
}

// Neutral reports whether a reduction of body by op may ignore what it does not visit.
func (a *Analysis) Neutral(op *scalar.Op, body *tree.Node) bool {
	identity, ok := op.Identity(body.Type)
	s := a.Sparsity(body)
	return ok && (s.Support.IsAlways() || s.Is(identity))
}

// eval applies op to fills, on which a user's operator might not end.
func (a *Analysis) eval(op *scalar.Op, args ...scalar.Value) scalar.Value {
	result := op.Eval(args...)
	if result.Type == 0 && a.err == nil {
		a.err = fmt.Errorf("the operator %s does not end on the fill values %v", op.Name, args)
	}
	return result
}
