package engine

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file keeps a search's frontier sparse although it starts dense, as after f(i) = i == 0. A variable
// has one format throughout its loop, and as a dense one it would cost its whole length in every step.

// isFrontier reports whether the variable that a move starts is a vector that a condition thins
// out in each iteration, and that nothing tells from a sparse one of the same values.
func (p *Program) isFrontier(move *statement, loop []*statement) bool {
	variable := move.Result
	if !move.Moves || !variable.Variable || len(move.Free) != 1 || !move.spec.IsDefault() {
		return false
	}
	seesStorage := slices.ContainsFunc(p.statements, func(s *statement) bool { return s.probed || len(s.ranked)+len(s.overruns) > 0 })
	writes := func(holds func(*statement) bool) bool {
		return slices.ContainsFunc(loop, func(s *statement) bool { return s.Result == variable && holds(s) })
	}
	return !seesStorage && writes((*statement).selects) && !writes(func(s *statement) bool { return s.accumulates() || s.Recurrence != nil })
}

// selects reports whether a statement keeps only the elements that pass some test.
func (s *statement) selects() bool {
	return s.Body.Any(func(n *tree.Node) bool {
		return n.Kind == tree.Apply && n.Free == tree.Set(s.Free...) &&
			slices.Contains([]*scalar.Op{scalar.And, scalar.Choose, scalar.Not, scalar.Equal, scalar.Less, scalar.Greater}, n.Op)
	})
}

// thinFrontiers gives each frontier that some moves start a sparse copy of its first value, if few of its elements differ from the rest.
func (f *frame) thinFrontiers(moves []*statement) error {
	const scantShare = 16
	for _, s := range moves {
		if !s.startsFrontier {
			continue
		}
		from := s.Reads[0]
		if t := f.tensors[from.Slot]; t != nil && t.Format.IsDense() && t.Home == nil {
			thinned, err := t.Thinned(f.env.Budget, t.Stored()/scantShare)
			if err != nil {
				return err
			}
			f.set(from, thinned)
		}
	}
	return nil
}
