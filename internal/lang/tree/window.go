package tree

import (
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// Window says that Var runs over Lo, Lo+Step, … below Hi in a mode. All three are sizes.
// With a hidden Var it is a fixed coordinate on the left, which must lie inside the mode.
type Window struct {
	Var          *Var
	Of           Mode
	Lo, Hi, Step *Node
	// from and to are the bounds as they are written, where a negative one counts from the end.
	from, to *Node
}

// NewWindow returns the window v[from:to:step].
func NewWindow(v *Var, of Mode, from, to, step *Node) Window {
	return Window{Var: v, Of: of, Lo: of.coordinate(from), Hi: of.coordinate(to), Step: step, from: from, to: to}
}

// WindowAt returns the window that holds one fixed coordinate. v must be hidden.
func WindowAt(v *Var, of Mode, at *Node) Window {
	next := Call(scalar.Add, at, Int(1))
	return Window{Var: v, Of: of, Lo: at, Hi: next, Step: Int(1), from: at, to: next}
}

// Extent returns the mode's extent as a size.
func (m Mode) Extent() *Node { return &Node{Kind: Extent, Tensor: m.Tensor, Mode: m.Mode} }

// coordinate returns the place that a window's bound stands for, counted from the start of the mode.
func (m Mode) coordinate(bound *Node) *Node {
	switch {
	case bound.staysNatural():
		return bound
	case bound.Kind == Literal:
		return Call(scalar.Subtract, m.Extent(), Int(-bound.Value.Int()))
	}
	return Call(scalar.FromEnd, bound, m.Extent())
}

// staysNatural reports whether a size is not negative, whatever the extents, unless it overflows.
func (n *Node) staysNatural() bool {
	switch n.Op {
	case scalar.Add, scalar.Multiply, scalar.FloorDivide, scalar.Minimum:
		return n.Args[0].staysNatural() && n.Args[1].staysNatural()
	case scalar.Maximum:
		return n.Args[0].staysNatural() || n.Args[1].staysNatural()
	}
	return n.isNatural()
}

// isOpen reports whether the window runs to the end of its mode.
func (w Window) isOpen() bool { return w.to.Kind == Extent && w.Of == Mode{w.to.Tensor, w.to.Mode} }

// bound is one end of a window, in terms that do not need the extent of its mode.
type bound struct {
	at      int64 // not above 0 if it is from the end
	fromEnd bool
	known   bool
}

func (s Shapes) bounds(w Window) (lo, hi bound) {
	lo.at, lo.known = s.Size(w.from)
	hi.at, hi.known = s.Size(w.to)
	if lo.fromEnd, hi.fromEnd = lo.at < 0, hi.at < 0; w.isOpen() {
		hi = bound{fromEnd: true, known: true}
	}
	return lo, hi
}

// in returns the bound as a coordinate in a mode of some extent.
func (b bound) in(extent int64) int64 {
	if b.fromEnd {
		return extent + b.at
	}
	return b.at
}

// depth returns how far a bound lies from the end that it counts from.
func (b bound) depth() int64 { return max(b.at, -max(b.at, -1<<62)) }

// length returns the number of coordinates in a window, or Unknown.
func (s Shapes) length(w Window) (int64, error) {
	lo, hi := s.bounds(w)
	step, stepKnown := s.Size(w.Step)
	extent := s.Of(w.Of)
	if !lo.known || !hi.known || !stepKnown {
		return Unknown, nil
	}
	if err := w.check(lo, hi, step, extent); err != nil || extent == Unknown && lo.fromEnd != hi.fromEnd {
		return Unknown, err
	}
	if first, end := lo.in(max(extent, 0)), hi.in(max(extent, 0)); first < end {
		return (end-first-1)/step + 1, nil
	}
	return 0, nil
}

// check makes sure that a window lies inside a mode, as far as the extent of that is known.
func (w Window) check(lo, hi bound, step, extent int64) error {
	spelt := func() string {
		if w.isOpen() {
			return fmt.Sprintf("%s[%d:]", w.Var.Name, lo.at)
		}
		return fmt.Sprintf("%s[%d:%d]", w.Var.Name, lo.at, hi.at)
	}
	switch {
	case w.Var.Hidden() && lo.at < 0:
		return fmt.Errorf("%w: the coordinate %d lies outside %v; coordinates count from 0", ErrShape, lo.at, w.Of)
	case w.Var.Hidden() && (hi.at < 0 || extent != Unknown && hi.at > extent):
		return fmt.Errorf("%w: the coordinate %d lies past the end of %v%s", ErrShape, lo.at, w.Of, ofExtent(extent))
	case step < 1:
		return fmt.Errorf("%w: the window %s has the step %d, but needs one of at least 1; to read backwards, subtract the index, as in extent(%s,%d)-1-%s",
			ErrShape, spelt(), step, w.Of.Tensor.Name, w.Of.Mode, w.Var.Name)
	case extent == Unknown && min(lo.at, hi.at) < -1<<62, extent != Unknown && min(lo.in(extent), hi.in(extent)) < 0:
		return fmt.Errorf("%w: the window %s counts back past the start of %v%s", ErrShape, spelt(), w.Of, ofExtent(extent))
	case extent != Unknown && hi.in(extent) > extent:
		return fmt.Errorf("%w: the window %s goes past the extent %d of %v", ErrShape, spelt(), extent, w.Of)
	}
	return nil
}

// grows reports whether the window is longer in a longer mode.
func (s Shapes) grows(w Window) bool {
	lo, hi := s.bounds(w)
	return hi.known && hi.fromEnd && (!lo.known || !lo.fromEnd)
}

// needs returns the least extent of a mode that holds the window, whose length may be Unknown, or else Unknown.
// It reports whether a much longer mode would give the window another length.
func (s Shapes) needs(w Window, length int64) (extent int64, exact bool) {
	lo, hi := s.bounds(w)
	step, stepKnown := s.Size(w.Step)
	if lo.fromEnd = lo.fromEnd && lo.known; !hi.known {
		return Unknown, false
	}
	switch {
	case !lo.fromEnd && !hi.fromEnd:
		return hi.at, false
	case !lo.fromEnd && (!lo.known || !stepKnown || length == Unknown):
		return Unknown, false
	case !lo.fromEnd:
		last := memory.Sum(memory.Sum(lo.at, hi.depth()), memory.Product(max(step, 1), max(length-1, 0)))
		return min(last, 1<<62-1) + min(length, 1), true
	case hi.fromEnd || !stepKnown || length == Unknown:
		return max(lo.depth(), hi.depth()), false
	}
	return max(lo.depth(), hi.at, min(memory.Sum(lo.depth(), hi.at)-memory.Product(max(step, 1), length), 1<<62)), true
}
