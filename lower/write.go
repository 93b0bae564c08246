package lower

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
)

// This file emits a nest's own loops, around the code that writes its result.

var everything = mode{index: true, values: true}

func (b *builder) fillKernel(fill *tree.Node) *plan.Call {
	return b.kernel("fill", "Computes the value wherever the loops do not go.", everything, func(e *emitter) {
		e.locate(fill)
		e.Store(e.param(plan.Arg{Source: plan.FillOut}, "fill", fill.Type), ir.Int(0), e.value(fill))
	})
}

// nestLoop requests the nest's loop at a depth.
func (e *emitter) nestLoop(depth int, body func()) loop {
	v := e.nest.loops[depth]
	hints := ir.Hints{Independent: v == e.nest.lanes}
	if hints.Independent && e.nest.op == nil && len(e.nest.vars) > 1 {
		hints.Streams = e.outgrowsCaches()
	}
	return loop{v: v, node: e.nest.body, support: e.support, body: body, hints: hints}
}

// outgrowsCaches is the condition that nothing of the dense result will be in a cache when it is next read.
func (e *emitter) outgrowsCaches() ir.Expr {
	const cacheBytes = 64 << 20
	elements := ir.Int(1)
	for _, v := range e.nest.vars {
		elements = ir.Mul(elements, e.extentOf(v))
	}
	return ir.Apply(scalar.GreaterEqual, elements, ir.Int(cacheBytes/int64(e.step.Result.Type.Size())))
}

func (b *builder) denseKernels() {
	n, step, result := b.nest, b.step, b.step.Result
	writes, skips := false, false
	step.Run = b.kernel("compute", "Computes "+result.Name+" in place.", everything, func(e *emitter) {
		e.confineToChunk()
		var descend func(depth int)
		descend = func(depth int) {
			if depth < len(n.loops) {
				e.loop(e.nestLoop(depth, func() { descend(depth + 1) }))
				return
			}
			at := ir.Int(0)
			for _, mode := range result.Format.Modes() {
				at = ir.Add(ir.Mul(at, e.extentOf(n.vars[mode])), e.coordinates[n.vars[mode]])
			}
			value := e.value(n.body)
			if n.op != nil {
				value = ir.Apply(n.op, &ir.Load{Array: e.vals(result), At: at}, value)
			}
			e.Store(e.vals(result), at, value)
			writes, skips = true, skips || e.skips
		}
		if len(n.loops) == 0 {
			e.locate(n.body)
			descend(0)
		} else {
			e.settle(n.body, b.support, func() { descend(0) })
		}
		step.Covers = writes && !skips && n.op == nil
		e.alias()
	})
	if step.Split == plan.Private {
		step.Merge = b.kernel("merge", "Adds one thread's share to "+result.Name+".", everything, func(e *emitter) {
			begin, end := e.chunk("p")
			values, partial := e.vals(result), e.param(plan.Arg{Source: plan.Partial}, "share", result.Type)
			e.For("p", begin, end, func(p *ir.Var) {
				e.Store(values, p, ir.Apply(step.Op, &ir.Load{Array: values, At: p}, &ir.Load{Array: partial, At: p}))
			})
		})
	}
}

// alias has the kernel read the operands that the result overwrites through the result's
// array, if it reads each of their elements only to compute that same element.
func (e *emitter) alias() {
	n, step := e.nest, e.step
	if len(e.Overwrites) == 0 || n.result != e.last || !step.Covers || step.Split == plan.Private {
		return
	}
	var operands []*plan.Tensor
	for _, number := range e.Overwrites {
		ref := e.Statement.Reads[number]
		if n.body.Any(func(access *tree.Node) bool {
			return access.Reads() && access.Tensor == ref &&
				!slices.EqualFunc(access.Indices, n.vars, func(x tree.Index, v *tree.Var) bool { return x.Whole && x.Terms[0].Var == v })
		}) {
			return
		}
		operands = append(operands, e.tensors[ref].Tensor)
	}
	step.Aliases = operands
	renamed := map[*ir.Var]ir.Expr{}
	for _, operand := range operands {
		renamed[e.vals(operand)] = e.vals(step.Result)
	}
	e.Stmts = ir.Clone(e.Stmts, renamed)
	ir.Walk(e.Stmts, func(s ir.Stmt) {
		if loop, ok := s.(*ir.For); ok {
			loop.Streams = nil // each line has just been read into the cache
		}
	})
}

func (b *builder) sparseKernels() {
	step, name := b.step, b.step.Result.Name
	appending := func(kind, comment string, m mode) *plan.Call {
		return b.kernel(kind, comment, m, func(e *emitter) { (&appender{emitter: e, format: step.Written()}).emit() })
	}
	if !b.inserts() {
		step.Bound = appending("bound", "Adds to counts at least the size of each level of "+name+".", mode{estimate: true})
	}
	step.Count = appending("count", "Adds to counts the size of each level of "+name+".", mode{})
	step.Run = appending("evaluate", "Appends entries to "+name+", from the positions in counts.", everything)
	if step.Method == plan.Collect {
		step.Combine = b.kernel("combine", "Joins sorted entries that share their coordinates.", everything, (*emitter).combine)
	} else if b.Parts {
		step.Index = appending("assemble", "Builds the index of "+name+".", mode{index: true})
		step.Values = appending("compute", "Computes the values of "+name+", whose index is built.", mode{values: true})
	}
}

// inserts reports whether a schedule asks for each entry to go straight to its final place.
func (b *builder) inserts() bool { return b.Schedule != nil && b.Schedule.Inserts }

// speculates reports whether the kernel may write an entry before it knows to keep it.
func (a *appender) speculates() bool { return a.mode.index == a.mode.values && !a.inserts() }

// appender writes a sparse result in order, or counts what that would write.
type appender struct {
	*emitter
	format storage.Format
	sizes  []*ir.Var // of each level so far; nil for a dense one
	row    *ir.Var   // under a dense first level, the first row whose end is not yet recorded
}

func (e *emitter) counts() *ir.Var {
	return e.param(plan.Arg{Source: plan.Counts}, "counts", scalar.Index)
}

func (a *appender) emit() {
	result := a.step.Result
	for level := range a.format.Order() {
		switch kind := a.format.Kind(level); {
		case kind.Locates():
			a.sizes = append(a.sizes, nil)
		case kind.HasPos():
			a.sizes = append(a.sizes, a.Declare(levelName(result, level, "size"), &ir.Load{Array: a.counts(), At: ir.Int(int64(level))}))
		default:
			a.sizes = append(a.sizes, a.sizes[level-1])
		}
	}
	a.confineToChunk()
	begin, end := a.chunk(a.step.Outer.Name)
	a.row = &ir.Var{Name: "row", Elem: scalar.Index}
	rowsSkipped := a.sizes[0] == nil && a.mode.index
	loops := a.Nested(func() {
		a.settle(a.nest.body, a.support, func() { rowsSkipped = a.descend(0) && rowsSkipped })
	})
	if rowsSkipped {
		a.Emit(&ir.Decl{Var: a.row, Init: begin})
	}
	if a.Emit(loops...); rowsSkipped {
		a.endRows(end)
	}
	for level, size := range a.sizes {
		if a.format.Kind(level).HasPos() {
			a.Store(a.counts(), ir.Int(int64(level)), size)
		}
	}
}

// endRows records the rows before end that are still open as ending here.
func (a *appender) endRows(end ir.Expr) {
	a.While(ir.Less(a.row, end), func() {
		a.Assign(a.row, ir.Next(a.row))
		a.Store(a.pos(a.step.Result, 1), a.row, a.sizes[1])
	})
}

// descend emits the loop at a depth, and reports whether it may skip a value.
func (a *appender) descend(depth int) (skips bool) {
	last := depth == len(a.nest.loops)-1
	if last && a.mode.estimate {
		a.tally(a.sizes[len(a.sizes)-1], a.nest.loops[depth], a.nest.body, a.support)
		return true
	}
	l := a.nestLoop(depth, a.leaf)
	skips, l.masks = true, last && a.speculates()
	switch {
	case last:
	case a.sizes[0] == a.sizes[len(a.sizes)-1]: // a list of coordinates
		l.body = func() { a.descend(depth + 1) }
	case a.sizes[depth] != nil:
		l.body = func() { a.node(depth) }
	default:
		l.body = func() {
			if skips = a.skips; skips && a.mode.index {
				a.endRows(a.coordinates[l.v])
			}
			if a.descend(depth + 1); !skips && a.mode.index {
				a.Store(a.pos(a.step.Result, 1), ir.Next(a.coordinates[l.v]), a.sizes[1])
			}
		}
	}
	a.loop(l)
	return skips
}

// node adds a node to an upper level, if anything was added under it.
func (a *appender) node(level int) {
	size, below := a.sizes[level], a.sizes[level+1]
	before := a.Declare(levelName(a.step.Result, level+1, "before"), below)
	a.descend(level + 1)
	a.If(ir.Apply(scalar.Greater, below, before), func() {
		if a.mode.index {
			a.Store(a.resultCrd(level), size, a.coordinates[a.levelVar(level)])
			a.Store(a.pos(a.step.Result, level+1), ir.Next(size), below)
		}
		a.Assign(size, ir.Next(size))
	})
}

func (e *emitter) levelVar(level int) *tree.Var { return e.nest.vars[e.step.Result.Format.Mode(level)] }

func (e *emitter) resultCrd(level int) *ir.Var {
	return e.crd(e.step.Result, level, storage.CoordinateType(e.Extents[e.levelVar(level).ID].Bound()))
}

// leaf adds an entry. Where the loop does not branch, it writes one regardless,
// and counts it only if it is to be kept.
func (a *appender) leaf() {
	size, value, keep := a.sizes[len(a.sizes)-1], a.value(a.nest.body), ir.True
	if a.nest.drops && a.nest.method == plan.Append {
		value = a.Let("value", value)
		keep = differs(value, a.fillOf(a.step.Result))
	}
	step := ir.Int(1)
	if a.when != ir.True || keep != ir.True && a.speculates() && isCheap(a.nest.body) {
		step, keep = ir.Cast(withoutBranches(ir.And(a.when, keep)), scalar.Index), ir.True
		a.step.Overshoots = a.step.Overshoots || a.mode.index
	}
	a.If(keep, func() {
		for level := slices.Index(a.sizes, size); a.mode.index && level < len(a.sizes); level++ {
			a.Store(a.resultCrd(level), size, a.coordinates[a.levelVar(level)])
		}
		if a.mode.values {
			a.Store(a.vals(a.step.Result), size, value)
		}
		a.Assign(size, ir.Add(size, step))
	})
}

func differs(value, fill ir.Expr) ir.Expr {
	switch constant, known := fill.(ir.Const); {
	case fill == ir.False:
		return value
	case known && !constant.IsNaN():
		return ir.Apply(scalar.NotEqual, value, fill)
	}
	return ir.Apply(scalar.Differs, value, fill)
}

// withoutBranches rewrites a condition whose parts are all safe to evaluate.
func withoutBranches(cond ir.Expr) ir.Expr {
	if call, ok := cond.(*ir.Call); ok && (call.Op == scalar.And || call.Op == scalar.Or) {
		op := map[*scalar.Op]*scalar.Op{scalar.And: scalar.BitwiseAnd, scalar.Or: scalar.BitwiseOr}[call.Op]
		return ir.Apply(op, withoutBranches(call.Args[0]), withoutBranches(call.Args[1]))
	}
	return cond
}

func (e *emitter) combine() {
	values, kept := e.vals(e.step.Result), e.Declare("kept", ir.Int(0))
	total := e.Declare("total", &ir.Load{Array: e.counts(), At: ir.Int(0)})
	e.For("p", ir.Int(0), total, func(p *ir.Var) {
		last := ir.Sub(kept, ir.Int(1))
		repeats := ir.Apply(scalar.Greater, kept, ir.Int(0))
		for level := range e.nest.vars {
			crd := e.resultCrd(level)
			repeats = ir.And(repeats, ir.Eq(&ir.Load{Array: crd, At: last}, &ir.Load{Array: crd, At: p}))
		}
		e.Emit(&ir.If{Cond: repeats, Then: e.Nested(func() {
			if e.nest.op != nil { // without one, nothing repeats
				e.Store(values, last, ir.Apply(e.nest.op, &ir.Load{Array: values, At: last}, &ir.Load{Array: values, At: p}))
			}
		}), Else: e.Nested(func() {
			for level := range e.nest.vars {
				e.Store(e.resultCrd(level), kept, &ir.Load{Array: e.resultCrd(level), At: p})
			}
			e.Store(values, kept, &ir.Load{Array: values, At: p})
			e.Assign(kept, ir.Next(kept))
		})})
	})
	e.Store(e.counts(), ir.Int(0), kept)
}
