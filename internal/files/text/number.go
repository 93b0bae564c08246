package text

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// quietNaN is the NaN that C and NumPy make. Go's has another bit set.
var quietNaN = math.Float64frombits(0x7ff8 << 48)

// spellings holds the words for numbers that strconv does not know.
var spellings = map[string]float64{
	"true": 1, "false": 0, "-nan": quietNaN, "+nan": quietNaN, "-nan(ind)": quietNaN,
}

// Number reads a real number as a value of type t. An integer type gets it exactly,
// or not at all; any number but zero is a true bool.
func Number(field string, t scalar.Type) (scalar.Value, error) {
	if t.IsInteger() {
		if n, err := strconv.ParseInt(field, 10, 64); err == nil && scalar.Of(n).Fits(t) {
			return scalar.OfInt(t, n), nil
		}
	}
	bits := 64
	if t.Real() == scalar.Float32 {
		bits = 32 // going through a float64 would round twice
	}
	x, field, ok := float(field, bits)
	if !ok {
		return scalar.Value{}, fmt.Errorf("expected a number, found %s", Quote(field))
	}
	if !t.IsInteger() {
		return scalar.OfFloat(t, x), nil
	}
	v := scalar.Of(x)
	if size := math.Abs(x); size >= 1<<52 && size <= 1<<64 {
		v = exactInteger(field)
	}
	if !v.Fits(t) {
		return scalar.Value{}, fmt.Errorf("%v cannot hold the value %s", t, Quote(field))
	}
	return v.Convert(t), nil
}

// Value reads a value of type t from no field, which stands for 1, from one, or from
// the two parts of a complex.
func Value(fields []string, t scalar.Type) (_ scalar.Value, err error) {
	parts := [2]scalar.Value{scalar.One(t)}
	for n, field := range fields {
		if parts[n], err = Number(field, t.Real()); err != nil {
			return scalar.Value{}, err
		}
	}
	switch {
	case len(fields) == 2 && (t.Kind() == scalar.Complex || t == scalar.Bool):
		return scalar.OfComplex(t, complex(parts[0].Float(), parts[1].Float())), nil
	case parts[1].Bool():
		return scalar.Value{}, fmt.Errorf("%v cannot hold the complex value %s", t, Quote(fields...))
	}
	return parts[0].Convert(t), nil
}

// float reads a number in any spelling, and also returns the spelling that strconv took.
func float(field string, bits int) (x float64, usual string, ok bool) {
	x, err := strconv.ParseFloat(field, bits)
	if errors.Is(err, strconv.ErrSyntax) {
		lower := strings.ToLower(field)
		if x, ok := spellings[lower]; ok {
			return x, field, true
		}
		usual = strings.Replace(lower, "d", "e", 1)
		if x, err = strconv.ParseFloat(usual, bits); errors.Is(err, strconv.ErrSyntax) {
			return 0, field, false
		}
		field = usual
	}
	if math.IsNaN(x) {
		x = quietNaN
	}
	return x, field, true // beyond the range, it is infinite, as in C
}

// exactInteger reads a number too long for a float, and gives NaN unless it is a 64-bit integer.
func exactInteger(field string) scalar.Value {
	switch r, ok := new(big.Rat).SetString(field); {
	case ok && r.IsInt() && r.Num().IsInt64():
		return scalar.Of(r.Num().Int64())
	case ok && r.IsInt() && r.Num().IsUint64():
		return scalar.Of(r.Num().Uint64())
	}
	return scalar.Of(quietNaN)
}

// IsNumber reports whether a field spells a number.
func IsNumber(field string) bool {
	_, _, ok := float(strings.Replace(field, ",", ".", 1), 64)
	return ok
}

// Whole reads a count or an index, which may be spelled as a float: 3.0 or 3e+00.
func Whole(field string) (n int64, ok bool) {
	v, err := Number(field, scalar.Int64)
	return v.Int(), err == nil && v.Int() >= 0 && !strings.ContainsAny(field, "tTfF")
}

// Wholes reads fields that are all whole numbers.
func Wholes(fields []string) (numbers []int64, ok bool) {
	numbers = make([]int64, len(fields))
	for n, field := range fields {
		if numbers[n], ok = Whole(field); !ok {
			return nil, false
		}
	}
	return numbers, true
}

var (
	commaNumber   = regexp.MustCompile(`^[-+]?\d*,\d+([eEdD][-+]?\d+)?$`)
	groupedNumber = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// hasDecimalComma reports whether a field has a comma that cannot be grouping thousands.
func hasDecimalComma(field string) bool {
	return strings.Contains(field, ",") && commaNumber.MatchString(field) && !groupedNumber.MatchString(field)
}

// withPoint respells a field of a file that does, or does not, use decimal commas.
func withPoint(field string, decimalComma bool) (string, error) {
	switch {
	case decimalComma && strings.Contains(field, "."):
		return "", fmt.Errorf("found a point in %s, but other numbers have a decimal comma; write them all with a point, and no grouping", Quote(field))
	case !strings.Contains(field, ",") || !commaNumber.MatchString(field):
		return field, nil
	case decimalComma || hasDecimalComma(field):
		return strings.Replace(field, ",", ".", 1), nil
	}
	return "", fmt.Errorf("the comma in %s may mark decimals or thousands; write numbers with a point, and no grouping", Quote(field))
}
