// Package scalar defines the element types, their values, and the operators
// over them. It is a leaf: everything else in the compiler builds on it.
//
// An operator is one row of a table that holds its name, its typing rule, its C
// spelling, its evaluation in Go and its algebraic properties, so the planner,
// the interpreter and the C printer cannot drift apart.
package scalar

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
)

// Type is an element type. The zero Type means "not stated".
type Type uint8

// The element types. Index is an int64 that is known not to overflow: it counts
// positions and coordinates, and is never the type of a tensor.
const (
	Bool Type = iota + 1
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128
	Index
)

// Kind groups the types that share an operator's implementation.
type Kind uint8

// The kinds, in the order of promotion.
const (
	Boolean Kind = iota
	Unsigned
	Signed
	Floating
	Complex
	Counting
	kinds
)

var types = [...]struct {
	name    string
	kind    Kind
	size    int
	c       string
	aliases string
}{
	0:          {name: "untyped"},
	Bool:       {"bool", Boolean, 1, "bool", ""},
	Int8:       {"int8", Signed, 1, "int8_t", "char"},
	Int16:      {"int16", Signed, 2, "int16_t", "short"},
	Int32:      {"int32", Signed, 4, "int32_t", "int"},
	Int64:      {"int64", Signed, 8, "int64_t", "long longlong"},
	Uint8:      {"uint8", Unsigned, 1, "uint8_t", "uchar"},
	Uint16:     {"uint16", Unsigned, 2, "uint16_t", "ushort"},
	Uint32:     {"uint32", Unsigned, 4, "uint32_t", "uint"},
	Uint64:     {"uint64", Unsigned, 8, "uint64_t", "ulong ulonglong"},
	Float32:    {"float32", Floating, 4, "float", "float"},
	Float64:    {"float64", Floating, 8, "double", "double"},
	Complex64:  {"complex64", Complex, 8, "float complex", "complexfloat"},
	Complex128: {"complex128", Complex, 16, "double complex", "complexdouble"},
	Index:      {"index", Counting, 8, "int64_t", ""},
}

// Types lists the types that a tensor may have.
func Types() []Type {
	var all []Type
	for t := Bool; t <= Complex128; t++ {
		all = append(all, t)
	}
	return all
}

// ParseType accepts NumPy's names and TACO's.
func ParseType(name string) (Type, error) {
	var names []string
	for _, t := range Types() {
		for _, spelling := range t.Names() {
			if spelling == name {
				return t, nil
			}
			names = append(names, spelling)
		}
	}
	return 0, fmt.Errorf("unknown type %q%s", name, cmp.Or(suggest.Hint(name, names),
		"; the types are bool, int8 to int64, uint8 to uint64, float32, float64, complex64 and complex128"))
}

// Names returns the type's name and then its aliases.
func (t Type) Names() []string { return strings.Fields(types[t].name + " " + types[t].aliases) }

func (t Type) String() string { return types[t].name }

// Kind returns the type's kind.
func (t Type) Kind() Kind { return types[t].kind }

// Size returns the bytes in one element.
func (t Type) Size() int { return types[t].size }

// C returns the type's name in C.
func (t Type) C() string { return types[t].c }

// IsInteger reports whether t is a signed or unsigned integer.
func (t Type) IsInteger() bool { return t.Kind() == Signed || t.Kind() == Unsigned || t == Index }

// IsInexact reports whether t is a float or a complex.
func (t Type) IsInexact() bool { return t.Kind() == Floating || t.Kind() == Complex }

// Real returns the type of a complex type's parts, and any other type unchanged.
func (t Type) Real() Type {
	if t.Kind() == Complex {
		return Sized(Floating, t.Size()/2)
	}
	return t
}

// Sized returns the narrowest type of a kind with at least size bytes, or the
// widest if none has as many.
func Sized(kind Kind, size int) Type {
	var found Type
	for t := Bool; t <= Index; t++ {
		if t.Kind() == kind {
			if found = t; t.Size() >= size {
				break
			}
		}
	}
	return found
}

// Promote returns the type in which NumPy combines a and b.
func Promote(a, b Type) Type {
	if a.Kind() > b.Kind() {
		a, b = b, a
	}
	switch {
	case a.Kind() == b.Kind():
		return max(a, b)
	case a == Bool:
		return b
	case a == Uint64 && b.Kind() == Signed:
		return Float64
	case b.Kind() == Complex:
		return Sized(Complex, 2*Promote(a, b.Real()).Size())
	}
	// Twice the bytes hold an unsigned in a signed, and an integer in a float.
	return Sized(b.Kind(), max(2*a.Size(), b.Size()))
}

// PromoteWeak returns the type in which a value of type strong meets a literal
// of type weak, which adapts to any type of its own kind or a higher one.
func PromoteWeak(strong, weak Type) Type {
	switch {
	case weak.IsInteger() && strong != Bool, weak.Kind() <= strong.Kind():
		return strong
	case weak.Kind() == Complex && strong.Kind() == Floating:
		return Sized(Complex, 2*strong.Size())
	}
	return weak
}

// Widened returns the type in which sums and products of t are carried.
func (t Type) Widened() Type {
	switch t.Kind() {
	case Boolean, Signed:
		return Int64
	case Unsigned:
		return Uint64
	}
	return t
}
