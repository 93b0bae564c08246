package scalar

import "math"

// This file holds the shorthands in which the tables of built-ins are written.

type rows = [kinds]row

func bools(c string, f func(a, b bool) bool) row {
	return row{c, func(a, b Value) Value { return OfBool(f(a.Bool(), b.Bool())) }}
}

func ints(c string, f func(a, b int64) int64) row {
	return row{c, func(a, b Value) Value { return OfInt(a.Type, f(a.Int(), b.Int())) }}
}

func uints(c string, f func(a, b uint64) uint64) row {
	return row{c, func(a, b Value) Value { return OfInt(a.Type, int64(f(a.Uint(), b.Uint()))) }}
}

func floats(c string, f func(a, b float64) float64) row {
	return row{c, func(a, b Value) Value { return OfFloat(a.Type, f(a.Float(), b.Float())) }}
}

func float(c string, f func(float64) float64) row {
	return row{c, func(a, _ Value) Value { return OfFloat(a.Type, f(a.Float())) }}
}

func complexes(c string, f func(a, b complex128) complex128) row {
	return row{c, func(a, b Value) Value { return OfComplex(a.Type, f(a.Complex(), b.Complex())) }}
}

func complex1(c string, f func(complex128) complex128) row {
	return row{c, func(a, _ Value) Value { return OfComplex(a.Type, f(a.Complex())) }}
}

func part(c string, f func(complex128) float64) row {
	return row{c, func(a, _ Value) Value { return OfFloat(a.Type.Real(), f(a.Complex())) }}
}

func test(c string, f func(a, b Value) bool) row {
	return row{c, func(a, b Value) Value { return OfBool(f(a, b)) }}
}

// unchanged is the row of a function that returns its argument.
var unchanged = row{"return a;", func(a, _ Value) Value { return a }}

// integers gives one row to the signed and the unsigned integers.
func integers(r row) rows { return rows{Signed: r, Unsigned: r} }

// exact gives one row to the bools and the integers.
func exact(r row) rows { return rows{Boolean: r, Signed: r, Unsigned: r} }

// with adds the rows of more to base.
func with(base, more rows) rows {
	for kind, r := range more {
		if r.eval != nil {
			base[kind] = r
		}
	}
	return base
}

const anywhere = -1

// keeps is the absorption of a value that is its own result, at one position or anywhere.
func keeps(at int, is func(Value) bool) absorption {
	return func(position int, v Value) (Value, bool) { return v, (at == anywhere || at == position) && is(v) }
}

func isInfinite(v Value) bool { return v.Type.Kind() == Floating && math.IsInf(v.Float(), 0) }
func isNaN(v Value) bool      { return v.Type.Kind() == Floating && v.IsNaN() }
func isOne(v Value) bool      { return v.Same(One(v.Type)) }
func isTrue(v Value) bool     { return v == OfBool(true) }
func isLeast(v Value) bool    { return v == Least(v.Type) }
func isGreatest(v Value) bool { return v == Greatest(v.Type) }
func allBits(t Type) Value    { return OfInt(t, -1) }
func isAllBits(v Value) bool  { return v == allBits(v.Type) }
