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
// up, and only the places that it will look at need be cleared beforehand. Terms
// for other places are sifted out (sieve.go).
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
	switch {
	case confined && !estimate:
		e.lookUpRows(v, n, s, pending)
	case confined:
	case estimate:
		for _, workspace := range pending {
			e.boundRow(workspace)
		}
	default:
		for _, workspace := range pending {
			e.scatterWithBitmap(workspace)
			e.rows[workspace].listed = true
		}
		return pending
	}
	return nil
}

// boundRow counts a workspace's terms, without visiting them.
func (e *emitter) boundRow(n *tree.Node) {
	r, last, term := e.rows[n], len(n.Vars)-1, n.Args[0]
	r.listed, r.count = true, e.Declare("row_size", ir.Int(0))
	e.unhidden(n, func() {
		e.descend(n.Vars[:last], term, func() { e.tally(r.count, n.Vars[last], term, e.sparsity(term).support) })
	})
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
// Given flags for the places that are wanted, it may leave out the others.
func (e *emitter) scatter(n *tree.Node, wanted *ir.Var, mark func(at ir.Expr)) {
	last, term := len(n.Vars)-1, n.Args[0]
	row := loop{v: n.Vars[last], node: term, support: e.sparsity(term).support, wanted: wanted, body: func() {
		at := e.coordinates[n.Vars[last]]
		if e.needsValues() {
			e.Store(e.sums(n), at, ir.Apply(n.Op, &ir.Load{Array: e.sums(n), At: at}, e.value(term)))
		}
		mark(at)
	}}
	e.unhidden(n, func() { e.descend(n.Vars[:last], term, func() { e.loop(row) }) })
}

// lookUpRows fills workspaces at just the places where the loop over v will look them up.
func (e *emitter) lookUpRows(v *tree.Var, n *tree.Node, s support, workspaces []*tree.Node) {
	wanted := e.scratch(workspaces[0], "row_wanted", 0, scalar.OfBool(false))
	marks := func(workspace *tree.Node) *ir.Var { return e.scratch(workspace, "row_marks", 0, scalar.OfBool(false)) }
	e.eachLookUp(v, n, s, func(at ir.Expr) {
		e.Store(wanted, at, ir.True)
		for _, workspace := range workspaces {
			if e.Store(marks(workspace), at, ir.False); e.needsValues() {
				e.Store(e.sums(workspace), at, ir.Const{Value: identityOf(workspace)})
			}
		}
	})
	for _, workspace := range workspaces {
		e.scatter(workspace, wanted, func(at ir.Expr) { e.Store(marks(workspace), at, ir.True) })
	}
	e.eachLookUp(v, n, s, func(at ir.Expr) { e.Store(wanted, at, ir.False) })
	for _, workspace := range workspaces {
		e.rows[workspace].marks, e.rows[workspace].values = marks(workspace), e.sums(workspace)
	}
}

// eachLookUp emits visit for each value at which the loop over v may look a row up. It
// follows the operands' entries alone, since a mask's value may depend on a row.
func (e *emitter) eachLookUp(v *tree.Var, n *tree.Node, s support, visit func(at ir.Expr)) {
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
	e.loop(loop{v: v, node: follow, support: entries, body: func() { visit(e.coordinates[v]) }})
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
