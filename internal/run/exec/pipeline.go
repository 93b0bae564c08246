package exec

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// This file decides which steps of neighbouring jobs run as one loop. stages.go runs them.

// Pipeline fuses the outermost loops of several jobs' nests, which are its stages. Each chunk of rows passes
// through all of them while it is in the cache. A result that only later stages read never exists whole.
//
// A job's other steps run before the stages, if they touch nothing of those, and else after them.
type Pipeline struct {
	members []*member
	count   int // of those in use
	stages  []*stage
	slabs   [][]*slab // by worker and stage
}

// member is one of the jobs.
type member struct {
	Runner
	roles              []role // by step
	stages             []stage
	number, lastReader int // its own, and that of the last job that reads its result
	// These back the job's lists, which the caller goes on to reuse.
	operands []*storage.Tensor
	extents  []int64
}

// role says when a step runs.
type role uint8

const (
	before role = iota
	during
	after
)

// stage is a nest that shares the loop.
type stage struct {
	*member
	step      *plan.Compute
	transient bool // its result lies in slabs
	workers   []worker
	partials  storage.Array // of a scalar, by chunk
}

func (s *stage) result() *storage.Tensor { return s.tensors[s.step.Result.Index] }

// MayFuse reports whether a job is worth starting a pipeline with.
func MayFuse(p *plan.Plan, leastWork float64) bool {
	last, ok := p.Steps[len(p.Steps)-1].(*plan.Compute)
	return ok && max(last.Work, leastWork) >= serialWork && len(last.Vars) > 0 && last.WritesRows()
}

// Len returns the number of jobs.
func (p *Pipeline) Len() int { return p.count }

// Job returns the nth job.
func (p *Pipeline) Job(n int) *Job { return &p.members[n].Job }

// Add appends a job, with its number and that of the last job to read its result. It reports whether
// another may follow. The first must be one of which MayFuse holds.
func (p *Pipeline) Add(job Job, number, lastReader int) (open bool) {
	if p.count == len(p.members) {
		p.members = append(p.members, new(member))
	}
	m := p.members[p.count]
	m.operands, m.extents = append(m.operands[:0], job.Operands...), append(m.extents[:0], job.Extents...)
	m.Job, m.number, m.lastReader = job, number, lastReader
	m.roles, m.stages = m.roles[:0], slices.Grow(m.stages[:0], len(job.Plan.Steps))
	m.Operands, m.Extents = m.operands, m.extents
	m.listTensors()
	p.count, open = p.count+1, true
	for n, step := range job.Plan.Steps {
		r := after
		if open {
			r = p.roleOf(m, step, n == len(job.Plan.Steps)-1)
		}
		if m.roles, open = append(m.roles, r), r != after; r == during {
			m.stages = m.stages[:len(m.stages)+1] // with the memory of an earlier one
			s := &m.stages[len(m.stages)-1]
			s.member, s.step, p.stages = m, step.(*plan.Compute), append(p.stages, s)
		}
	}
	return open
}

// roleOf places a job's next step. One that could run before does, unless it is the last, whose result others may read.
func (p *Pipeline) roleOf(m *member, step plan.Step, last bool) role {
	nest, joins := step.(*plan.Compute)
	joins = joins && nest.WritesRows() && (len(p.stages) == 0 || m.Extents[nest.Outer.ID] == p.stages[0].extent())
	written, independent := m.tensors[step.Writes().Index], true
	// Two steps that meet in a tensor depend on each other, and can share the loop only if each keeps to its own rows.
	meet := func(a, b *storage.Tensor, inRows func() bool) {
		if a == b || a.Overlaps(b) {
			independent, joins = false, joins && (a == b || a.SameMemory(b)) && inRows()
		}
	}
	for _, s := range p.stages {
		for _, t := range m.Plan.Operands(step) { // a read after a write
			meet(s.result(), m.tensors[t.Index], func() bool { return nest.ReadsRows(t) })
		}
		for _, t := range s.Plan.Operands(s.step) { // a write after a read
			meet(written, s.tensors[t.Index], func() bool { return s.step.ReadsRows(t) && t.Format == nest.Result.Format && t.Format.IsDense() })
		}
		meet(written, s.result(), func() bool { return len(nest.Vars) > 0 && nest.Result.Format.IsDense() }) // two writes
	}
	switch {
	case joins && (last || !independent):
		return during
	case independent:
		return before
	}
	return after
}

func (s *stage) extent() int64 { return s.Extents[s.step.Outer.ID] }

// Close drops jobs from the end until the rest can be fused, and reports whether any can. A sparse
// result must be transient, since one that is kept is measured whole before it is written.
func (p *Pipeline) Close() bool {
	for ; len(p.stages) > 1; p.dropLast() {
		last, feasible := p.members[p.count-1], true
		for _, s := range p.stages {
			s.transient = len(s.step.Vars) > 0 && (s.result() != s.Result || s.lastReader <= last.number) && !last.readsAfterwards(s.result())
			feasible = feasible && (s.transient || s.step.Method == plan.InPlace)
		}
		if feasible && len(last.stages) > 0 {
			return true
		}
	}
	return false
}

// readsAfterwards reports whether a step that runs after the stages reads t.
func (m *member) readsAfterwards(t *storage.Tensor) bool {
	for n, step := range m.Plan.Steps {
		if m.roles[n] == after && slices.ContainsFunc(m.Plan.Operands(step), func(operand *plan.Tensor) bool { return m.tensors[operand.Index] == t }) {
			return true
		}
	}
	return false
}

// IsTransient reports whether the nth job's result never exists whole.
func (p *Pipeline) IsTransient(n int) bool {
	m := p.members[n]
	return slices.ContainsFunc(m.stages, func(s stage) bool { return s.transient && s.result() == m.Result })
}

// IsFused reports whether some nest of the nth job shares the loop.
func (p *Pipeline) IsFused(n int) bool { return len(p.members[n].stages) > 0 }

// Clear drops every job.
func (p *Pipeline) Clear() {
	for p.count > 0 {
		p.dropLast()
	}
}

func (p *Pipeline) dropLast() {
	p.count--
	m := p.members[p.count]
	p.stages = p.stages[:len(p.stages)-len(m.stages)]
	m.forget()
	clear(m.operands)
	m.Job = Job{}
}

// Run runs the jobs, once the pipeline is closed.
func (p *Pipeline) Run(ctx context.Context) error {
	if err := p.runSteps(ctx, before); err != nil {
		return err
	}
	if err := p.runStages(); err != nil {
		return err
	}
	if err := p.runSteps(ctx, after); err != nil {
		return err
	}
	for _, m := range p.members[:p.count] {
		m.releaseTemporaries()
	}
	return nil
}

func (p *Pipeline) runSteps(ctx context.Context, when role) error {
	for _, m := range p.members[:p.count] {
		m.ctx = ctx
		for n, r := range m.roles {
			if r != when {
				continue
			}
			if err := m.runStep(n); err != nil {
				return err
			}
		}
	}
	return nil
}
