package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
)

// blockBytes are the sizes of the blocks into which a loop is cut, widest first.
// The widest fills half the vector registers of AVX2; the others take what is left.
var blockBytes = []int{256, 128, 64, 32}

// jamLoops runs the iterations of an independent loop side by side. The loop is cut
// into blocks, each scalar that depends on it becomes a short array, and the loop
// over a block's lanes moves inside all the others. The sparse structure is then
// walked once for a block, whose sums stay in vector registers.
func jamLoops(f *ir.Func) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || !loop.Independent || !isUniform(loop) {
			return []ir.Stmt{s}
		}
		var b ir.Block
		start := b.Declare(loop.Var.Name+"_block", loop.Begin)
		for _, bytes := range blockBytes {
			if lanes := bytes / elementSize(loop); lanes <= 64 && lanes > 1 {
				b.While(ir.Apply(scalar.LessEqual, ir.Add(start, ir.Int(int64(lanes))), loop.End), func() {
					b.Emit(widen(ir.Clone([]ir.Stmt{loop}, map[*ir.Var]ir.Expr{})[0].(*ir.For), start, lanes)...)
					b.Assign(start, ir.Add(start, ir.Int(int64(lanes))))
				})
			}
		}
		loop.Begin, loop.Independent, loop.Body = start, false, withoutPrefetches(loop.Body)
		b.Emit(loop)
		return b.Stmts
	})
}

func withoutPrefetches(block []ir.Stmt) []ir.Stmt {
	return ir.Rewrite(block, func(s ir.Stmt) []ir.Stmt {
		if _, ok := s.(*ir.Prefetch); ok {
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
			}
		})
	}
	return varies
}

func reads(s ir.Stmt, vars map[*ir.Var]bool) bool {
	return slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return ir.Mentions(*e, func(v *ir.Var) bool { return vars[v] }) })
}

// isUniform reports whether all of a loop's iterations take the same path, and
// none changes a scalar from outside it.
func isUniform(loop *ir.For) bool {
	varies, local, uniform := varying(loop), map[*ir.Var]bool{}, true
	ir.Walk(loop.Body, func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Decl:
			local[s.Var] = true
		case *ir.Assign:
			uniform = uniform && local[s.Var]
		case *ir.Store:
			uniform = uniform && reads(s, varies)
		case *ir.If, *ir.For, *ir.While:
			uniform = uniform && !reads(s, varies)
		}
	})
	return uniform
}

// widen returns the body of loop for the lanes from start on.
func widen(loop *ir.For, start *ir.Var, lanes int) []ir.Stmt {
	varies, arrays := varying(loop), map[*ir.Var]*ir.Var{}
	atLane := func(e, lane ir.Expr) ir.Expr {
		return ir.Substitute(e, func(v *ir.Var) ir.Expr {
			switch {
			case v == loop.Var:
				return ir.Add(start, lane)
			case varies[v]:
				return &ir.Load{Array: arrays[v], At: lane}
			}
			return v
		})
	}
	return ir.Rewrite(loop.Body, func(s ir.Stmt) []ir.Stmt {
		var b ir.Block
		switch s := s.(type) {
		case *ir.Decl:
			if varies[s.Var] {
				arrays[s.Var] = declareLanes(&b, s.Var, lanes)
				forLanes(&b, lanes, func(lane *ir.Var) { b.Store(arrays[s.Var], lane, atLane(s.Init, lane)) })
			}
		case *ir.Assign:
			if varies[s.Var] {
				forLanes(&b, lanes, func(lane *ir.Var) { b.Store(arrays[s.Var], lane, atLane(s.Value, lane)) })
			}
		case *ir.Store:
			forLanes(&b, lanes, func(lane *ir.Var) { b.Store(s.Array, atLane(s.At, lane), atLane(s.Value, lane)) })
		case *ir.Prefetch:
			if reads(s, varies) {
				s.At, s.Count = atLane(s.At, ir.Int(0)), ir.Int(int64(lanes))
			}
		}
		if len(b.Stmts) == 0 {
			return []ir.Stmt{s}
		}
		return b.Stmts
	})
}

func declareLanes(b *ir.Block, like *ir.Var, lanes int) *ir.Var {
	array := &ir.Var{Name: like.Name, Elem: like.Elem, Array: true, Lanes: lanes}
	b.Emit(&ir.Decl{Var: array})
	return array
}

func forLanes(b *ir.Block, lanes int, build func(lane *ir.Var)) {
	b.For("lane", ir.Int(0), ir.Int(int64(lanes)), build).Vector = true
}
