package distribute

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// span is the coordinates from begin up to end.
type span struct{ begin, end int64 }

func (s span) length() int64 { return s.end - s.begin }

// within returns the part of s inside other, which is an empty span inside other if there is none.
func (s span) within(other span) span {
	begin := min(max(s.begin, other.begin), other.end)
	return span{begin, max(min(s.end, other.end), begin)}
}

// from returns s in coordinates that count from origin.
func (s span) from(origin int64) span { return span{s.begin - origin, s.end - origin} }

func (s span) String() string { return fmt.Sprintf("%d:%d", s.begin, s.end) }

// tile reports whether spans cover an extent once, in order.
func tile(spans []span, extent int64) bool {
	next := int64(0)
	for _, s := range spans {
		if s.begin != next {
			return false
		}
		next = s.end
	}
	return next == extent
}

// Tensor is a tensor that every rank holds whole, or of which each holds a slab: the
// entries in a span of one mode, with coordinates that count from the span's start.
type Tensor struct {
	dims      []int64
	positions []int64 // of each level, over all ranks
	local     *storage.Tensor
	mode      int
	spans     []span // by rank, tiling the mode; nil if local is whole
	// reload returns any slab of the same mode without help from other ranks, as a
	// mapped file can. It may be nil.
	reload func(span) (*storage.Tensor, error)
	// structured is the whole in the format that was asked for, if that has parts.
	structured *storage.Tensor
	suits      bool // a rank keeps its slab in whichever format suits that
}

// Order returns the number of modes.
func (t *Tensor) Order() int { return len(t.dims) }

// Replicated returns the tensor of which every rank has the same copy.
func Replicated(whole *storage.Tensor) *Tensor {
	t := &Tensor{dims: whole.Dims, local: whole, positions: positionsOf(whole)}
	if whole.Order() > 0 {
		t.mode = whole.Format.Mode(0)
	}
	return t
}

func positionsOf(t *storage.Tensor) []int64 {
	positions := make([]int64, t.Order())
	for level := range positions {
		positions[level] = t.Positions(level)
	}
	return positions
}

// distributed returns the tensor whose slabs the ranks hold.
func (r *Rank) distributed(slab *storage.Tensor, mode int, spans []span) (*Tensor, error) {
	type census struct {
		Kind      string
		Positions []int64
	}
	mine := census{fmt.Sprintf("%v in format %v", slab.Type(), slab.Format), positionsOf(slab)}
	if !slab.Format.IsDense() && !slab.Fill.IsZero() {
		mine.Kind += " with fill " + slab.Fill.String()
	}
	all, err := ranks.Gather(r.Group, mine)
	if err != nil {
		return nil, err
	}
	t := &Tensor{dims: slices.Clone(slab.Dims), positions: make([]int64, slab.Order()), local: slab, mode: mode, spans: spans}
	t.dims[mode] = spans[len(spans)-1].end
	for rank, theirs := range all {
		if theirs.Kind != all[0].Kind {
			return nil, fmt.Errorf("rank 0 has a slab of %s, but rank %d one of %s", all[0].Kind, rank, theirs.Kind)
		}
		for level, count := range theirs.Positions {
			t.positions[level] = memory.Sum(t.positions[level], count)
		}
	}
	return t, nil
}

// stored returns the number of entries on all ranks.
func (t *Tensor) stored() int64 {
	if len(t.dims) == 0 {
		return 1
	}
	return t.positions[len(t.dims)-1]
}

// bytes estimates the size of the whole tensor.
func (t *Tensor) bytes() float64 {
	size := float64(t.stored()) * float64(t.local.Type().Size())
	for level, count := range t.positions {
		if t.local.Format.Kind(level).HasCrd() {
			size += 4 * float64(count)
		}
	}
	return size
}

// layout describes the whole tensor, as the planner would see it in one process.
func (t *Tensor) layout() plan.Layout {
	layout := plan.Layout{Format: t.local.Format, Type: t.local.Type(), Fill: t.local.Fill}
	for level, count := range t.positions {
		extent := t.dims[layout.Format.Mode(level)]
		described := plan.Level{Extent: plan.ClassOf(extent), Positions: plan.ClassOf(count), Longest: plan.ClassOf(extent)}
		if layout.Format.Kind(level).HasCrd() {
			described.Crd, described.Longest = storage.CoordinateType(extent), plan.ClassOf(min(extent, count))
		}
		layout.Levels = append(layout.Levels, described)
	}
	return layout
}

// origin returns the coordinate in a mode from which this rank's own coordinates count.
func (r *Rank) origin(t *Tensor, mode int) int64 {
	if t.spans == nil || mode != t.mode {
		return 0
	}
	return t.spans[r.Group.Rank].begin
}
