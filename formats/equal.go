package formats

import (
	"math/cmplx"
	"slices"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// Equal reports whether two tensors have one shape and the same number at every
// coordinate, whatever their formats, types and fills. NaN equals NaN here.
func Equal(a, b *Tensor) bool { return EqualApprox(a, b, 0) }

// EqualApprox is like Equal, but lets two numbers differ by tolerance, either
// absolutely or relative to the larger. Its work follows the stored entries.
func EqualApprox(a, b *Tensor, tolerance float64) bool {
	x, y := opaque.Open(a), opaque.Open(b)
	if x == nil || y == nil {
		return x == y
	}
	if !slices.Equal(x.Dims, y.Dims) {
		return false
	}
	for coords, position := range x.All() {
		if !near(x.Value(position), y.At(coords), tolerance) {
			return false
		}
	}
	covered := x.Stored()
	for coords, position := range y.All() {
		if _, stored := x.Find(coords); !stored {
			if covered++; !near(x.Fill, y.Value(position), tolerance) {
				return false
			}
		}
	}
	return covered == memory.Product(x.Dims...) || near(x.Fill, y.Fill, tolerance)
}

func near(a, b scalar.Value, tolerance float64) bool {
	// Going both ways tells apart the integers that round to one float.
	if a.Fits(b.Type) && b.Fits(a.Type) && a.Convert(b.Type).Same(b) && b.Convert(a.Type).Same(a) {
		return true
	}
	x, y := a.Complex(), b.Complex()
	if tolerance == 0 || cmplx.IsInf(x) || cmplx.IsInf(y) {
		return false
	}
	return cmplx.Abs(x-y) <= tolerance*max(1, cmplx.Abs(x), cmplx.Abs(y))
}
