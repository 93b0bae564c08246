package optimize

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// splitInteriors peels the edges off an innermost loop that tests whether its loads lie inside their arrays, as
// a stencil's does. Between the edges all those tests hold, and the loop can run in vectors.
func splitInteriors(f *ir.Func, _ target.Machine) {
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		loop, ok := s.(*ir.For)
		if !ok || loop.Limit != nil || loop.Directives != (ir.Directives{}) || ir.Depth(loop.Body) > 0 || breaks(loop.Body) || ir.Size(loop.Body) > largestBlocked {
			return []ir.Stmt{s}
		}
		in := interiorOf(loop)
		if len(in.lows)+len(in.highs) == 0 {
			return []ir.Stmt{s}
		}
		var b ir.Block
		lo := b.Declare(loop.Var.Name+"_inside", ir.Min(fold(ir.Max, loop.Begin, in.lows), ir.Max(loop.Begin, loop.End)))
		hi := b.Declare(loop.Var.Name+"_outside", ir.Choose(ir.And(in.holds...), ir.Max(lo, fold(ir.Min, loop.End, in.highs)), lo))
		edge := func(begin, end ir.Expr) {
			copied := copyOf(loop)
			copied.Begin, copied.End, copied.Hints = begin, end, ir.Hints{}
			b.Emit(copied)
		}
		edge(loop.Begin, lo)
		inside := *loop
		inside.Begin, inside.End, inside.Body = lo, hi, in.body()
		b.Emit(&inside)
		edge(hi, loop.End)
		return b.Stmts
	})
}

func fold(op func(a, b ir.Expr) ir.Expr, first ir.Expr, rest []ir.Expr) ir.Expr {
	for _, e := range rest {
		first = op(first, e)
	}
	return first
}

// interior is the part of a loop in which some flags all hold.
type interior struct {
	loop        *ir.For
	flags       map[*ir.Var]ir.Expr // each with the value true
	lows, highs []ir.Expr           // bounds on the loop's variable
	holds       []ir.Expr           // conditions that no iteration changes
}

// interiorOf looks for the flags that guard a loop's loads, and that follow from its variable alone.
func interiorOf(loop *ir.For) interior {
	in, defined := interior{loop: loop, flags: map[*ir.Var]ir.Expr{}}, definitionsIn(loop.Body)
	ir.WalkExprs(loop.Body, func(e ir.Expr) {
		guarded, selects := e.(*ir.Select)
		if !selects || !ir.Mentions(guarded.Then, func(v *ir.Var) bool { return v.Array }) {
			return
		}
		if flag, named := guarded.Cond.(*ir.Var); named && in.flags[flag] == nil {
			if narrower := in; narrower.require(defined.expanded(flag)) {
				in, in.flags[flag] = narrower, ir.True
			}
		}
	})
	return in
}

// require narrows the interior to where a condition holds, and reports whether it could.
func (in *interior) require(cond ir.Expr) bool {
	fixed := func(e ir.Expr) bool { return isInvariant(e, in.loop) }
	add := func(list *[]ir.Expr, e ir.Expr) bool {
		if !slices.ContainsFunc(*list, func(known ir.Expr) bool { return ir.Equal(known, e) }) {
			*list = append(slices.Clip(*list), e)
		}
		return true
	}
	call, applies := cond.(*ir.Call)
	switch {
	case fixed(cond):
		return add(&in.holds, cond)
	case !applies:
		return false
	case call.Op == scalar.And:
		return in.require(call.Args[0]) && in.require(call.Args[1])
	case call.Op != scalar.GreaterEqual && call.Op != scalar.Less, !fixed(call.Args[1]), !ir.StepsWith(call.Args[0], in.loop.Var, fixed):
		return false
	}
	bound := ir.Sub(call.Args[1], ir.Replace(call.Args[0], in.loop.Var, ir.Int(0)))
	if call.Op == scalar.Less {
		return add(&in.highs, bound)
	}
	return add(&in.lows, bound)
}

// body returns the loop's without the flags. A position that one of them chose loses its name, so that later passes see it step with the loop.
func (in interior) body() []ir.Stmt {
	known, changes := in.flags, assigned(in.loop.Body)
	body := slices.DeleteFunc(slices.Clone(in.loop.Body), func(s ir.Stmt) bool {
		decl, ok := s.(*ir.Decl)
		if !ok || decl.Init == nil || known[decl.Var] != nil {
			return ok && known[decl.Var] != nil
		}
		value := ir.Substitute(decl.Init, func(v *ir.Var) ir.Expr { return cmp.Or(known[v], ir.Expr(v)) })
		if !changes[decl.Var] && ir.StepsWith(value, in.loop.Var, func(e ir.Expr) bool { return isInvariant(e, in.loop) }) {
			known[decl.Var] = value
		}
		return known[decl.Var] != nil
	})
	return ir.Clone(body, known)
}
