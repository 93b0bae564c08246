package engine

import (
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
)

// bindSchedule returns each statement's schedule, or nil where it has none.
func bindSchedule(program *tree.Program, declared []string, options []Option) ([]*schedule.Schedule, error) {
	var commands string
	var forParts []Option // a part of the expression is read as a program of its own, with the same operators
	for _, o := range options {
		if o.kind == scheduleOption {
			commands += "," + o.text
		} else if o.kind != extentOption {
			forParts = append(forParts, o)
		}
	}
	if commands == "" {
		return make([]*schedule.Schedule, len(program.Statements)), nil
	}
	return schedule.Bind(program, commands[1:], func(text string) (*tree.Node, error) {
		part, err := parse("_ = "+text, slices.Concat(declared, program.Names()), forParts)
		if err != nil {
			return nil, err
		}
		checked := opaque.Open(part)
		if checked.IsOutline() {
			if checked, err = checked.Expand(program.Orders()); err != nil {
				return nil, err
			}
		}
		return checked.Statements[0].Body, nil
	})
}
