package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// The limits on half a block.
const (
	narrowestHalf = 8 // bytes
	mostLanes     = 32
	fewLanes      = 4 // up to which choosing a block costs as much as a short fiber's arithmetic
)

// mostInRun is the most shapes to choose from for each fiber.
const mostInRun = 3

// The greatest ir.Size of a body that is blocked, and of one that gets blocks of unequal halves too. The pass
// copies it once for each shape of block, and the C compiler unrolls each copy.
const (
	largestBlocked = 512
	largestFitted  = 96
)

// shape is the lanes in each half of a block. The first has no fewer than the second, which may have none.
type shape [2]int

func (s shape) width() int { return s[0] + s[1] }

// blockLoops is register blocking. It runs the iterations of an independent loop side by
// side. The loop is cut into blocks, each scalar that depends on it becomes a short array,
// and the loop over a block's lanes moves inside all the others. The sparse structure is
// then walked once for a block, whose sums stay in vector registers.
//
// A block has two halves, each of a fixed width, which overlap as far as needed. So five columns take one walk,
// as columns 0 to 3 and 1 to 4, with no extent in the code. The second half ends the block, and the first never reaches beyond that.
//
// A loop of few iterations is one narrow block, which is chosen once, outside the loops around it.
func blockLoops(f *ir.Func, machine target.Machine) {
	choices := map[*ir.If]bool{}
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok {
			return []ir.Stmt{s}
		} else if !loop.Independent {
			return unswitch(loop, choices)
		}
		shapes := shapesFor(loop, machine)
		if slices.ContainsFunc(shapes[:inRun(shapes)], func(lanes shape) bool { return !streamsWhole(loop, lanes) }) {
			loop.NonTemporal = nil
		}
		// A C compiler vectorises an innermost loop by itself.
		if flat := ir.Depth(loop.Body) == 0; flat && loop.NonTemporal == nil || ir.Size(loop.Body) > largestBlocked || !isUniform(loop) || len(shapes) == 0 {
			loop.NonTemporal = nil // only blocks bypass the caches
			return []ir.Stmt{s}
		}
		return blocking{loop, machine}.byWidth(shapes, choices)
	})
	if len(choices) > 0 {
		removeDeadCode(f, machine) // such as the loops around no columns at all
	}
}

// shapesFor returns the shapes that a loop's blocks may have, from the widest down. Unequal halves save
// work just above a power of two, which matters where an inner loop repeats it.
func shapesFor(loop *ir.For, machine target.Machine) (shapes []shape) {
	fits := ir.Depth(loop.Body) == 1 && ir.Size(loop.Body) <= largestFitted
	for bytes := machine.BlockBytes() / 2; bytes >= narrowestHalf; bytes /= 2 {
		if lanes := bytes / elementSize(loop); 2 <= lanes && lanes <= mostLanes {
			if shapes = append(shapes, shape{lanes, lanes}); fits && lanes > fewLanes && bytes > machine.VectorBytes {
				shapes = append(shapes, shape{lanes, lanes / 2})
			}
		}
	}
	if last := len(shapes) - 1; fits && last > 0 && shapes[last] == (shape{2, 2}) { // the fewest columns each get a block of just their width
		shapes = append(shapes[:last], shape{4, 0}, shape{2, 1}, shape{2, 0})
	}
	return shapes
}

// inRun returns how many of the widest shapes a run of blocks chooses from.
func inRun(shapes []shape) (count int) {
	for count < min(len(shapes), mostInRun) && (count == 0 || shapes[count][0] > fewLanes) {
		count++
	}
	return count
}

// streamsWhole reports whether each half of a block stores what a stream can take.
func streamsWhole(loop *ir.For, lanes shape) bool {
	whole := lanes[1] > 0
	ir.Walk(loop.Body, func(s ir.Stmt) {
		if store, ok := s.(*ir.Store); ok {
			size := store.Array.Elem.Size()
			whole = whole && size%target.StreamWordBytes == 0 && lanes[1]*size%target.StreamBytes == 0 // the first half is once or twice the second
		}
	})
	return whole
}

// blocking covers one loop with blocks.
type blocking struct {
	loop    *ir.For
	machine target.Machine
}

// byWidth returns a choice by the loop's length: a run of wide blocks, one narrow block, or no block.
// All arms are asides, which makes them about equally likely to a C compiler. It would otherwise lay out the last as cold code.
func (k blocking) byWidth(shapes []shape, choices map[*ir.If]bool) []ir.Stmt {
	wide, code := inRun(shapes), k.plain(shapes[len(shapes)-1][0]-1, choices)
	prefer := func(cond ir.Expr, arm []ir.Stmt) {
		choice := &ir.If{Cond: cond, Then: arm, Else: code, Aside: true}
		choices[choice], code = true, []ir.Stmt{choice}
	}
	for n := len(shapes) - 1; n >= wide-1; n-- {
		least := shapes[n][0] // with which the halves coincide
		if n < len(shapes)-1 {
			least = shapes[n+1].width() + 1
		}
		takes, lanes := ir.Apply(scalar.GreaterEqual, ir.Sub(k.loop.End, k.loop.Begin), ir.Int(least)), shapes[n]
		if n < wide {
			prefer(takes, k.run(shapes[:wide]))
			continue
		}
		prefer(takes, k.bypassing(nil).last(k.loop.Begin, lanes))
		// A test in each narrow block would cost too much, so rows of just a line get a copy that always bypasses the caches.
		if k.loop.NonTemporal != nil && streamsWhole(k.loop, lanes) && lanes.width()*elementSize(k.loop) == k.machine.CacheLine {
			prefer(ir.And(takes, k.loop.NonTemporal), k.bypassing(ir.True).last(k.loop.Begin, lanes))
		}
	}
	return code
}

// plain returns the loop without blocks, for up to so many iterations, whose rows are too short to ask for. One
// iteration is no loop, and has no stride: the later passes then treat a matrix of one column as the vector that it is.
func (k blocking) plain(most int, choices map[*ir.If]bool) []ir.Stmt {
	loop := copyOf(k.loop)
	loop.Hints, loop.Body = ir.Hints{}, withoutPrefetches(loop.Body)
	if most > 1 {
		return []ir.Stmt{loop}
	}
	known := map[*ir.Var]ir.Expr{loop.Var: loop.Begin}
	length := ir.Sub(loop.End, loop.Begin)
	if extent, ok := length.(*ir.Var); ok {
		known[extent] = ir.Int(1)
	}
	choice := &ir.If{Cond: ir.Eq(length, ir.Int(1)), Then: ir.Clone(loop.Body, known), Aside: true}
	choices[choice] = true
	return []ir.Stmt{choice}
}

// run covers the loop with the widest blocks, and narrower ones for what is left. It never leaves less than the first half of the narrowest.
func (k blocking) run(shapes []shape) []ir.Stmt {
	var b ir.Block
	low, end := b.Declare(k.loop.Var.Name+"_low", k.loop.Begin), k.loop.End
	exceeds := func(width int) ir.Expr { return ir.Less(ir.Add(low, ir.Int(width)), end) }
	needs := func(n int) ir.Expr {
		if n == len(shapes)-1 {
			return exceeds(0)
		}
		return exceeds(shapes[n+1].width())
	}
	advance := func(lanes shape, high ir.Expr) {
		b.Assign(low, ir.Add(k.block(&b, low, high, lanes), ir.Int(lanes[1])))
	}
	whole := func(lanes shape) {
		advance(lanes, ir.Min(ir.Add(low, ir.Int(lanes[0])), ir.Sub(end, ir.Int(lanes[1]))))
	}
	widest, least, taken := shapes[0], shapes[len(shapes)-1][0], 1
	if len(shapes) > 2 && shapes[1][0] == widest[0] { // which takes the place of a widest block that would leave too little
		b.While(ir.And(needs(0), ir.Or(ir.Not(exceeds(widest.width())), exceeds(widest.width()+least-1))), func() { whole(widest) }).Blocks = true
		b.If(needs(1), func() { whole(shapes[1]) })
		taken++
	} else {
		inner := ir.Min(ir.Add(low, ir.Int(widest[0])), ir.Sub(end, ir.Int(widest[1]+least)))
		b.While(needs(0), func() { advance(widest, ir.Choose(exceeds(widest.width()), inner, ir.Sub(end, ir.Int(widest[1])))) }).Blocks = true
	}
	var rest []ir.Stmt
	for n := len(shapes) - 1; n >= taken; n-- {
		rest = []ir.Stmt{&ir.If{Cond: needs(n), Then: k.last(low, shapes[n]), Else: rest}}
	}
	return append(b.Stmts, rest...)
}

// last returns the block that goes from low to the loop's end.
func (k blocking) last(low ir.Expr, lanes shape) []ir.Stmt {
	if lanes[1] == 0 {
		return widen(copyOf(k.loop), [2]ir.Expr{low}, lanes, k.machine)
	}
	var b ir.Block
	k.block(&b, low, ir.Sub(k.loop.End, ir.Int(lanes[1])), lanes)
	return b.Stmts
}

// block emits the block whose halves start at low and high, and returns a name for the latter.
func (k blocking) block(b *ir.Block, low, high ir.Expr, lanes shape) ir.Expr {
	high = b.Declare(k.loop.Var.Name+"_high", high)
	b.Emit(widen(copyOf(k.loop), [2]ir.Expr{low, high}, lanes, k.machine)...)
	return high
}

// bypassing returns a blocking whose stores bypass the caches under another condition, or with nil never.
func (k blocking) bypassing(cond ir.Expr) blocking {
	k.loop = new(*k.loop) // each block copies the body for itself
	k.loop.NonTemporal = cond
	return k
}

// copyOf returns a loop like another, with variables of its own.
func copyOf(loop *ir.For) *ir.For {
	return ir.Clone([]ir.Stmt{loop}, map[*ir.Var]ir.Expr{})[0].(*ir.For)
}

func withoutPrefetches(block []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(block, func(s ir.Stmt) []ir.Stmt {
		if _, ok := s.(*ir.Prefetch); ok {
			return nil
		} else if branch, ok := s.(*ir.If); ok && len(branch.Then)+len(branch.Else) == 0 {
			return nil
		}
		return []ir.Stmt{s}
	})
}

// elementSize returns the size of the widest value that a loop stores or assigns.
func elementSize(loop *ir.For) int {
	size := 1
	ir.Walk(loop.Body, func(s ir.Stmt) {
		if target := ir.Target(s); target != nil && (*target).Elem != scalar.Index {
			size = max(size, (*target).Elem.Size())
		}
	})
	return size
}

// varying returns the scalars whose value depends on the loop's variable.
func varying(loop *ir.For) map[*ir.Var]bool {
	varies := map[*ir.Var]bool{loop.Var: true}
	for known := 0; known != len(varies); {
		known = len(varies)
		ir.Walk(loop.Body, func(s ir.Stmt) {
			if target := ir.Target(s); target != nil && !(*target).Array && reads(s, varies) {
				varies[*target] = true
			} else if branch, ok := s.(*ir.If); ok && reads(s, varies) {
				for v := range assigned(branch.Then) {
					varies[v] = varies[v] || !v.Array
				}
			}
		})
	}
	return varies
}

func reads(s ir.Stmt, vars map[*ir.Var]bool) bool {
	return slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return ir.Mentions(*e, func(v *ir.Var) bool { return vars[v] }) })
}

// isUniform reports whether all of a loop's iterations take the same path, and
// none changes a scalar from outside it, except to set a flag.
func isUniform(loop *ir.For) bool {
	varies, local, uniform := varying(loop), map[*ir.Var]bool{}, true
	ir.Walk(loop.Body, func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Decl:
			local[s.Var] = true
		case *ir.Assign:
			_, flags := s.Value.(ir.Const)
			uniform = uniform && (local[s.Var] || flags && uses(loop.Body, s.Var) == 1)
		case *ir.Store:
			uniform = uniform && reads(s, varies)
		case *ir.If:
			uniform = uniform && (!reads(s, varies) || isMaskable(s, local))
		case *ir.For, *ir.While:
			uniform = uniform && !reads(s, varies)
		}
	})
	return uniform
}

// isMaskable reports whether a branch only sets a loop's own scalars, which vectors can do under a mask.
func isMaskable(branch *ir.If, local map[*ir.Var]bool) bool {
	return len(branch.Else) == 0 && !slices.ContainsFunc(branch.Then, func(s ir.Stmt) bool {
		assign, assigns := s.(*ir.Assign)
		_, declares := s.(*ir.Decl)
		return !declares && (!assigns || !local[assign.Var])
	})
}
