package optimize

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
)

// definitions lets a pass see through the names that a kernel gives to values, so that
// what it does follows from the values and not from how they are written.
type definitions struct {
	values  map[*ir.Var]ir.Expr // of the scalars that keep theirs, and read nothing that changes
	changes map[*ir.Var]bool    // the scalars that are assigned to, and the arrays that are stored to
	uses    map[*ir.Var]int
}

func definitionsIn(block []ir.Stmt) definitions {
	d := definitions{map[*ir.Var]ir.Expr{}, assigned(block), map[*ir.Var]int{}}
	ir.Walk(block, func(s ir.Stmt) {
		for _, e := range ir.Exprs(s) {
			eachVar(*e, func(v *ir.Var) { d.uses[v]++ })
		}
		if decl, ok := s.(*ir.Decl); ok && decl.Init != nil && d.isFixed(decl.Var) && !reads(decl, d.changes) {
			d.values[decl.Var] = d.expanded(decl.Init)
		}
	})
	return d
}

// isFixed reports whether nothing changes v once it is declared.
func (d definitions) isFixed(v *ir.Var) bool { return !d.changes[v] }

// expanded returns e with values in place of their names.
func (d definitions) expanded(e ir.Expr) ir.Expr {
	const longest = 64 // so that a chain of names cannot double it again and again
	return ir.Substitute(e, func(v *ir.Var) ir.Expr {
		if value := d.values[v]; value != nil && parts(value) <= longest {
			return value
		}
		return v
	})
}

// equal reports whether two expressions have one value wherever both can be evaluated.
func (d definitions) equal(a, b ir.Expr) bool {
	return ir.Equal(d.expanded(a), d.expanded(b)) && !ir.Mentions(a, func(v *ir.Var) bool { return d.changes[v] })
}

// declared returns the variables that a block declares.
func declared(block []ir.Stmt) map[*ir.Var]bool {
	vars := map[*ir.Var]bool{}
	ir.Walk(block, func(s ir.Stmt) {
		switch s.(type) {
		case *ir.Decl, *ir.For:
			vars[*ir.Target(s)] = true
		}
	})
	return vars
}

// assigned returns the scalars that a block assigns to, and the arrays that it stores to.
func assigned(block []ir.Stmt) map[*ir.Var]bool {
	vars := map[*ir.Var]bool{}
	ir.Walk(block, func(s ir.Stmt) {
		switch s.(type) {
		case *ir.Assign, *ir.Store:
			vars[*ir.Target(s)] = true
		}
	})
	return vars
}

// breaks reports whether a loop's body has a Break that leaves that loop.
func breaks(body []ir.Stmt) bool {
	return slices.ContainsFunc(body, func(s ir.Stmt) bool {
		_, leaves := s.(*ir.Break)
		branch, branches := s.(*ir.If)
		return leaves || branches && (breaks(branch.Then) || breaks(branch.Else))
	})
}

// loopDepth is ir.Depth without the loops that end at a constant. Those are mostly over lanes or a block, and become a few instructions.
func loopDepth(block []ir.Stmt) int { return ir.DepthWithout(block, endsAtConstant) }

func endsAtConstant(s ir.Stmt) (fixed bool) {
	if loop, ok := s.(*ir.For); ok {
		_, fixed = loop.End.(ir.Const)
	}
	return fixed
}
