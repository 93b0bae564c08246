package tree

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/storage"
)

// Infer completes the shapes of a program's tensors, in which Unknown marks what
// the caller does not know: generated operands, files that state no shape, and
// every result. An unknown extent follows from the others where it can. If not, it
// is its lower bound in atLeast, which has the same layout, and failing that, the
// fallback. With a fallback of Unknown, such an extent is an error.
//
// It returns the extents of each statement's variables.
func (p *Program) Infer(shapes, atLeast Shapes, fallback int64) ([][]int64, error) {
	in := inference{program: p, shapes: shapes, atLeast: atLeast}
	for _, s := range p.Statements {
		in.extents = append(in.extents, slices.Repeat([]int64{Unknown}, len(s.Vars)))
	}
	for _, guess := range []func() bool{in.takeLowerBound, func() bool { return in.takeLeast() || in.takeFallback(fallback) }} {
		for progress := true; progress; progress = guess() {
			if err := in.propagate(); err != nil {
				return nil, err
			}
		}
	}
	return in.extents, in.check()
}

type inference struct {
	program         *Program
	shapes, atLeast Shapes
	extents         [][]int64
}

// propagate carries known extents between modes and the variables that walk them.
func (in *inference) propagate() error {
	for changed := true; changed; {
		changed = false
		settle := func(place *int64, extent int64) {
			if *place == Unknown && extent != Unknown {
				*place, changed = extent, true
			}
		}
		for _, t := range in.program.Tensors {
			for mode, size := range t.Stated {
				stated, known := in.shapes.Size(size)
				if !known {
					continue
				}
				m := Mode{t, mode}
				if stated < 0 || stated > 1<<62 {
					return fmt.Errorf("%w: the extent %d of %v is not between 0 and 2^62", ErrShape, stated, m)
				}
				if settle(&in.shapes[t.Slot][mode], stated); in.shapes.Of(m) != stated {
					return fmt.Errorf("%w: %v has extent %d, but %d as stated", ErrShape, m, in.shapes.Of(m), stated)
				}
			}
		}
		for n, s := range in.program.Statements {
			for _, v := range s.Vars {
				extent, err := s.extent(v, in.shapes)
				if err != nil {
					return err
				}
				settle(&in.extents[n][v.ID], extent)
				for _, m := range s.modes(v) {
					settle(&in.extents[n][v.ID], in.shapes.Of(m))
					settle(&in.shapes[m.Tensor.Slot][m.Mode], in.extents[n][v.ID])
				}
			}
		}
	}
	return nil
}

// modes returns the modes that v walks, the result's included.
func (s *Statement) modes(v *Var) []Mode {
	if mode := slices.Index(s.Free, v); mode >= 0 {
		return append(slices.Clip(v.Walks), Mode{s.Result, mode})
	}
	return v.Walks
}

// takeLowerBound settles the unknown mode with the greatest lower bound, so that
// every mode tied to it grows to match.
func (in *inference) takeLowerBound() bool {
	// A mode under a window waits for the others, which say how long the window must be.
	windowed := in.raiseThroughWindows()
	in.raiseToLeast()
	sooner := func(a, b Mode) bool {
		if windowed[a] != windowed[b] {
			return windowed[b]
		}
		return in.atLeast.Of(a) > in.atLeast.Of(b)
	}
	var best Mode
	for _, t := range in.program.Tensors {
		for mode := range t.Order {
			m := Mode{t, mode}
			if in.shapes.Of(m) == Unknown && in.atLeast.Of(m) != Unknown && (best.Tensor == nil || sooner(m, best)) {
				best = m
			}
		}
	}
	if best.Tensor != nil {
		in.shapes[best.Tensor.Slot][best.Mode] = in.atLeast.Of(best)
	}
	return best.Tensor != nil
}

// raiseToLeast bounds each unknown mode that has computed coordinates, and reports whether there is one.
func (in *inference) raiseToLeast() (raised bool) {
	for _, s := range in.program.Statements {
		for mode, v := range s.Free {
			if least, known := in.shapes.Size(v.Least); v.Least != nil && known && in.shapes[s.Result.Slot][mode] == Unknown {
				in.atLeast[s.Result.Slot][mode], raised = least, true
			}
		}
	}
	return raised
}

// takeLeast settles such a mode, once a fallback has settled what its coordinates are computed from.
func (in *inference) takeLeast() bool { return in.raiseToLeast() && in.takeLowerBound() }

// raiseThroughWindows lifts each lower bound to what a window on its mode needs, and
// those of the modes that the window's variable walks to the window's least length.
// It returns the modes that have a window.
func (in *inference) raiseThroughWindows() map[Mode]bool {
	windowed := map[Mode]bool{}
	raise := func(m Mode, extent int64) {
		if least := &in.atLeast[m.Tensor.Slot][m.Mode]; *least != Unknown && in.shapes.Of(m) == Unknown {
			*least = max(*least, extent)
		}
	}
	for n, s := range in.program.Statements {
		for _, w := range s.Windows {
			if needed, _ := in.shapes.needs(w, in.extents[n][w.Var.ID]); needed != Unknown {
				raise(w.Of, needed)
			}
			if windowed[w.Of] = true; !in.shapes.grows(w) || in.atLeast.Of(w.Of) == Unknown {
				continue
			}
			if length, err := in.atLeast.length(w); err == nil {
				for _, m := range w.Var.Walks {
					raise(m, length)
				}
			}
		}
	}
	return windowed
}

// takeFallback settles one more extent: a mode as far as a window or an affine
// index reaches into it, or else a variable or a mode by the fallback.
func (in *inference) takeFallback(fallback int64) bool {
	for n, s := range in.program.Statements {
		if in.fitReach(s, in.extents[n], fallback) {
			return true
		}
	}
	if fallback == Unknown {
		return false
	}
	for n, s := range in.program.Statements {
		if at := slices.IndexFunc(s.Vars, func(v *Var) bool { return in.extents[n][v.ID] == Unknown && v.Least == nil }); at >= 0 {
			for _, bound := range s.Vars[at].Bounds {
				fallback = min(fallback, bound.Extent)
			}
			in.extents[n][at] = fallback
			return true
		}
	}
	for slot, extents := range in.shapes {
		if at := slices.Index(extents, Unknown); at >= 0 && !in.program.Tensors[slot].Reach {
			extents[at] = fallback
			return true
		}
	}
	return false
}

func (in *inference) fitReach(s *Statement, extents []int64, fallback int64) bool {
	reach := map[Mode]int64{}
	var order []Mode
	extend := func(m Mode, extent int64) {
		if in.shapes.Of(m) == Unknown {
			reach[m], order = max(reach[m], extent), append(order, m)
		}
	}
	for _, w := range s.Windows {
		if needed, exact := in.shapes.needs(w, extents[w.Var.ID]); exact {
			extend(w.Of, needed)
		} else if needed != Unknown {
			extend(w.Of, max(needed, fallback))
		}
	}
	s.Body.Walk(func(n *Node) {
		for mode, x := range n.Indices {
			unsettled := slices.ContainsFunc(x.Terms, func(term Term) bool { return extents[term.Var.ID] == Unknown })
			if _, known := in.shapes.Size(x.Offset); known && !unsettled && len(x.Terms) > 0 {
				_, greatest := in.shapes.Reach(x, extents)
				extend(Mode{n.Tensor, mode}, int64(min(max(greatest+1, 0), 1<<62)))
			}
		}
	})
	if len(order) > 0 {
		in.shapes[order[0].Tensor.Slot][order[0].Mode] = reach[order[0]]
	}
	return len(order) > 0
}

func (in *inference) check() error {
	for n, s := range in.program.Statements {
		if at := slices.Index(in.extents[n], Unknown); at >= 0 {
			return s.unsettled(s.Vars[at])
		}
	}
	for _, t := range in.program.Tensors {
		for mode, extent := range in.shapes[t.Slot][:t.Order] {
			switch m := (Mode{t, mode}); {
			case extent == Unknown:
				return unsettledMode(m.String())
			case extent < in.atLeast.Of(m):
				return fmt.Errorf("%w: the program gives %v extent %d, but its entries reach %d", ErrShape, m, extent, in.atLeast.Of(m))
			}
		}
	}
	return nil
}

// UnknownShapes returns shapes for p in which nothing is known.
func (p *Program) UnknownShapes() Shapes {
	shapes := make(Shapes, len(p.Tensors))
	for _, t := range p.Tensors {
		if shapes[t.Slot] = slices.Repeat([]int64{Unknown}, t.Order); t.Reach {
			shapes[t.Slot] = []int64{Unknown}
		}
	}
	return shapes
}

// Set records the shape of one of the program's tensors.
func (s Shapes) Set(ref *Tensor, t *storage.Tensor) {
	if s[ref.Slot] = t.Dims; ref.Reach {
		s[ref.Slot] = storage.View[int64](t.Values)
	}
}
