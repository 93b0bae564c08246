package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// groupTerms has a sum over a fiber take its terms several at a time. A long fiber takes two groups in each round, side by side in vectors.
// What is left goes a group at a time, if the fibers are ragged. The last group reads on into the next fiber, and those terms are
// masked out. So fibers of up to four entries all take the same way, where the processor would have guessed the end of most of them wrong.
func groupTerms(f *ir.Func, machine target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loop.Limit == nil || loop.Reduces == nil || !mayReadOn(loop) {
			return []ir.Stmt{s}
		}
		acc, op, _ := accumulation(loop.Body[len(loop.Body)-1])
		if op != scalar.Add || acc.Elem.Kind() != scalar.Floating {
			return []ir.Stmt{s}
		}
		var b ir.Block
		const size, long = scalar.GroupSize, 3*scalar.GroupSize + 1
		r := reduction{loop, acc, op, b.Declare(loop.Var.Name+"_group", loop.Begin)}
		b.Emit(&ir.If{Cond: r.has(long), Aside: true, Then: b.Nested(func() { r.inLanes(&b, machine.Gathering(), 2*size) })})
		fits := ir.And(loop.Ragged, ir.Apply(scalar.LessEqual, ir.Add(loop.End, ir.Int(size)), loop.Limit))
		b.Emit(&ir.If{Cond: fits, Then: b.Nested(func() { r.inGroups(&b) }), Else: b.Nested(func() { r.inPairs(&b) })})
		return b.Stmts
	})
}

// inGroups emits what is left of a sum in groups. An empty fiber takes one too.
func (r reduction) inGroups(b *ir.Block) {
	b.While(ir.True, func() {
		args := []ir.Expr{ir.Cast(ir.Sub(r.End, r.start), r.acc.Elem)}
		for n := range scalar.GroupSize {
			args = append(args, r.term(b, ir.Int(n)))
		}
		b.Assign(r.acc, ir.Add(r.acc, ir.Apply(scalar.SumOfFirst, args...)))
		b.Assign(r.start, ir.Add(r.start, ir.Int(scalar.GroupSize)))
		b.If(ir.Apply(scalar.GreaterEqual, r.start, r.End), func() { b.Emit(&ir.Break{}) })
	})
}

// inPairs emits what is left of a sum with two terms to a round, and a way out between them. That halves
// the jumps, and keeps gcc from making vectors of a loop that is too short for them.
func (r reduction) inPairs(b *ir.Block) {
	unrollWhile(b.While(ir.Less(r.start, r.End), func() {
		b.Assign(r.acc, ir.Add(r.acc, r.term(b, ir.Int(0))))
		b.Assign(r.start, ir.Next(r.start))
	}), 2)
}

// mayReadOn reports whether a loop's terms are cheap, and safe at any position of its level. They are
// safe if it takes a whole fiber, since that could have held any coordinate.
func mayReadOn(loop *ir.For) bool {
	const largest = 48
	cheap := ir.BoundIn(loop.Begin) != nil && ir.BoundIn(loop.End) != nil && len(loop.Body) > 0 && onlyAccumulates(loop) && ir.Size(loop.Body) <= largest
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Call:
			cheap = cheap && e.Op.Is(scalar.Cheap)
		case *ir.Seek:
			cheap = false
		}
	})
	return cheap
}
