package scalar_test

import (
	"math/cmplx"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
)

func TestProductsDistribute(t *testing.T) {
	numbers := []int64{0, 1, 2, 5, -1, -3, 127}
	tried := 0
	for _, sum := range scalar.Builtins() {
		for _, typ := range scalar.Types() {
			for _, product := range sum.Products(typ) {
				tried++
				for n := range len(numbers) * len(numbers) * len(numbers) {
					a := scalar.OfInt(typ, numbers[n%len(numbers)])
					b := scalar.OfInt(typ, numbers[n/len(numbers)%len(numbers)])
					c := scalar.OfInt(typ, numbers[n/len(numbers)/len(numbers)])
					outside, inside := product.Eval(a, sum.Eval(b, c)), sum.Eval(product.Eval(a, b), product.Eval(a, c))
					if gap := outside.Complex() - inside.Complex(); outside != inside && !(typ.IsInexact() && cmplx.Abs(gap) < 1e-4) {
						t.Fatalf("%s over %s in %v gives %v and %v for %v, %v, %v", product.Name, sum.Name, typ, outside, inside, a, b, c)
					}
				}
			}
		}
	}
	if tried == 0 || scalar.Add.DistributesOver(scalar.Minimum, scalar.Int8) {
		t.Errorf("%d semirings were tried, or wrapping sums are said to keep their order", tried)
	}
}
