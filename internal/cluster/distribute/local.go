package distribute

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// local is the share of a task that falls to this rank.
type local struct {
	spans    []span // of the divided index, by rank
	format   storage.Format
	program  *engine.Program
	operands engine.Tensors
	result   formats.Tensor
}

func (l *local) run(ctx context.Context) (*storage.Tensor, error) {
	err := l.program.RunInto(ctx, &l.result, l.operands)
	return opaque.Open(&l.result), err
}

// need is a slab of an operand for each rank.
type need struct {
	name    string // in the local program
	operand *Tensor
	mode    int
	spans   []span
}

// localise divides an index, and brings each rank what it needs of the operands.
func (e *Evaluation) localise(ctx context.Context, t task, p partition) (*local, error) {
	err := t.settleFormat()
	if err != nil {
		return nil, err
	}
	r, l := e.rank, &local{format: *t.spec.Format, operands: engine.Tensors{}}
	if l.spans, err = r.spansOf(t, p.v); err != nil {
		return nil, err
	}
	var needs []need
	checked := t.shifted(p.v, l.spans[r.Group.Rank], func(access *tree.Node) (string, int, span) {
		n := t.needOf(access, p.v, l.spans, &needs)
		return n.name, n.mode, n.spans[r.Group.Rank]
	})
	if s := t.spec.Schedule; s != nil && (len(s.Precomputes) > 0 || p.v != nil && s.Index(p.v).Extent != 0) {
		e.unschedule(&t, "precompute and bound speak of whole operands, and each rank has a slab")
	}
	description := describe(t, p, l.spans, needs)
	if l.program = e.derive(t, checked, description); r.Explain != nil {
		r.Explain(description)
	}
	for _, n := range needs {
		fetch := func(context.Context) error {
			slab, err := r.slab(n.operand, n.mode, n.spans)
			if err == nil && n.operand.suits && !e.computed[n.operand] && !e.silent && slab.Order() > 0 && slab.Format.Kind(slab.Order()-1).HasCrd() {
				slab, err = slab.Convert(r.env(), storage.Auto(slab.Order()))
			}
			if err != nil {
				return fmt.Errorf("partitioning %s: %w", n.name, err)
			}
			l.operands[n.name] = opaque.Seal[formats.Tensor](slab)
			return nil
		}
		// Placing an input belongs to loading it, and is not repeated.
		if e.computed[n.operand] {
			e.steps = append(e.steps, fetch)
		}
		if err := fetch(ctx); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// derive prepares this rank's share of a task. It keeps the plans of an earlier iteration that was partitioned alike.
func (e *Evaluation) derive(t task, checked *tree.Program, partition string) *engine.Program {
	const kept = 256
	key := fmt.Appendf(nil, "%p %s %v %v %v %v", t.statement, partition, checked.Statements[0].Body, t.extents, *t.spec.Format, t.spec.Type)
	program, known := e.derived.Get(key)
	if !known {
		program = e.program.Derive(checked, t.spec)
		e.derived.Put(key, program, kept)
	}
	return program
}

// spansOf cuts v's extent by the entries of the operands that v divides.
func (r *Rank) spansOf(t task, v *tree.Var) ([]span, error) {
	if v == nil {
		return make([]span, r.Group.Size), nil
	}
	var samples []sample
	var present []span // those of the largest operand that could stay where it is
	var largest float64
	for _, access := range accesses(t.body) {
		mode, _ := t.cutMode(access, v, r.Group.Size)
		if !access.Free.Has(v) {
			continue
		}
		operand, x := t.values[access.Tensor], access.Indices[mode]
		term, ok := x.Term(v)
		if !ok {
			continue
		}
		for _, s := range r.sampleTensor(operand, mode) {
			if s.Coordinate = (s.Coordinate - offsetOf(x)) / slope(term); s.Coordinate >= 0 && s.Coordinate < t.extents[v.ID] {
				samples = append(samples, s)
			}
		}
		if x.Whole && mode == operand.mode && operand.spans != nil && operand.bytes() >= largest {
			present, largest = operand.spans, operand.bytes()
		}
	}
	return r.balance(samples, t.extents[v.ID], present)
}

// needOf returns what the ranks need for an access, and adds it to needs if it is new.
func (t task) needOf(access *tree.Node, v *tree.Var, spans []span, needs *[]need) need {
	n := need{name: access.Tensor.Name, operand: t.values[access.Tensor], spans: make([]span, len(spans))}
	n.mode, _ = t.cutMode(access, v, len(spans))
	for rank := 0; len(access.Indices) > 0 && rank < len(spans); rank++ {
		n.spans[rank] = span{0, n.operand.dims[n.mode]}
		if x := access.Indices[n.mode]; x.Pick == nil {
			n.spans[rank] = t.reach(x, v, spans[rank]).within(n.spans[rank])
		}
	}
	for _, known := range *needs {
		if known.operand == n.operand && known.mode == n.mode && slices.Equal(known.spans, n.spans) {
			return known
		}
	}
	for slices.ContainsFunc(*needs, func(known need) bool { return known.name == n.name }) {
		n.name += "_"
	}
	*needs = append(*needs, n)
	return n
}

// describe says in words how a task is partitioned.
func describe(t task, p partition, spans []span, needs []need) string {
	var text strings.Builder
	if p.v == nil {
		return fmt.Sprintf("%s\n  has no index to partition: each rank computes this one value\n", t.text)
	}
	fmt.Fprintf(&text, "%s\n  partitioned on %s among %d ranks: %s\n", t.text, p.v.Name, len(spans), strings.Trim(fmt.Sprint(spans), "[]"))
	for _, n := range needs {
		if len(n.operand.dims) == 0 || allWhole(n.spans, n.operand.dims[n.mode]) {
			fmt.Fprintf(&text, "  %s is replicated\n", n.name)
		} else {
			fmt.Fprintf(&text, "  %s is cut into slabs along mode %d\n", n.name, n.mode)
		}
	}
	if p.op != nil {
		fmt.Fprintf(&text, "  the ranks' partial results are combined by %s\n", tree.ReductionName(p.op))
	}
	if len(t.free) > 0 {
		fmt.Fprintf(&text, "  %s stays distributed\n", t.result.Name)
	}
	return text.String() + "on rank 0: "
}
