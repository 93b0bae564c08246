package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// The limits on half a block.
const (
	narrowestHalf = 16 // bytes
	mostLanes     = 32
)

// largestBlocked is the greatest ir.Size of a body that is blocked. The pass copies it
// about eight times, and the C compiler unrolls each copy.
const largestBlocked = 512

// blockLoops is register blocking. It runs the iterations of an independent loop side by
// side. The loop is cut into blocks, each scalar that depends on it becomes a short array,
// and the loop over a block's lanes moves inside all the others. The sparse structure is
// then walked once for a block, whose sums stay in vector registers.
//
// A block has two halves of fixed width, which overlap as far as needed. So five
// columns take one walk, as columns 0 to 3 and 1 to 4, with no extent in the code.
func blockLoops(f *ir.Func, machine target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || !loop.Independent {
			return []ir.Stmt{s}
		}
		// A C compiler vectorises an innermost loop by itself.
		flat := ir.Depth(loop.Body) == 0
		if flat && loop.NonTemporal == nil || ir.Size(loop.Body) > largestBlocked || !isUniform(loop) {
			loop.NonTemporal = nil // only blocks bypass the caches
			return []ir.Stmt{s}
		}
		var b ir.Block
		low := b.Declare(loop.Var.Name+"_low", loop.Begin)
		// The widest block takes what it can, and one of the others what is left.
		for bytes := machine.BlockBytes() / 2; bytes >= narrowestHalf; bytes /= 2 {
			lanes := int64(bytes / elementSize(loop))
			if lanes > mostLanes || lanes < 2 {
				continue
			}
			fits := scalar.Less
			if bytes == narrowestHalf { // whose halves may coincide
				fits = scalar.LessEqual
			}
			b.While(ir.Apply(fits, ir.Add(low, ir.Int(lanes)), loop.End), func() {
				high := b.Declare(loop.Var.Name+"_high", ir.Min(ir.Add(low, ir.Int(lanes)), ir.Sub(loop.End, ir.Int(lanes))))
				b.Emit(widen(ir.Clone([]ir.Stmt{loop}, map[*ir.Var]ir.Expr{})[0].(*ir.For), [2]*ir.Var{low, high}, int(lanes), machine)...)
				b.Assign(low, ir.Add(high, ir.Int(lanes)))
			})
		}
		loop.Begin, loop.Hints, loop.Body = low, ir.Hints{}, withoutPrefetches(loop.Body)
		b.Emit(loop)
		return b.Stmts
	})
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

// block is a loop's lanes, in two halves.
type block struct {
	machine target.Machine
	loop    *ir.For
	starts  [2]*ir.Var
	lanes   int
	varies  map[*ir.Var]bool
	arrays  map[*ir.Var][2]*ir.Var // that stand for each scalar that varies
}

// widen returns the body of loop for two runs of lanes.
func widen(loop *ir.For, starts [2]*ir.Var, lanes int, machine target.Machine) []ir.Stmt {
	k := block{machine, loop, starts, lanes, varying(loop), map[*ir.Var][2]*ir.Var{}}
	return k.widened(loop.Body)
}

func (k block) widened(body []ir.Stmt) []ir.Stmt {
	var b ir.Block
	for _, s := range body {
		if reads(s, k.varies) || ir.Target(s) != nil && k.varies[*ir.Target(s)] {
			k.inLanes(&b, s)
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
			b.Emit(&ir.Prefetch{Array: s.Array, At: k.at(s.At, half, ir.Int(0)), Count: ir.Int(int64(k.lanes)), Line: s.Line})
		}
	case *ir.If:
		for half := range k.starts {
			forLanes(b, k.machine, k.lanes, func(lane *ir.Var) { b.If(k.at(s.Cond, half, lane), func() { k.masked(b, s.Then, half, lane) }) })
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

// store writes the lanes of a value. Past the caches it writes no element twice, which would send a line to memory in parts.
func (k block) store(b *ir.Block, s *ir.Store, value *ir.Var) {
	element := func(half int) func(*ir.Var) {
		return func(lane *ir.Var) { b.Store(s.Array, k.at(s.At, half, lane), k.at(value, half, lane)) }
	}
	cached := b.Nested(func() {
		for half := range k.starts {
			forLanes(b, k.machine, k.lanes, element(half))
		}
	})
	if k.loop.NonTemporal == nil {
		b.Emit(cached...)
		return
	}
	b.Emit(&ir.If{Cond: k.loop.NonTemporal, Else: cached, Then: b.Nested(func() {
		for half, count := range [2]ir.Expr{ir.Sub(k.starts[1], k.starts[0]), ir.Int(int64(k.lanes))} {
			b.For("lane", ir.Int(0), count, element(half)).NonTemporal = k.loop.NonTemporal
		}
	})})
}

func (k block) declare(b *ir.Block, v *ir.Var) {
	halves := [2]*ir.Var{declareLanes(b, v, k.lanes), declareLanes(b, v, k.lanes)}
	halves[0].Name, halves[1].Name = v.Name+"_low", v.Name+"_high"
	k.arrays[v] = halves
}

func (k block) assign(b *ir.Block, v *ir.Var, value ir.Expr) {
	for half, array := range k.arrays[v] {
		forLanes(b, k.machine, k.lanes, func(lane *ir.Var) { b.Store(array, lane, k.at(value, half, lane)) })
	}
}

// at returns e's value in one lane.
func (k block) at(e ir.Expr, half int, lane ir.Expr) ir.Expr {
	return ir.Substitute(e, func(v *ir.Var) ir.Expr {
		if v == k.loop.Var {
			return ir.Add(k.starts[half], lane)
		}
		if arrays, ok := k.arrays[v]; ok {
			return &ir.Load{Array: arrays[half], At: lane}
		}
		return v
	})
}

func declareLanes(b *ir.Block, like *ir.Var, lanes int) *ir.Var {
	array := &ir.Var{Name: like.Name, Elem: like.Elem, Array: true, Lanes: lanes}
	b.Emit(&ir.Decl{Var: array})
	return array
}

// forLanes emits a loop over a few lanes, which is hinted if it is at most two vectors.
func forLanes(b *ir.Block, machine target.Machine, lanes int, build func(lane *ir.Var)) {
	loop := b.For("lane", ir.Int(0), ir.Int(int64(lanes)), build)
	loop.Vector = lanes > 2 && lanes*elementSize(loop) <= 2*machine.VectorBytes
}
