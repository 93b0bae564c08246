package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file sorts a list of distinct coordinates, with their values, by a natural merge sort.
// Each fiber that is scattered into a row adds its new coordinates in ascending order, so
// the passes number the logarithm of the fibers, and a row of one fiber takes none.

// sorter emits the code that gathers a list and sorts it.
type sorter struct {
	*ir.Block
	// These have room for the list twice over. Each pass moves it from one half to the other.
	crd, values *ir.Var // values may be nil
	count       ir.Expr
	starts      *ir.Var // of each ascending run, and then the list's end
	runs        *ir.Var
	last        *ir.Var // the coordinate that was added last
}

func newSorter(b *ir.Block, crd *ir.Var, count ir.Expr, starts *ir.Var) *sorter {
	const beyondAll = 1<<63 - 1 // so that the first coordinate starts a run
	return &sorter{Block: b, crd: crd, count: count, starts: starts, runs: b.Declare("runs", ir.Int(0)), last: b.Declare("last", ir.Int(beyondAll))}
}

// add sets the list's next position, p.
func (s *sorter) add(p, coordinate, value ir.Expr) {
	if s.Store(s.crd, p, coordinate); s.values != nil {
		s.Store(s.values, p, value)
	}
	s.Store(s.starts, s.runs, p)
	s.Assign(s.runs, ir.Add(s.runs, ir.Cast(ir.Less(coordinate, s.last), scalar.Index)))
	s.Assign(s.last, coordinate)
}

// sort leaves the list in order, in the first half of its arrays.
func (s *sorter) sort() {
	from := s.Declare("from", ir.Int(0))
	s.While(ir.Apply(scalar.Greater, s.runs, ir.Int(1)), func() {
		s.pass(from, s.Declare("to", ir.Sub(s.count, from)))
		s.Assign(from, ir.Sub(s.count, from))
	})
	s.For("p", ir.Int(0), from, func(p *ir.Var) { s.move(p, ir.Add(from, p)) })
}

// pass merges the runs in pairs, from the half at one offset into the half at another.
func (s *sorter) pass(from, to ir.Expr) {
	s.Store(s.starts, s.runs, s.count)
	pairs := s.Declare("pairs", ir.Apply(scalar.RightShift, ir.Next(s.runs), ir.Int(1)))
	s.For("pair", ir.Int(0), pairs, func(pair *ir.Var) {
		first := ir.Mul(ir.Int(2), pair)
		begin := s.Declare("begin", &ir.Load{Array: s.starts, At: first})
		middle := s.Declare("middle", ir.Add(from, &ir.Load{Array: s.starts, At: ir.Next(first)}))
		end := s.Declare("end", ir.Add(from, &ir.Load{Array: s.starts, At: ir.Min(ir.Add(first, ir.Int(2)), s.runs)}))
		s.Store(s.starts, pair, begin)
		s.merge(s.Declare("out", ir.Add(to, begin)), s.Declare("left", ir.Add(from, begin)), middle, end)
	})
	s.Assign(s.runs, pairs)
}

// merge joins the runs [left, middle) and [middle, end) at out, with no branch on their coordinates.
func (s *sorter) merge(out, left *ir.Var, middle, end ir.Expr) {
	right := s.Declare("right", middle)
	s.While(ir.And(ir.Less(left, middle), ir.Less(right, end)), func() {
		leftFirst := s.Declare("left_first", ir.Less(&ir.Load{Array: s.crd, At: left}, &ir.Load{Array: s.crd, At: right}))
		s.move(out, s.Declare("least", selecting(leftFirst, left, right, true)))
		s.Assign(out, ir.Next(out))
		s.Assign(left, ir.Add(left, ir.Cast(leftFirst, scalar.Index)))
		s.Assign(right, ir.Add(right, ir.Cast(ir.Not(leftFirst), scalar.Index)))
	})
	for _, rest := range [][2]ir.Expr{{left, middle}, {right, end}} {
		s.For("p", rest[0], rest[1], func(p *ir.Var) {
			s.move(out, p)
			s.Assign(out, ir.Next(out))
		})
	}
}

func (s *sorter) move(to, from ir.Expr) {
	if s.Store(s.crd, to, &ir.Load{Array: s.crd, At: from}); s.values != nil {
		s.Store(s.values, to, &ir.Load{Array: s.values, At: from})
	}
}
