package command

import (
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file gives one numbering to the columns of labels that a program runs one index over.

// groupModes numbers the modes of a program's tensors, by slot, from 1. Those that an
// index runs over, in any chain of statements, get the same number.
func groupModes(p *tree.Program) [][]int {
	groups, count := make([][]int, len(p.Tensors)), 0
	for _, t := range p.Tensors {
		for range t.Order {
			count++
			groups[t.Slot] = append(groups[t.Slot], count)
		}
	}
	for _, s := range p.Statements {
		for _, v := range s.Vars {
			modes := v.Walks
			if mode := slices.Index(s.Free, v); mode >= 0 {
				modes = append(slices.Clip(modes), tree.Mode{Tensor: s.Result, Mode: mode})
			}
			for _, m := range modes {
				relabel(groups, groups[m.Tensor.Slot][m.Mode], groups[modes[0].Tensor.Slot][modes[0].Mode])
			}
		}
	}
	return groups
}

func relabel(groups [][]int, from, to int) {
	for _, modes := range groups {
		for mode, group := range modes {
			if group == from {
				modes[mode] = to
			}
		}
	}
}

// ownGroups numbers each of a tensor's groups by its first mode, so that programs that read a file alike say so alike.
func ownGroups(groups []int) (own []int) {
	for _, group := range groups {
		own = append(own, slices.Index(groups, group)+1)
	}
	return own
}

// sharedLabels collects the operands' labels by the group of their mode.
type sharedLabels struct {
	groups [][]int
	apart  bool // the readers were not told the groups, and have numbered each mode by itself
	modes  map[int][]tree.Mode
	lists  map[int][]table.Labels
}

func (s *sharedLabels) add(t *tree.Tensor, labels []table.Labels) {
	if s.modes == nil {
		s.modes, s.lists = map[int][]tree.Mode{}, map[int][]table.Labels{}
	}
	for mode, list := range labels {
		if group := s.groups[t.Slot][mode]; list.Len() > 0 {
			s.modes[group], s.lists[group] = append(s.modes[group], tree.Mode{Tensor: t, Mode: mode}), append(s.lists[group], list)
		}
	}
}

// unite returns the new places of each operand's labels, by mode, and raises the least extents to hold them.
func (s *sharedLabels) unite(budget *memory.Budget, atLeast tree.Shapes) (map[*tree.Tensor][][]int64, error) {
	moves := map[*tree.Tensor][][]int64{}
	for _, group := range slices.Sorted(maps.Keys(s.modes)) {
		modes := s.modes[group]
		if len(modes) == 1 || !s.apart && modes[0].Tensor == modes[len(modes)-1].Tensor { // its reader has seen to that
			continue
		}
		places, count, err := table.Unite(budget, modes[0].String(), s.lists[group])
		if err != nil {
			return nil, err
		}
		for n, m := range modes {
			if moves[m.Tensor] == nil {
				moves[m.Tensor] = make([][]int64, m.Tensor.Order)
			}
			moves[m.Tensor][m.Mode], atLeast[m.Tensor.Slot][m.Mode] = places[n], count
		}
	}
	return moves, nil
}
