package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/target"
)

// longestJoined is the most parts that an expression gets by taking in a temporary.
const longestJoined = 16

// tidy is for the reader alone. It puts a value that is used once where it is used.
// Positions, coordinates and flags keep their names, which say what they are, unless
// one only starts another.
func tidy(f *ir.Func, _ target.Machine) {
	mentions := map[*ir.Var]int{}
	ir.Walk(f.Body, func(s ir.Stmt) {
		if assign, ok := s.(*ir.Assign); ok {
			mentions[assign.Var] += 2 // more than can be found, so that it is never taken for a temporary
		}
		for _, e := range ir.Exprs(s) {
			eachVar(*e, func(v *ir.Var) { mentions[v]++ })
		}
	})
	f.Body = withoutTemporaries(f.Body, mentions)
}

func withoutTemporaries(block []ir.Stmt, mentions map[*ir.Var]int) (kept []ir.Stmt) {
	for n, s := range block {
		for _, inner := range ir.Blocks(s) {
			*inner = withoutTemporaries(*inner, mentions)
		}
		decl, ok := s.(*ir.Decl)
		switch {
		case !ok || decl.Init == nil:
		case decl.Var.Elem == scalar.Index && absorb(decl, kept, block[n+1:], mentions):
			continue
		case mentions[decl.Var] == 1 && decl.Var.Elem != scalar.Index && decl.Var.Elem != scalar.Bool && moveInto(decl, block[n+1:]):
			continue
		}
		kept = append(kept, s)
	}
	return kept
}

// absorb lets a copy stand for its original from the start, if all uses of that are in
// the run of declarations around the copy, where neither can change.
func absorb(copied *ir.Decl, before, after []ir.Stmt, mentions map[*ir.Var]int) bool {
	isOther := func(s ir.Stmt) bool { decl, ok := s.(*ir.Decl); return !ok || decl.Init == nil }
	start := slices.IndexFunc(before, func(s ir.Stmt) bool { return !isOther(s) && ir.Expr(s.(*ir.Decl).Var) == copied.Init })
	if start < 0 || slices.ContainsFunc(before[start:], isOther) {
		return false
	}
	if end := slices.IndexFunc(after, isOther); end >= 0 {
		after = after[:end]
	}
	original, run, found := before[start].(*ir.Decl), slices.Concat(before[start+1:], after), 1
	ir.WalkExprs(run, func(e ir.Expr) {
		if e == copied.Init {
			found++
		}
	})
	if found != mentions[original.Var] {
		return false
	}
	for _, s := range run {
		decl := s.(*ir.Decl)
		decl.Init = ir.Replace(decl.Init, original.Var, copied.Var)
	}
	mentions[copied.Var] += found - 1
	original.Var = copied.Var
	return true
}

// moveInto replaces a temporary's one use by its value, if that comes before any
// branch or loop, and before anything that the value reads is changed.
func moveInto(decl *ir.Decl, following []ir.Stmt) bool {
	for _, s := range following {
		if ir.Blocks(s) != nil {
			return false
		}
		for _, e := range ir.Exprs(s) {
			if *e == ir.Expr(decl.Var) || alwaysReads(*e, decl.Var) && parts(*e)+parts(decl.Init) <= longestJoined {
				*e = ir.Replace(*e, decl.Var, decl.Init)
				return true
			}
		}
		if target := ir.Target(s); target != nil && ir.Mentions(decl.Init, func(v *ir.Var) bool { return v == *target }) {
			return false
		}
	}
	return false
}

// alwaysReads reports whether e reads v under no condition.
func alwaysReads(e ir.Expr, v *ir.Var) bool {
	operands := ir.Operands(e)
	switch e := e.(type) {
	case *ir.Select:
		operands = operands[:1]
	case *ir.Call:
		if e.Op == scalar.And || e.Op == scalar.Or {
			operands = operands[:1]
		}
	}
	return e == ir.Expr(v) || slices.ContainsFunc(operands, func(operand ir.Expr) bool { return alwaysReads(operand, v) })
}

func parts(e ir.Expr) (count int) {
	ir.Inspect(e, func(ir.Expr) { count++ })
	return count
}
