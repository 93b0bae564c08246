package exec

import (
	"context"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file runs a pipeline's stages, a chunk at a time.

// slabEntries is about how many values a chunk hands from one stage to the next. They stay in a core's own cache.
const slabEntries = 1 << 13

// slab holds a transient result's rows for one chunk. Kernels address it as they would the whole tensor.
type slab struct {
	storage.Tensor
	first int64 // the row that it starts with, if its first level is full; else its coordinates say
}

// origin returns the position in the whole tensor of the slab's first node above a level. Those of a counted level start at 0.
func (s *slab) origin(level int) int64 {
	position := s.first
	for l := range level {
		if !s.Format.Kind(l).Full() {
			return 0
		}
		if l > 0 {
			position *= s.Extent(l)
		}
	}
	return position
}

func (p *Pipeline) runStages() error {
	lead := p.cut()
	chunks := len(lead.cuts) - 1
	workers := min(lead.Threads, chunks)
	for _, s := range p.stages {
		if workers > 1 {
			workers = min(workers, s.affordable(s.step, 0))
		}
	}
	for len(p.slabs) < workers {
		p.slabs = append(p.slabs, nil)
	}
	defer p.releaseStages(workers)
	for n, s := range p.stages {
		if err := p.prepare(n, s, workers, chunks); err != nil {
			return s.failed(s.step, err)
		}
	}
	err := lead.team().Shares(workers, chunks, func(worker, chunk int) error {
		for n, s := range p.stages {
			if err := s.runChunk(&s.workers[worker], p.slabs[worker][n], chunk, lead.cuts[chunk], lead.cuts[chunk+1]); err != nil {
				return s.failed(s.step, err)
			}
		}
		lead.reportChunk()
		return context.Cause(lead.ctx)
	})
	for _, s := range p.stages {
		if err == nil && len(s.step.Vars) == 0 {
			err = s.mergeShares()
		}
	}
	return err
}

// cut divides the loop by the entries of an operand that exists already. It returns the stage that has the cuts.
func (p *Pipeline) cut() *stage {
	lead, joint := p.stages[0], *p.stages[0].step
	var handed, slabBytes float64
	for _, s := range p.stages[:len(p.stages)-1] {
		if handed = max(handed, s.step.Entries); s.transient {
			slabBytes += s.step.Entries * float64(s.step.Result.Type.Size()+scalar.Index.Size())
		}
	}
	for _, s := range p.stages[1:] {
		joint.Work, joint.Grain = joint.Work+s.step.Work, max(joint.Grain, s.step.Grain)
	}
	chunks := max(float64(lead.chunkCount(&joint)), min(handed/slabEntries, joint.Work/smallChunk*4, mostFusedChunks, float64(lead.extent()/max(joint.Grain, 1))))
	// Whatever that costs in speed, the slabs take only a part of the memory that is left.
	const share = 3
	chunks = max(chunks, min(slabBytes*share*float64(lead.Threads)/float64(max(lead.Budget.Left(), 1)), float64(lead.extent()), mostFusedChunks))
	lead.cut(&joint, int(chunks))
	lead.progress.step, lead.progress.done = len(lead.Plan.Steps)-1, 0
	return lead
}

// mostFusedChunks is more than mostChunks, since a slab's size follows from it.
const mostFusedChunks = 1 << 20

// prepare readies the nth stage's result, and its workers.
func (p *Pipeline) prepare(n int, s *stage, workers, chunks int) (err error) {
	result, step := s.result(), s.step
	result.Reshape(s.dimsOf(step), step.Result.Format)
	setFill(result, step.Result.Fill, step.Background)
	if s.transient {
		result.Levels, result.Values = append(result.Levels[:0], make([]storage.Level, result.Order())...), storage.Array{Type: step.Result.Type}
	} else if err = result.Values.Resize(s.Budget, step.Result.Type, memory.Product(result.Dims...)); err != nil {
		return err
	}
	if len(step.Vars) == 0 {
		if err := s.partials.Resize(s.Budget, step.Result.Type, int64(chunks)); err != nil {
			return err
		}
		s.partials.Fill(step.Background)
	}
	for len(s.workers) < workers {
		s.workers = append(s.workers, worker{})
	}
	for k := range workers {
		w := &s.workers[k]
		if len(p.slabs[k]) == n {
			p.slabs[k] = append(p.slabs[k], new(slab))
		}
		w.Runner, w.slabs = &s.Runner, append(w.slabs[:0], make([]*slab, len(s.tensors))...)
		for source, earlier := range p.stages[:n+1] {
			for index, t := range s.tensors {
				if earlier.transient && t == earlier.result() {
					w.slabs[index] = p.slabs[k][source]
				}
			}
		}
		if err := w.prepare(step); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) releaseStages(workers int) {
	for _, s := range p.stages {
		for k := range s.workers[:min(workers, len(s.workers))] {
			s.workers[k].scratch.release(s.Budget)
			s.workers[k].forget()
		}
		memory.Free(s.Budget, s.partials.Bytes)
		s.partials = s.partials.Slice(0, 0)
	}
	for _, slabs := range p.slabs[:workers] {
		for _, s := range slabs {
			s.empty(p.stages[0].Budget)
		}
	}
}

// empty gives a slab's bytes back to the budget, and keeps its memory.
func (s *slab) empty(budget *memory.Budget) {
	budget.Release(s.Bytes())
	for n := range s.Levels {
		l := &s.Levels[n]
		l.Pos, l.Crd = l.Pos.Slice(0, 0), l.Crd.Slice(0, 0)
	}
	s.Values = s.Values.Slice(0, 0)
}

// runChunk computes the rows [begin, end).
func (s *stage) runChunk(w *worker, own *slab, chunk int, begin, end int64) error {
	step, result := s.step, s.result()
	switch {
	case s.transient:
		return w.fillSlab(own, result, begin, end)
	case len(step.Vars) == 0:
		w.output = s.partials.Slice(chunk, chunk+1).Bytes
	case step.NeedsBackground():
		result.Values.Slice(int(result.EntriesBefore(begin)), int(result.EntriesBefore(end))).Fill(step.Background)
	}
	return w.call(step.Run, begin, end)
}

// fillSlab computes some rows of a transient result.
func (w *worker) fillSlab(s *slab, whole *storage.Tensor, begin, end int64) error {
	step := w.step
	s.empty(w.Budget)
	s.Reshape(whole.Dims, whole.Format)
	if s.Fill, s.first = whole.Fill, 0; s.Format.Kind(0).Full() {
		s.Dims[s.Format.Mode(0)], s.first = end-begin, begin
	}
	if err := w.measureSlab(s, begin, end); err != nil {
		return err
	}
	if err := w.reserveFor(step, &s.Tensor, w.counts); err != nil {
		return err
	}
	if step.Method == plan.InPlace && step.NeedsBackground() {
		s.Values.Fill(step.Background)
	}
	clear(w.counts)
	defer trim(w.Budget, &s.Tensor, w.counts)
	return w.call(step.Run, begin, end)
}

// measureSlab sets the worker's counts to room enough for a sparse slab: its bound, unless that is large.
func (w *worker) measureSlab(s *slab, begin, end int64) error {
	const roomy = 16 << 20
	step := w.step
	for _, call := range [...]*plan.Call{step.Bound, step.Count} {
		if clear(w.counts); call == nil {
			continue
		}
		if err := w.call(call, begin, end); err != nil {
			return err
		}
		allowOvershoot(step, w.counts)
		if call == step.Count || s.Format.Growth(s.Dims, step.Result.Type, w.counts) <= min(roomy, w.Budget.Left()/int64(4*w.Threads)) {
			break
		}
	}
	return nil
}

// mergeShares joins the chunks' shares of a scalar, in order.
func (s *stage) mergeShares() error {
	w := &s.workers[0]
	w.output = nil
	copy(s.result().Values.Bytes, s.partials.Bytes)
	for share := 1; share < s.partials.Len(); share++ {
		w.partial = s.partials.Slice(share, share+1).Bytes
		if err := w.call(s.step.Merge, 0, 1); err != nil {
			return err
		}
	}
	return nil
}
