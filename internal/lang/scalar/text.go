package scalar

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Append writes v as files hold it: a float in the shortest form that reads back
// to the same bits, a complex as two numbers, a bool as 0 or 1.
func (v Value) Append(text []byte) []byte {
	bits := 8 * v.Type.Real().Size()
	switch v.Type.Kind() {
	case Floating:
		return AppendFloat(text, v.Float(), bits)
	case Complex:
		return AppendFloat(append(AppendFloat(text, v.Float(), bits), ' '), imag(v.Complex()), bits)
	case Unsigned:
		return strconv.AppendUint(text, v.Uint(), 10)
	}
	return strconv.AppendInt(text, v.Int(), 10)
}

// AppendFloat writes x, a float of so many bits, as Append does.
func AppendFloat(text []byte, x float64, bits int) []byte {
	switch {
	case math.IsNaN(x):
		return append(text, "nan"...)
	case math.IsInf(x, 1):
		return append(text, "inf"...)
	case math.IsInf(x, -1):
		return append(text, "-inf"...)
	}
	return strconv.AppendFloat(text, x, 'g', -1, bits)
}

// String spells v as the notation does.
func (v Value) String() string {
	switch v.Type.Kind() {
	case Boolean:
		return strconv.FormatBool(v.Bool())
	case Complex:
		return fmt.Sprintf("complex(%v,%v)", v.Convert(v.Type.Real()), OfFloat(v.Type.Real(), imag(v.Complex())))
	}
	return string(v.Append(nil))
}

// Parse reads a bool, an integer, a float or a complex such as 1+2i or complex(1,2), in the
// widest type of its kind.
func Parse(text string) (Value, error) {
	if text == "true" || text == "false" {
		return OfBool(text == "true"), nil
	}
	if inside, ok := strings.CutPrefix(text, "complex("); ok && strings.HasSuffix(inside, ")") {
		first, second, _ := strings.Cut(strings.TrimSuffix(inside, ")"), ",")
		re, firstErr := strconv.ParseFloat(strings.TrimSpace(first), 64)
		im, secondErr := strconv.ParseFloat(strings.TrimSpace(second), 64)
		if firstErr == nil && secondErr == nil {
			return Of(complex(re, im)), nil
		}
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Of(n), nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return Of(n), nil
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return Of(x), nil
	}
	if z, err := strconv.ParseComplex(text, 128); err == nil {
		return Of(z), nil
	}
	return Value{}, fmt.Errorf("%q is not a number", text)
}
