package planner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/relation"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// catalog holds what is known of a statement's tensors and variables.
type catalog struct {
	*plan.Problem
	*sparsity.Analysis
	tensors map[*tree.Tensor]*tensor
	extents []amount // by variable ID
	// An extent is affordable if an array of that length is no burden beside the operands.
	affordable     tree.VarSet
	mostAffordable int64

	measured       bool              // the actual sizes come from Problem.Measure
	ordersByActual bool              // some order of contraction was chosen by them
	written        map[*tree.Var]int // the place of each sum, from the inside out, as the user wrote them

	copies     map[copyKey]*tensor
	precompute map[*tree.Tensor]schedule.Precompute // what a schedule asks of each tree.Ahead node
	workspaces map[*tree.Node]amount                // the terms of each
	hashes     map[*tree.Node]bool                  // whether each is a hash table
	widths     map[widthKey]amount
	err        error // the first one
}

// tensor is an operand, a temporary, or a copy of one in another format.
type tensor struct {
	*plan.Tensor
	levels []levelSize
	// A copy is made from source, just before the first step that reads it.
	source      *tensor
	sourceModes []int   // the source's mode for each of its own; nil if they are the same
	only        *tensor // as in plan.Restore
	flip        uint64
	triangle    storage.Pair // as in storage.Conversion
	// stored is how a mapped operand really lies. Its own layout is that of its plain copy.
	stored *plan.Layout
	isJoin bool // it is a stored relation
}

// levelSize holds a level's sizes.
type levelSize struct {
	extent, positions, fiber amount
	// These two are of its mode, whatever the order of the levels, and for the operands at hand.
	distinct float64 // the coordinates in use
	degree   float64 // the entries that share one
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
	c := &catalog{Problem: problem, tensors: map[*tree.Tensor]*tensor{}, mostAffordable: smallExtent, written: map[*tree.Var]int{},
		copies: map[copyKey]*tensor{}, precompute: map[*tree.Tensor]schedule.Precompute{}, workspaces: map[*tree.Node]amount{}, hashes: map[*tree.Node]bool{}, widths: map[widthKey]amount{}}
	c.Analysis = sparsity.New(func(ref *tree.Tensor) *plan.Layout { return &c.tensors[ref].Layout }, relation.NewSolver(c.classOf))
	for n, ref := range problem.Statement.Reads {
		layout := problem.Operands[n]
		c.tensors[ref] = &tensor{Tensor: &plan.Tensor{Name: ref.Name, Index: n, Ref: ref, Layout: layout,
			Invariant: problem.Invariant>>n&1 != 0, Ones: problem.Ones>>n&1 != 0}, levels: operandSizes(layout)}
		if layout.Format.IsMapped() {
			c.tensors[ref].seeAsPlain()
		}
		for _, level := range c.tensors[ref].Levels {
			c.mostAffordable = max(c.mostAffordable, min(level.Positions+2, 62).Bound())
		}
	}
	var sparse tree.VarSet // the variables that run over a sparse tensor or a vector
	problem.Statement.Body.Walk(func(n *tree.Node) {
		for _, x := range n.Indices {
			if !c.tensors[n.Tensor].Format.IsDense() || len(n.Indices) == 1 {
				sparse |= x.Free()
			}
		}
	})
	for _, v := range problem.Statement.Vars {
		bound := c.Extents[v.ID].Bound()
		extent := amount{typicalRank, float64(bound)}
		if sparse.Has(v) || bound > c.mostAffordable {
			extent.typical = typicalExtent
		}
		c.setExtent(v, extent)
	}
	return c
}

// classOf returns that of a variable's extent, or of an operand's.
func (c *catalog) classOf(extent *tree.Node) (plan.Class, bool) {
	if extent.Kind == tree.Length {
		return c.Extents[extent.Vars[0].ID], true
	}
	if t := c.tensors[extent.Tensor]; t != nil {
		return t.Extent(extent.Mode), true
	}
	return 0, false
}

// setExtent records the next variable's extent.
func (c *catalog) setExtent(v *tree.Var, extent amount) {
	if c.extents = append(c.extents, extent); c.Extents[v.ID].Bound() <= c.mostAffordable {
		c.affordable |= tree.Set(v)
	}
}

// addVar gives the statement one more variable, which runs over a mode. It returns nil if
// there is no room for one.
func (c *catalog) addVar(name, role string, over tree.Mode, class plan.Class, extent amount) *tree.Var {
	problem, s := *c.Problem, *c.Statement
	if len(s.Vars) == tree.MaxVars {
		return nil
	}
	v := &tree.Var{Name: name, ID: len(s.Vars), Walks: []tree.Mode{over}, Role: role}
	for n := 2; slices.ContainsFunc(s.Vars, func(other *tree.Var) bool { return other.Name == v.Name }); n++ {
		v.Name = fmt.Sprint(name, n)
	}
	s.Vars = append(slices.Clip(s.Vars), v)
	problem.Statement, problem.Extents = &s, append(slices.Clip(problem.Extents), class)
	c.Problem = &problem
	c.setExtent(v, extent)
	return v
}

func operandSizes(layout plan.Layout) []levelSize {
	sizes, positions := make([]levelSize, len(layout.Levels)), 1.0
	for n, l := range layout.Levels {
		fiber := float64(typicalExtent)
		if !level.Of(layout.Format, n).Properties().Full {
			if fiber /= 2; n > 0 {
				fiber = float64(typicalFiber * (len(sizes) - 1) * (len(sizes) - 1))
			}
		}
		positions *= fiber
		sizes[n] = levelSize{
			extent:    amount{typicalExtent, float64(l.Extent.Bound())},
			positions: amount{positions, orOne(float64(l.Positions.Bound()))},
			fiber:     amount{fiber, orOne(float64(l.Longest.Bound()))},
			distinct:  math.Inf(1),
			degree:    math.Inf(1),
		}
	}
	return sizes
}

// orOne counts an empty operand as having one entry. With none, every nest that read it
// would look free, though its outer loops still run.
func orOne(count float64) float64 { return max(count, 1) }

// measure replaces the bounds on the operands by their statistics, and reports whether that is news.
func (c *catalog) measure() bool {
	if c.Measure == nil || c.measured {
		return false
	}
	statistics := c.Measure()
	for id, extent := range statistics.Extents {
		c.extents[id].actual = extent.Value()
	}
	for n, levels := range statistics.Operands {
		if t := c.tensors[c.Statement.Reads[n]]; t.stored != nil && levels != nil {
			t.measureAsPlain(levels)
			continue
		}
		for l, measured := range levels {
			size := &c.tensors[c.Statement.Reads[n]].levels[l]
			size.extent.actual, size.positions.actual, size.fiber.actual = measured.Extent.Value(), orOne(measured.Positions.Value()), orOne(measured.Fiber.Value())
			size.distinct, size.degree = orOne(measured.Distinct.Value()), orOne(measured.Degree.Value())
		}
	}
	c.measured = true
	clear(c.copies) // their sizes came from the bounds
	clear(c.widths)
	return true
}

func (c *catalog) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// cancelled reports whether the caller has given up. Every search then ends as soon as it can.
func (c *catalog) cancelled() bool { return c.Context != nil && c.Context.Err() != nil }

func (c *catalog) failure() error {
	if c.cancelled() {
		return context.Cause(c.Context)
	}
	return cmp.Or(c.err, c.Err())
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
func (t *tensor) original() *tensor { return cmp.Or(t.source, t) }

func (t *tensor) entries() amount {
	if len(t.levels) == 0 {
		return same(1)
	}
	return t.levels[len(t.levels)-1].positions
}

// levelOf returns the level that holds a mode.
func (t *tensor) levelOf(mode int) int { return t.Format.LevelOf(mode) }

// modeSize is what is known of a mode of a tensor that is yet to be stored.
type modeSize struct {
	class            plan.Class // of its extent
	extent           amount
	distinct, degree float64 // as in levelSize
}

func (t *tensor) modeSizes() []modeSize {
	modes := make([]modeSize, len(t.levels))
	for l, size := range t.levels {
		modes[t.Format.Mode(l)] = modeSize{t.Levels[l].Extent, size.extent, size.distinct, size.degree}
	}
	return modes
}

// sizesOf returns those of a tensor's levels, if it has so many entries.
func sizesOf(format storage.Format, modes []modeSize, entries amount) []levelSize {
	sizes, positions, longest := make([]levelSize, len(modes)), same(1), entries.actual
	for l := range sizes {
		mode := modes[format.Mode(l)]
		size := levelSize{mode.extent, positions.times(mode.extent), mode.extent, mode.distinct, mode.degree}
		if !level.Of(format, l).Properties().Full {
			size.fiber.actual = min(size.fiber.actual, mode.distinct, longest)
			size.positions = size.positions.least(entries)
			size.positions.actual = min(size.positions.actual, positions.actual*size.fiber.actual)
			size.fiber.typical = max(1, size.positions.typical/positions.typical)
		}
		sizes[l], positions, longest = size, size.positions, min(longest, mode.degree)
	}
	return sizes
}

// declare adds a tensor with so many entries. A temporary has no name until the plan is assembled.
func (c *catalog) declare(name string, layout plan.Layout, modes []modeSize, entries amount) *tensor {
	t := &tensor{Tensor: &plan.Tensor{Name: name, Ref: &tree.Tensor{Name: name, Order: len(modes)}, Layout: layout}, levels: sizesOf(layout.Format, modes, entries)}
	t.Levels = make([]plan.Level, len(modes))
	for l, size := range t.levels {
		t.Levels[l] = plan.Level{Extent: modes[layout.Format.Mode(l)].class, Positions: size.positions.class(), Longest: size.fiber.class()}
		if level.IsStepped(layout.Format, l) {
			t.Levels[l].Crd = storage.CoordinateType(t.Levels[l].Extent.Bound())
		}
	}
	c.tensors[t.Ref] = t
	return t
}

// copyOf returns t in another format, and perhaps with some modes reversed.
func (c *catalog) copyOf(t *tensor, format storage.Format, flip uint64) *tensor {
	key := copyKey{t, format, flip}
	if c.copies[key] == nil {
		copied := c.declare("", plan.Layout{Format: format, Type: t.Type, Fill: t.Fill}, t.modeSizes(), t.entries())
		copied.source, copied.flip, c.copies[key] = t, flip, copied
		copied.Invariant, copied.Ones = t.Invariant, t.Ones && !format.IsDense() && !format.HasBlocks()
		copied.Kept = !t.Invariant && flip == 0 && !format.IsDense() && c.isSteady(t)
	}
	return c.copies[key]
}
