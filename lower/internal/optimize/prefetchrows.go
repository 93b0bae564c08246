package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// prefetchRows asks early for the dense rows that a sparse loop gathers. The hardware cannot guess
// the rows, but their numbers lie a few coordinates ahead, even across the end of a fiber.
func prefetchRows(f *ir.Func, machine target.Machine) {
	a := asking{Machine: machine, kernel: f, local: declared(f.Body), preludes: map[ir.Stmt][]ir.Stmt{}}
	var visit func(block []ir.Stmt, lanes *ir.For)
	visit = func(block []ir.Stmt, lanes *ir.For) {
		for _, s := range block {
			inner := lanes
			if loop, ok := s.(*ir.For); ok && loop.Independent {
				inner = loop
			} else if ok && loop.Limit != nil {
				a.askIn(loop, lanes)
			}
			for _, nested := range ir.Blocks(s) {
				visit(*nested, inner)
			}
		}
	}
	visit(f.Body, nil)
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt { return append(a.preludes[s], s) })
}

// asking adds prefetches to one kernel.
type asking struct {
	target.Machine
	kernel   *ir.Func
	local    map[*ir.Var]bool      // what it declares
	preludes map[ir.Stmt][]ir.Stmt // which are to come before some of its statements
}

// declareBefore names a value ahead of a statement.
func (a *asking) declareBefore(s ir.Stmt, name string, e ir.Expr) *ir.Var {
	prelude := ir.Block{Stmts: a.preludes[s]}
	v := prelude.Declare(name, e)
	a.preludes[s] = prelude.Stmts
	return v
}

// once names a value at the kernel's start, if it is known there.
func (a *asking) once(name string, e ir.Expr) ir.Expr {
	if ir.Mentions(e, func(v *ir.Var) bool { return a.local[v] }) {
		return e
	}
	return a.declareBefore(a.kernel.Body[0], name, e)
}

// askIn asks in each iteration of a loop for the rows of a later one. It does so below a position, so that one
// comparison says both that it pays and that it is safe. A loop that asks waits for memory anyway, and can spare a jump.
func (a *asking) askIn(loop, lanes *ir.For) {
	rows, ahead := rowsGatheredBy(loop, lanes), ir.Int(a.RowsAhead())
	if len(rows) == 0 {
		return
	}
	var prefetches []ir.Stmt
	for _, r := range rows {
		prefetches = append(prefetches, a.prefetch(r, ir.Replace(r.start, loop.Var, ir.Add(loop.Var, ahead))))
	}
	pays := missesRows(loop.Fiber, rows[0].width, rows[0].array.Elem.Size(), a.Machine)
	until := a.once(loop.Var.Name+"_asks_until", ir.Choose(pays, ir.Sub(loop.Limit, ahead), ir.Int(0)))
	loop.Body = slices.Insert(loop.Body, 0, ir.Stmt(&ir.If{Cond: ir.Less(loop.Var, until), Then: prefetches, Aside: true}))
	if a.FollowsRows && lanes != nil && ir.Depth(lanes.Body) == 1 {
		a.askAfter(loop, lanes, rows[0])
	}
}

// askAfter serves a mesh, whose rows the processor follows by itself, though not far enough if they fill a line. Only
// the last entry of a fiber leads to memory that no earlier fiber has read, so it asks for what lies beyond that row.
// Where there is nothing to ask for it asks for the first row, which costs each block less than a branch would.
func (a *asking) askAfter(loop, lanes *ir.For, r gatheredRow) {
	at, size := slices.Index(lanes.Body, ir.Stmt(loop)), r.array.Elem.Size()
	row := ir.Replace(ir.Replace(r.start, lanes.Var, ir.Int(0)), loop.Var, ir.Sub(loop.End, ir.Int(1)))
	row = ir.Choose(ir.And(ir.Not(loop.Scattered), ir.Less(loop.Begin, loop.End)), row, ir.Int(0))
	inner, changed := declared([]ir.Stmt{lanes}), assigned(lanes.Body)
	if at < 0 || ir.Mentions(row, func(v *ir.Var) bool { return inner[v] || changed[v] }) {
		return
	}
	last := a.declareBefore(lanes, r.array.Name+"_last", row)
	beyond := ir.Add(ir.Add(last, lanes.Var), ir.Int(a.StreamBytesAhead()/size))
	ask := &ir.If{Cond: ir.Apply(scalar.GreaterEqual, r.width, ir.Int(a.CacheLine/size)), Then: []ir.Stmt{a.prefetch(r, beyond)}}
	lanes.Body = slices.Insert(slices.Clone(lanes.Body), at, ir.Stmt(ask))
}

func (a *asking) prefetch(r gatheredRow, at ir.Expr) ir.Stmt {
	return &ir.Prefetch{Array: r.array, At: at, Count: ir.Min(r.length, ir.Int(a.RowPrefetchBytes()/r.array.Elem.Size())), Line: a.CacheLine}
}

// gatheredRow is what an iteration of a sparse loop reads of a dense array: length elements from start on, or width if all lanes are counted.
type gatheredRow struct {
	array                *ir.Var
	start, length, width ir.Expr
}

// gathers is what a sparse loop's body does to find its elements.
type gathers struct {
	definitions
	loop  *ir.For
	local map[*ir.Var]bool    // declared in the body
	dense map[*ir.Var]*ir.For // the loops there that run over a fixed range
}

// rowsGatheredBy looks for loads whose place follows from the loop's coordinate, and from a
// column: the variable of lanes, or those of dense loops inside. It returns one for each array.
func rowsGatheredBy(loop, lanes *ir.For) (rows []gatheredRow) {
	g := gathers{definitionsIn(loop.Body), loop, declared(loop.Body), map[*ir.Var]*ir.For{}}
	ir.Walk(loop.Body, func(s ir.Stmt) {
		if inner, ok := s.(*ir.For); ok && inner.Limit == nil && !reads(inner, g.local) {
			g.dense[inner.Var] = inner
		}
	})
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		load, ok := e.(*ir.Load)
		if !ok || g.local[load.Array] || slices.ContainsFunc(rows, func(r gatheredRow) bool { return r.array == load.Array }) {
			return
		}
		switch start, length := g.row(g.expanded(load.At)); {
		case start == nil:
		case lanes != nil && ir.Mentions(start, func(v *ir.Var) bool { return v == lanes.Var }):
			rows = append(rows, gatheredRow{load.Array, start, length, ir.Sub(lanes.End, lanes.Begin)})
		case length != ir.Int(1):
			rows = append(rows, gatheredRow{load.Array, start, length, length})
		}
	})
	return rows
}

// missesRows is the condition that rows of so many elements would keep a loop waiting: they are too many for a core's
// own caches, and they lie scattered or, on some processors, fill a cache line.
func missesRows(fiber ir.Fiber, width ir.Expr, size int, machine target.Machine) ir.Expr {
	cached, unforeseen := ir.Int(machine.NearBytes()/size), fiber.Scattered
	if !machine.FollowsRows {
		unforeseen = ir.Or(unforeseen, ir.Apply(scalar.GreaterEqual, width, ir.Int(machine.CacheLine/size)))
	}
	return ir.And(unforeseen, ir.Apply(scalar.GreaterEqual, ir.Mul(ir.Min(fiber.Extent, cached), width), cached))
}

// row returns the first place that at takes in one iteration, and how many it takes; or nil if that is
// not a matter of the loop's coordinate and of what is known outside the loop.
func (g gathers) row(at ir.Expr) (start, length ir.Expr) {
	gathered, safe := false, true
	ir.Inspect(at, func(part ir.Expr) {
		switch part := part.(type) {
		case *ir.Load: // only the level's own coordinates are sure to exist further on
			gathered, safe = true, safe && part.At == ir.Expr(g.loop.Var) && part.Array == g.loop.Coordinates
		case *ir.Seek:
			safe = false
		case *ir.Var:
			safe = safe && (!g.local[part] || g.dense[part] != nil)
		case *ir.Call:
			safe = safe && (part.Op.Is(scalar.Cheap) || part.Op == scalar.Quotient)
		}
	})
	if !gathered || !safe {
		return nil, nil
	}
	length = ir.Int(1)
	start = ir.Substitute(at, func(v *ir.Var) ir.Expr {
		inner := g.dense[v]
		if inner == nil {
			return v
		}
		length = ir.Mul(length, ir.Sub(inner.End, inner.Begin))
		return inner.Begin
	})
	return start, length
}
