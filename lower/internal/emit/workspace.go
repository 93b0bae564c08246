package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
)

// This file evaluates a reduction for a whole row at once, by scattering its terms
// into a dense array. The loop over the row then reads it in one of two ways.
//
// If other operands already confine that loop, as a mask does, it looks each value
// up, and only the coordinates that it will look at need be computed (mask.go).
//
// Otherwise the row leads the loop, and a bitmap puts its coordinates in order (bitmap.go),
// less those of a complemented mask (complement.go).
//
// A row whose extent is too long for an array is hashed (hash.go), and always has a list
// or leads the loop. It is sorted if that loop needs order (sort.go). A row whose terms come in
// order needs no memory at all (stream.go).

// workspace emits the code of one of the nest's workspaces.
type workspace struct {
	*emitter
	*nest.Reduction
}

// row is a workspace that has been filled.
type row struct {
	list
	sums   *ir.Var // that the terms are reduced into; nil if it holds just the coordinates of true terms
	values *ir.Var // that the loop reads
	marks  *ir.Var // if it is looked up: which coordinates were written
	table  *table  // if it is hashed
	slot   ir.Expr // in that, of the coordinate that is being drained
	listed bool    // it leads the loop, through its list
}

// list is ascending coordinates in a scratch array.
type list struct {
	iterator   *nest.Iterator // of no tensor: it only stands for the list in a scope
	crd, count *ir.Var
}

func (l list) cursor(prefix string) *cursor {
	return &cursor{iterator: l.iterator, name: func(what string) string { return prefix + what }, coordinates: level.Sorted{Array: l.crd},
		begin: ir.Int(0), end: l.count, offset: ir.Int(0), stride: ir.Int(1), whole: true, leaf: true}
}

func (w workspace) row() *row { return w.rows[w.Node] }

func (w workspace) identity() scalar.Value {
	identity, _ := w.Node.Op.Identity(w.Node.Type)
	return identity
}

// own returns one of the workspace's arrays.
func (w workspace) own(name string, array plan.Workspace) *ir.Var {
	return w.scratch(w.Node.Row(), scratchKey{node: w.Node, name: name}, array)
}

// array returns an array with an element for each coordinate, whose content does not matter between rows.
func (w workspace) array(name string, elem scalar.Type) *ir.Var {
	return w.own(name, plan.Workspace{Type: elem})
}

// cleanArray returns one in which every row must leave the initial value.
func (w workspace) cleanArray(name string, initial scalar.Value) *ir.Var {
	return w.own(name, plan.Workspace{Type: initial.Type, Initial: initial})
}

// reset sets one of the sums to the identity.
func (w workspace) reset(at ir.Expr) {
	if w.needsValues() && w.row().sums != nil {
		w.Store(w.row().sums, at, ir.Const{Value: w.identity()})
	}
}

// fillRows fills the workspaces that a loop is about to read. It returns those that lead
// the loop, which the caller must drain. With estimate, it only bounds their lengths.
func (e *emitter) fillRows(r request, estimate bool) (leading []workspace) {
	var pending []workspace
	for _, node := range nest.WorkspacesOver(r.Var, r.node) {
		if !e.isKnown(node) {
			// Until it is filled, a row hides its accesses from the loops that clear others.
			e.rows[node], pending = &row{list: list{iterator: new(nest.Iterator)}}, append(pending, workspace{e, e.nest.Reductions[node]})
		}
	}
	if len(pending) == 0 {
		return nil
	}
	masked := !pending[0].isHashed() && !e.spaceOf(r.support, r.Var, e.cursorsFor(r.Var, r.node)).Holds(region.isSpan)
	switch {
	case masked && !estimate:
		e.fillMasked(r, pending)
	case masked:
	case estimate:
		for _, w := range pending {
			w.row().count, w.row().listed = w.countTerms("row_size"), true
		}
	default:
		for _, w := range pending {
			w.fill(e.lookups(r))
		}
		return pending
	}
	return nil
}

// lookups returns the dense elements that a loop tests before it reads its row, if that is filled only once.
// They lie anywhere, and each test would wait for memory by itself.
func (e *emitter) lookups(r request) (accesses []*tree.Node) {
	for _, f := range r.support.Atoms() {
		if e.bound == 0 && f.IsCondition() && !f.Node.Loops && f.Node.Free == tree.Set(r.Var) {
			f.Node.Walk(func(n *tree.Node) {
				if n.Kind == tree.Access && n.Free != 0 && len(n.Children()) == 0 && e.Tensor(n.Tensor).Format.IsDense() && !slices.Contains(accesses, n) {
					accesses = append(accesses, n)
				}
			})
		}
	}
	return accesses
}

// fill scatters all of the row's terms. It asks early for the lookups at each term's coordinate.
func (w workspace) fill(lookups []*tree.Node) {
	if w.isHashed() {
		w.scatterIntoTable()
	} else {
		w.scatterWithBitmap(lookups)
	}
	w.row().listed = true
}

// list drains the workspace into a list, which a cursor can step through beside others.
func (w workspace) list() {
	if w.isHashed() {
		w.listTable()
	} else {
		w.listBitmap()
	}
}

// followsRowAlone reports whether a loop visits all of one workspace's coordinates, in the
// order in which they are drained, and steps through nothing else. It then needs no list.
func (e *emitter) followsRowAlone(r request) bool {
	return (!e.nest.Hashed.Has(r.Var) || !e.needsOrder(r.Loop)) && e.followsOneCursor(r)
}

func (e *emitter) followsOneCursor(r request) bool {
	if _, narrowed := e.ranges[r.Var]; narrowed || r.Reshaped() {
		return false
	}
	s := e.iterationSpace(r.Var, r.node, r.support)
	return len(s.cursors) == 1 && len(s.spans) == 0 && s.space.Equal(formula.Only(region{cursor: s.cursors[0]}))
}

// drainThrough runs a loop's body at each written coordinate of the workspace.
func (w workspace) drainThrough(r request) {
	w.row().listed, w.row().values, w.skips = false, w.row().sums, true
	visit := func(at ir.Expr) { (&loop{emitter: w.emitter, request: r}).iterate(at, nil, nil) }
	if !w.isHashed() {
		w.drainBitmap(visit)
		return
	}
	w.drainTable(func(_, at, slot ir.Expr) {
		w.row().slot = slot
		visit(at)
	})
}

// innermost runs build inside all the workspace's loops but the last, which it is to emit.
// A workspace with no other loop holds a sum, and has the last once for each operand.
func (w workspace) innermost(build func(request)) {
	last, terms := len(w.Loops)-1, []*tree.Node{w.Term()}
	if last == 0 {
		terms = w.Term().Operands(w.Node.Op)
	}
	for _, term := range terms {
		w.scoped(func() {
			delete(w.rows, w.Node) // so that its accesses are in sight
			w.descend(w.Loops[:last], term, func() { build(request{Loop: w.Loops[last], node: term, support: w.Sparsity(term).Support}) })
		})
	}
}

// countTerms returns at least the number of terms, without visiting them.
func (w workspace) countTerms(name string) *ir.Var {
	terms := w.Declare(name, ir.Int(0))
	w.innermost(func(last request) { w.tally(terms, last) })
	return terms
}

// scatter emits visit for the coordinate of each term. Given a mask, it may leave out
// the terms for other coordinates.
func (w workspace) scatter(m *mask, visit func(at ir.Expr)) {
	w.innermost(func(last request) {
		last.mask, last.body = m, func() {
			if last.node != w.Term() && w.needsValues() {
				w.values[w.Term()] = w.value(last.node)
			}
			visit(w.coordinates[last.Var])
		}
		w.loop(last)
	})
}

// accumulate reduces the present term into one of the sums.
func (w workspace) accumulate(sums *ir.Var, at ir.Expr) {
	if w.needsValues() {
		w.Store(sums, at, ir.Apply(w.Node.Op, &ir.Load{Array: sums, At: at}, w.value(w.Term())))
	}
}

// position returns where the filled workspace holds its value for the bound variables.
func (w workspace) position() level.Position {
	r, at := w.row(), w.coordinates[w.Node.Row()]
	switch {
	case r.listed:
		return w.positions[r.iterator]
	case r.table != nil:
		return level.Position{At: r.slot, Present: ir.True}
	case r.marks == nil:
		return level.Position{At: at, Present: ir.True}
	}
	return level.Position{At: at, Present: &ir.Load{Array: r.marks, At: at}, Safe: true}
}

// read returns that value.
func (w workspace) read() ir.Expr {
	at := w.position()
	if w.row().sums == nil {
		return w.simplified(at.Present)
	}
	if !w.row().listed {
		at.Present = ir.True // a coordinate that was not written holds the identity
	}
	return w.load(w.row().values, at, ir.Const{Value: w.identity()})
}
