package userop

import (
	"maps"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file runs an operator with some of its arguments unknown. Where a condition is
// unknown it takes both ways and keeps what they agree on, and it runs a loop until
// what it knows stops changing.

const (
	absorbFuel  = 1 << 18 // the nodes and variables that one run may look at
	exactRounds = 128     // of a loop, before it starts to forget the values that change
)

// guess is what is known of a value.
type guess struct {
	scalar.Value // the zero Value if it is unknown
	// eitherSign marks a zero that may be negative, as 0 * y is.
	eitherSign bool
	// wild marks an unknown that cannot be taken to be finite, as y / 0 cannot.
	wild bool
}

func (g guess) known() bool { return g.Type != 0 }

func (g guess) may(be bool) bool { return !g.known() || g.Bool() == be }

func (g guess) mayBeInfinite() bool { return g.wild || g.known() && !isFinite(g.Value) }

func isFinite(v scalar.Value) bool { return !v.IsNaN() && !math.IsInf(v.Float(), 0) }

// values lists what a known guess may be.
func (g guess) values() []scalar.Value {
	if g.eitherSign {
		return []scalar.Value{g.Value, scalar.Negative.Eval(g.Value)}
	}
	return []scalar.Value{g.Value}
}

// or returns what is known of a value that is g or h.
func (g guess) or(h guess) guess {
	switch {
	case g == h:
		return g
	case !g.known() || !h.known() || !g.Same(h.Value):
		return guess{wild: g.mayBeInfinite() || h.mayBeInfinite()}
	case g.IsZero():
		return decided(g.Value)
	}
	return g // NaN, with two payloads
}

// decided returns a result that an annihilator gave, which settles no sign of zero.
func decided(v scalar.Value) guess {
	if v.Type.IsInexact() && v.IsZero() {
		return guess{Value: scalar.Zero(v.Type), eitherSign: true}
	}
	return guess{Value: v}
}

// state is what is known of the variables at some point, or nil if it is never reached.
type state map[*ir.Var]guess

// or returns what is known where two paths meet. It may change s.
func (s state) or(other state) state {
	if s == nil {
		return other
	}
	for v, g := range other {
		if mine, ok := s[v]; ok {
			s[v] = mine.or(g)
		}
	}
	return s
}

// evaluator runs one call.
type evaluator struct {
	fuel    *int    // shared with callers
	results []guess // of each return that was reached
	exit    state   // after the innermost loop
}

func (e *evaluator) call(d *definition, args []guess) guess {
	for _, a := range d.annihilators {
		if arg := args[a.position]; arg.known() && arg.Same(a.value) {
			return decided(a.value.Convert(d.code.Result))
		}
	}
	entry := state{}
	for n, param := range d.code.Params {
		entry[param] = args[n]
	}
	callee := evaluator{fuel: e.fuel}
	if callee.block(d.code.Body, entry); *e.fuel < 0 || len(callee.results) == 0 {
		return guess{wild: true}
	}
	return either(callee.results)
}

func either(guesses []guess) guess {
	result := guesses[0]
	for _, g := range guesses[1:] {
		result = result.or(g)
	}
	return result
}

// block returns the state after some statements. It may change s.
func (e *evaluator) block(block []ir.Stmt, s state) state {
	for _, stmt := range block {
		if s == nil || *e.fuel < 0 {
			return nil
		}
		switch stmt := stmt.(type) {
		case *ir.Decl:
			s[stmt.Var] = e.expr(stmt.Init, s)
		case *ir.Assign:
			s[stmt.Var] = e.expr(stmt.Value, s)
		case *ir.If:
			cond := e.expr(stmt.Cond, s)
			s = e.block(stmt.Then, e.fork(s, cond.may(true))).or(e.block(stmt.Else, e.fork(s, cond.may(false))))
		case *ir.While:
			s = e.loop(stmt, s)
		case *ir.Break:
			e.exit, s = e.exit.or(s), nil
		case *ir.Return:
			e.results, s = append(e.results, e.expr(stmt.Value, s)), nil
		}
	}
	return s
}

// fork returns a copy of s for a path, if it can be taken.
func (e *evaluator) fork(s state, taken bool) state {
	if !taken {
		return nil
	}
	*e.fuel -= len(s)
	return maps.Clone(s)
}

func (e *evaluator) loop(loop *ir.While, s state) state {
	outer := e.exit
	defer func() { e.exit = outer }()
	e.exit = nil
	for round := 0; s != nil && *e.fuel >= 0; round++ {
		cond := e.expr(loop.Cond, s)
		e.exit = e.exit.or(e.fork(s, cond.may(false)))
		next := e.block(loop.Body, e.fork(s, cond.may(true)))
		if next != nil && (round >= exactRounds || !cond.known()) {
			if next = e.fork(s, true).or(next); maps.Equal(next, s) {
				break
			}
		}
		s = next
	}
	return e.exit
}

func (e *evaluator) expr(x ir.Expr, s state) guess {
	*e.fuel--
	switch x := x.(type) {
	case *ir.Var:
		return s[x]
	case *ir.Select:
		cond := e.expr(x.Cond, s)
		switch {
		case !cond.known():
			return e.expr(x.Then, s).or(e.expr(x.Else, s))
		case cond.Bool():
			return e.expr(x.Then, s)
		}
		return e.expr(x.Else, s)
	case *ir.Call:
		args := make([]guess, len(x.Args))
		for n, arg := range x.Args {
			args[n] = e.expr(arg, s)
		}
		if callee, ok := x.Op.Definition.(*definition); ok {
			return e.call(callee, args)
		}
		result := applied(x.Op, args)
		result.wild = result.wild && x.Type().IsInexact()
		return result
	}
	return guess{Value: x.(ir.Const).Value}
}

// applied returns what is known of a built-in's result.
func applied(op *scalar.Op, args []guess) guess {
	if !slices.ContainsFunc(args, func(g guess) bool { return !g.known() }) {
		return either(outcomes(op, nil, args))
	}
	values := make([]scalar.Value, len(args))
	for n, arg := range args {
		values[n] = arg.Value
	}
	if result, absorbed := op.Absorb(values); absorbed && !slices.ContainsFunc(args, func(g guess) bool { return g.wild }) {
		return decided(result)
	}
	last := args[len(args)-1]
	divides := op == scalar.Divide || op == scalar.Remainder
	return guess{wild: slices.ContainsFunc(args, guess.mayBeInfinite) || divides && last.known() && last.IsZero()}
}

// outcomes applies op to the chosen values followed by each combination of the rest's.
func outcomes(op *scalar.Op, chosen []scalar.Value, rest []guess) (results []guess) {
	if len(rest) == 0 {
		return []guess{{Value: op.Eval(chosen...)}}
	}
	for _, v := range rest[0].values() {
		results = append(results, outcomes(op, append(slices.Clip(chosen), v), rest[1:])...)
	}
	return results
}
