package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/level"
)

// This file adds up a walk's terms in registers, for as long as their place in the result stays the same.

// sums has a value for each offset in some modes.
type sums struct {
	modes   []int
	scalars []*ir.Var // if the loops over a block are written out; or else
	array   *ir.Var
}

// settles reports whether the coordinates of some modes tell where in the result a half's terms go.
func (w *walker) settles(modes []int, swap storage.Pair) bool {
	var known tree.VarSet
	for _, mode := range modes {
		known |= tree.Set(w.vars[swap.Swapping(mode)])
	}
	return tree.Set(w.nest.Vars...).Within(known)
}

// summingRows emits the last sparse loop, with sums around it if the loops outside settle where some terms go.
func (w *walker) summingRows(loop func()) {
	outer := slices.DeleteFunc(slices.Clone(w.modes[:len(w.modes)-1]), func(mode int) bool { return w.structure.Relative.IsSet() && mode == w.structure.Relative[0] })
	for _, swap := range []storage.Pair{{}, w.structure.Symmetric} {
		if w.settles(outer, swap) {
			w.summing(outer, swap, true, loop)
			return
		}
	}
	loop()
}

// summingBlock emits a whole block, with sums for the halves whose terms have none yet, if several of those go to one place.
func (w *walker) summingBlock(halves []half, block func()) {
	if len(halves) == 0 {
		block()
		return
	}
	rest, swap := func() { w.summingBlock(halves[1:], block) }, halves[0].swap
	modes := slices.DeleteFunc(slices.Clone(w.modes), func(mode int) bool { return !slices.Contains(w.nest.Vars, w.vars[swap.Swapping(mode)]) })
	if w.sumsOf(swap) == nil && !w.structure.Relative.IsSet() && w.settles(modes, swap) && w.offsetsIn(modes) < w.offsetsIn(w.modes) {
		w.summing(modes, swap, false, rest)
	} else {
		rest()
	}
}

// summing emits build with sums for a half, and then adds those to the result. If they are ragged, some may lie past its end.
func (w *walker) summing(modes []int, swap storage.Pair, ragged bool, build func()) {
	s := &sums{modes: modes}
	if w.isWrittenOut() {
		for range w.offsetsIn(modes) {
			s.scalars = append(s.scalars, w.Declare("sum", w.identity()))
		}
	} else {
		s.array = &ir.Var{Name: "sums", Elem: w.nest.Body.Type, Array: true, Lanes: int(w.offsetsIn(modes))}
		w.Emit(&ir.Decl{Var: s.array})
		w.eachOffset(modes, func(offsets []ir.Expr) { w.Store(s.array, w.among(modes, offsets), w.identity()) })
	}
	w.sums[swap] = s
	build()
	delete(w.sums, swap)
	coordinate := func(mode int) level.Coordinate {
		return level.Coordinate{Origin: ir.Mul(w.numbers[mode], ir.Int(w.sizes[mode])), Offsets: []int{mode}}
	}
	var tests []level.Test
	for _, mode := range modes {
		if ragged && w.sizes[mode] > 1 {
			tests = append(tests, level.Test{Lesser: coordinate(mode), Greater: level.Coordinate{Origin: w.extentOf(w.vars[mode])}})
		}
	}
	flush := func(tests []level.Test) {
		w.eachOffset(modes, func(offsets []ir.Expr) {
			w.where(tests, offsets, func() {
				for _, mode := range modes {
					w.coordinates[w.vars[swap.Swapping(mode)]] = coordinate(mode).At(offsets)
				}
				w.addToResult(s.at(w.among(modes, offsets)))
			})
		})
	}
	w.either(level.Block{Sizes: w.sizes}.Throughout(tests), func() { flush(nil) }, func() { flush(tests) })
}

// sumsOf returns the sums that a half's terms can go to, or nil.
func (w *walker) sumsOf(swap storage.Pair) *sums {
	for _, key := range []storage.Pair{swap, {}} {
		if s := w.sums[key]; s != nil && (key == swap || len(w.nest.Vars) == 0) && (s.array != nil || w.isWrittenOut()) {
			return s
		}
	}
	return nil
}

func (s *sums) at(number ir.Expr) ir.Expr {
	if s.array != nil {
		return &ir.Load{Array: s.array, At: number}
	}
	return s.scalars[number.(ir.Const).Int()]
}

// accumulate adds a term of a half to its sum, or else to the result.
func (w *walker) accumulate(swap storage.Pair, offsets []ir.Expr, term ir.Expr) {
	s := w.sumsOf(swap)
	if s == nil {
		w.addToResult(term)
		return
	}
	number := w.among(s.modes, offsets)
	if total := ir.Apply(w.nest.Op, s.at(number), term); s.array != nil {
		w.Store(s.array, number, total)
	} else {
		w.Assign(s.at(number).(*ir.Var), total)
	}
}

func (w *walker) identity() ir.Expr {
	identity, _ := w.nest.Op.Identity(w.nest.Body.Type)
	return ir.Const{Value: identity}
}
