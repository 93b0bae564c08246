package tree_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/notation"
)

func TestTyping(t *testing.T) {
	types := map[string]scalar.Type{"b": scalar.Bool, "i8": scalar.Int8, "i16": scalar.Int16, "i32": scalar.Int32, "i64": scalar.Int64,
		"u8": scalar.Uint8, "u16": scalar.Uint16, "u64": scalar.Uint64, "f32": scalar.Float32, "f64": scalar.Float64, "c64": scalar.Complex64}
	for _, c := range []struct {
		right  string
		result scalar.Type
		want   string // the type and the typed expression, or part of the error
	}{
		{"i8(i) + u8(i)", 0, "int16: int16(i8(i)) + int16(u8(i))"},
		{"i64(i) + u64(i)", 0, "float64: float64(i64(i)) + float64(u64(i))"},
		{"i8(i) / i8(i)", 0, "float64: float64(i8(i)) / float64(i8(i))"},
		{"b(i) + b(i)", 0, "bool: b(i) + b(i)"},
		{"sqrt(i8(i))", 0, "float32: sqrt(float32(i8(i)))"},
		{"hypot(i16(i), u16(i))", 0, "float32: hypot(float32(i16(i)), float32(u16(i)))"},
		{"float_power(f32(i), 2)", 0, "float64: float_power(float64(f32(i)), 2)"},
		{"abs(c64(i))", 0, "float32: absolute(c64(i))"},
		{"bitwise_count(i64(i))", 0, "uint8: bitwise_count(i64(i))"},
		{"ldexp(f32(i), i8(i))", 0, "float32: ldexp(f32(i), int64(i8(i)))"},
		{"where(f64(i), i8(i), 0)", 0, "int8: where(bool(f64(i)), i8(i), 0)"},

		// A literal is weak within its kind, but is never wrapped.
		{"i8(i) + 1", 0, "int8: i8(i) + 1"},
		{"f32(i) * 0.5", 0, "float32: f32(i) * 0.5"},
		{"f32(i) * complex(0,1)", 0, "complex64: complex64(f32(i)) * complex(0,1)"},
		{"i8(i) * 0.5", 0, "float64: float64(i8(i)) * 0.5"},
		{"b(i) + 1", 0, "int64: int64(b(i)) + 1"},
		{"u8(i) + 300", 0, "int64: int64(u8(i)) + 300"},
		{"u8(i) < 2**10", 0, "bool: int64(u8(i)) < 1024"},
		{"i8(i) < extent(i8,0)", 0, "bool: int64(i8(i)) < extent(i8,0)"},
		{"f32(i) / extent(f32,0)", 0, "float32: f32(i) / float32(extent(f32,0))"},

		// Integers compare exactly, although no type holds both of these.
		{"i64(i) < u64(i)", 0, "bool: i64(i) < u64(i)"},
		{"u64(i) == i8(i)", 0, "bool: u64(i) == int64(i8(i))"},
		{"u64(i) > -1", 0, "bool: u64(i) > -1"},

		// Sums and the result's type widen the arithmetic.
		{"b(j)", 0, "int64: sum[j](int64(b(j)))"},
		{"u8(j) * u8(j)", 0, "uint64: sum[j](uint64(u8(j)) * uint64(u8(j)))"},
		{"max[j](i8(j))", 0, "int8: max[j](i8(j))"},
		{"i8(i) * i8(i)", scalar.Int32, "int32: int32(i8(i)) * int32(i8(i))"},
		{"f64(i) * f64(i)", scalar.Float32, "float32: float32(f64(i) * f64(i))"},

		{"gcd(f64(i), 2)", 0, "gcd is not defined for float64"},
		{"floor(c64(i))", 0, "floor is not defined for complex64"},
		{"ldexp(f64(i), f64(i))", 0, "the exponent of ldexp must be an integer"},
		{"i8(f64(i))", 0, "a coordinate must be an integer"},
	} {
		program, err := notation.Parse("y(i) = "+c.right, notation.Context{})
		if err != nil {
			t.Fatal(err)
		}
		typing := tree.Typing{Of: func(t *tree.Tensor) scalar.Type { return types[t.Name] }, Result: c.result}
		switch body, err := opaque.Open(program).Statements[0].Typed(typing); {
		case err != nil && !strings.HasPrefix(err.Error(), c.want):
			t.Errorf("%s: %v\nwant %s", c.right, err, c.want)
		case err == nil && body.Type.String()+": "+body.String() != c.want:
			t.Errorf("%s is %v: %v\nwant %s", c.right, body.Type, body, c.want)
		}
	}
}
