package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file emits a nest that walks a mapped operand as it lies, and adds each term to a dense result.
//
// There is a loop for each level, and inside those one of fixed length for each mode that blocks split.
// A last level that is dense, as that of whole diagonals is, is taken a strip at a time, in a loop
// outside all the others. A value of a triangle gives two terms.

// walker is the state of that.
type walker struct {
	*emitter
	operand   *plan.Tensor
	structure storage.Structure
	modes     []int                  // in the order of their loops
	vars      []*tree.Var            // by mode
	sizes     []int64                // by mode: of a block, or of a strip
	numbers   []ir.Expr              // by mode: of the present block
	stripped  bool                   // the first of modes is taken in strips
	atEdge    bool                   // the present block's values are tested one by one
	sums      map[storage.Pair]*sums // by half
}

// stripLength is the rows of a strip. Their sums fill a few registers.
const stripLength = 32

func (e *emitter) walk() {
	access := e.nest.Walks
	w := &walker{emitter: e, operand: e.nest.Accesses[access].Tensor, numbers: make([]ir.Expr, len(access.Indices))}
	w.structure, w.modes, w.stripped = w.operand.Format.Structure(), w.operand.Format.WalkedModes(), w.operand.Format.IsWalkedInStrips()
	for mode, x := range access.Indices {
		w.vars, w.sizes = append(w.vars, x.Terms[0].Var), append(w.sizes, w.structure.Block(mode))
	}
	if w.stripped {
		w.sizes[w.modes[0]] = stripLength
	}
	w.sums = map[storage.Pair]*sums{}
	e.kernels.Alignment = w.sizes[w.modes[0]]
	e.locate(e.nest.Body)
	e.hoist(e.nest.Body)
	if !w.stripped {
		w.descend(0, level.Root.At)
		return
	}
	lo, hi := w.ownBlocks()
	w.For("strip", lo, hi, func(strip *ir.Var) {
		w.numbers[w.modes[0]] = strip
		w.descend(0, level.Root.At)
	})
}

// ownBlocks returns the numbers of the blocks of the outermost loop that start in the chunk.
func (w *walker) ownBlocks() (lo, hi ir.Expr) {
	chunk, size := w.rangeOf(w.nest.Outer), ir.Int(w.sizes[w.modes[0]])
	return w.Let("first", ir.Ceiling(chunk.lo, size)), w.Let("last", ir.Ceiling(chunk.hi, size))
}

func (w *walker) arrays(l int) arrays {
	return arrays{signature: w.signature, tensor: w.operand, level: l}
}

// descend emits the loops from a level on, under a position in the one above.
func (w *walker) descend(l int, parent ir.Expr) {
	f := w.fiber(l, parent)
	if last := len(w.modes) - 1; l == last || w.stripped && l == last-1 {
		w.summingRows(func() { w.blocks(f) })
		return
	}
	w.For(f.name, f.begin, f.end, func(n *ir.Var) { w.descend(l+1, f.enter(n)) })
}

// inPieces emits a block once for each piece of the innermost loop, if that is over a variable that the operand lacks.
// A piece has a fixed width. A loop of unknown length would cost more to start than to run.
func (w *walker) inPieces(block func()) {
	v := w.nest.Loops[len(w.nest.Loops)-1].Var
	if w.nest.Walks.Free.Has(v) || !isCheap(w.nest.Body) {
		block()
		return
	}
	low, widest := w.Declare(v.Name+"_low", ir.Int(0)), w.Target.AccumulatorBytes()/max(w.nest.Body.Type.Size(), 4)
	for width := widest; width > 0; width /= 2 {
		high := ir.Add(low, ir.Int(width))
		w.While(ir.Apply(scalar.LessEqual, high, w.extentOf(v)), func() {
			w.scoped(func() {
				w.ranges[v] = loopRange{span: span{lo: low, hi: high, cond: ir.True}}
				piece := w.Nested(block)
				ir.Walk(piece, func(s ir.Stmt) {
					if loop, ok := s.(*ir.For); ok && loop.Begin == ir.Expr(low) {
						loop.Vector = width > 2
					}
				})
				w.Emit(piece...)
			})
			w.Assign(low, high)
		})
	}
}

// nodes is the range of a loop over one fiber.
type nodes struct {
	name       string
	begin, end ir.Expr
	// enter notes the number of the block that a value of the loop stands for, and returns its position.
	enter func(ir.Expr) ir.Expr
}

func (w *walker) fiber(l int, parent ir.Expr) nodes {
	a, mode := w.arrays(l), w.operand.Format.Mode(l)
	isOutermost, name := mode == w.modes[0], w.vars[mode].Name+"_block"
	stepped, steps := level.Of(w.operand.Format, l).(level.Stepped)
	if !steps {
		extent := w.Let(a.Name("blocks"), ir.Ceiling(w.extentOf(w.vars[mode]), ir.Int(w.sizes[mode])))
		f := nodes{name, ir.Int(0), extent, func(number ir.Expr) ir.Expr {
			w.numbers[mode] = number
			return ir.Add(ir.Mul(parent, extent), number)
		}}
		if isOutermost {
			f.begin, f.end = w.ownBlocks()
		}
		return f
	}
	coordinates := stepped.Coordinates(a)
	f := nodes{name: a.Name("p"), enter: func(p ir.Expr) ir.Expr {
		w.numbers[mode] = w.Declare(name, coordinates.At(p))
		return p
	}}
	if f.begin, f.end = stepped.Bounds(a, level.Position{At: parent, End: ir.Next(parent)}); isOutermost {
		lo, hi := w.ownBlocks()
		f.begin = w.Let(a.Name("begin"), coordinates.Seek(f.begin, f.end, lo))
		f.end = w.Let(a.Name("end"), coordinates.Seek(f.begin, f.end, hi))
	}
	return f
}

// half is the terms of the values as they lie, or those of their mirror images.
type half struct {
	swap  storage.Pair // the zero Pair for the first
	tests []level.Test
}

// offsetsIn returns how many offsets a block has in some modes.
func (w *walker) offsetsIn(modes []int) int64 {
	count := int64(1)
	for _, mode := range modes {
		count *= w.sizes[mode]
	}
	return count
}

// isWrittenOut reports whether the loops over a block's offsets are. A C compiler would
// unroll them too late to keep their sums in registers. Diagonals are better left to its vectors.
func (w *walker) isWrittenOut() bool {
	const most = 36
	count := w.offsetsIn(w.modes)
	return count == 1 || !w.structure.Relative.IsSet() && !w.stripped && len(w.nest.Loops) == len(w.modes) && isCheap(w.nest.Body) && count <= most && !w.atEdge
}

// eachOffset emits loops over the offsets in some modes. The others are 0.
func (w *walker) eachOffset(modes []int, build func(offsets []ir.Expr)) {
	offsets := slices.Repeat([]ir.Expr{ir.Int(0)}, len(w.sizes))
	var descend func(modes []int)
	descend = func(modes []int) {
		switch {
		case len(modes) == 0:
			build(offsets)
		case w.sizes[modes[0]] == 1:
			descend(modes[1:])
		case w.isWrittenOut():
			for offset := range w.sizes[modes[0]] {
				offsets[modes[0]] = ir.Int(offset)
				descend(modes[1:])
			}
		default:
			loop := w.For(w.vars[modes[0]].Name+"_offset", ir.Int(0), ir.Int(w.sizes[modes[0]]), func(offset *ir.Var) {
				offsets[modes[0]] = offset
				descend(modes[1:])
			})
			loop.Vector = w.structure.Relative.IsSet() && ir.Depth(loop.Body) == 0 && w.sizes[modes[0]] >= 8 && w.sizes[modes[0]] <= 16
		}
	}
	descend(w.inLevelOrder(modes))
}

// inLevelOrder sorts some modes as they lie in a block.
func (w *walker) inLevelOrder(modes []int) []int {
	return slices.DeleteFunc(w.operand.Format.Modes(), func(mode int) bool { return !slices.Contains(modes, mode) })
}

// among numbers some offsets among all those in some modes.
func (w *walker) among(modes []int, offsets []ir.Expr) ir.Expr {
	number := ir.Int(0)
	for _, mode := range w.inLevelOrder(modes) {
		number = ir.Add(ir.Mul(number, ir.Int(w.sizes[mode])), offsets[mode])
	}
	return number
}

// either emits one of two blocks.
func (w *walker) either(cond ir.Expr, then, otherwise func()) {
	if cond == ir.True {
		then()
		return
	}
	w.Emit(&ir.If{Cond: cond, Then: w.Nested(then), Else: w.Nested(otherwise)})
}

// where emits build if tests hold at some offsets.
func (w *walker) where(tests []level.Test, offsets []ir.Expr, build func()) {
	cond := ir.True
	for _, t := range tests {
		cond = ir.And(cond, t.At(offsets))
	}
	w.If(cond, func() { w.scoped(build) })
}

// blocks emits the last sparse loop. Most blocks lie wholly inside the tensor and off its diagonal,
// and need no test for each value. Runs of those have a loop to themselves, which keeps it short.
func (w *walker) blocks(f nodes) {
	n, end := w.Declare(f.name, f.begin), w.Let(f.name+"_end", f.end)
	w.While(ir.Less(n, end), func() {
		w.While(ir.Less(n, end), func() {
			b, halves := w.decode(f.enter(n)), []half{{}}
			whole := b.Throughout(b.Inside)
			if b.Triangle != nil {
				whole, halves = ir.And(whole, b.Throughout([]level.Test{*b.Triangle})), append(halves, half{swap: w.structure.Symmetric})
			}
			w.If(ir.Not(whole), func() { w.Emit(&ir.Break{}) })
			w.askAhead(b.first)
			w.summingBlock(halves, func() { w.inPieces(func() { w.terms(b, halves...) }) })
			w.Assign(n, ir.Next(n))
		})
		w.If(ir.Less(n, end), func() {
			w.straddling(w.decode(f.enter(n)))
			w.Assign(n, ir.Next(n))
		})
	})
}

// straddling emits the terms of any other block. One on the diagonal comes in every row, and its tests are known beforehand.
func (w *walker) straddling(b block) {
	halves := func(inside []level.Test, triangle *level.Test) []half {
		if triangle == nil {
			return []half{{tests: inside}}
		}
		return []half{{tests: append(slices.Clip(inside), triangle.OrEqual())}, {w.structure.Symmetric, append(slices.Clip(inside), *triangle)}}
	}
	atEdge := func() {
		w.atEdge = true
		w.terms(b, halves(b.Inside, b.Triangle)...)
		w.atEdge = false
	}
	if b.Triangle == nil {
		atEdge()
		return
	}
	aligned, triangle := b.Triangle.Aligned()
	w.either(ir.And(aligned, b.Throughout(b.Inside)), func() {
		w.askAhead(b.first)
		w.terms(b, halves(nil, &triangle)...)
	}, atEdge)
}

// block is one of the operand's, with the position of its first value.
type block struct {
	level.Block
	first ir.Expr
}

// decode returns the block at a position.
func (w *walker) decode(node ir.Expr) block {
	extents := make([]ir.Expr, len(w.vars))
	for mode, v := range w.vars {
		extents[mode] = w.extentOf(v)
	}
	b, size := level.Decode(w.structure, w.sizes, w.numbers, extents), ir.Int(w.structure.BlockValues())
	for mode, c := range b.Coordinates {
		b.Coordinates[mode].Origin = w.Let(w.vars[mode].Name+"_first", c.Origin)
	}
	if strip := w.modes[0]; w.stripped {
		node = ir.Add(ir.Mul(node, extents[strip]), b.Coordinates[strip].Origin)
	}
	return block{b, w.Let(w.operand.Name+"_first", ir.Mul(node, size))}
}

// terms emits those of each of a block's values that pass a half's tests.
func (w *walker) terms(b block, halves ...half) {
	// Along a diagonal each half has a loop of its own. Together they outgrow the registers, and
	// a C compiler turns their common test for padding into a branch.
	if len(halves) > 1 && w.structure.Relative.IsSet() && !w.isWrittenOut() {
		for _, h := range halves {
			w.terms(b, h)
		}
		return
	}
	w.eachOffset(w.modes, func(offsets []ir.Expr) {
		offset := w.among(w.modes, offsets)
		if w.stripped { // whose blocks lie one after another
			offset = ir.Add(ir.Mul(offsets[w.modes[0]], ir.Int(w.structure.BlockValues())), w.among(w.modes[1:], offsets))
		}
		for _, h := range halves {
			w.where(h.tests, offsets, func() { w.term(b.Block, h, offsets, ir.Add(b.first, offset)) })
		}
	})
}

// askAhead prefetches the values some way beyond those of a block.
func (w *walker) askAhead(first ir.Expr) {
	count := w.structure.BlockValues()
	ahead := int64(w.Target.EntriesAhead())
	if w.stripped {
		count *= stripLength
		ahead = 4 * count
	}
	if count > 1 && !w.structure.Pattern {
		w.Emit(&ir.Prefetch{Array: w.vals(w.operand), At: ir.Add(first, ir.Int(ahead)), Count: ir.Int(count), Line: w.Target.CacheLine})
	}
}

// term emits what one value adds to the result, with a loop for each variable that the operand lacks.
func (w *walker) term(b level.Block, h half, offsets []ir.Expr, at ir.Expr) {
	n := w.nest
	for mode, c := range b.Coordinates {
		w.coordinates[w.vars[h.swap.Swapping(mode)]] = c.At(offsets)
	}
	for _, it := range n.Accesses[n.Walks].Iterators {
		w.positions[it] = level.Position{At: at, Present: ir.True}
	}
	w.bound |= n.Walks.Free
	isEntry, inner := ir.True, n.Loops[len(w.modes):]
	if w.structure.NoFill {
		isEntry = differs(w.Let("stored", &ir.Load{Array: w.vals(w.operand), At: at}), w.fillOf(w.operand))
	}
	if len(inner) > 0 || !isCheap(n.Body) {
		w.If(isEntry, func() { w.add(h, offsets, inner, ir.True) })
	} else {
		w.add(h, offsets, nil, isEntry)
	}
}

// add emits the terms over some loops. They count only if a condition holds, which takes no branch.
func (w *walker) add(h half, offsets []ir.Expr, loops []*nest.Loop, counts ir.Expr) {
	n := w.nest
	w.settle(request{node: n.Body, support: n.Support, body: func() {
		w.emitter.descend(loops, n.Body, func() {
			w.accumulate(h.swap, offsets, selecting(counts, w.Let("term", w.value(n.Body)), w.identity(), w.isWrittenOut()))
		})
	}})
}
