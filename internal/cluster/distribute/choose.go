package distribute

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file chooses the index on which to partition a task. The cost of a choice is
// the bytes that one rank comes to hold.

// The costs of a byte that is not simply read where it lies.
const (
	costResorted = 3 // listed as an entry, sent, and packed again
	costPartial  = 2 // written as a partial result, and then combined
)

// partition is a way to divide a task.
type partition struct {
	v *tree.Var // nil if there is no index to divide
	// If v is reduced over, each rank computes a partial value of node, and op combines those.
	node *tree.Node
	op   *scalar.Op
}

// choose returns the cheapest partition, and the earliest of equally cheap ones.
func (t task) choose(ranks int) partition {
	best, least := partition{}, math.Inf(1)
	consider := func(p partition, cost float64) {
		// What is left undivided costs time even where it holds no data.
		if cost += t.fraction(p.v, ranks); cost < least && !t.body.RunsAlong(p.v) {
			best, least = p, cost
		}
	}
	for _, v := range t.free {
		consider(partition{v: v}, t.cost(t.body, v, ranks))
	}
	t.body.Walk(func(n *tree.Node) {
		if n.Kind != tree.Reduce {
			return
		}
		node, _ := t.widest(t.body, n)
		read := t.reading(node)
		partial := min(t.volume(node), costPartial*read)
		for _, v := range n.Vars {
			consider(partition{v, node, n.Op}, t.cost(node, v, ranks)+costPartial*partial+(t.reading(t.body)-read)/float64(ranks))
		}
	})
	return best
}

// fraction returns the part of v's extent that a rank gets.
func (t task) fraction(v *tree.Var, ranks int) float64 {
	extent := float64(max(t.extents[v.ID], 1))
	return math.Ceil(extent/float64(ranks)) / extent
}

// reading returns the bytes in the operands under n.
func (t task) reading(n *tree.Node) (bytes float64) {
	for _, access := range accesses(n) {
		bytes += t.values[access.Tensor].bytes()
	}
	return bytes
}

// volume returns the bytes that n's values would take if they were dense.
func (t task) volume(n *tree.Node) float64 {
	volume := float64(n.Type.Size())
	for _, v := range n.Free.Filter(t.statement.Vars) {
		volume *= float64(t.extents[v.ID])
	}
	return volume
}

func (t task) cost(n *tree.Node, v *tree.Var, ranks int) (bytes float64) {
	for _, access := range accesses(n) {
		_, share := t.cutMode(access, v, ranks)
		bytes += share * t.values[access.Tensor].bytes()
	}
	return bytes
}

// cutMode returns the mode in which an operand is best cut when v is divided, and the
// cost for each of its bytes. Any mode is cut rather than none, since memory is the limit.
func (t task) cutMode(access *tree.Node, v *tree.Var, ranks int) (best int, least float64) {
	operand := t.values[access.Tensor]
	best, least = operand.mode, math.Inf(1)
	typical := span{}
	if v != nil {
		typical = span{0, (t.extents[v.ID] + int64(ranks) - 1) / int64(ranks)}
	}
	for mode, extent := range operand.dims {
		x, share := access.Indices[mode], 1.0
		if x.Pick == nil {
			share = float64(t.reach(x, v, typical).length()) / float64(max(extent, 1))
		}
		if share >= 1 {
			continue
		}
		if mode != operand.mode {
			share *= costResorted
		}
		if share < least {
			best, least = mode, share
		}
	}
	if math.IsInf(least, 1) {
		return best, 1
	}
	return best, least
}

// reach returns the coordinates that an affine index can take while v stays in a span.
func (t task) reach(x tree.Index, v *tree.Var, over span) span {
	least, greatest := offsetOf(x), offsetOf(x)
	for _, term := range x.Terms {
		values := span{0, t.extents[term.Var.ID]}
		if term.Var == v {
			values = over
		}
		if values.length() == 0 {
			return span{least + values.begin, least + values.begin}
		}
		first, last := slope(term)*values.begin, slope(term)*(values.end-1)
		least, greatest = least+min(first, last), greatest+max(first, last)
	}
	return span{least, greatest + 1}
}

// widest returns the node, from a reduction up to n, at which its partial results are
// best combined, and whether one above n could be too. Waiting for an enclosing
// reduction or a sparse mask makes them smaller.
func (t task) widest(n, reduction *tree.Node) (best *tree.Node, open bool) {
	if n == reduction {
		return n, true
	}
	children := n.Children()
	at := slices.IndexFunc(children, func(child *tree.Node) bool {
		return child.Any(func(part *tree.Node) bool { return part == reduction })
	})
	best, open = t.widest(children[at], reduction)
	others := slices.Delete(slices.Clone(children), at, at+1)
	switch {
	case open && n.Kind == tree.Reduce && n.Op == reduction.Op:
		return n, true
	case !open || n.Kind != tree.Apply || !distributes(n, reduction.Op):
		return best, false
	case slices.ContainsFunc(others, t.isSparse):
		return n, true
	}
	return best, true
}

// distributes reports whether applying n's operator to each partial result of a
// reduction by op is as good as applying it once, up to rounding.
func distributes(n *tree.Node, op *scalar.Op) bool {
	if op == scalar.Add {
		return n.Op == scalar.Multiply && n.Type == n.Type.Widened() || n.Op == scalar.Negative || n.Op.IsCast() && n.Type.IsInexact()
	}
	return n.Op.DistributesOver(op, n.Type)
}

func (t task) isSparse(n *tree.Node) bool {
	return n.Any(func(part *tree.Node) bool { return part.Reads() && !t.values[part.Tensor].local.Format.IsDense() })
}

// invariant returns a reduction under n that is small, and the same for every value of
// some variable around it, or nil. Left in place, it might be computed by every rank.
func (t task) invariant(n *tree.Node, around tree.VarSet) *tree.Node {
	if n.Kind == tree.Reduce {
		if n.Free != around && (n.Free == 0 || t.volume(n) <= t.reading(n)) {
			return n
		}
	}
	if n.Kind == tree.Reduce || n.IsAlong() {
		around |= tree.Set(n.Vars...)
	}
	for _, child := range n.Children() {
		if found := t.invariant(child, around); found != nil {
			return found
		}
	}
	return nil
}

// indivisible returns the access to an operand that outweighs all the others together,
// and that no index can divide because all of its coordinates are picked; or nil.
func (t task) indivisible() *tree.Node {
	for _, access := range accesses(t.body) {
		picked := len(access.Indices) > 0 && !slices.ContainsFunc(access.Indices, func(x tree.Index) bool { return x.Pick == nil })
		if picked && 2*t.values[access.Tensor].bytes() > t.reading(t.body) {
			return access
		}
	}
	return nil
}
