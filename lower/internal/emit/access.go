package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file follows each access down its tensor's levels as the loops bind its indices.

// progress is how far an access has come.
type progress struct {
	level.Position                // the deepest node that it has reached
	next           *nest.Iterator // of the level below that; nil if it has reached its value
}

func (e *emitter) progressOf(access *tree.Node) progress {
	p := progress{Position: level.Root}
	for _, it := range e.nest.Accesses[access].Iterators {
		position, reached := e.positions[it]
		if !reached {
			p.next = it
			break
		}
		p.Position = position
	}
	p.Present = e.simplified(p.Present)
	return p
}

// waitsFor returns v's term in the next level's index, if v is all that the index lacks.
func (p progress) waitsFor(v *tree.Var, bound tree.VarSet) (tree.Term, bool) {
	if p.next == nil || !p.next.Index.Free().Within(bound|tree.Set(v)) {
		return tree.Term{}, false
	}
	return p.next.Index.Term(v)
}

func levelOf(it *nest.Iterator) level.Level { return level.Of(it.Tensor.Format, it.Level) }

func (s *signature) arraysOf(it *nest.Iterator) arrays {
	a := arrays{signature: s, tensor: it.Tensor, level: it.Level}
	if it.Index.Whole {
		a.over = it.Index.Terms[0].Var
	}
	return a
}

// locate takes each access in n as far down as the bound variables allow.
func (e *emitter) locate(n *tree.Node) {
	e.eachAccess(n, func(access *tree.Node) {
		for p := e.progressOf(access); p.next != nil && p.next.Index.Free().Within(e.bound); p = e.progressOf(access) {
			a, coordinate := e.arraysOf(p.next), e.coordinate(p.next.Index, nil)
			e.positions[p.next] = levelOf(p.next).Locate(&e.Block, a, p.Position, coordinate, func() ir.Expr {
				if p.next.Index.Inside {
					return ir.True
				}
				return e.simplified(within(coordinate, a.Extent()))
			})
		}
	})
}

// located reports whether every access in n has reached its value. One that lies
// in a workspace that is already filled has not.
func (e *emitter) located(n *tree.Node) bool {
	done := true
	e.eachAccess(n, func(access *tree.Node) { done = done && e.progressOf(access).next == nil })
	return done
}

// coordinate evaluates an index, leaving out its term in skip.
func (e *emitter) coordinate(x tree.Index, skip *tree.Var) ir.Expr {
	if x.Pick != nil {
		return e.Let("picked", ir.Cast(e.value(x.Pick), scalar.Index))
	}
	sum := ir.Int(0)
	for _, term := range x.Terms {
		op := scalar.Add
		if term.Negative {
			op = scalar.Subtract
		}
		if term.Var != skip {
			sum = ir.Apply(op, sum, ir.Mul(e.stride(term), e.coordinates[term.Var]))
		}
	}
	if x.IsWindow() { // even 0 or 1 is an argument, so that a sliding window keeps its kernel
		return ir.Add(sum, e.param(plan.Arg{Source: plan.Size, Size: x.Offset}, "offset", scalar.Index))
	}
	return ir.Add(sum, e.size(x.Offset, "offset", 0))
}

func within(coordinate, extent ir.Expr) ir.Expr {
	return ir.And(ir.Apply(scalar.GreaterEqual, coordinate, ir.Int(0)), ir.Less(coordinate, extent))
}
