package storage

import (
	"math"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Wrapped reports whether an integer sum or product lies outside its type, given the same
// computed in floats. It is then off by a multiple of the type's range, which no rounding
// explains. Overflows that cancel, as in the int8 sum 100 + 100 - 100, do not count.
func Wrapped(result scalar.Value, estimate float64) bool {
	return result.Type.IsInteger() && math.Abs(estimate-result.Float()) >= math.Ldexp(1, 8*result.Type.Size()-1)
}

// watchSums calls OnWrap for the first repeats whose sum is going to wrap.
func (p *packer) watchSums() {
	if p.OnWrap == nil || !p.Values.Type.IsInteger() {
		return
	}
	var sum scalar.Value
	var estimate float64
	for n, repeat := 1, uint8(p.tensor.Order()); n < p.Len(); n++ {
		if p.branches[n] != repeat {
			continue
		}
		if n == 1 || p.branches[n-1] != repeat {
			sum = p.Values.At(n - 1)
			estimate = sum.Float()
		}
		sum, estimate = scalar.Add.Eval(sum, p.Values.At(n)), estimate+p.Values.At(n).Float()
		if (n+1 == p.Len() || p.branches[n+1] != repeat) && Wrapped(sum, estimate) {
			p.OnWrap(sum, estimate)
			return
		}
	}
}
