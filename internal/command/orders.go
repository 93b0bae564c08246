package command

import (
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
)

// This file serves jobs whose programs have a ... for any number of indices. One such job
// runs on files of every order: loading expands it for the files, and the engine for the operands of a run.

// forOrders returns the job for the orders of some operands. That is j itself unless it has a ... in it.
func forOrders[T any](j *job, operands map[string]T, orderOf func(T) int) (*job, error) {
	if !j.whole.IsOutline() {
		return j, nil
	}
	expanded := *j
	var err error
	expanded.joined, err = j.joined.ForOrders(func(name string) (int, bool) {
		if operand, ok := operands[name]; ok {
			return orderOf(operand), true
		}
		return 0, false
	})
	if err != nil {
		return nil, misuse{err}
	}
	expanded.whole = treeOf(expanded.joined)
	orders := expanded.whole.Orders() // these include the setup's results, which have no data yet
	for _, part := range []**engine.Program{&expanded.setup, &expanded.program} {
		if *part == nil {
			continue
		}
		if *part, err = (*part).ForOrders(func(name string) (int, bool) { order, ok := orders[name]; return order, ok }); err != nil {
			return nil, misuse{err}
		}
	}
	return &expanded, nil
}

func (j *job) forOperands(operands engine.Tensors) (*job, error) {
	return forOrders(j, operands, func(t *formats.Tensor) int { return opaque.Open(t).Order() })
}

// withoutFiles expands a job that reads no file, if its flags give every order. If they do not, loading says so.
func (j *job) withoutFiles() *job {
	if len(j.inputs) > 0 {
		return j
	}
	if expanded, err := j.forOperands(nil); err == nil {
		return expanded
	}
	return j
}
