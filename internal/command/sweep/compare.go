package sweep

import (
	"fmt"
	"math/cmplx"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Tolerance lets a value be off by Absolute + Relative × |reference|, as NumPy's allclose does.
type Tolerance struct{ Relative, Absolute float64 }

// UsualRelative returns a relative tolerance that allows for sums in another order. Integers have none.
func UsualRelative(t scalar.Type) float64 {
	return map[scalar.Type]float64{scalar.Float32: 1e-4, scalar.Float64: 1e-7}[t.Real()]
}

func (t Tolerance) accepts(got, want scalar.Value) bool {
	// Going both ways tells apart the integers that round to one float.
	if got.Fits(want.Type) && want.Fits(got.Type) && got.Convert(want.Type).Same(want) && want.Convert(got.Type).Same(got) {
		return true
	}
	x, y := got.Complex(), want.Complex()
	return t != Tolerance{} && !cmplx.IsInf(x) && !cmplx.IsInf(y) && cmplx.Abs(x-y) <= t.Absolute+t.Relative*cmplx.Abs(y)
}

// Difference says how a tensor differs from its reference, or returns "". Formats, types and fills
// do not matter, but only the value at each coordinate.
func (t Tolerance) Difference(got, want *storage.Tensor) string {
	if !slices.Equal(got.Dims, want.Dims) {
		return fmt.Sprintf("its shape is %s, not %s", storage.Shape(got.Dims), storage.Shape(want.Dims))
	}
	var example string
	var covered, differing int64
	check := func(coords []int64, x, y scalar.Value) {
		if covered++; t.accepts(x, y) {
			return
		}
		if differing++; differing == 1 {
			example = fmt.Sprintf("%sit is %v, not %v", place(coords), x, y)
		}
	}
	for coords, position := range got.All() {
		check(coords, got.Value(position), want.At(coords))
	}
	for coords, position := range want.All() {
		if _, stored := got.Find(coords); !stored {
			check(coords, got.Fill, want.Value(position))
		}
	}
	switch {
	case covered < memory.Product(got.Dims...) && !t.accepts(got.Fill, want.Fill):
		return fmt.Sprintf("where neither has an entry it is %v, not %v", got.Fill, want.Fill)
	case differing > 1:
		return fmt.Sprintf("%s; %d values differ", example, differing)
	}
	return example
}

func place(coords []int64) string {
	if len(coords) == 0 {
		return ""
	}
	return "at (" + strings.ReplaceAll(strings.Trim(fmt.Sprint(coords), "[]"), " ", ",") + ") "
}
