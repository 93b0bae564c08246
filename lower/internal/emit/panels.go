package emit

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
)

// This file emits the last two loops of a nest with Panels, over rows and columns, and the reduction inside them.
//
// A block of the result's sums is completed before the next. For some way along the reduction, the parts of
// the term that depend on the column are evaluated into panels, whatever their operands' layouts. The
// block then passes through the registers a tile at a time, and each tile takes its terms from one panel.
// At an edge, the last row or column is repeated, and the repeats are never stored.

// panelling is the state of that.
type panelling struct {
	*emitter
	target.Tiling
	row, column *tree.Var
	sum, term   *tree.Node
	reduced     []*tree.Var  // from the outside in
	parts       []*tree.Node // of the term: those that depend on the column and not on the row
	panels      []*ir.Var    // for each of them, its panels one after another
	block       *ir.Var

	rows, columns span    // that the block covers
	width         ir.Expr // of the block, in panels
}

// throughPanels emits those loops, and store for each element.
func (e *emitter) throughPanels(store func()) {
	order := e.nest.Order
	p := &panelling{emitter: e, row: order[len(order)-2], column: order[len(order)-1], sum: e.nest.Body.Reductions()[0]}
	for p.term = p.sum; p.term.Kind == tree.Reduce; p.term = p.term.Args[0] {
		p.reduced = append(p.reduced, p.term.Vars[0])
	}
	p.parts = p.partsIn(p.term, p.column, p.row, nil)
	size := p.sum.Type.Size()
	for _, part := range p.parts {
		size = max(size, part.Type.Size())
	}
	// Only the class of the columns' extent shapes the tile, so that few columns do not leave most lanes idle.
	columns := e.Extents[p.column.ID].Bound()/2 + 1
	if e.nest.Mirrors { // so that fewer tiles straddle the diagonal
		columns = max(columns/4, min(columns, int64(2*e.Target.VectorBytes/size)))
	}
	p.Tiling = e.Target.Tiling(size, len(p.parts), columns)
	if p.row == e.nest.Outer {
		e.kernels.Grain = int64(p.BlockRows)
	} else if e.nest.Split == plan.Private {
		const deep = 8 // so that the private results are a small part of the operands
		e.kernels.Grain = deep * max(e.Extents[p.row.ID], e.Extents[p.column.ID]).Bound()
	}
	widest := p.Panels * p.Columns()
	if !e.AnySize {
		widest = int(min(int64(widest), e.Extents[p.column.ID].Bound()+int64(p.Columns())))
	}
	p.block = p.buffer("block", p.sum, p.BlockRows*widest)
	for n, part := range p.parts {
		p.panels = append(p.panels, p.buffer(fmt.Sprint("panels", n+1), part, p.Depth*widest))
	}
	p.blocks(p.row, p.BlockRows, func(rows span) {
		if e.nest.Mirrors {
			p.ranges[p.column] = loopRange{span: span{lo: ir.Int(0), hi: rows.hi}}
		}
		p.blocks(p.column, p.Panels*p.Columns(), func(columns span) {
			p.rows, p.columns = rows, columns
			p.width = p.Let("width", ir.Ceiling(ir.Sub(columns.hi, columns.lo), ir.Int(p.Columns())))
			p.clear()
			p.reduce(p.reduced)
			p.finish(store)
		})
	})
}

// partsIn appends the largest parts of n that depend on one variable and not on another.
func (p *panelling) partsIn(n *tree.Node, with, without *tree.Var, parts []*tree.Node) []*tree.Node {
	switch {
	case !n.Free.Has(with) || slices.Contains(parts, n):
		return parts
	case !n.Free.Has(without):
		return append(parts, n)
	}
	for _, arg := range n.Args {
		parts = p.partsIn(arg, with, without, parts)
	}
	return parts
}

// buffer returns a workspace for so many values like n's. Beside a local array, gcc would not keep a tile in registers.
func (p *panelling) buffer(name string, n *tree.Node, length int) *ir.Var {
	return p.scratch(p.column, scratchKey{node: p.sum, name: name}, plan.Workspace{Type: n.Type, Length: int64(length)})
}

// local declares an array for values like n's.
func (p *panelling) local(name string, n *tree.Node, length int) *ir.Var {
	array := &ir.Var{Name: name, Elem: n.Type, Array: true, Lanes: length}
	p.Emit(&ir.Decl{Var: array})
	return array
}

// blocks cuts v's range into blocks of a size.
func (p *panelling) blocks(v *tree.Var, size int, build func(span)) {
	whole := p.rangeOf(v)
	p.StripMine(ir.Tile{Name: v.Name + "_block", Size: int64(size)}, v.Name, whole.lo, whole.hi, 0, func(lo, hi ir.Expr) { build(span{lo: lo, hi: hi}) })
}

// at runs build with v bound to a value.
func (p *panelling) at(v *tree.Var, value ir.Expr, build func()) {
	p.scoped(func() {
		p.bound |= tree.Set(v)
		p.coordinates[v] = value
		build()
	})
}

// each emits a plain loop over a part of v's range.
func (p *panelling) each(v *tree.Var, s span, build func(value ir.Expr)) {
	p.For(v.Name, s.lo, s.hi, func(value *ir.Var) { p.at(v, value, func() { build(value) }) })
}

func (p *panelling) evaluated(n *tree.Node) ir.Expr {
	p.locate(n)
	return p.value(n)
}

// inBlock returns the place of a sum.
func (p *panelling) inBlock(row, column ir.Expr) ir.Expr {
	return ir.Add(ir.Mul(ir.Mul(row, p.width), ir.Int(p.Columns())), column)
}

// inPanel returns the place of a part's value.
func (p *panelling) inPanel(panel, depth, column ir.Expr) ir.Expr {
	return ir.Add(ir.Mul(ir.Add(ir.Mul(panel, ir.Int(p.Depth)), depth), ir.Int(p.Columns())), column)
}

// tiles returns how many the block's rows take.
func (p *panelling) tiles() ir.Expr { return ir.Ceiling(ir.Sub(p.rows.hi, p.rows.lo), ir.Int(p.Rows)) }

func (p *panelling) identity() ir.Expr {
	identity, _ := p.sum.Op.Identity(p.sum.Type)
	return ir.Const{Value: identity}
}

func (p *panelling) clear() {
	p.For("p", ir.Int(0), p.inBlock(ir.Mul(p.tiles(), ir.Int(p.Rows)), ir.Int(0)), func(at *ir.Var) { p.Store(p.block, at, p.identity()) })
}

// reduce adds to the block the terms over some variables.
func (p *panelling) reduce(vars []*tree.Var) {
	v := vars[0]
	if len(vars) > 1 {
		p.each(v, p.rangeOf(v).span, func(ir.Expr) { p.reduce(vars[1:]) })
		return
	}
	p.blocks(v, p.Depth, func(depth span) {
		p.pack(v, depth)
		p.For("tile", ir.Int(0), p.tiles(), func(tile *ir.Var) {
			first := p.Let("first", ir.Mul(tile, ir.Int(p.Rows)))
			panels := p.width
			if p.nest.Mirrors {
				reach := ir.Sub(ir.Add(ir.Add(p.rows.lo, first), ir.Int(p.Rows)), p.columns.lo)
				panels = p.Let("panels", ir.Min(panels, ir.Ceiling(reach, ir.Int(p.Columns()))))
			}
			p.For("panel", ir.Int(0), panels, func(panel *ir.Var) { p.tile(first, panel, v, depth) })
		})
	})
}

// pack fills the panels.
func (p *panelling) pack(v *tree.Var, depth span) {
	p.each(v, depth, func(k ir.Expr) {
		p.For("panel", ir.Int(0), p.width, func(panel *ir.Var) {
			first := p.Let("first", ir.Add(p.columns.lo, ir.Mul(panel, ir.Int(p.Columns()))))
			packing := func(clamp func(ir.Expr) ir.Expr) []ir.Stmt {
				return p.Nested(func() {
					p.For("lane", ir.Int(0), ir.Int(p.Columns()), func(lane *ir.Var) {
						p.at(p.column, clamp(ir.Add(first, lane)), func() {
							for n, part := range p.parts {
								p.Store(p.panels[n], p.inPanel(panel, ir.Sub(k, depth.lo), lane), p.evaluated(part))
							}
						})
					})
				})
			}
			p.Emit(&ir.If{Cond: ir.Apply(scalar.LessEqual, ir.Add(first, ir.Int(p.Columns())), p.columns.hi),
				Then: packing(func(column ir.Expr) ir.Expr { return column }),
				Else: packing(func(column ir.Expr) ir.Expr { return ir.Min(column, ir.Sub(p.columns.hi, ir.Int(1))) })})
		})
	})
}

// tile adds one panel's terms to some rows of the block, through the registers.
func (p *panelling) tile(first, panel ir.Expr, v *tree.Var, depth span) {
	rows, sums := make([]ir.Expr, p.Rows), make([][]*ir.Var, p.Rows)
	for m := range rows {
		rows[m] = p.Let(p.row.Name, ir.Min(ir.Add(ir.Add(p.rows.lo, first), ir.Int(m)), ir.Sub(p.rows.hi, ir.Int(1))))
		for range p.Vectors {
			sums[m] = append(sums[m], p.local("sums", p.sum, p.Lanes))
		}
		p.across(sums[m], func(sum *ir.Var, lane, _ ir.Expr) { p.Store(sum, lane, p.identity()) })
	}
	p.each(v, depth, func(k ir.Expr) {
		for m, row := range rows {
			p.at(p.row, row, func() {
				p.locate(p.term)
				p.hoist(p.term)
				p.across(sums[m], func(sum *ir.Var, lane, column ir.Expr) {
					for n, part := range p.parts {
						p.values[part] = &ir.Load{Array: p.panels[n], At: p.inPanel(panel, ir.Sub(k, depth.lo), column)}
					}
					p.Store(sum, lane, ir.Apply(p.sum.Op, &ir.Load{Array: sum, At: lane}, p.value(p.term)))
				})
			})
		}
	})
	for m := range rows {
		p.across(sums[m], func(sum *ir.Var, lane, column ir.Expr) {
			at := p.inBlock(ir.Add(first, ir.Int(m)), ir.Add(ir.Mul(panel, ir.Int(p.Columns())), column))
			p.Store(p.block, at, ir.Apply(p.sum.Op, &ir.Load{Array: p.block, At: at}, &ir.Load{Array: sum, At: lane}))
		})
	}
}

// across emits build for each lane of a row of a tile.
func (p *panelling) across(sums []*ir.Var, build func(sum *ir.Var, lane, column ir.Expr)) {
	for n, sum := range sums {
		p.For("lane", ir.Int(0), ir.Int(p.Lanes), func(lane *ir.Var) {
			p.scoped(func() { build(sum, lane, ir.Add(lane, ir.Int(n*p.Lanes))) })
		}).Vector = p.Lanes > 2
	}
}

// finish evaluates the nest's body around each of the block's sums.
func (p *panelling) finish(store func()) {
	element := func(row, column ir.Expr) {
		p.values[p.sum] = &ir.Load{Array: p.block, At: p.inBlock(ir.Sub(row, p.rows.lo), ir.Sub(column, p.columns.lo))}
		p.locate(p.nest.Body)
		store()
	}
	p.each(p.row, p.rows, func(row ir.Expr) {
		columns := p.columns
		if p.nest.Mirrors {
			columns.hi = ir.Min(columns.hi, ir.Next(row))
		}
		p.each(p.column, columns, func(column ir.Expr) { element(row, column) })
	})
	if !p.nest.Mirrors {
		return
	}
	p.each(p.row, p.columns, func(column ir.Expr) {
		p.each(p.column, span{lo: ir.Max(p.rows.lo, ir.Next(column)), hi: p.rows.hi}, func(row ir.Expr) { element(row, column) })
	})
}
