package ir

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Operands returns the direct parts of e, an array that it reads among them.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Load:
		return []Expr{e.Array, e.At}
	case *Call:
		return e.Args
	case *Select:
		return []Expr{e.Cond, e.Then, e.Else}
	case *Seek:
		return []Expr{e.Array, e.Begin, e.End, e.Target}
	}
	return nil
}

// Inspect visits e and every part of it.
func Inspect(e Expr, visit func(Expr)) {
	visit(e)
	for _, operand := range Operands(e) {
		Inspect(operand, visit)
	}
}

// Mentions reports whether e reads a variable for which is holds.
func Mentions(e Expr, is func(*Var) bool) bool {
	if v, ok := e.(*Var); ok {
		return is(v)
	}
	return slices.ContainsFunc(Operands(e), func(operand Expr) bool { return Mentions(operand, is) })
}

// StepsWith reports whether a place is v plus or minus terms of which fixed holds, and so moves on by one as v does.
func StepsWith(at Expr, v *Var, fixed func(Expr) bool) bool {
	sum, ok := at.(*Call)
	if !ok || sum.Op != scalar.Add && sum.Op != scalar.Subtract {
		return at == Expr(v)
	}
	a, b := sum.Args[0], sum.Args[1]
	return StepsWith(a, v, fixed) && fixed(b) || sum.Op == scalar.Add && StepsWith(b, v, fixed) && fixed(a)
}

// Equal reports whether two expressions have the same structure.
func Equal(a, b Expr) bool {
	same := a == b
	switch a := a.(type) {
	case *Load:
		_, same = b.(*Load)
	case *Select:
		_, same = b.(*Select)
	case *Seek:
		_, same = b.(*Seek)
	case *Call:
		call, ok := b.(*Call)
		same = ok && call.Op == a.Op
	}
	return same && slices.EqualFunc(Operands(a), Operands(b), Equal)
}

// Substitute returns e with each variable replaced by what replace gives for it.
// An array must be replaced by an array.
func Substitute(e Expr, replace func(*Var) Expr) Expr {
	return Transform(e, func(part Expr) Expr {
		if v, ok := part.(*Var); ok {
			return replace(v)
		}
		return nil
	})
}

// Transform returns e with each outermost part replaced for which replace gives something.
func Transform(e Expr, replace func(Expr) Expr) Expr {
	if other := replace(e); other != nil {
		return other
	}
	old := Operands(e)
	parts := make([]Expr, len(old))
	for n, operand := range old {
		parts[n] = Transform(operand, replace)
	}
	if slices.Equal(old, parts) {
		return e
	}
	switch e := e.(type) {
	case *Load:
		return &Load{parts[0].(*Var), parts[1]}
	case *Call:
		return Apply(e.Op, parts...)
	case *Select:
		if _, decided := parts[0].(Const); decided {
			return Choose(parts[0], parts[1], parts[2])
		}
		return &Select{parts[0], parts[1], parts[2], e.Eager}
	}
	return &Seek{parts[0].(*Var), parts[1], parts[2], parts[3]}
}

// Replace returns e with one variable replaced by value.
func Replace(e Expr, old *Var, value Expr) Expr {
	return Substitute(e, func(v *Var) Expr {
		if v == old {
			return value
		}
		return v
	})
}

// Exprs returns pointers to the expressions that s itself evaluates.
func Exprs(s Stmt) []*Expr {
	switch s := s.(type) {
	case *Decl:
		if s.Init != nil {
			return []*Expr{&s.Init}
		}
	case *Assign:
		return []*Expr{&s.Value}
	case *Store:
		return []*Expr{&s.At, &s.Value}
	case *If:
		return []*Expr{&s.Cond}
	case *For:
		if s.NonTemporal != nil {
			return []*Expr{&s.Begin, &s.End, &s.NonTemporal}
		}
		return []*Expr{&s.Begin, &s.End}
	case *While:
		return []*Expr{&s.Cond}
	case *Return:
		return []*Expr{&s.Value}
	case *Prefetch:
		return []*Expr{&s.At, &s.Count}
	}
	return nil
}

// Blocks returns pointers to the blocks directly inside s.
func Blocks(s Stmt) []*[]Stmt {
	switch s := s.(type) {
	case *If:
		return []*[]Stmt{&s.Then, &s.Else}
	case *For:
		return []*[]Stmt{&s.Body}
	case *While:
		return []*[]Stmt{&s.Body}
	}
	return nil
}

// Target returns a pointer to the variable that s declares, sets or prefetches, or nil.
func Target(s Stmt) **Var {
	switch s := s.(type) {
	case *Decl:
		return &s.Var
	case *Assign:
		return &s.Var
	case *Store:
		return &s.Array
	case *For:
		return &s.Var
	case *Prefetch:
		return &s.Array
	}
	return nil
}

// Walk visits every statement in block, each before those inside it.
func Walk(block []Stmt, visit func(Stmt)) {
	for _, s := range block {
		visit(s)
		for _, inner := range Blocks(s) {
			Walk(*inner, visit)
		}
	}
}

// WalkExprs visits every part of every expression in block.
func WalkExprs(block []Stmt, visit func(Expr)) {
	Walk(block, func(s Stmt) {
		for _, e := range Exprs(s) {
			Inspect(*e, visit)
		}
	})
}

// Size counts the statements in block and the parts of their expressions.
func Size(block []Stmt) (size int) {
	Walk(block, func(Stmt) { size++ })
	WalkExprs(block, func(Expr) { size++ })
	return size
}

// Depth returns how deep the loops in block nest.
func Depth(block []Stmt) int { return DepthWithout(block, func(Stmt) bool { return false }) }

// DepthWithout is Depth, if some of the loops do not count.
func DepthWithout(block []Stmt, isLeftOut func(loop Stmt) bool) (depth int) {
	for _, s := range block {
		own := 1
		if _, branches := s.(*If); branches || isLeftOut(s) {
			own = 0
		}
		for _, inner := range Blocks(s) {
			depth = max(depth, own+DepthWithout(*inner, isLeftOut))
		}
	}
	return depth
}

// Rewrite replaces every statement, inner ones first, by what replace gives for it.
func Rewrite(block []Stmt, replace func(Stmt) []Stmt) []Stmt {
	var result []Stmt
	for _, s := range block {
		for _, inner := range Blocks(s) {
			*inner = Rewrite(*inner, replace)
		}
		result = append(result, replace(s)...)
	}
	return result
}

// Clone copies block, with fresh variables for those that it declares, and with
// the others replaced as renamed says. It adds the fresh variables to renamed.
func Clone(block []Stmt, renamed map[*Var]Expr) []Stmt {
	replace := func(v *Var) Expr {
		if e, ok := renamed[v]; ok {
			return e
		}
		return v
	}
	result := make([]Stmt, len(block))
	for n, s := range block {
		s = shallowCopy(s)
		for _, e := range Exprs(s) {
			*e = Substitute(*e, replace)
		}
		if target := Target(s); target != nil {
			switch s.(type) {
			case *Decl, *For:
				renamed[*target] = new(**target)
			}
			*target = replace(*target).(*Var)
		}
		if loop, ok := s.(*For); ok && loop.Reduces != nil {
			loop.Reduces = replace(loop.Reduces).(*Var)
		}
		for _, inner := range Blocks(s) {
			*inner = Clone(*inner, renamed)
		}
		result[n] = s
	}
	return result
}

func shallowCopy(s Stmt) Stmt {
	switch s := s.(type) {
	case *Decl:
		return new(*s)
	case *Assign:
		return new(*s)
	case *Store:
		return new(*s)
	case *If:
		return new(*s)
	case *For:
		return new(*s)
	case *While:
		return new(*s)
	case *Return:
		return new(*s)
	case *Prefetch:
		return new(*s)
	}
	return s
}
