package lower

import (
	"fmt"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/tree"
)

// This file follows each access down its tensor's levels as the loops bind its indices.

// place is a node of a tensor.
type place struct {
	at      ir.Expr
	end     ir.Expr // of the run, in a level with repeats
	present ir.Expr // whether the node exists; at means nothing if it does not
	safe    bool    // at may be read even so
}

var root = place{at: ir.Int(0), present: ir.True}

// trail is how far an access has come: the deepest node that it has reached.
type trail struct {
	*tensor
	place
	access *tree.Node
	level  int    // the next one
	key    string // of the place
}

func (t trail) done() bool { return t.level == len(t.access.Indices) }

// index returns the access's index in the next level.
func (t trail) index() tree.Index { return t.access.Indices[t.Format.Mode(t.level)] }

// nextKey names the next node. Accesses to a tensor that agree in their first
// levels share those nodes, and the cursors that find them.
func (t trail) nextKey() string { return t.key + indexKey(t.index()) }

func indexKey(x tree.Index) string {
	if x.Whole {
		return string([]byte{'=', byte(x.Terms[0].Var.ID)})
	}
	var key strings.Builder
	fmt.Fprintf(&key, "/%p%t%s", x.Pick, x.Inside, sizeKey(x.Offset))
	if x.IsWindow() {
		fmt.Fprintf(&key, "%p", x.Offset)
	}
	for _, term := range x.Terms {
		fmt.Fprintf(&key, ",%d%t%s", term.Var.ID, term.Negative, sizeKey(term.Stride))
	}
	return key.String()
}

// sizeKey tells sizes apart by identity, except for those that are written into the code.
func sizeKey(n *tree.Node) string {
	if n != nil && n.Kind == tree.Literal && n.Value.Int()*n.Value.Int() == 1 {
		return n.Value.String()
	}
	return fmt.Sprintf("%p", n)
}

func (e *emitter) trail(access *tree.Node) trail {
	t := trail{tensor: e.tensors[access.Tensor], place: root, access: access, key: fmt.Sprintf("%p", access.Tensor)}
	for !t.done() {
		key := t.nextKey()
		next, reached := e.places[key]
		if !reached {
			break
		}
		t.place, t.level, t.key = next, t.level+1, key
	}
	t.present = e.simplified(t.present)
	return t
}

// eachAccess visits the accesses in n that are still to be read, those that pick a
// coordinate before those that they pick for.
func (e *emitter) eachAccess(n *tree.Node, visit func(*tree.Node)) {
	if e.values[n] != nil || e.rows[n] != nil {
		return
	}
	for _, child := range n.Children() {
		e.eachAccess(child, visit)
	}
	if n.Reads() {
		visit(n)
	}
}

// locate takes each access in n as far down as the bound variables allow.
func (e *emitter) locate(n *tree.Node) {
	e.eachAccess(n, func(access *tree.Node) {
		for t := e.trail(access); !t.done() && t.index().Free().Within(e.bound); t = e.trail(access) {
			if t.Format.Kind(t.level).Locates() {
				e.places[t.nextKey()] = e.offsetInto(t)
			} else {
				e.places[t.nextKey()] = e.search(t)
			}
		}
	})
}

// coordinate evaluates an index, leaving out its term in skip.
func (e *emitter) coordinate(x tree.Index, skip *tree.Var) ir.Expr {
	if x.Pick != nil {
		return e.Let("picked", ir.Cast(e.value(x.Pick), scalar.Index))
	}
	sum := ir.Int(0)
	for _, term := range x.Terms {
		if term.Var != skip {
			op := map[bool]*scalar.Op{false: scalar.Add, true: scalar.Subtract}[term.Negative]
			sum = ir.Apply(op, sum, ir.Mul(e.stride(term), e.coordinates[term.Var]))
		}
	}
	if x.IsWindow() { // even 0 or 1 is an argument, so that a sliding window keeps its kernel
		return ir.Add(sum, e.param(plan.Arg{Source: plan.Size, Size: x.Offset}, "offset", scalar.Index))
	}
	return ir.Add(sum, e.size(x.Offset, "offset", 0))
}

func (e *emitter) stride(term tree.Term) ir.Expr {
	return e.size(term.Stride, term.Var.Name+"_stride", 1)
}

// dim returns the extent of the next level.
func (e *emitter) dim(t trail) ir.Expr {
	if x := t.index(); x.Whole {
		return e.extentOf(x.Terms[0].Var)
	}
	return e.param(plan.Arg{Source: plan.Dim, Tensor: t.Tensor, Level: t.level}, levelName(t.Tensor, t.level, "extent"), scalar.Index)
}

func (t trail) name(what string) string { return levelName(t.Tensor, t.level, what) }

func (e *emitter) offsetInto(t trail) place {
	coordinate, dim := e.coordinate(t.index(), nil), e.dim(t)
	next := place{at: ir.Add(ir.Mul(t.at, dim), coordinate), present: t.present}
	if inside := e.simplified(within(coordinate, dim)); !t.index().Inside && inside != ir.True {
		next.present = e.Let(t.name("has"), ir.And(t.present, inside))
		next.at = e.Let(t.name("p"), ir.Choose(next.present, next.at, ir.Int(0))) // which cannot overflow
	}
	return next
}

func within(coordinate, dim ir.Expr) ir.Expr {
	return ir.And(ir.Apply(scalar.GreaterEqual, coordinate, ir.Int(0)), ir.Less(coordinate, dim))
}

// fiber returns the positions of the next level that lie under t: none if t is absent.
func (e *emitter) fiber(t trail) (begin, end ir.Expr) {
	begin, end = t.at, t.end
	if t.Format.Kind(t.level).HasPos() {
		pos := e.pos(t.Tensor, t.level)
		begin, end = &ir.Load{Array: pos, At: t.at}, &ir.Load{Array: pos, At: ir.Next(t.at)}
	}
	if t.present == ir.False {
		return ir.Int(0), ir.Int(0)
	}
	return ir.Choose(t.present, begin, ir.Int(0)), ir.Choose(t.present, end, ir.Int(0))
}

func (e *emitter) coordinatesOf(t trail) *ir.Var {
	return e.crd(t.Tensor, t.level, t.Levels[t.level].Crd)
}

func coordinateAt(crd *ir.Var, position ir.Expr) ir.Expr {
	return ir.Cast(&ir.Load{Array: crd, At: position}, scalar.Index)
}

// search finds a node that no loop steps to, such as a diagonal's.
func (e *emitter) search(t trail) place {
	crd, coordinate := e.coordinatesOf(t), e.coordinate(t.index(), nil)
	begin, end := e.fiber(t)
	end = e.Let(t.name("end"), end)
	at := e.Declare(t.name("p"), &ir.Seek{Array: crd, Begin: begin, End: end, Target: coordinate})
	found := place{at: at, present: e.Declare(t.name("has"), ir.And(ir.Less(at, end), ir.Eq(coordinateAt(crd, at), coordinate)))}
	if t.Format.Kind(t.level).Repeats() {
		found.end = e.Declare(t.name("run"), ir.Choose(found.present, &ir.Seek{Array: crd, Begin: at, End: end, Target: ir.Next(coordinate)}, at))
	}
	return found
}
