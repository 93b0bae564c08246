package tree

import (
	"fmt"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// ErrShape is wrapped by every error about extents.
var ErrShape = storage.ErrShape

// Unknown stands for an extent that nothing has settled.
const Unknown = -1

// Shapes holds the extents of a program's tensors, by slot and mode.
type Shapes [][]int64

// Of returns the extent of a mode.
func (s Shapes) Of(m Mode) int64 { return s[m.Tensor.Slot][m.Mode] }

// IsSize reports whether an untyped node is a size.
func (n *Node) IsSize() bool {
	return !n.Any(func(part *Node) bool {
		switch part.Kind {
		case Literal:
			return part.Value.Type != scalar.Int64
		case Apply:
			return !part.Op.Defined(scalar.Signed) || part.Op.Result(scalar.Int64) != scalar.Int64 || part.Op.Selects() || len(part.Args) > 2
		}
		return part.Kind != Extent
	})
}

// Size evaluates a size, of which nil is 0. It reports false if it needs an unknown extent.
func (s Shapes) Size(n *Node) (int64, bool) {
	switch {
	case n == nil:
		return 0, true
	case n.Kind == Literal:
		return n.Value.Int(), true
	case n.Kind == Extent:
		extent := s[n.Tensor.Slot][n.Mode]
		return extent, extent != Unknown
	}
	a, firstKnown := s.Size(n.Args[0])
	b, lastKnown := a, firstKnown
	if len(n.Args) > 1 && (n.Op != scalar.FromEnd || a < 0) {
		b, lastKnown = s.Size(n.Args[1])
	}
	return n.Op.Eval(scalar.Of(a), scalar.Of(b)).Int(), firstKnown && lastKnown
}

func ofExtent(extent int64) string {
	if extent == Unknown {
		return ""
	}
	return fmt.Sprint(", whose extent is ", extent)
}

func (m Mode) String() string {
	if part := m.Tensor.Part; part != nil {
		return fmt.Sprintf("the index %s of %s", part.Indices[m.Mode], part.Of)
	}
	return fmt.Sprintf("mode %d of %s", m.Mode, m.Tensor.Name)
}

// Extents sets the extent of each variable, by ID, from the operands' shapes, and
// checks that they agree. It does not allocate unless it fails.
func (s *Statement) Extents(shapes Shapes, extents []int64) error {
	for _, v := range s.Vars {
		extent, err := s.extent(v, shapes)
		if err != nil {
			return err
		}
		if extent == Unknown {
			return s.unsettled(v)
		}
		extents[v.ID] = extent
	}
	return nil
}

// UnsettledError is the error for an extent that nothing settles. Unlike one for
// extents that disagree, it goes away once more is known.
type UnsettledError struct{ error }

func (e UnsettledError) Unwrap() error { return e.error }

func unsettledMode(what string) error {
	return UnsettledError{fmt.Errorf("%w: nothing settles the extent of %s; state its shape with taco.Extent", ErrShape, what)}
}

func (s *Statement) unsettled(v *Var) error {
	if mode := slices.Index(s.Free, v); v.Unnamed && mode >= 0 {
		return unsettledMode(Mode{s.Result, mode}.String())
	}
	if v.Hidden() && v.Role != v.Name { // a copy of an index goes by its name
		return unsettledMode(v.Role)
	}
	return UnsettledError{fmt.Errorf(`%w: nothing settles the extent of %[2]s in %[3]q; state it, as with taco.Extent(%[2]q, "100")`, ErrShape, v.Name, s.Text)}
}

// extent returns the extent that v's uses agree on, or Unknown.
func (s *Statement) extent(v *Var, shapes Shapes) (int64, error) {
	type source struct {
		extent int64
		how    string
		of     Mode
	}
	first, conflict := source{extent: Unknown}, source{extent: Unknown}
	offer := func(next source) {
		if first.extent == Unknown {
			first = next
		} else if next.extent != Unknown && next.extent != first.extent {
			conflict = next
		}
	}
	for _, mode := range v.Walks {
		offer(source{shapes.Of(mode), "in ", mode})
	}
	for _, w := range s.Windows {
		if w.Var == v {
			length, err := shapes.length(w)
			if err != nil {
				return 0, err
			}
			offer(source{length, "in the window on ", w.Of})
		}
	}
	if stated, known := shapes.Size(v.Stated); v.Stated != nil && known {
		if stated < 0 || stated > 1<<62 {
			return 0, fmt.Errorf("%w: the extent %d of %s is not between 0 and 2^62", ErrShape, stated, v.written())
		}
		offer(source{extent: stated})
	}
	if conflict.extent == Unknown {
		if err := v.checkLeast(shapes, first.extent); err != nil {
			return 0, err
		}
		return v.bounded(first.extent)
	}
	where := "as stated"
	if conflict.how != "" {
		where = conflict.how + conflict.of.String()
	}
	if v.Unnamed {
		where += "; the indices of a ... are matched from the right, and an extent of 1 is not stretched"
	}
	return 0, fmt.Errorf("%w: %s has extent %d %s%v, but %d %s", ErrShape, v.written(), first.extent, first.how, first.of, conflict.extent, where)
}

// checkLeast makes sure that an extent holds the coordinates that the left side computes.
func (v *Var) checkLeast(shapes Shapes, extent int64) error {
	switch least, known := shapes.Size(v.Least); {
	case known && extent != Unknown && least > extent:
		return fmt.Errorf("%w: the coordinate %d lies past the end of %s%s", ErrShape, least-1, v.written(), ofExtent(extent))
	case known && least > storage.MaxExtent:
		return fmt.Errorf("%w: the coordinate %d of %s is beyond 2^62", ErrShape, least-1, v.written())
	}
	return nil
}

// bounded checks an extent against the schedule's bounds, which may settle an unknown one.
func (v *Var) bounded(extent int64) (int64, error) {
	for _, bound := range v.Bounds {
		if extent == Unknown && bound.Exact {
			extent = bound.Extent
		}
		if extent > bound.Extent || bound.Exact && extent != bound.Extent {
			return 0, fmt.Errorf("%w: %s has extent %d, which contradicts %s", ErrShape, v.Name, extent, bound.Command)
		}
	}
	return extent, nil
}

// Reach returns the least and the greatest value of an affine index. They are
// floats, which cannot overflow.
func (s Shapes) Reach(x Index, extents []int64) (least, greatest float64) {
	offset, _ := s.Size(x.Offset)
	least, greatest = float64(offset), float64(offset)
	for _, term := range x.Terms {
		stride, _ := s.Size(term.Stride)
		if span := float64(max(stride, 1)) * float64(max(extents[term.Var.ID]-1, 0)); term.Negative {
			least -= span
		} else {
			greatest += span
		}
	}
	return least, greatest
}

// CheckReach makes sure that no affine index overflows, with room for a kernel's
// own arithmetic on it.
func (s Shapes) CheckReach(indices []Index, extents []int64) error {
	for _, x := range indices {
		if least, greatest := s.Reach(x, extents); least <= math.MinInt64/2 || greatest > math.MaxInt64/4*3 {
			return fmt.Errorf("%w: the index %v goes beyond 2^62", ErrShape, x)
		}
	}
	return nil
}
