package codegen

import (
	"math"
	"slices"

	"github.com/taco-go/taco/internal/ir"
)

// tuning is what a Unit tells the C compiler, before and after its code. Pragmas serve
// where flags would not, since each compiler refuses the other's, and they are part of
// the kernel's key. They stay out of the files that people take away, where they would
// reach their own code.
type tuning struct {
	limits             bulk
	prologue, epilogue string
}

// bulk is what the C compiler's time follows. The sizes are by sizeOf.
type bulk struct {
	total   int // of all the kernels, in which the time is linear
	largest int // of one kernel, in which it is about quadratic
	depth   int // of the loops, in which it grows faster still
}

// tunings lists the efforts from the greatest down. A unit gets the first whose limits it
// keeps, and those are about where that effort takes a few seconds.
var tunings = []tuning{
	// gcc would unroll the loop around a vector of sums, or clear and copy it as bytes, and either way pass it through memory.
	// It would also split a fiber's loop where its prefetches end, which costs short fibers more than it saves.
	{limits: bulk{total: 4_000, largest: 600, depth: 16}, prologue: `#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("no-loop-unroll-and-jam", "no-tree-loop-distribute-patterns", "no-split-loops")
#endif
`},
	// In a deep nest, gcc's time goes to allocating registers for each loop apart, and to
	// induction variables. clang has no switch for single passes.
	{limits: bulk{total: 12_000, largest: 2_500, depth: math.MaxInt}, prologue: `#if defined(__clang__)
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC optimize("O1", "ira-region=one", "no-tree-loop-optimize", "no-move-loop-invariants")
#pragma GCC optimize("no-tree-ch", "no-tree-dominator-opts", "no-thread-jumps")
#endif
`, epilogue: `
#if defined(__clang__)
#pragma clang attribute pop
#endif
`},
	{limits: bulk{total: math.MaxInt, largest: math.MaxInt, depth: math.MaxInt}, prologue: `#if defined(__clang__)
#pragma clang optimize off
#elif defined(__GNUC__)
#pragma GCC optimize("O0", "ira-region=one")
#endif
`},
}

// sizeOf counts a kernel's scalars, assignments, branches and loops. The rest, which is
// expressions and the loops over lanes, costs far less for its length.
func sizeOf(kernel *ir.Func) int {
	const partsPerStatement = 20
	size := ir.Size(kernel.Body) / partsPerStatement
	ir.Walk(kernel.Body, func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Assign, *ir.If, *ir.While:
			size++
		case *ir.Decl:
			if !s.Var.Array {
				size++
			}
		case *ir.For:
			if _, fixed := s.End.(ir.Const); !fixed {
				size++
			}
		}
	})
	return size
}

func tuningFor(kernels ir.Funcs) tuning {
	var b bulk
	for _, kernel := range kernels {
		size := sizeOf(kernel)
		b = bulk{b.total + size, max(b.largest, size), max(b.depth, ir.Depth(kernel.Body))}
	}
	return tunings[slices.IndexFunc(tunings, func(t tuning) bool {
		return b.total <= t.limits.total && b.largest <= t.limits.largest && b.depth <= t.limits.depth
	})]
}
