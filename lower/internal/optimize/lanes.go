package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// This file rewrites the body of an independent loop for one block of its iterations.

// block is a loop's lanes, in two halves or one.
type block struct {
	machine target.Machine
	loop    *ir.For
	starts  []ir.Expr // of the halves that have any
	lanes   shape
	size    int // of its widest element
	varies  map[*ir.Var]bool
	arrays  map[*ir.Var][]*ir.Var // that stand for each scalar that varies
}

// widen returns the body of loop for a run of lanes from each start.
func widen(loop *ir.For, starts [2]ir.Expr, lanes shape, machine target.Machine) []ir.Stmt {
	k := block{machine, loop, starts[:], lanes, elementSize(loop), varying(loop), map[*ir.Var][]*ir.Var{}}
	if lanes[1] == 0 {
		k.starts = starts[:1]
	}
	return k.widened(loop.Body)
}

func (k block) widened(body []ir.Stmt) []ir.Stmt {
	var b ir.Block
	for _, s := range body {
		if reads(s, k.varies) || ir.Target(s) != nil && k.varies[*ir.Target(s)] {
			k.inLanes(&b, branchless(s))
			continue
		}
		for _, inner := range ir.Blocks(s) {
			*inner = k.widened(*inner)
		}
		b.Emit(s)
	}
	return b.Stmts
}

// inLanes emits for every lane a statement that differs between them.
func (k block) inLanes(b *ir.Block, s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Decl:
		k.declare(b, s.Var)
		k.assign(b, s.Var, s.Init)
	case *ir.Assign:
		k.assign(b, s.Var, s.Value)
	case *ir.Store:
		// Both halves are computed before either is stored, since they may overlap.
		value, named := s.Value.(*ir.Var)
		if !named || !k.varies[value] {
			value = &ir.Var{Name: "value", Elem: s.Array.Elem}
			k.declare(b, value)
			k.assign(b, value, s.Value)
		}
		k.store(b, s, value)
	case *ir.Prefetch:
		for half := range k.starts {
			b.Emit(&ir.Prefetch{Array: s.Array, At: k.at(s.At, half, ir.Int(0)), Count: ir.Int(k.lanes[half]), Line: s.Line})
		}
	case *ir.If:
		for half := range k.starts {
			forLanes(b, k.machine, k.lanes[half], func(lane *ir.Var) { b.If(k.at(s.Cond, half, lane), func() { k.masked(b, s.Then, half, lane) }) })
		}
	}
}

// masked emits the body of a maskable branch for one lane.
func (k block) masked(b *ir.Block, body []ir.Stmt, half int, lane *ir.Var) {
	for _, s := range ir.Clone(body, map[*ir.Var]ir.Expr{}) {
		value := ir.Exprs(s)[0]
		*value = k.at(*value, half, lane)
		if arrays, wide := k.arrays[*ir.Target(s)]; wide {
			b.Store(arrays[half], lane, *value)
		} else {
			b.Emit(s)
		}
	}
}

// store writes the lanes of a value, past the caches or through them.
func (k block) store(b *ir.Block, s *ir.Store, value *ir.Var) {
	halves := func(nonTemporal ir.Expr) []ir.Stmt {
		return b.Nested(func() {
			for half := range k.starts {
				copied := forLanes(b, k.machine, k.lanes[half], func(lane *ir.Var) { b.Store(s.Array, k.at(s.At, half, lane), k.at(value, half, lane)) })
				copied.NonTemporal, copied.Overlaps = nonTemporal, nonTemporal != nil && half > 0
			}
		})
	}
	if cond := k.loop.NonTemporal; cond == nil || cond == ir.True {
		b.Emit(halves(cond)...)
	} else {
		b.Emit(&ir.If{Cond: cond, Then: halves(cond), Else: halves(nil)})
	}
}

func (k block) declare(b *ir.Block, v *ir.Var) {
	like := *v
	if v.Elem == scalar.Bool { // gcc makes no vectors of bools, but it does of integers as wide as the values beside them
		like.Elem = scalar.Sized(scalar.Unsigned, min(k.size, scalar.Uint64.Size()))
	}
	k.arrays[v] = nil
	for half := range k.starts {
		like.Name = v.Name + [2]string{"_low", "_high"}[half]
		k.arrays[v] = append(k.arrays[v], declareLanes(b, &like, k.lanes[half]))
	}
}

func (k block) assign(b *ir.Block, v *ir.Var, value ir.Expr) {
	value = eagerly(value)
	for half, array := range k.arrays[v] {
		forLanes(b, k.machine, k.lanes[half], func(lane *ir.Var) { b.Store(array, lane, k.at(value, half, lane)) })
	}
}

// at returns e's value in one lane.
func (k block) at(e ir.Expr, half int, lane ir.Expr) ir.Expr {
	return ir.Substitute(e, func(v *ir.Var) ir.Expr {
		if v == k.loop.Var {
			return ir.Add(k.starts[half], lane)
		}
		if arrays, ok := k.arrays[v]; ok {
			return ir.Cast(&ir.Load{Array: arrays[half], At: lane}, v.Elem)
		}
		return v
	})
}

func declareLanes(b *ir.Block, like *ir.Var, lanes int) *ir.Var {
	array := &ir.Var{Name: like.Name, Elem: like.Elem, Array: true, Lanes: lanes}
	b.Emit(&ir.Decl{Var: array})
	return array
}

// forLanes emits a loop over the lanes of a few vectors, and returns it. For one lane it emits only the body, and the loop is in no block.
func forLanes(b *ir.Block, machine target.Machine, lanes int, build func(lane *ir.Var)) *ir.For {
	loop := b.For("lane", ir.Int(0), ir.Int(lanes), build)
	loop.Vector, loop.Vectors = lanes > 2, max(1, lanes*elementSize(loop)/machine.VectorBytes)
	if lanes == 1 {
		b.Stmts = append(b.Stmts[:len(b.Stmts)-1], ir.Clone(loop.Body, map[*ir.Var]ir.Expr{loop.Var: ir.Int(0)})...)
	}
	return loop
}

// branchless returns a logical assignment in bitwise operators, and so too a branch around one. C compilers make
// vectors of neither, since there is no masked store of bytes. It returns any other statement as it is.
func branchless(s ir.Stmt) ir.Stmt {
	step, cond := s, ir.True
	if branch, ok := s.(*ir.If); ok && len(branch.Then) == 1 && len(branch.Else) == 0 {
		step, cond = branch.Then[0], branch.Cond
	}
	acc, op, term := accumulation(step)
	switch op {
	case scalar.Or:
		op, term = scalar.BitwiseOr, ir.And(cond, term)
	case scalar.And:
		op, term = scalar.BitwiseAnd, ir.Or(ir.Not(cond), term)
	default:
		return s
	}
	return &ir.Assign{Var: acc, Value: ir.Apply(op, acc, eagerly(term))}
}

// eagerly returns a condition in bitwise operators, if all of it may be evaluated.
func eagerly(e ir.Expr) ir.Expr {
	if isHarmless(e) {
		return ir.WithoutBranches(e)
	}
	return e
}

// isHarmless reports whether e is cheap, and reads no memory.
func isHarmless(e ir.Expr) bool {
	call, applies := e.(*ir.Call)
	v, named := e.(*ir.Var)
	return (!applies || call.Op.Is(scalar.Cheap)) && (!named || !v.Array) && !slices.ContainsFunc(ir.Operands(e), func(part ir.Expr) bool { return !isHarmless(part) })
}
