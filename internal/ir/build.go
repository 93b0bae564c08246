package ir

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// The constructors in this file fold what is plainly redundant, so that lowering
// can be written for the general case and still yield no "+ 0" and no "if (true)".

// The boolean constants.
var (
	True  Expr = Const{scalar.OfBool(true)}
	False Expr = Const{scalar.OfBool(false)}
)

// Int returns a constant of type scalar.Index.
func Int[T int | int64](n T) Expr { return Const{scalar.OfInt(scalar.Index, int64(n))} }

// Apply calls op. Only exact arithmetic is folded: Go and C may round differently.
func Apply(op *scalar.Op, args ...Expr) Expr {
	switch {
	case op.Selects():
		return Choose(args[0], args[1], args[2])
	case op.IsCast():
		return Cast(args[0], op.Result(0))
	case op == scalar.And:
		return And(args...)
	case op == scalar.Or:
		return Or(args...)
	case op == scalar.Not:
		return Not(args[0])
	}
	if op.Definition == nil && !args[0].Type().IsInexact() {
		if folded := foldExact(op, args); folded != nil {
			return folded
		}
	}
	return &Call{op, args}
}

func foldExact(op *scalar.Op, args []Expr) Expr {
	a, b := args[0], args[len(args)-1]
	x, firstKnown := a.(Const)
	y, lastKnown := b.(Const)
	zero := Const{scalar.Zero(a.Type())}
	identity, hasIdentity := op.Identity(a.Type())
	switch {
	case firstKnown && lastKnown:
		return Const{op.Eval(x.Value, y.Value)}
	case op == scalar.Multiply && (a == zero || b == zero):
		return zero
	case op == scalar.Subtract && b == zero, op == scalar.Quotient && b == Int(1), op.Is(scalar.Idempotent) && a == b:
		return a
	case op == scalar.Subtract && a == zero:
		return &Call{scalar.Negative, []Expr{b}}
	case hasIdentity && op.Is(scalar.Cheap) && y.Value == identity:
		return a
	case hasIdentity && op.Is(scalar.Cheap) && x.Value == identity:
		return b
	case a.Type() == scalar.Index && (op == scalar.Add || op == scalar.Subtract):
		return foldOffset(op, a, b)
	}
	return nil
}

// foldOffset turns a + -b into a - b, and joins the constants of (a ± m) ± n.
func foldOffset(op *scalar.Op, a, b Expr) Expr {
	opposite := map[bool]*scalar.Op{true: scalar.Subtract, false: scalar.Add}[op == scalar.Add]
	if negation, ok := b.(*Call); ok && negation.Op == scalar.Negative {
		return Apply(opposite, a, negation.Args[0])
	}
	n, ok := b.(Const)
	if !ok {
		return nil
	}
	if inner, ok := a.(*Call); ok && (inner.Op == op || inner.Op == opposite) {
		if m, ok := inner.Args[1].(Const); ok {
			return Add(inner.Args[0], Apply(op, Apply(inner.Op, Int(0), m), n))
		}
	}
	if n.Int() < 0 && -n.Int() > 0 {
		return Apply(opposite, a, Int(-n.Int()))
	}
	return nil
}

// Add returns a + b.
func Add(a, b Expr) Expr { return Apply(scalar.Add, a, b) }

// Sub returns a - b.
func Sub(a, b Expr) Expr { return Apply(scalar.Subtract, a, b) }

// Mul returns a * b.
func Mul(a, b Expr) Expr { return Apply(scalar.Multiply, a, b) }

// Min returns the lesser of a and b.
func Min(a, b Expr) Expr { return Apply(scalar.Minimum, a, b) }

// Max returns the greater of a and b.
func Max(a, b Expr) Expr { return Apply(scalar.Maximum, a, b) }

// Less returns a < b.
func Less(a, b Expr) Expr { return Apply(scalar.Less, a, b) }

// Eq returns a == b.
func Eq(a, b Expr) Expr { return Apply(scalar.Equal, a, b) }

// Ceiling returns a / b rounded up, for a positive b. It is at most 0 if a is.
func Ceiling(a, b Expr) Expr { return Apply(scalar.Quotient, Add(a, Sub(b, Int(1))), b) }

// Next returns a + 1.
func Next(a Expr) Expr { return Add(a, Int(1)) }

// Cast converts e to t.
func Cast(e Expr, t scalar.Type) Expr {
	if e.Type() == t {
		return e
	}
	if c, ok := e.(Const); ok {
		return Const{c.Convert(t)}
	}
	if c, ok := e.(*Call); ok && c.Op.IsCast() && c.Args[0].Type() == t && (t == scalar.Bool || e.Type().C() == t.C()) {
		return c.Args[0]
	}
	return &Call{scalar.Cast(t), []Expr{e}}
}

// BoundIn returns the load of a fiber's bound, if that is all that e is, or else nil.
func BoundIn(e Expr) *Load {
	if c, ok := e.(*Call); ok && c.Op.IsCast() {
		e = c.Args[0]
	}
	if load, ok := e.(*Load); ok && load.Array.Bounds {
		return load
	}
	return nil
}

// And returns the conjunction of terms, which are evaluated from the left.
func And(terms ...Expr) Expr { return connect(scalar.And, True, False, terms) }

// Or returns the disjunction of terms, which are evaluated from the left.
func Or(terms ...Expr) Expr { return connect(scalar.Or, False, True, terms) }

func connect(op *scalar.Op, neutral, decisive Expr, terms []Expr) Expr {
	result := neutral
	for n, term := range terms {
		switch {
		case term == decisive:
			return decisive
		case term == neutral, slices.Contains(terms[:n], term):
		case result == neutral:
			result = term
		default:
			result = &Call{op, []Expr{result, term}}
		}
	}
	return result
}

// WithoutBranches rewrites a condition whose parts are all safe to evaluate.
func WithoutBranches(cond Expr) Expr {
	if call, ok := cond.(*Call); ok && (call.Op == scalar.And || call.Op == scalar.Or) {
		op := map[*scalar.Op]*scalar.Op{scalar.And: scalar.BitwiseAnd, scalar.Or: scalar.BitwiseOr}[call.Op]
		return Apply(op, WithoutBranches(call.Args[0]), WithoutBranches(call.Args[1]))
	}
	return cond
}

// Not returns the negation of e.
func Not(e Expr) Expr {
	if c, ok := e.(Const); ok {
		return Const{scalar.OfBool(!c.Bool())}
	}
	if c, ok := e.(*Call); ok && c.Op == scalar.Not {
		return c.Args[0]
	}
	return &Call{scalar.Not, []Expr{e}}
}

// Choose returns cond ? then : otherwise.
func Choose(cond, then, otherwise Expr) Expr {
	switch {
	case cond == True, then == otherwise:
		return then
	case cond == False:
		return otherwise
	case otherwise == False:
		return And(cond, then)
	}
	return &Select{Cond: cond, Then: then, Else: otherwise}
}

// Block collects statements.
type Block struct{ Stmts []Stmt }

// Emit appends statements.
func (b *Block) Emit(stmts ...Stmt) { b.Stmts = append(b.Stmts, stmts...) }

// Declare makes a variable that may be assigned later.
func (b *Block) Declare(name string, init Expr) *Var {
	v := &Var{Name: name, Elem: init.Type()}
	b.Emit(&Decl{v, init})
	return v
}

// Let names the value of e, unless it is a constant or already has a name.
func (b *Block) Let(name string, e Expr) Expr {
	switch e.(type) {
	case Const, *Var:
		return e
	}
	return b.Declare(name, e)
}

// Assign sets v.
func (b *Block) Assign(v *Var, value Expr) {
	if value != Expr(v) {
		b.Emit(&Assign{v, value})
	}
}

// Store sets array[at], converting the value to the array's type.
func (b *Block) Store(array *Var, at, value Expr) { b.Emit(&Store{array, at, Cast(value, array.Elem)}) }

// Nested returns the statements that build emits, and leaves b as it was.
func (b *Block) Nested(build func()) []Stmt {
	outer := b.Stmts
	b.Stmts = nil
	build()
	inner := b.Stmts
	b.Stmts = outer
	return inner
}

// If emits what build emits under a condition.
func (b *Block) If(cond Expr, build func()) {
	switch cond {
	case True:
		build()
	case False:
	default:
		b.Emit(&If{Cond: cond, Then: b.Nested(build)})
	}
}

// For emits a counted loop whose body build emits.
func (b *Block) For(name string, begin, end Expr, build func(v *Var)) *For {
	loop := &For{Var: &Var{Name: name, Elem: scalar.Index}, Begin: begin, End: end}
	loop.Body = b.Nested(func() { build(loop.Var) })
	b.Emit(loop)
	return loop
}

// While emits a loop whose body build emits.
func (b *Block) While(cond Expr, build func()) *While {
	loop := &While{Cond: cond, Body: b.Nested(build)}
	b.Emit(loop)
	return loop
}

// StripMine emits a loop over at least so many tiles of the range [lo, hi). It passes
// build each tile's own range, in variables that are named after stem.
func (b *Block) StripMine(tile Tile, stem string, lo, hi Expr, least int64, build func(begin, end Expr)) {
	size := Int(tile.Size)
	if tile.Divides {
		size = b.Let(tile.Name+"_size", Max(Ceiling(Sub(hi, lo), size), Int(1)))
	}
	count := Ceiling(Sub(hi, lo), size)
	if least > 0 {
		count = Max(count, Int(least))
	}
	b.For(tile.Name, Int(0), count, func(number *Var) {
		begin := b.Let(stem+"_from", Add(lo, Mul(number, size)))
		build(begin, b.Let(stem+"_to", Min(Add(begin, size), hi)))
	}).Directives = tile.Directives
}
