package scalar

import (
	"math"
	"math/cmplx"
	"unsafe"
)

// Value is a number of some Type. Values compare with == by their bits; Same
// compares them as numbers.
type Value struct {
	Type Type
	// re holds an integer extended to 64 bits, or the bits of a float64.
	re, im uint64
}

// Element is the Go type of a tensor's values.
type Element interface {
	bool | int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		float32 | float64 | complex64 | complex128
}

// TypeOf returns the Type that stands for T.
func TypeOf[T Element]() Type {
	switch any(*new(T)).(type) {
	case bool:
		return Bool
	case int, int8, int16, int32, int64:
		return Sized(Signed, int(unsafe.Sizeof(*new(T))))
	case uint8, uint16, uint32, uint64:
		return Sized(Unsigned, int(unsafe.Sizeof(*new(T))))
	case float32, float64:
		return Sized(Floating, int(unsafe.Sizeof(*new(T))))
	}
	return Sized(Complex, int(unsafe.Sizeof(*new(T))))
}

// Of returns x as a Value.
func Of[T Element](x T) Value { return Load(TypeOf[T](), unsafe.Pointer(&x)) }

// As converts v to T.
func As[T Element](v Value) (x T) {
	v.Convert(TypeOf[T]()).Store(unsafe.Pointer(&x))
	return x
}

// OfBool returns b as a Value.
func OfBool(b bool) Value {
	if b {
		return Value{Type: Bool, re: 1}
	}
	return Value{Type: Bool}
}

// OfInt returns n in type t, wrapped if t is a narrower integer.
func OfInt(t Type, n int64) Value {
	spare := 64 - 8*t.Size()
	switch t.Kind() {
	case Boolean:
		return OfBool(n != 0)
	case Unsigned:
		return Value{Type: t, re: uint64(n) << spare >> spare}
	case Signed, Counting:
		return Value{Type: t, re: uint64(n << spare >> spare)}
	}
	if t.Real() == Float32 {
		return OfFloat(t, float64(float32(n))) // rounds once
	}
	return OfFloat(t, float64(n))
}

// OfFloat returns x in type t. An integer type saturates, and takes NaN as 0.
func OfFloat(t Type, x float64) Value { return OfComplex(t, complex(x, 0)) }

// OfComplex returns z in type t. A real type takes the real part.
func OfComplex(t Type, z complex128) Value {
	if t.Real() == Float32 {
		z = complex128(complex64(z))
	}
	x := real(z)
	switch {
	case t.Kind() == Complex:
		return Value{t, math.Float64bits(x), math.Float64bits(imag(z))}
	case t.Kind() == Floating:
		return Value{Type: t, re: math.Float64bits(x)}
	case t == Bool:
		return OfBool(z != 0)
	case math.IsNaN(x):
		return Zero(t)
	case x <= Least(t).Float():
		return Least(t)
	case x >= Greatest(t).Float():
		return Greatest(t)
	case t == Uint64:
		return Value{Type: t, re: uint64(x)}
	}
	return OfInt(t, int64(x))
}

// Zero returns 0 in type t.
func Zero(t Type) Value { return Value{Type: t} }

// One returns 1 in type t.
func One(t Type) Value { return OfInt(t, 1) }

// Least returns the lowest value of t.
func Least(t Type) Value {
	switch t.Kind() {
	case Boolean, Unsigned:
		return Zero(t)
	case Signed, Counting:
		return OfInt(t, -1<<(8*t.Size()-1))
	}
	return OfComplex(t, complex(math.Inf(-1), math.Inf(-1)))
}

// Greatest returns the highest value of t.
func Greatest(t Type) Value {
	if t.IsInexact() {
		return OfComplex(t, cmplx.Inf())
	}
	return OfInt(t, ^Least(t).Int())
}

// Bool reports whether v is not zero.
func (v Value) Bool() bool {
	if v.Type.IsInexact() {
		return v.Complex() != 0
	}
	return v.re != 0
}

// Int returns the bits of a bool or an integer.
func (v Value) Int() int64 { return int64(v.re) }

// Uint returns the bits of a bool or an integer.
func (v Value) Uint() uint64 { return v.re }

// Float returns v, or its real part, as a float64.
func (v Value) Float() float64 {
	switch v.Type.Kind() {
	case Floating, Complex:
		return math.Float64frombits(v.re)
	case Unsigned:
		return float64(v.re)
	}
	return float64(int64(v.re))
}

// Complex returns v as a complex128.
func (v Value) Complex() complex128 { return complex(v.Float(), math.Float64frombits(v.im)) }

// Convert casts v to t: integers wrap, and floats saturate.
func (v Value) Convert(t Type) Value {
	switch {
	case v.Type == t:
		return v
	case v.Type == Uint64 && t.Real() == Float32:
		return OfFloat(t, float64(float32(v.re)))
	case v.Type.IsInexact(), v.Type == Uint64 && t.IsInexact():
		return OfComplex(t, v.Complex())
	}
	return OfInt(t, v.Int())
}

// Fits reports whether t holds v without losing more than a float's precision.
func (v Value) Fits(t Type) bool {
	if t.IsInexact() {
		return t.Kind() == Complex || imag(v.Complex()) == 0
	}
	w := v.Convert(t)
	if v.Type.IsInexact() {
		// The greatest 64-bit integers round up to a float that they do not hold.
		return w.Complex() == v.Complex() && (t.Size() < 8 || w != Greatest(t))
	}
	return w.re == v.re && (w.Float() < 0) == (v.Float() < 0)
}

// IsNaN reports whether v, or a part of it, is NaN.
func (v Value) IsNaN() bool { z := v.Complex(); return math.IsNaN(real(z)) || math.IsNaN(imag(z)) }

// IsZero reports whether v is zero of either sign.
func (v Value) IsZero() bool { return !v.Bool() }

// Same reports whether two values of one type are equal, taking NaN to equal NaN.
// A complex value's parts are compared one by one.
func (v Value) Same(w Value) bool {
	if !v.Type.IsInexact() {
		return v.re == w.re
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	return same(real(v.Complex()), real(w.Complex())) && same(imag(v.Complex()), imag(w.Complex()))
}

// ShapesCode reports whether v is one of the few values that are written into a
// kernel: 0, 1, an infinity or NaN. Every other value is passed as an argument,
// so that programs that differ only in it share a kernel.
func (v Value) ShapesCode() bool {
	x := v.Float()
	return imag(v.Complex()) == 0 && (x == 0 || x == 1 || math.IsInf(x, 0) || math.IsNaN(x))
}

// Load reads a value of type t at p.
func Load(t Type, p unsafe.Pointer) Value {
	switch t {
	case Float32:
		return OfFloat(t, float64(*(*float32)(p)))
	case Complex64:
		return OfComplex(t, complex128(*(*complex64)(p)))
	case Complex128:
		return OfComplex(t, *(*complex128)(p))
	case Bool, Int8, Uint8:
		return OfInt(t, int64(*(*int8)(p)))
	case Int16, Uint16:
		return OfInt(t, int64(*(*int16)(p)))
	case Int32, Uint32:
		return OfInt(t, int64(*(*int32)(p)))
	}
	return Value{Type: t, re: *(*uint64)(p)}
}

// Store writes v at p, in its own type.
func (v Value) Store(p unsafe.Pointer) {
	switch v.Type {
	case Float32:
		*(*float32)(p) = float32(v.Float())
	case Complex64:
		*(*complex64)(p) = complex64(v.Complex())
	case Complex128:
		*(*complex128)(p) = v.Complex()
	case Bool, Int8, Uint8:
		*(*uint8)(p) = uint8(v.re)
	case Int16, Uint16:
		*(*uint16)(p) = uint16(v.re)
	case Int32, Uint32:
		*(*uint32)(p) = uint32(v.re)
	default:
		*(*uint64)(p) = v.re
	}
}
