package distribute

import (
	"context"
	"slices"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// combiner joins the ranks' partial results of a reduction. Each rank gets one span of
// all of them, and merges those in a fixed order, so that a run can be repeated to the bit.
type combiner struct {
	*Rank
	op     *scalar.Op
	dims   []int64
	format storage.Format
	spans  []span // of the first level, by rank; nil until the first partial results are known
	// pair is the statement result = op(left, right). The engine thus deals with every
	// operator, format and fill.
	pair *engine.Program
}

func (e *Evaluation) newCombiner(t task, op *scalar.Op, format storage.Format) *combiner {
	c := &combiner{Rank: e.rank, op: op, format: format}
	order, elem := len(t.free), t.body.Type
	left, right := &tree.Tensor{Name: "left", Order: order, Input: true}, &tree.Tensor{Name: "right", Slot: 1, Order: order, Input: true}
	s := &tree.Statement{Result: &tree.Tensor{Name: t.result.Name, Slot: 2, Order: order}, Reads: []*tree.Tensor{left, right}}
	for mode, v := range t.free {
		c.dims = append(c.dims, t.extents[v.ID])
		s.Vars = append(s.Vars, &tree.Var{Name: v.Name, ID: mode, Walks: []tree.Mode{{Tensor: left, Mode: mode}, {Tensor: right, Mode: mode}}})
	}
	s.Free, s.Body = s.Vars, tree.Call(op, tree.Read(left, elem, s.Vars), tree.Read(right, elem, s.Vars))
	c.pair = e.program.Derive(&tree.Program{Tensors: []*tree.Tensor{left, right, s.Result}, Statements: []*tree.Statement{s}}, plan.Spec{Format: &format, Type: elem})
	return c
}

// combine returns the whole reduction. A rank with nothing to reduce passes nil.
func (c *combiner) combine(ctx context.Context, partial *storage.Tensor) (*Tensor, error) {
	env := c.env()
	pieces, err := c.cut(env, partial)
	if err != nil {
		return nil, err
	}
	if pieces, err = c.exchange(env.Budget, pieces, c.format); err != nil {
		return nil, err
	}
	merged, err := c.merge(engine.WithTrace(ctx, engine.Trace{}), pieces)
	switch {
	case err != nil:
		return nil, err
	case len(c.dims) == 0:
		return Replicated(merged), nil
	}
	return c.distributed(merged, c.format.Mode(0), c.spans)
}

// cut returns the piece of a partial result that goes to each rank.
func (c *combiner) cut(env storage.Env, partial *storage.Tensor) (pieces []*storage.Tensor, err error) {
	pieces = slices.Repeat([]*storage.Tensor{partial}, c.Group.Size)
	if len(c.dims) == 0 {
		return pieces, nil
	}
	mode := c.format.Mode(0)
	if c.spans == nil {
		var samples []sample
		if partial != nil {
			samples = c.sampleMode(partial, mode, span{0, partial.Stored()})
		}
		c.spans, err = c.balance(samples, c.dims[mode], nil)
	}
	for rank := 0; err == nil && partial != nil && rank < len(pieces); rank++ {
		pieces[rank], err = cut(env, partial, mode, c.spans[rank])
	}
	return pieces, err
}

// merge works by halves, so that an entry is copied once for each doubling of the ranks.
func (c *combiner) merge(ctx context.Context, pieces []*storage.Tensor) (*storage.Tensor, error) {
	if len(pieces) == 1 {
		return pieces[0], nil
	}
	left, err := c.merge(ctx, pieces[:len(pieces)/2])
	if err != nil {
		return nil, err
	}
	right, err := c.merge(ctx, pieces[len(pieces)/2:])
	if err != nil {
		return nil, err
	}
	result, err := c.pair.Run(ctx, engine.Tensors{"left": opaque.Seal[formats.Tensor](left), "right": opaque.Seal[formats.Tensor](right)})
	if err != nil {
		return nil, err
	}
	merged := opaque.Open(result)
	if c.format.IsDense() {
		// The engine has no use for a dense result's fill, but a read outside it does.
		merged.Fill = c.op.Eval(left.Fill, right.Fill).Convert(merged.Type())
	}
	return merged, nil
}
