package scalar

import (
	"fmt"
	"math"
)

// The comparisons. Complex numbers are ordered by real part, then imaginary part.
var (
	Less         = comparison("less", "<", less)
	LessEqual    = comparison("less_equal", "<=", func(a, b Value) bool { return less(a, b) || equal(a, b) })
	Greater      = comparison("greater", ">", func(a, b Value) bool { return less(b, a) })
	GreaterEqual = comparison("greater_equal", ">=", func(a, b Value) bool { return less(b, a) || equal(a, b) })
	Equal        = comparison("equal", "==", equal)
	NotEqual     = comparison("not_equal", "!=", func(a, b Value) bool { return !equal(a, b) })
)

// The least and the greatest of two values. Both pass NaN on.
var (
	Minimum = extremum("minimum", "min", "<", less, Greatest, isLeast)
	Maximum = extremum("maximum", "max", ">", func(a, b Value) bool { return less(b, a) }, Least, isGreatest)
)

// Differs is the negation of Value.Same. The notation has no name for it.
var Differs = &Op{Name: "differs", Arity: 2, Traits: Commutative | Cheap, typing: predicate,
	rows: with(exact(test("!=", differs)), rows{
		Floating: test("return a != b && (a == a || b == b);", differs),
		Complex:  test("$R w = $re(a), x = $re(b), y = $im(a), z = $im(b);\nreturn (w != x && (w == w || x == x)) || (y != z && (y == y || z == z));", differs),
	})}

var ordering = []*Op{
	Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual, Minimum, Maximum,
	ignoringNaN("fmin", "<", Minimum), ignoringNaN("fmax", ">", Maximum),
	classification("isnan", "||", math.IsNaN),
	classification("isinf", "||", func(x float64) bool { return math.IsInf(x, 0) }),
	classification("isfinite", "&&", func(x float64) bool { return !math.IsInf(x, 0) && !math.IsNaN(x) }),
	{Name: "signbit", Arity: 1, Traits: Cheap, typing: predicate, rows: rows{
		Floating: test("return signbit(a) != 0;", func(a, _ Value) bool { return math.Signbit(a.Float()) }),
	}},
}

func differs(a, b Value) bool { return !a.Same(b) }

func equal(a, b Value) bool { return a.Same(b) && !a.IsNaN() }

func less(a, b Value) bool {
	switch a.Type.Kind() {
	case Floating, Complex:
		return !a.IsNaN() && !b.IsNaN() && (a.Float() < b.Float() || a.Float() == b.Float() && imag(a.Complex()) < imag(b.Complex()))
	case Unsigned:
		return a.Uint() < b.Uint()
	}
	return a.Int() < b.Int()
}

func comparison(name, symbol string, holds func(a, b Value) bool) *Op {
	op := &Op{Name: name, Symbol: symbol, Arity: 2, Traits: Cheap, typing: predicate}
	for kind := range op.rows {
		op.rows[kind] = test(symbol, holds)
	}
	if symbol == "==" || symbol == "!=" {
		op.Traits |= Commutative
	} else {
		op.rows[Complex].c = "return " + complexOrder(symbol) + ";"
	}
	op.mixed = mixedComparison(op, holds)
	return op
}

// complexOrder compares a and b in C. It is false if any part is NaN.
func complexOrder(symbol string) string {
	return "($re(a) == $re(b) ? $im(a) " + symbol + " $im(b) : $re(a) " + symbol + " $re(b) && !isunordered($im(a), $im(b)))"
}

// Mixed returns the form of a comparison that takes an int64 and a uint64, in either
// order, and is exact where their promotion to float64 is not. For any other
// operator it returns nil.
func (op *Op) Mixed() *Op { return op.mixed }

// mixedComparison compares as uint64, unless the signed argument is negative and so the lesser.
func mixedComparison(op *Op, holds func(a, b Value) bool) *Op {
	lesser, greater := Zero(Int64), One(Int64)
	return &Op{Name: op.Name, Symbol: op.Symbol, Arity: 2, Traits: Cheap, typing: mixing, rows: rows{
		Signed: test(fmt.Sprintf("return a < 0 ? %t : (uint64_t)a %s b;", holds(lesser, greater), op.Symbol), func(a, b Value) bool {
			if a.Int() < 0 {
				return holds(lesser, greater)
			}
			return holds(a.Convert(Uint64), b)
		}),
		Unsigned: test(fmt.Sprintf("return b < 0 ? %t : a %s (uint64_t)b;", holds(greater, lesser), op.Symbol), func(a, b Value) bool {
			if b.Int() < 0 {
				return holds(greater, lesser)
			}
			return holds(a, b.Convert(Uint64))
		}),
	}}
}

func extremum(name, alias, symbol string, beats func(a, b Value) bool, identity func(Type) Value, wins func(Value) bool) *Op {
	eval := func(a, b Value) Value {
		if a.IsNaN() || beats(a, b) {
			return a
		}
		return b
	}
	plain := row{"return a " + symbol + " b ? a : b;", eval}
	return &Op{
		Name: name, aliases: alias, Arity: 2, Traits: Commutative | Associative | Idempotent | Cheap,
		identity: identity, absorbs: []absorption{keeps(anywhere, wins), keeps(anywhere, isNaN)},
		rows: with(exact(plain), rows{
			Counting: plain,
			// The choice is one instruction, and the test for NaN a branch that is never taken.
			Floating: {"$T best = a " + symbol + " b ? a : b;\nreturn isnan(a) ? a : best;", eval},
			Complex:  {"return a != a || " + complexOrder(symbol) + " ? a : b;", eval},
		}),
	}
}

func ignoringNaN(name, symbol string, extremum *Op) *Op {
	eval := func(a, b Value) Value {
		switch {
		case b.IsNaN():
			return a
		case a.IsNaN():
			return b
		}
		return extremum.Eval(a, b)
	}
	return &Op{
		Name: name, Arity: 2, Traits: Commutative | Associative | Idempotent, absorbs: extremum.absorbs[:1],
		identity: func(t Type) Value {
			if t.IsInexact() {
				return OfFloat(t, math.NaN())
			}
			return extremum.identity(t)
		},
		rows: with(extremum.rows, rows{
			Floating: {name + "$f", eval},
			Complex:  {"return b != b || " + complexOrder(symbol) + " ? a : b;", eval},
		}),
	}
}

// classification tests a float, or a complex's two parts joined by a connective.
func classification(name, connective string, holds func(float64) bool) *Op {
	return &Op{Name: name, Arity: 1, Traits: Cheap, typing: predicate, rows: rows{
		Floating: test("return "+name+"(a) != 0;", func(a, _ Value) bool { return holds(a.Float()) }),
		Complex: test("return "+name+"($re(a)) "+connective+" "+name+"($im(a));", func(a, _ Value) bool {
			re, im := holds(a.Float()), holds(imag(a.Complex()))
			return re && im || connective == "||" && (re || im)
		}),
	}}
}
