package lower

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
)

// This file evaluates a reduction for a whole row at once, by scattering its terms
// into a dense array. The loop over the row then reads it in one of two ways.
//
// If other operands already confine that loop, as a mask does, it looks each value
// up, and only the places that it will look at need be cleared beforehand.
//
// Otherwise the row leads the loop. A bitmap of three levels records the places
// written, and is drained into a sorted list without any sorting.

// row is a workspace that has been filled.
type row struct {
	key    string
	values *ir.Var
	marks  *ir.Var // if it is looked up: which places were written
	listed bool
	crd    *ir.Var // if it is listed
	count  *ir.Var
}

func (r *row) cursor() *cursor {
	return &cursor{key: r.key, name: func(what string) string { return "row_" + what }, crd: r.crd,
		begin: ir.Int(0), end: r.count, offset: ir.Int(0), stride: ir.Int(1), whole: true, leaf: true}
}

// workspacesOver returns the workspaces in n whose row runs over v.
func workspacesOver(v *tree.Var, n *tree.Node) []*tree.Node {
	if n.Kind == tree.Workspace {
		if n.Vars[len(n.Vars)-1] == v {
			return []*tree.Node{n}
		}
		return nil
	}
	var found []*tree.Node
	for _, child := range n.Children() {
		if child.Loops {
			found = append(found, workspacesOver(v, child)...)
		}
	}
	return found
}

// scratch returns one of a workspace's arrays.
func (e *emitter) scratch(n *tree.Node, name string, shift uint, initial scalar.Value) *ir.Var {
	key := scratchKey{n, name}
	if _, ok := e.spaces[key]; !ok {
		e.spaces[key] = len(e.step.Workspaces)
		e.step.Workspaces = append(e.step.Workspaces, plan.Workspace{Var: n.Vars[len(n.Vars)-1], Shift: shift, Initial: initial})
	}
	return e.param(plan.Arg{Source: plan.Scratch, Level: e.spaces[key]}, name, initial.Type)
}

type scratchKey struct {
	workspace *tree.Node
	name      string
}

// fillRows fills the workspaces that a loop over v, with support s, is about to read.
// With estimate, it only bounds their lengths.
func (e *emitter) fillRows(v *tree.Var, n *tree.Node, s support, estimate bool) {
	var pending []*tree.Node
	for _, workspace := range workspacesOver(v, n) {
		if e.rows[workspace] == nil {
			// Until it is filled, a row hides its accesses from the loops that clear others.
			e.rows[workspace], pending = &row{key: fmt.Sprintf("%p", workspace)}, append(pending, workspace)
		}
	}
	if len(pending) == 0 {
		return
	}
	confined := !e.space(s, v, e.cursorsFor(v, n)).holds(func(r region) bool { return r.cursor == nil })
	if confined && !estimate {
		e.clearRows(v, n, s, pending)
	}
	for _, workspace := range pending {
		switch r := e.rows[workspace]; {
		case confined && !estimate:
			e.scatter(workspace, func(at ir.Expr) { e.Store(r.marks, at, ir.True) })
		case !confined && estimate:
			r.listed, r.count = true, e.Declare("row_size", ir.Int(0))
			e.unhidden(workspace, func() {
				e.descend(workspace.Vars[:len(workspace.Vars)-1], workspace.Args[0], func() {
					e.tally(r.count, v, workspace.Args[0], e.sparsity(workspace.Args[0]).support)
				})
			})
		case !confined:
			e.list(workspace, r)
		}
	}
}

// unhidden runs build with a workspace's accesses in sight.
func (e *emitter) unhidden(workspace *tree.Node, build func()) {
	e.scoped(func() {
		delete(e.rows, workspace)
		build()
	})
}

// descend emits loops over vars that visit n's support.
func (e *emitter) descend(vars []*tree.Var, n *tree.Node, body func()) {
	if len(vars) == 0 {
		body()
		return
	}
	e.loop(loop{v: vars[0], node: n, support: e.sparsity(n).support, body: func() { e.descend(vars[1:], n, body) }})
}

func identityOf(n *tree.Node) scalar.Value {
	identity, _ := n.Op.Identity(n.Type)
	return identity
}

// needsValues reports whether the kernel's outcome depends on the values that it computes.
func (e *emitter) needsValues() bool { return e.mode.values || e.nest.drops }

// scatter reduces each of a workspace's terms into its place, and lets mark record that.
func (e *emitter) scatter(n *tree.Node, mark func(at ir.Expr)) {
	e.unhidden(n, func() {
		e.descend(n.Vars, n.Args[0], func() {
			at := e.coordinates[n.Vars[len(n.Vars)-1]]
			if e.needsValues() {
				sums := e.scratch(n, "row_sums", 0, identityOf(n))
				e.Store(sums, at, ir.Apply(n.Op, &ir.Load{Array: sums, At: at}, e.value(n.Args[0])))
			}
			mark(at)
		})
	})
}

// clearRows resets the places at which the loop over v will look the rows up. It
// follows the operands' entries alone, since a mask's value may depend on a row.
func (e *emitter) clearRows(v *tree.Var, n *tree.Node, s support, workspaces []*tree.Node) {
	var accesses []*tree.Node
	e.eachAccess(n, func(access *tree.Node) { accesses = append(accesses, access) })
	entries := substitute(s, func(f fact) support {
		if f.kind != present {
			return always[fact]()
		}
		return only(f)
	})
	// A node with no operator has the accesses for its arguments, and is never evaluated.
	follow := &tree.Node{Kind: tree.Apply, Args: accesses, Free: e.bound | tree.Set(v)}
	e.loop(loop{v: v, node: follow, support: entries, body: func() {
		for _, workspace := range workspaces {
			e.Store(e.scratch(workspace, "row_marks", 0, scalar.OfBool(false)), e.coordinates[v], ir.False)
			if e.needsValues() {
				e.Store(e.scratch(workspace, "row_sums", 0, identityOf(workspace)), e.coordinates[v], ir.Const{Value: identityOf(workspace)})
			}
		}
	}})
	for _, workspace := range workspaces {
		r := e.rows[workspace]
		r.marks, r.values = e.scratch(workspace, "row_marks", 0, scalar.OfBool(false)), e.scratch(workspace, "row_sums", 0, identityOf(workspace))
	}
}

// The bitmap's shape: each bit of a level stands for a word of the level below.
const (
	wordShift    = 6
	bitmapLevels = 3
)

// list fills a workspace, and moves its entries into a sorted list, leaving it clean.
func (e *emitter) list(n *tree.Node, r *row) {
	v, word := n.Vars[len(n.Vars)-1], func(x int64) ir.Expr { return ir.Const{Value: scalar.OfInt(scalar.Uint64, x)} }
	above := func(at ir.Expr, levels int) ir.Expr {
		return ir.Apply(scalar.RightShift, at, ir.Int(int64(wordShift*levels)))
	}
	var bitmap [bitmapLevels]*ir.Var
	for level := range bitmap {
		bitmap[level] = e.scratch(n, fmt.Sprint("row_bits", level+1), uint(wordShift*(level+1)), scalar.Zero(scalar.Uint64))
	}
	e.scatter(n, func(at ir.Expr) {
		for level, bits := range bitmap {
			bit := ir.Cast(ir.Apply(scalar.BitwiseAnd, above(at, level), ir.Int(1<<wordShift-1)), scalar.Uint64)
			e.Store(bits, above(at, level+1), ir.Apply(scalar.BitwiseOr, &ir.Load{Array: bits, At: above(at, level+1)}, ir.Apply(scalar.LeftShift, word(1), bit)))
		}
	})

	r.listed, r.count = true, e.Declare("row_size", ir.Int(0))
	r.crd = e.scratch(n, "row_crd", 0, scalar.Zero(storage.CoordinateType(e.Extents[v.ID].Bound())))
	r.values = e.scratch(n, "row_vals", 0, scalar.Zero(n.Type))
	var drain func(level int, at ir.Expr)
	drain = func(level int, at ir.Expr) {
		if level < 0 {
			e.Store(r.crd, r.count, at)
			if e.needsValues() {
				sums := e.scratch(n, "row_sums", 0, identityOf(n))
				e.Store(r.values, r.count, &ir.Load{Array: sums, At: at})
				e.Store(sums, at, ir.Const{Value: identityOf(n)})
			}
			e.Assign(r.count, ir.Next(r.count))
			return
		}
		bits := e.Declare(fmt.Sprint("bits", level+1), &ir.Load{Array: bitmap[level], At: at})
		e.Store(bitmap[level], at, word(0))
		e.While(ir.Apply(scalar.NotEqual, bits, word(0)), func() {
			lowest := ir.Cast(ir.Apply(scalar.LowestBit, bits), scalar.Index)
			drain(level-1, e.Declare([]string{v.Name, "word", "block"}[level], ir.Add(ir.Mul(at, ir.Int(1<<wordShift)), lowest)))
			e.Assign(bits, ir.Apply(scalar.BitwiseAnd, bits, ir.Sub(bits, word(1))))
		})
	}
	e.For("region", ir.Int(0), ir.Next(above(e.extentOf(v), bitmapLevels)), func(at *ir.Var) { drain(bitmapLevels-1, at) })
}

// rowPlace returns where a filled workspace holds its value for the bound variables.
func (e *emitter) rowPlace(n *tree.Node) place {
	r := e.rows[n]
	if r.listed {
		return e.places[r.key]
	}
	at := e.coordinates[n.Vars[len(n.Vars)-1]]
	if r.marks == nil {
		return place{at: at, present: ir.True}
	}
	return place{at: at, present: &ir.Load{Array: r.marks, At: at}, safe: true}
}

func (e *emitter) rowValue(n *tree.Node) ir.Expr {
	r, at := e.rows[n], e.rowPlace(n)
	if !r.listed {
		at.present = ir.True // a place that was not written holds the identity
	}
	return e.load(r.values, at, ir.Const{Value: identityOf(n)})
}
