package taco

import (
	"slices"

	"github.com/taco-go/taco/internal/opaque"
	"github.com/taco-go/taco/internal/schedule"
	"github.com/taco-go/taco/internal/tree"
)

// Schedule shapes the loops by commands such as "split(i,i0,i1,32),reorder(i0,j,i1)".
// No program needs one, and none changes a result. Several add up, in their order.
func Schedule(commands string) Option { return Option{kind: scheduleOption, text: commands} }

// bindSchedule returns each statement's schedule, or nil where it has none.
func bindSchedule(program *tree.Program, declared []string, options []Option) ([]*schedule.Schedule, error) {
	var commands string
	for _, o := range options {
		if o.kind == scheduleOption {
			commands += "," + o.text
		}
	}
	if commands == "" {
		return make([]*schedule.Schedule, len(program.Statements)), nil
	}
	// A part of the expression is read as a program of its own, with the same operators.
	options = slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return o.kind == extentOption })
	return schedule.Bind(program, commands[1:], func(text string) (*tree.Node, error) {
		part, err := parse("_ = "+text, slices.Concat(declared, program.Names()), options)
		if err != nil {
			return nil, err
		}
		return opaque.Open(part).Statements[0].Body, nil
	})
}
