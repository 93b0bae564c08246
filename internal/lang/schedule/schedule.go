// Package schedule reads the scheduling language, and works out what its commands
// ask of each index of a statement. The planner heeds the order of the loops and what
// is to be computed ahead; all the rest are rewrites of the nests that it chooses.
//
// A command never changes a result. split, divide and pos only cut an index's range
// into tiles, which any loop can be confined to; reorder only constrains the
// planner, which stores anew whatever operand disagrees.
package schedule

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
)

// Schedule is what the commands ask of one statement. The nil Schedule asks nothing.
type Schedule struct {
	Commands    []string // those that apply to the statement
	Fusions     []*Fusion
	Precomputes []Precompute
	Inserts     bool // count a sparse result exactly before writing it

	fuses   bool
	indices map[string]*Index
	loops   map[string]*Loop // by their present names
	order   [][2]*Loop       // the first of each pair lies outside the second
}

// Index is what is asked of the loops over one index of the notation.
type Index struct {
	Loops   []*Loop // its tiles from the outside in, and last the loop that binds it
	Leader  string  // the tensor whose positions that loop is to count
	Merge   Merge
	Threads Choice
	Vector  Choice
	Extent  int64 // promised by bound, or 0
}

// Merge is a way to step through several sparse fibers at once.
type Merge uint8

// The ways to merge. The zero Merge leaves it to the compiler.
const (
	TwoFinger Merge = iota + 1
	Gallop
)

// Choice is yes or no; the zero Choice leaves it to the compiler.
type Choice int8

// The choices.
const (
	No  Choice = -1
	Yes Choice = 1
)

// Loop is one loop of a scheduled nest.
type Loop struct {
	Name string
	// A tile covers Size values, or with Divides, one of Size equal parts. With
	// Positions it counts that tensor's entries instead of coordinates.
	Size      int64
	Divides   bool
	Positions string
	Unroll    int64 // the copies of its body, or 0

	index  string  // of the notation; "" for a fused loop
	parts  []*Loop // of a fused loop: those that it stands for in an order
	fusion *Fusion // that a fused loop or its tile belongs to
}

// Fusion joins perfectly nested loops into one.
type Fusion struct {
	Parts []*Loop // from the outside in
	Loops []*Loop // its own tiles from the outside in, and last the loop itself
}

// Precompute asks for a part of the expression to be computed ahead.
type Precompute struct {
	Command string
	Part    *tree.Node // untyped, and over tensors and variables of its own: only their names count
	Over    []string
	Name    string
}

var unscheduled Index

// Index returns what is asked of a variable.
func (s *Schedule) Index(v *tree.Var) *Index {
	if s == nil || s.indices[v.Name] == nil {
		return &unscheduled
	}
	return s.indices[v.Name]
}

// Orders reports whether any loop must lie outside another.
func (s *Schedule) Orders() bool { return s != nil && len(s.order) > 0 }

// Outside reports whether a must lie outside b.
func (s *Schedule) Outside(a, b *Loop) bool { return slices.Contains(s.order, [2]*Loop{a, b}) }

// Precedes reports whether the loop that binds v must lie outside the one that binds w.
func (s *Schedule) Precedes(v, w *tree.Var) bool {
	return s.Orders() && s.Outside(s.binding(v.Name), s.binding(w.Name))
}

// Encloses reports whether a tile must lie outside the loop that binds v.
func (s *Schedule) Encloses(tile *Loop, v *tree.Var) bool { return s.Outside(tile, s.binding(v.Name)) }

func (s *Schedule) binding(index string) *Loop {
	if s.indices[index] == nil {
		return nil
	}
	loops := s.indices[index].Loops
	return loops[len(loops)-1]
}

// Flattens reports whether the loops must form one perfect nest: because some are
// fused, or because a tile is parted from its own loop by another index's.
func (s *Schedule) Flattens() bool {
	if s == nil {
		return false
	}
	return s.fuses || slices.ContainsFunc(s.order, func(pair [2]*Loop) bool {
		tile, other := pair[0], pair[1]
		return tile.Size > 0 && tile.index != other.index && !s.Outside(s.binding(tile.index), other)
	})
}
