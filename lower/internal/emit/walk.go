package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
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
	levels := len(w.modes)
	if w.stripped {
		levels--
	}
	switch {
	case l == levels:
		w.block(parent)
	case l == levels-1:
		w.summingRows(func() { w.visit(l, parent) })
	default:
		w.visit(l, parent)
	}
}

// visit emits the loop over one fiber.
func (w *walker) visit(l int, parent ir.Expr) {
	a, mode, own := w.arrays(l), w.operand.Format.Mode(l), level.Of(w.operand.Format, l)
	isOutermost, name := mode == w.modes[0], w.vars[mode].Name+"_block"
	stepped, steps := own.(level.Stepped)
	if !steps {
		extent := w.Let(a.Name("blocks"), ir.Ceiling(w.extentOf(w.vars[mode]), ir.Int(w.sizes[mode])))
		lo, hi := ir.Int(0), extent
		if isOutermost {
			lo, hi = w.ownBlocks()
		}
		w.For(name, lo, hi, func(number *ir.Var) {
			w.numbers[mode] = number
			w.descend(l+1, ir.Add(ir.Mul(parent, extent), number))
		})
		return
	}
	coordinates := stepped.Coordinates(a)
	begin, end := stepped.Bounds(a, level.Position{At: parent, End: ir.Next(parent)})
	if isOutermost {
		lo, hi := w.ownBlocks()
		begin = w.Let(a.Name("begin"), coordinates.Seek(begin, end, lo))
		end = w.Let(a.Name("end"), coordinates.Seek(begin, end, hi))
	}
	w.For(a.Name("p"), begin, end, func(p *ir.Var) {
		w.numbers[mode] = w.Declare(name, coordinates.At(p))
		w.descend(l+1, p)
	})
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
	const most, mostAtEdge = 36, 9
	count := w.offsetsIn(w.modes)
	return count == 1 || !w.structure.Relative.IsSet() && !w.stripped && len(w.nest.Loops) == len(w.modes) && isCheap(w.nest.Body) &&
		(count <= mostAtEdge || count <= most && !w.atEdge)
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
	descend(slices.Sorted(slices.Values(modes)))
}

// among numbers some offsets among all those in some modes.
func (w *walker) among(modes []int, offsets []ir.Expr) ir.Expr {
	number := ir.Int(0)
	for _, mode := range slices.Sorted(slices.Values(modes)) {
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

// block emits the terms of the block at a position.
func (w *walker) block(node ir.Expr) {
	extents := make([]ir.Expr, len(w.vars))
	for mode, v := range w.vars {
		extents[mode] = w.extentOf(v)
	}
	b := level.Decode(w.structure, w.sizes, w.numbers, extents)
	for mode, c := range b.Coordinates {
		b.Coordinates[mode].Origin = w.Let(w.vars[mode].Name+"_first", c.Origin)
	}
	first, inBlock := ir.Mul(node, ir.Int(w.structure.BlockValues())), w.modes
	if strip := w.modes[0]; w.stripped {
		first = ir.Add(ir.Mul(first, extents[strip]), ir.Mul(b.Coordinates[strip].Origin, ir.Int(w.structure.BlockValues())))
		inBlock = w.modes[1:]
	}
	first = w.Let(w.operand.Name+"_first", first)
	w.askAhead(first)
	terms := func(halves ...half) {
		w.eachOffset(w.modes, func(offsets []ir.Expr) {
			at := ir.Add(first, w.among(inBlock, offsets))
			if w.stripped {
				at = ir.Add(at, ir.Mul(offsets[w.modes[0]], ir.Int(w.structure.BlockValues())))
			}
			for _, h := range halves {
				w.where(h.tests, offsets, func() { w.term(b, h, offsets, at) })
			}
		})
	}
	halves, whole := []half{{tests: b.Inside}}, []half{{}}
	if b.Mirrored != nil {
		halves, whole = append(halves, half{w.structure.Symmetric, b.Mirrored}), append(whole, half{swap: w.structure.Symmetric})
	}
	atEdge := func() {
		w.atEdge = true
		terms(halves...)
		w.atEdge = false
	}
	w.either(b.Throughout(halves[len(halves)-1].tests), func() { w.summingBlock(whole, func() { terms(whole...) }) }, func() {
		if b.Mirrored == nil || !b.Mirrored[len(b.Mirrored)-1].IsUniform() {
			atEdge()
			return
		}
		// A block that lies along the main diagonal is as common as any other.
		w.either(ir.And(ir.Not(b.Throughout(b.Mirrored[len(b.Mirrored)-1:])), b.Throughout(b.Inside)), func() { terms(half{}) }, atEdge)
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
			w.accumulate(h.swap, offsets, ir.Choose(counts, w.Let("term", w.value(n.Body)), w.identity()))
		})
	}})
}
