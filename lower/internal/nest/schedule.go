package nest

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file applies a schedule to a nest. The planner has already heeded the two things
// that change which tensors a nest reads: the order of its indices, and precompute.

// rewrites are what the commands do, in the order in which they are applied.
var rewrites = []struct {
	commands string
	apply    func(*Nest, *schedule.Schedule)
}{
	{"split, divide, fuse, unroll", (*Nest).reshapeLoops},
	{"reorder", (*Nest).hoistTiles},
	{"pos, mergeby", (*Nest).steerLoops},
	{"bound", (*Nest).promiseExtents},
	{"parallelize", (*Nest).parallelize},
	{"assemble", func(n *Nest, s *schedule.Schedule) { n.CountFirst = s.Inserts }},
}

// Schedule rewrites every nest as s asks.
func (p *Program) Schedule(s *schedule.Schedule) {
	if s == nil {
		return
	}
	for _, n := range p.Nests() {
		for _, rewrite := range rewrites {
			rewrite.apply(n, s)
		}
		if n.Outer != nil {
			n.Commands = s.Commands
		}
	}
}

// allLoops returns the nest's own loops and those of its reductions.
func (n *Nest) allLoops() []*Loop {
	loops := slices.Clone(n.orderedLoops())
	for _, r := range n.Reductions {
		loops = append(loops, r.Loops...)
	}
	return loops
}

// reshapeLoops puts each variable's tiles just outside its loop, and leaves directives
// for the passes that fuse and unroll.
func (n *Nest) reshapeLoops(s *schedule.Schedule) {
	fusions := map[*schedule.Loop]*ir.Fusion{}
	tile := func(asked *schedule.Loop) ir.Tile {
		return ir.Tile{Name: asked.Name, Size: asked.Size, Divides: asked.Divides, Directives: ir.Directives{Unroll: asked.Unroll, Fusion: fusions[asked]}}
	}
	for _, f := range s.Fusions {
		last := len(f.Loops) - 1
		fusion := &ir.Fusion{Name: f.Loops[last].Name, Unroll: f.Loops[last].Unroll}
		for _, asked := range f.Loops[:last] {
			fusion.Tiles = append(fusion.Tiles, tile(asked))
		}
		for _, part := range f.Parts {
			fusions[part] = fusion
		}
	}
	for _, loop := range n.allLoops() {
		asked := s.Index(loop.Var).Loops
		if len(asked) == 0 {
			continue
		}
		last := len(asked) - 1
		loop.Name, loop.Directives = asked[last].Name, tile(asked[last]).Directives
		for _, outer := range asked[:last] {
			loop.Tiles = append(loop.Tiles, Tile{tile(outer), loop.Var, outer.Positions})
		}
	}
}

// hoistTiles moves the tiles of a perfect nest out past the loops that they must enclose.
func (n *Nest) hoistTiles(s *schedule.Schedule) {
	if !n.Perfect {
		return
	}
	// asked returns what the schedule says of the tiles that a loop still has.
	asked := func(loop *Loop) []*schedule.Loop {
		all := s.Index(loop.Var).Loops
		return all[max(len(all)-1, 0)-len(loop.Tiles) : max(len(all)-1, 0)]
	}
	for depth, loop := range n.Loops {
		var opened []Tile
		for {
			var next *Loop
			for _, inner := range n.Loops[depth:] {
				due := slices.ContainsFunc(asked(inner), func(tile *schedule.Loop) bool { return inner == loop || s.Encloses(tile, loop.Var) })
				if due && (next == nil || s.Outside(asked(inner)[0], asked(next)[0])) {
					next = inner
				}
			}
			if next == nil {
				break
			}
			opened, next.Tiles = append(opened, next.Tiles[0]), next.Tiles[1:]
		}
		loop.Tiles = opened
	}
}

// steerLoops says which operand leads each loop, and how it merges.
func (n *Nest) steerLoops(s *schedule.Schedule) {
	for _, loop := range n.allLoops() {
		asked := s.Index(loop.Var)
		loop.Leader, loop.Merge = asked.Leader, map[schedule.Merge]Merge{schedule.TwoFinger: TwoFinger, schedule.Gallop: Gallop}[asked.Merge]
	}
}

func (n *Nest) promiseExtents(s *schedule.Schedule) {
	n.Promised = map[*tree.Var]int64{}
	for _, loop := range n.allLoops() {
		n.Promised[loop.Var] = s.Index(loop.Var).Extent
	}
}

func (n *Nest) parallelize(s *schedule.Schedule) {
	for _, loop := range n.allLoops() {
		loop.Scalar = s.Index(loop.Var).Vector == schedule.No
	}
	if n.Outer == nil {
		return
	}
	switch s.Index(n.Outer).Threads {
	case schedule.No:
		n.Split = plan.Serial
	case schedule.Yes:
		n.Threaded = true
	}
}
