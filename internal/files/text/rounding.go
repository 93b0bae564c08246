package text

import (
	"fmt"
	"math"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// MayBeRounded reports whether x lies where float64 has gaps between integers.
func MayBeRounded(x float64) bool { return math.Abs(x) >= 1<<53 }

// IsRounded reports whether a field is the digits of a 64-bit integer other than x, the
// float64 that it was read as.
func IsRounded(field string, x float64) bool {
	if !MayBeRounded(x) || math.Abs(x) > 1<<64 || strings.Trim(field, "+-0123456789") != "" {
		return false
	}
	exact := exactInteger(field)
	return exact.Type.IsInteger() && !Survives(exact)
}

// Survives reports whether float64 holds an integer exactly.
func Survives(n scalar.Value) bool {
	x := n.Float()
	if n.Type.Kind() == scalar.Unsigned {
		return x < 1<<64 && uint64(x) == n.Uint()
	}
	return x < 1<<63 && int64(x) == n.Int()
}

// RoundingWarning words the loss of an integer's last digits.
func RoundingWarning(digits string) string {
	return fmt.Sprintf("the integer %s is rounded to a float64, as is any like it; to keep every digit, ask for int64 or uint64 with taco.ReadType", digits)
}
