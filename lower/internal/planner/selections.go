package planner

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file plans a query on a matrix that grows by rows. Where its entries matter only in the columns
// that a sparse vector has, a copy of just those is read in its place. The matrix keeps an index for that.

// orSelected returns the route that reads such copies, if that is cheaper than the best so far.
func (c *catalog) orSelected(best route, target request, body *tree.Node) route {
	if c.Grown == 0 || target.recurs || c.Schedule != nil {
		return best
	}
	s := selection{catalog: c}
	other := shared(s.rewrite(body), map[*tree.Tensor][]*tree.Node{})
	if len(s.copies) == 0 {
		return best
	}
	r, gathering := c.typicalOrFitted(target, other), 0.0
	for _, copied := range s.copies {
		gathering += costStep + costSelect*copied.entries().actual
	}
	if c.beats(r.cost().actual+gathering, best.cost().actual, stepMargin) {
		return r
	}
	return best
}

// selection holds the copies that one body has come to read.
type selection struct {
	*catalog
	copies []*tensor
}

// rewrite narrows the matrices in each expression that is its fill wherever some vector has no entry.
func (s *selection) rewrite(n *tree.Node) *tree.Node {
	if n = n.Map(s.rewrite); n.Kind != tree.Apply || !s.Sparsity(n).Known() {
		return n
	}
	support := s.Sparsity(n).Support
	for _, fact := range support.Atoms() {
		if s.isSelector(fact) && fact.Node.Free.Within(n.Free) && support.Needs(fact) {
			n = s.narrow(n, fact.Node)
		}
	}
	return n
}

func (s *selection) isSelector(fact sparsity.Fact) bool {
	n := fact.Node
	return fact.IsEntry() && len(n.Indices) == 1 && n.Indices[0].Whole && slices.Contains(s.Statement.Reads, n.Tensor) &&
		s.tensors[n.Tensor].stored == nil && s.tensors[n.Tensor].Format == storage.Uniform(storage.Compressed, 1)
}

// narrow redirects the reads in n whose column is the selector's coordinate. An operator along an index needs the others too.
func (s *selection) narrow(n, selector *tree.Node) *tree.Node {
	if n.IsAlong() {
		return n
	}
	n = n.Map(func(child *tree.Node) *tree.Node { return s.narrow(child, selector) })
	at := slices.Index(s.Statement.Reads, n.Tensor)
	if n.Kind != tree.Access || at < 0 || s.Grown>>at&1 == 0 {
		return n
	}
	if t := s.tensors[n.Tensor]; n.Indices[t.Format.Mode(1)].Same(selector.Indices[0]) {
		return redirected(n, s.columnsOf(t, s.tensors[selector.Tensor]))
	}
	return n
}

// columnsOf returns the copy of a matrix that has the columns where a vector has entries.
func (s *selection) columnsOf(t, vector *tensor) *tensor {
	const popularity = 8 // of a column that is asked for, beside the average one
	if at := slices.IndexFunc(s.copies, func(other *tensor) bool { return other.source == t && other.only == vector }); at >= 0 {
		return s.copies[at]
	}
	modes, columns := t.modeSizes(), t.Format.Mode(1)
	entries := t.entries().least(t.entries().over(modes[columns].extent).times(vector.entries()).scaled(popularity)).most(same(1))
	modes[columns].distinct = min(modes[columns].distinct, vector.entries().actual)
	copied := s.declare("", plan.Layout{Format: t.Format.Columns(), Type: t.Type, Fill: t.Fill}, modes, entries)
	copied.source, copied.only, copied.Ones = t, vector, t.Ones
	s.copies = append(s.copies, copied)
	return copied
}
