package exec

import (
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// Hoisted keeps, for as long as a loop runs, the results of the steps that read nothing that it changes.
type Hoisted struct {
	results map[hoistedKey]*storage.Tensor
	bytes   int64
}

// hoistedKey names a step. A copy of an operand is the same for every plan that asks for it.
type hoistedKey struct {
	step plan.Step
	from *storage.Tensor
	storage.Conversion
}

// Bytes returns the size of what is kept.
func (h *Hoisted) Bytes() int64 { return h.bytes }

// Clear lets go of it.
func (h *Hoisted) Clear() {
	clear(h.results)
	h.bytes = 0
}

// hoistedStep runs a step, unless an earlier iteration has.
func (r *Runner) hoistedStep(step plan.Step) error {
	key, h, index := hoistedKey{step: step}, r.Hoisted, step.Writes().Index
	if restore, ok := step.(*plan.Restore); ok && restore.Modes == nil {
		key = hoistedKey{from: r.tensors[restore.From.Index], Conversion: restore.Conversion}
	}
	if r.tensors[index] = h.results[key]; r.tensors[index] != nil {
		return nil
	}
	r.tensors[index] = new(storage.Tensor)
	if err := r.step(step); err != nil {
		return err
	}
	if h.results == nil {
		h.results = map[hoistedKey]*storage.Tensor{}
	}
	h.results[key], h.bytes = r.tensors[index], h.bytes+r.tensors[index].Bytes()
	return nil
}
