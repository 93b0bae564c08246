package lower

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/tree"
)

// This file evaluates a reduction for a whole row at once, by scattering its terms
// into a dense array. The loop over the row then reads it in one of two ways.
//
// If other operands already confine that loop, as a mask does, it looks each value
// up, and only the places that it will look at need be cleared beforehand.
//
// Otherwise the row leads the loop, and a bitmap puts its places in order (bitmap.go).

// row is a workspace that has been filled.
type row struct {
	key    string
	values *ir.Var
	marks  *ir.Var // if it is looked up: which places were written
	listed bool    // it leads the loop
	crd    *ir.Var // the list, once the bitmap is drained into one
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

// sums returns the array that a workspace's terms are reduced into.
func (e *emitter) sums(n *tree.Node) *ir.Var { return e.scratch(n, "row_sums", 0, identityOf(n)) }

type scratchKey struct {
	workspace *tree.Node
	name      string
}

// fillRows fills the workspaces that a loop over v, with support s, is about to read.
// It returns those that lead the loop, whose bitmaps the caller must drain. With
// estimate, it only bounds their lengths.
func (e *emitter) fillRows(v *tree.Var, n *tree.Node, s support, estimate bool) (leading []*tree.Node) {
	var pending []*tree.Node
	for _, workspace := range workspacesOver(v, n) {
		if e.rows[workspace] == nil {
			// Until it is filled, a row hides its accesses from the loops that clear others.
			e.rows[workspace], pending = &row{key: fmt.Sprintf("%p", workspace)}, append(pending, workspace)
		}
	}
	if len(pending) == 0 {
		return nil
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
			e.scatterWithBitmap(workspace)
			r.listed, leading = true, append(leading, workspace)
		}
	}
	return leading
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
				sums := e.sums(n)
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
				e.Store(e.sums(workspace), e.coordinates[v], ir.Const{Value: identityOf(workspace)})
			}
		}
	}})
	for _, workspace := range workspaces {
		r := e.rows[workspace]
		r.marks, r.values = e.scratch(workspace, "row_marks", 0, scalar.OfBool(false)), e.sums(workspace)
	}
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
