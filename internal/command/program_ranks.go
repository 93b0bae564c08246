package command

import (
	"context"
	"fmt"
	"time"

	"github.com/taco-go/taco/internal/cluster/distribute"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/lang/tree"
)

// runShared runs a program as one of several ranks.
func (in *invocation) runShared(ctx context.Context, j *job, cl *cluster) error {
	if in.asked() || len(in.edited) > 0 {
		return misusef("each rank plans its own kernels, so there is no one source to print, write or read; use those flags without mpiexec")
	}
	r := cl.rank(j.console, j.config.MemoryLimit, j.config.Threads)
	read := func(path string, options files.ReadOptions) (content[*distribute.Tensor], error) {
		data, err := r.Read(ctx, path, options)
		if err != nil {
			return content[*distribute.Tensor]{}, err
		}
		return content[*distribute.Tensor]{data.Dims, data.Open, data.Labels, data.Pack}, nil
	}
	operands, err := supplier[*distribute.Tensor]{j.env(), cl.locate, read, r.Adopt}.load(ctx, j, in.inputs, false)
	if err != nil {
		return err
	}
	if j, err = forOrders(j, operands, (*distribute.Tensor).Order); err != nil {
		return err
	}
	o, tensors, err := j.evaluateShared(ctx, r, operands)
	if err != nil {
		return err
	}
	if cl.Rank > 0 {
		o.times = nil // the first rank reports them
	}
	return in.report(ctx, j, o, amongRanks{r, tensors})
}

// evaluateShared is evaluate for ranks. A repetition lasts until the slowest one is done.
func (j *job) evaluateShared(ctx context.Context, r *distribute.Rank, operands map[string]*distribute.Tensor) (o outcome, _ map[string]*distribute.Tensor, _ error) {
	traced := ctx
	if j.explain {
		r.Explain = func(text string) { fmt.Fprint(j.out, text) }
		traced = engine.WithTrace(ctx, engine.Trace{Plan: r.Explain})
	}
	if j.setup != nil {
		prepared, err := r.Evaluate(traced, j.setup, operands)
		if err != nil {
			return o, nil, err
		}
		operands = prepared.Tensors
	}
	before := j.engine.Stats().CompileTime
	e, err := r.Evaluate(traced, j.program, operands)
	if err != nil {
		return o, nil, err
	}
	o.compile, err = j.engine.Stats().CompileTime-before, r.Group.Barrier()
	for n := 0; err == nil && n < j.repeats; n++ {
		start := time.Now()
		err = e.Repeat(ctx)
		o.times = append(o.times, time.Since(start))
	}
	return o, e.Tensors, err
}

// amongRanks is the holder of a job that ranks share.
type amongRanks struct {
	rank    *distribute.Rank
	tensors map[string]*distribute.Tensor
}

func (h amongRanks) names() []string { return keys(h.tensors) }

func (h amongRanks) write(ctx context.Context, name, path string, options files.WriteOptions) error {
	if h.tensors[name] == nil {
		return tree.NoValue(name)
	}
	return h.rank.Write(ctx, path, h.tensors[name], options)
}

func (h amongRanks) view(name string) (string, error) {
	if h.tensors[name] == nil {
		return "", tree.NoValue(name)
	}
	return h.rank.View(h.tensors[name])
}
