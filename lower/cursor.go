package lower

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/tree"
)

// cursor steps through one fiber of a sparse level, or through a workspace's
// list. The stored coordinate offset + stride*v stands for the loop's value v.
type cursor struct {
	key            string
	tensor         string // its name, as the user knows it
	name           func(what string) string
	crd            *ir.Var
	limit          ir.Expr // the length of crd, if it is a tensor's
	begin, end     ir.Expr
	offset, stride ir.Expr
	whole          bool // the loop's full extent is the level's
	repeats        bool
	leaf           bool // it is in its tensor's last level

	p *ir.Var // the position, once the loop has one
}

// cursorsFor returns a cursor for each sparse level in n that v settles next.
func (e *emitter) cursorsFor(v *tree.Var, n *tree.Node) []*cursor {
	var cursors []*cursor
	e.eachAccess(n, func(access *tree.Node) {
		t := e.trail(access)
		term, settles := e.settles(t, v)
		if !settles || t.Format.Kind(t.level).Locates() || term.Negative || t.present == ir.False || find(cursors, t.nextKey()) != nil {
			return
		}
		c := &cursor{key: t.nextKey(), tensor: t.original().Name, name: t.name, crd: e.coordinatesOf(t), offset: e.coordinate(t.index(), v), stride: e.stride(term),
			whole: t.index().Whole, repeats: t.Format.Kind(t.level).Repeats(), leaf: t.level == len(access.Indices)-1}
		c.limit = e.param(plan.Arg{Source: plan.Positions, Tensor: t.Tensor, Level: t.level}, t.name("size"), scalar.Index)
		c.begin, c.end = e.fiber(t)
		cursors = append(cursors, c)
	})
	for _, workspace := range workspacesOver(v, n) {
		if row := e.rows[workspace]; row != nil && row.listed {
			cursors = append(cursors, row.cursor())
		}
	}
	return cursors
}

// settles returns v's term in the next level of t, if v is all that it waits for.
func (e *emitter) settles(t trail, v *tree.Var) (tree.Term, bool) {
	if t.done() || !t.index().Free().Within(e.bound|tree.Set(v)) {
		return tree.Term{}, false
	}
	return t.index().Term(v)
}

func find(cursors []*cursor, key string) *cursor {
	if at := slices.IndexFunc(cursors, func(c *cursor) bool { return c.key == key }); at >= 0 {
		return cursors[at]
	}
	return nil
}

// narrow leaves in the cursor just the entries that lie in a loop's range.
func (e *emitter) narrow(c *cursor, r confinement) {
	if c.key == r.cursor {
		c.begin, c.end = r.begin, r.end
		return
	}
	if c.whole && r.lo == ir.Int(0) && r.full {
		return
	}
	c.end = e.Let(c.name("stop"), c.end)
	if !c.whole || r.lo != ir.Int(0) {
		c.begin = c.seek(c.begin, r.lo)
	}
	if !c.whole || !r.full {
		c.begin = e.Let(c.name("begin"), c.begin)
		past := ir.Next(c.stored(ir.Sub(r.hi, ir.Int(1))))
		c.end = &ir.Seek{Array: c.crd, Begin: c.begin, End: c.end, Target: past}
	}
}

// start gives the cursor a position that the loop moves itself.
func (e *emitter) start(c *cursor) {
	c.p = e.Declare(c.name("p"), c.begin)
	c.end = e.Let(c.name("end"), c.end)
}

func (c *cursor) isStrided() bool { return c.stride != ir.Int(1) }

// stored returns the coordinate that stands for v.
func (c *cursor) stored(v ir.Expr) ir.Expr { return ir.Add(ir.Mul(c.stride, v), c.offset) }

// reached returns the least value of the loop that is not before the cursor's entry.
func (c *cursor) reached() ir.Expr { return c.valueAt(c.p) }

func (c *cursor) valueAt(position ir.Expr) ir.Expr {
	return ir.Ceiling(ir.Sub(coordinateAt(c.crd, position), c.offset), c.stride)
}

func (c *cursor) live() ir.Expr { return ir.Less(c.p, c.end) }

// at reports whether the cursor, which must be live, is at v.
func (c *cursor) at(v ir.Expr) ir.Expr { return ir.Eq(coordinateAt(c.crd, c.p), c.stored(v)) }

// seek returns the first position from a given one that is not before v.
func (c *cursor) seek(from, v ir.Expr) ir.Expr {
	return &ir.Seek{Array: c.crd, Begin: from, End: c.end, Target: c.stored(v)}
}

// arrive records the cursor's place for the loop's body. It returns the position
// at which the cursor goes on afterwards.
func (e *emitter) arrive(c *cursor, v, present ir.Expr, safe bool) ir.Expr {
	here := place{at: c.p, present: present, safe: safe}
	next := ir.Add(c.p, ir.Cast(present, scalar.Index))
	if c.repeats {
		run := e.Declare(c.name("run"), next)
		e.While(ir.And(ir.Less(run, c.end), ir.Eq(coordinateAt(c.crd, run), c.stored(v))), func() { e.Assign(run, ir.Next(run)) })
		here.end, next = run, run
	}
	e.places[c.key] = here
	return next
}
