package lower

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/schedule"
	"github.com/taco-go/taco/internal/tree"
)

// This file emits one loop. The general form, leapfrog, serves every space in code
// that is linear in its cursors. The others are the same loop made simpler or
// faster where the space allows.

// loop is a request for a loop.
type loop struct {
	v       *tree.Var
	node    *tree.Node // whose accesses it follows
	support support    // what it must visit
	// masks is set if the body heeds scope.when, and so may run without a branch.
	masks bool
	hints ir.Hints // for a dense loop
	// wanted, if set, has a flag for each value. The loop may then leave out the others, and go in any order.
	wanted *ir.Var
	// body emits the work for one value, once the node's parts that it settles are evaluated.
	body func()
}

// The limits on specialising a merge.
const (
	mostEagerCursors = 4
	// One fiber is lopsided beside another if it is longer than this many times the other, and a little more.
	lopsided, lopsidedSlack = 8, 32
)

func (e *emitter) loop(l loop) {
	e.scoped(func() {
		leading := e.fillRows(l.v, l.node, l.support, false)
		if len(leading) == 1 && e.followsRowAlone(l) {
			e.drainThrough(l, leading[0])
			return
		}
		for _, workspace := range leading {
			e.list(workspace)
		}
		e.tiled(l.v, l.node, func() {
			if c := e.chart(l.v, l.node, l.support); !c.space.isNever() {
				e.provided(c.cond, func() { e.follow(l, c) })
			}
		})
	})
}

// follow emits the form of loop that suits a course.
func (e *emitter) follow(l loop, c course) {
	if len(c.spans) > 0 {
		c.lo, c.hi = e.Let(l.v.Name+"_lo", c.lo), e.Let(l.v.Name+"_hi", c.hi)
	}
	for _, cur := range c.cursors {
		e.narrow(cur, c.confinement)
	}
	e.skips = e.skips || !c.space.isAlways() || len(c.spans) > 0
	asked, driver := e.Schedule.Index(l.v), c.space.atom.cursor
	leader := e.leader(c.cursors, asked.Leader)
	switch {
	case c.space.isAlways():
		e.sweep(l, c)
	case leader != nil && c.space.needs(region{cursor: leader}):
		e.drive(l, c, leader)
	case asked.Merge != schedule.Gallop && e.mergesEagerly(l, c):
		e.merge(l, c)
	case driver != nil && !driver.isStrided() && (asked.Merge != schedule.TwoFinger || len(c.cursors) == 1):
		e.drive(l, c, driver)
	default:
		e.startAll(c.cursors)
		e.leapfrog(l, c)
	}
}

func (e *emitter) startAll(cursors []*cursor) {
	for _, c := range cursors {
		e.start(c)
	}
}

// sighting is a cursor, and whether it is at the loop's value.
type sighting struct {
	*cursor
	present ir.Expr
	safe    bool // it is live even if it is not there
	counted bool // the loop moves it
}

// iterate emits the body for one value, and then moves the cursors that were there.
func (e *emitter) iterate(l loop, c course, value ir.Expr, sightings []sighting, prepare func()) {
	e.scoped(func() {
		e.bound |= tree.Set(l.v)
		e.coordinates[l.v] = value
		e.prove(c)
		next := make([]ir.Expr, len(sightings))
		for n, s := range sightings {
			next[n] = e.arrive(s.cursor, value, s.present, s.safe)
		}
		if prepare != nil {
			prepare()
		}
		e.settle(l.node, l.support, l.body)
		for n, s := range sightings {
			if !s.counted {
				e.Assign(s.p, next[n])
			}
		}
	})
}

// settle emits body where n may be in its support, once every part of n that the
// bound variables allow has been evaluated.
func (e *emitter) settle(n *tree.Node, s support, body func()) {
	e.locate(n)
	e.provided(e.condition(s), func() {
		if n.Loops || !n.Free.Within(e.bound) {
			e.hoist(n)
		}
		e.provided(e.condition(s), body)
	})
}

// sight tests whether a cursor that does not lead the loop is at value.
func (e *emitter) sight(c *cursor, value ir.Expr, mayLag bool) sighting {
	if mayLag || c.isStrided() {
		e.Assign(c.p, c.seek(c.p, value))
	}
	return sighting{cursor: c, present: e.Declare(c.name("has"), ir.And(c.live(), c.at(value)))}
}

// sweep visits every value.
func (e *emitter) sweep(l loop, c course) {
	e.startAll(c.cursors)
	counted := e.For(e.Schedule.LoopName(l.v), c.lo, c.hi, func(value *ir.Var) {
		var sightings []sighting
		for _, cur := range c.cursors {
			sightings = append(sightings, e.sight(cur, value, false))
		}
		e.iterate(l, c, value, sightings, nil)
	})
	if len(c.cursors) == 0 && e.Schedule.Index(l.v).Vector != schedule.No {
		counted.Hints = l.hints
	}
	counted.Index = e.Schedule.LoopName(l.v)
}

// drive visits the entries of one cursor, and looks for each in the others.
func (e *emitter) drive(l loop, c course, driver *cursor) {
	others := slices.DeleteFunc(slices.Clone(c.cursors), func(cur *cursor) bool { return cur == driver })
	e.startAll(others)
	body := func() {
		value := e.Declare(l.v.Name, driver.reached())
		sightings := []sighting{{cursor: driver, present: ir.True, counted: !driver.repeats}}
		for _, cur := range others {
			sightings = append(sightings, e.sight(cur, value, true))
		}
		e.iterate(l, c, value, sightings, nil)
	}
	if driver.repeats {
		e.start(driver)
		e.While(driver.live(), body).Index = e.Schedule.LoopName(l.v)
		return
	}
	if _, seeks := driver.end.(*ir.Seek); seeks {
		driver.end = e.Let(driver.name("end"), driver.end)
	}
	name := driver.name("p")
	if e.Schedule.Index(l.v).Leader != "" {
		name = e.Schedule.LoopName(l.v)
	}
	visit := func(p *ir.Var) {
		driver.p = p
		body()
	}
	plain := func() {
		counted := e.For(name, driver.begin, driver.end, visit)
		counted.Index, counted.Limit = e.Schedule.LoopName(l.v), driver.limit
	}
	if l.wanted != nil && len(others) == 0 && !e.Schedule.Shapes(l.v) {
		e.sift(l.wanted, driver, visit, plain)
	} else {
		plain()
	}
}

// leapfrog visits any space. The next value that it could hold is the least of a
// union's and the greatest of an intersection's; cursors that lag then gallop there.
func (e *emitter) leapfrog(l loop, c course) {
	regions, leading := c.space.atoms(), c.space
	spans := slices.ContainsFunc(regions, func(r region) bool { return r.span != nil })
	if e.Schedule.Index(l.v).Merge == schedule.TwoFinger && !spans {
		leading = never[region]()
		for _, r := range regions {
			leading = anyOf(leading, only(r))
		}
	}
	union := leading.isUnion()
	var floor *ir.Var // the least value not yet passed
	var alive ir.Expr
	if spans {
		floor = e.Declare(l.v.Name+"_next", c.lo)
		alive = ir.Less(floor, c.hi)
	} else {
		alive = fold(c.space, func(r region) ir.Expr { return r.cursor.live() }, ir.And, ir.Or)
	}
	e.While(alive, func() {
		heads := map[region]ir.Expr{}
		for _, r := range regions {
			if r.span != nil {
				heads[r] = r.span.next(floor, c.hi)
			} else if heads[r] = r.cursor.reached(); spans || !c.space.needs(r) {
				heads[r] = ir.Choose(r.cursor.live(), heads[r], c.hi)
			}
			if r.cursor != nil {
				heads[r] = e.Declare(r.cursor.name(l.v.Name), heads[r])
			}
		}
		value := e.Declare(l.v.Name, fold(leading, func(r region) ir.Expr { return heads[r] }, chain(ir.Max), chain(ir.Min)))
		if spans {
			e.If(ir.Apply(scalar.GreaterEqual, value, c.hi), func() { e.Emit(&ir.Break{}) })
			e.Assign(floor, ir.Next(value))
		}
		var sightings []sighting
		for _, cur := range c.cursors {
			if head := heads[region{cursor: cur}]; union && head != nil && !cur.isStrided() {
				sightings = append(sightings, sighting{cursor: cur, present: e.Declare(cur.name("has"), ir.Eq(head, value))})
			} else {
				sightings = append(sightings, e.sight(cur, value, true))
			}
		}
		e.iterate(l, c, value, sightings, func() {
			if union && leading.equal(c.space) && !spans && !slices.ContainsFunc(c.cursors, (*cursor).isStrided) {
				e.assume(sighted(c.space, sightings))
			}
		})
	}).Index = e.Schedule.LoopName(l.v)
}

// next returns the span's least value from floor on, or past if it has none.
func (r *span) next(floor, past ir.Expr) ir.Expr {
	cond, first := r.cond, floor
	if r.lo != nil {
		first = ir.Max(floor, r.lo)
	}
	if r.hi != nil {
		cond = ir.And(cond, ir.Less(floor, r.hi))
	}
	return ir.Choose(cond, first, past)
}

func chain(join func(a, b ir.Expr) ir.Expr) func(...ir.Expr) ir.Expr {
	return func(terms ...ir.Expr) ir.Expr {
		result := terms[0]
		for _, term := range terms[1:] {
			result = join(result, term)
		}
		return result
	}
}

// sighted is the condition that the loop's value lies in a space of cursors.
func sighted(s space, sightings []sighting) ir.Expr {
	return fold(s, func(r region) ir.Expr {
		return sightings[slices.IndexFunc(sightings, func(s sighting) bool { return s.cursor == r.cursor })].present
	}, ir.And, ir.Or)
}

// mergesEagerly reports whether the loop is an innermost merge of a few plain cursors.
func (e *emitter) mergesEagerly(l loop, c course) bool {
	return len(c.cursors) > 1 && len(c.cursors) <= mostEagerCursors && l.node.Free.Within(e.bound|tree.Set(l.v)) && !e.hasLoopsLeft(l.node) &&
		!slices.ContainsFunc(c.cursors, func(cur *cursor) bool { return !cur.leaf || cur.isStrided() }) &&
		!slices.ContainsFunc(c.space.atoms(), func(r region) bool { return r.span != nil })
}

// merge takes the least coordinate while every cursor is live, without a branch
// that depends on it. What is left goes to a tail loop, or to the general form.
func (e *emitter) merge(l loop, c course) {
	e.startAll(c.cursors)
	union := c.space.isUnion() && len(c.space.atoms()) == len(c.cursors)
	var lives, lengths []ir.Expr
	for _, cur := range c.cursors {
		lives, lengths = append(lives, cur.live()), append(lengths, ir.Sub(cur.end, cur.p))
	}
	even := ir.True
	if !union && e.Schedule.Index(l.v).Merge != schedule.TwoFinger {
		even = ir.Less(chain(ir.Max)(lengths...), ir.Add(ir.Mul(ir.Int(lopsided), chain(ir.Min)(lengths...)), ir.Int(lopsidedSlack)))
	}
	e.If(even, func() {
		e.While(ir.And(lives...), func() {
			heads, sightings := make([]ir.Expr, len(c.cursors)), make([]sighting, len(c.cursors))
			for n, cur := range c.cursors {
				heads[n] = e.Declare(cur.name(l.v.Name), cur.reached())
			}
			value := e.Declare(l.v.Name, chain(ir.Min)(heads...))
			for n, cur := range c.cursors {
				sightings[n] = sighting{cursor: cur, present: e.Declare(cur.name("has"), isLeast(heads, n)), safe: true}
			}
			e.iterate(l, c, value, sightings, func() {
				inside := sighted(c.space, sightings)
				if !union && l.masks && isCheap(l.node) {
					e.when = inside
				}
				if union || e.when != ir.True {
					e.assume(inside)
				}
			})
		}).Index = e.Schedule.LoopName(l.v)
	})
	if !union || len(c.cursors) > 2 {
		e.leapfrog(l, c)
		return
	}
	for n, cur := range c.cursors {
		e.While(cur.live(), func() {
			sightings := []sighting{{cursor: cur, present: ir.True}, {cursor: c.cursors[1-n], present: ir.False}}
			e.iterate(l, c, e.Declare(l.v.Name, cur.reached()), sightings, nil)
		}).Index = e.Schedule.LoopName(l.v)
	}
}

// isLeast compares one head with each other one, and not with their minimum, which
// would lengthen the chain from one iteration's loads to the next's.
func isLeast(heads []ir.Expr, n int) ir.Expr {
	least := ir.True
	for other, head := range heads {
		if other != n {
			least = ir.Apply(scalar.BitwiseAnd, least, ir.Apply(scalar.LessEqual, heads[n], head))
		}
	}
	return least
}

func isCheap(n *tree.Node) bool {
	return !n.Any(func(part *tree.Node) bool { return part.Op != nil && !part.Op.Is(scalar.Cheap) })
}
