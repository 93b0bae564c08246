package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// shortCircuit leaves a fiber once its terms have decided an any or an all. A loop over a dense
// range is left alone, since it runs in vectors.
func shortCircuit(f *ir.Func, _ target.Machine) {
	ir.Walk(f.Body, func(s ir.Stmt) {
		loop, ok := s.(*ir.For)
		if !ok || loop.Limit == nil || loop.Reduces == nil {
			return
		}
		if decided := decision(loop); decided != nil {
			loop.Body, loop.Reduces = append(loop.Body, &ir.If{Cond: decided, Then: []ir.Stmt{&ir.Break{}}}), nil
		}
	})
}

// decision returns the condition under which a loop's later iterations change nothing, or nil if there is none.
func decision(loop *ir.For) ir.Expr {
	local, final := declared(loop.Body), map[*ir.Var]ir.Expr{}
	decided, possible := ir.True, loop.Reduces.Elem == scalar.Bool
	ir.Walk(loop.Body, func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Store:
			possible = false
		case *ir.Assign:
			if !local[s.Var] {
				stays := staysOnce(s)
				if possible = possible && stays != nil && final[s.Var] == nil; possible {
					final[s.Var], decided = stays, ir.And(decided, stays)
				}
			}
		}
	})
	if !possible || len(final) == 0 {
		return nil
	}
	return decided
}

// staysOnce returns the condition on a bool under which an assignment leaves it as it is, or nil.
func staysOnce(s *ir.Assign) ir.Expr {
	call, _ := s.Value.(*ir.Call)
	switch joins := call != nil && slices.Contains(call.Args, ir.Expr(s.Var)); {
	case s.Value == ir.True, joins && call.Op == scalar.Or:
		return s.Var
	case joins && call.Op == scalar.And:
		return ir.Not(s.Var)
	}
	return nil
}
