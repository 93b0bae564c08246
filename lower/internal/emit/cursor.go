package emit

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/nest"
)

// cursor steps through one fiber of a sparse level, or through a workspace's
// list. The stored coordinate offset + stride*v stands for the loop's value v.
type cursor struct {
	iterator       *nest.Iterator // that it moves
	name           func(what string) string
	coordinates    level.Coordinates
	fiber          ir.Fiber // if it is a tensor's
	begin, end     ir.Expr
	offset, stride ir.Expr
	whole          bool // the loop's full extent is the level's
	repeats        bool
	leaf           bool // it is in its tensor's last level

	p *ir.Var // the position, once the loop has one
}

// cursorsFor returns a cursor for each sparse level in n that v completes next.
func (e *emitter) cursorsFor(v *tree.Var, n *tree.Node) []*cursor {
	var cursors []*cursor
	e.eachAccess(n, func(access *tree.Node) {
		p := e.progressOf(access)
		term, waits := p.waitsFor(v, e.bound)
		if !waits || term.Negative || p.Present == ir.False || find(cursors, p.next) != nil {
			return
		}
		if l, ok := levelOf(p.next).(level.Stepped); ok {
			a := e.arraysOf(p.next)
			c := &cursor{iterator: p.next, name: a.Name, coordinates: l.Coordinates(a), offset: e.coordinate(p.next.Index, v), stride: e.stride(term),
				fiber: a.fiber(), whole: p.next.Index.Whole, repeats: l.Properties().Repeats, leaf: p.next.Level == len(access.Indices)-1}
			c.begin, c.end = level.Fiber(l, a, p.Position)
			cursors = append(cursors, c)
		}
	})
	for _, node := range nest.WorkspacesOver(v, n) {
		if r := e.rows[node]; r != nil && r.listed && find(cursors, r.iterator) == nil {
			cursors = append(cursors, r.cursor("row_"))
		}
	}
	return cursors
}

func find(cursors []*cursor, it *nest.Iterator) *cursor {
	if at := slices.IndexFunc(cursors, func(c *cursor) bool { return c.iterator == it }); at >= 0 {
		return cursors[at]
	}
	return nil
}

// leader returns the cursor of the named tensor, if it has a position for each value.
func leader(cursors []*cursor, tensor string) *cursor {
	for _, c := range cursors {
		if t := c.iterator.Tensor; t != nil && t.Original().Name == tensor && !c.repeats && !c.isStrided() {
			return c
		}
	}
	return nil
}

// narrow leaves in the cursor just the entries that lie in a loop's range.
func (c *cursor) narrow(b *ir.Block, r loopRange) {
	if c.iterator == r.counted {
		c.begin, c.end = r.begin, r.end
		return
	}
	if c.whole && r.lo == ir.Int(0) && r.full {
		return
	}
	c.end = b.Let(c.name("stop"), c.end)
	if !c.whole || r.lo != ir.Int(0) {
		c.begin = c.seek(c.begin, r.lo)
	}
	if !c.whole || !r.full {
		c.begin = b.Let(c.name("begin"), c.begin)
		c.end = c.coordinates.Seek(c.begin, c.end, ir.Next(c.stored(ir.Sub(r.hi, ir.Int(1)))))
	}
}

// start gives each cursor a position that the loop moves itself.
func start(b *ir.Block, cursors ...*cursor) {
	for _, c := range cursors {
		c.p = b.Declare(c.name("p"), c.begin)
		c.end = b.Let(c.name("end"), c.end)
	}
}

func (c *cursor) isStrided() bool { return c.stride != ir.Int(1) }

// stored returns the coordinate that stands for v.
func (c *cursor) stored(v ir.Expr) ir.Expr { return ir.Add(ir.Mul(c.stride, v), c.offset) }

// reached returns the least value of the loop that is not before the cursor's entry.
func (c *cursor) reached() ir.Expr { return c.valueAt(c.p) }

func (c *cursor) valueAt(position ir.Expr) ir.Expr {
	return ir.Ceiling(ir.Sub(c.coordinates.At(position), c.offset), c.stride)
}

func (c *cursor) live() ir.Expr { return ir.Less(c.p, c.end) }

// holds reports whether a position, which must be in the fiber, stands for v.
func (c *cursor) holds(position, v ir.Expr) ir.Expr {
	return ir.Eq(c.coordinates.At(position), c.stored(v))
}

// seek returns the first position from a given one that is not before v.
func (c *cursor) seek(from, v ir.Expr) ir.Expr { return c.coordinates.Seek(from, c.end, c.stored(v)) }

// cursorState is a cursor in one iteration.
type cursorState struct {
	*cursor
	present ir.Expr // whether it is at the loop's value
	safe    bool    // it is live even if it is not there
	counted bool    // the loop moves it
}

// test returns the state of a cursor that does not lead the loop.
func (c *cursor) test(b *ir.Block, v ir.Expr, mayLag bool) cursorState {
	if mayLag || c.isStrided() {
		b.Assign(c.p, c.seek(c.p, v))
	}
	return cursorState{cursor: c, present: b.Declare(c.name("has"), ir.And(c.live(), c.holds(c.p, v)))}
}

// arrive records the cursor's node for the loop's body. It returns the position at
// which the cursor goes on afterwards.
func (s cursorState) arrive(b *builder, v ir.Expr) ir.Expr {
	here := level.Position{At: s.p, Present: s.present, Safe: s.safe}
	next := ir.Add(s.p, ir.Cast(s.present, scalar.Index))
	if s.repeats {
		run := b.Declare(s.name("run"), next)
		b.While(ir.And(ir.Less(run, s.end), s.holds(run, v)), func() { b.Assign(run, ir.Next(run)) })
		here.End, next = run, run
	}
	b.positions[s.iterator] = here
	return next
}
