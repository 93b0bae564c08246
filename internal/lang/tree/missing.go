package tree

import (
	"errors"
	"slices"
)

// This file gives shapes to the inputs that a program only updates, and that the caller left out.

// SettleMissing sets the shapes of such inputs, as far as is known before a statement runs. shapes has
// nil for what is still to be computed, and wanted gives the shape of any result that must have one.
// Those that the statement reads are then settled, or else that is an error.
func (p *Program) SettleMissing(missing []*Tensor, s *Statement, shapes Shapes, wanted func(*Statement) []int64) error {
	inferred := p.UnknownShapes()
	for _, t := range p.Tensors {
		if !slices.Contains(missing, t) {
			copy(inferred[t.Slot], shapes[t.Slot])
		}
	}
	for _, writer := range p.Statements {
		if dims := wanted(writer); len(dims) == len(writer.Free) {
			for mode, v := range writer.Free {
				if v.Least != nil {
					inferred[writer.Result.Slot][mode] = dims[mode]
				}
			}
		}
	}
	_, err := p.Infer(inferred, p.UnknownShapes(), Unknown)
	if _, unsettled := errors.AsType[UnsettledError](err); err != nil && (!unsettled || !p.Scatters()) {
		return err
	}
	for _, t := range missing {
		if shapes[t.Slot] = inferred[t.Slot]; slices.Contains(s.Reads, t) && slices.Contains(shapes[t.Slot], Unknown) {
			return err
		}
	}
	return nil
}

// ReadsOneOf returns the one of some missing inputs that the statement reads, or nil. It can only be its result's earlier value.
func (s *Statement) ReadsOneOf(missing []*Tensor) *Tensor {
	if at := slices.IndexFunc(missing, func(t *Tensor) bool { return slices.Contains(s.Reads, t) }); at >= 0 {
		return missing[at]
	}
	return nil
}

// Scatters reports whether any statement has computed coordinates on its left. Some
// extents may then stay unsettled until the program runs.
func (p *Program) Scatters() bool {
	return slices.ContainsFunc(p.Statements, func(s *Statement) bool { return s.Scatters })
}
