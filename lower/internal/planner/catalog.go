package planner

import (
	"fmt"
	"math/bits"

	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// catalog holds what is known of a statement's tensors and variables.
type catalog struct {
	*plan.Problem
	tensors map[*tree.Tensor]*tensor
	extents []amount    // by variable ID
	paid    tree.VarSet // the variables whose extent may size an array
	payable int64       // the greatest such extent
	*sparsity.Analysis
	copies  map[copyKey]*tensor
	markers map[*tree.Tensor]schedule.Precompute
	err     error // the first one
}

// tensor is an operand, a temporary, or a copy of one in another format.
type tensor struct {
	*plan.Tensor
	levels []levelSize
	// A copy is made from source, just before the first step that reads it.
	source      *tensor
	sourceModes []int // the source's mode for each of its own; nil if they are the same
	flip        uint64
}

// levelSize holds upper bounds on a level's sizes.
type levelSize struct {
	extent, positions, longest amount
	crowd                      float64 // the entries that share a coordinate; 0 if it is not known
}

type copyKey struct {
	source *tensor
	format storage.Format
	flip   uint64
}

// The sizes that a typical problem is taken to have.
const (
	typicalExtent = 1 << 14 // of a sparse tensor's mode
	typicalRank   = 64      // of a mode that only dense tensors have
	typicalFiber  = 8       // times the square of the order less one
)

// smallExtent is an extent that costs too little to worry about.
const smallExtent = 1 << 20

func newCatalog(problem *plan.Problem) *catalog {
	c := &catalog{Problem: problem, tensors: map[*tree.Tensor]*tensor{}, copies: map[copyKey]*tensor{},
		markers: map[*tree.Tensor]schedule.Precompute{}, payable: smallExtent}
	c.Analysis = sparsity.New(func(ref *tree.Tensor) *plan.Layout { return &c.tensors[ref].Layout })
	for n, ref := range problem.Statement.Reads {
		layout := problem.Operands[n]
		c.tensors[ref] = &tensor{Tensor: &plan.Tensor{Name: ref.Name, Index: n, Ref: ref, Layout: layout}}
		for _, level := range layout.Levels {
			c.payable = max(c.payable, min(level.Positions+2, 62).Bound())
		}
	}
	var sparse tree.VarSet
	problem.Statement.Body.Walk(func(n *tree.Node) {
		for _, x := range n.Indices {
			if !c.tensors[n.Tensor].Format.IsDense() || len(n.Indices) == 1 {
				sparse |= x.Free()
			}
		}
	})
	for _, v := range problem.Statement.Vars {
		c.measure(v, sparse.Has(v))
	}
	for _, t := range c.tensors {
		t.levels = operandSizes(t.Layout)
	}
	return c
}

// measure records the next variable's extent. A sparse one runs over a sparse tensor or a vector.
func (c *catalog) measure(v *tree.Var, sparse bool) {
	bound := c.Extents[v.ID].Bound()
	extent := both(typicalRank, float64(bound))
	if sparse || bound > c.payable {
		extent.typical = typicalExtent
	}
	if c.extents = append(c.extents, extent); bound <= c.payable {
		c.paid |= tree.Set(v)
	}
}

func operandSizes(layout plan.Layout) []levelSize {
	sizes, positions := make([]levelSize, len(layout.Levels)), 1.0
	for n, level := range layout.Levels {
		longest := float64(typicalExtent)
		if !layout.Format.Kind(n).Full() {
			if longest /= 2; n > 0 {
				longest = float64(typicalFiber * (len(sizes) - 1) * (len(sizes) - 1))
			}
		}
		positions *= longest
		sizes[n] = levelSize{
			extent:    both(typicalExtent, float64(level.Extent.Bound())),
			positions: both(positions, float64(level.Positions.Bound())),
			longest:   both(longest, float64(level.Longest.Bound())),
		}
	}
	return sizes
}

// measureCrowds sharpens the operands' bounds, and reports whether it could.
func (c *catalog) measureCrowds() bool {
	if c.Crowds == nil {
		return false
	}
	crowds := c.Crowds()
	for _, ref := range c.Statement.Reads {
		for level := range c.tensors[ref].levels {
			c.tensors[ref].levels[level].crowd, crowds = float64(crowds[0].Bound()), crowds[1:]
		}
	}
	return true
}

func (c *catalog) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *catalog) extent(v *tree.Var) amount { return c.extents[v.ID] }

// volume returns the number of coordinates over a set of variables.
func (c *catalog) volume(vars tree.VarSet) amount {
	volume := same(1)
	for ; vars != 0; vars &= vars - 1 {
		volume = volume.times(c.extents[bits.TrailingZeros64(uint64(vars))])
	}
	return volume
}

// original returns the tensor of which t is a copy, or t.
func (t *tensor) original() *tensor {
	if t.source != nil {
		return t.source
	}
	return t
}

func (t *tensor) entries() amount {
	if len(t.levels) == 0 {
		return same(1)
	}
	return t.levels[len(t.levels)-1].positions
}

// declare adds a tensor with at most so many entries, given each mode's extent.
func (c *catalog) declare(name string, layout plan.Layout, extents []amount, entries amount) *tensor {
	t := &tensor{Tensor: &plan.Tensor{Name: name, Layout: layout, Ref: &tree.Tensor{Name: name, Order: len(extents)}}}
	t.Levels = nil
	positions := same(1)
	for level, mode := range layout.Format.Modes() {
		size := levelSize{extent: extents[mode], positions: positions.times(extents[mode]), longest: extents[mode]}
		described := plan.Level{Extent: size.extent.class()}
		if !layout.Format.Kind(level).Full() {
			size.positions, size.longest = size.positions.least(entries), size.longest.least(entries)
			size.longest.typical = max(1, size.positions.typical/positions.typical)
			described.Crd = storage.CoordinateType(described.Extent.Bound())
		}
		described.Positions, described.Longest, positions = size.positions.class(), size.longest.class(), size.positions
		t.levels, t.Levels = append(t.levels, size), append(t.Levels, described)
	}
	c.tensors[t.Ref] = t
	return t
}

// copyOf returns t with its modes in another order, and perhaps some reversed.
func (c *catalog) copyOf(t *tensor, modes []int, flip uint64) *tensor {
	extents, first := make([]amount, len(modes)), storage.Compressed
	for level, size := range t.levels {
		extents[t.Format.Mode(level)] = size.extent
	}
	if len(modes) > 1 && extents[modes[0]].actual <= max(smallExtent, 4*t.entries().actual, t.levels[0].positions.actual) {
		first = storage.Dense
	}
	key := copyKey{t, storage.RowsOf(first, len(modes), modes...), flip}
	if c.copies[key] == nil {
		copied := c.declare(t.Name+"t", plan.Layout{Format: key.format, Type: t.Type, Fill: t.Fill}, extents, t.entries())
		copied.source, copied.flip, c.copies[key] = t, flip, copied
	}
	return c.copies[key]
}
