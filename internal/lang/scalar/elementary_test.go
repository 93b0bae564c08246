package scalar_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/ctest"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// elementary lists the functions that are spelt without libm, with the error in ulps that the docs allow each.
var elementary = []struct {
	name string
	ulps float64
}{{"exp", 1}, {"exp2", 2}, {"expm1", 2}, {"log", 2}, {"log2", 3}, {"log10", 3}, {"log1p", 2}, {"sin", 3}, {"cos", 3}, {"tan", 4}, {"tanh", 4}}

func compileElementary(t *testing.T, elem scalar.Type) map[string]ctest.Func {
	var all []ctest.Instance
	for _, f := range elementary {
		all = append(all, ctest.Instance{Op: scalar.Lookup(f.name), Type: elem})
	}
	functions := map[string]ctest.Func{}
	for n, compiled := range ctest.Compile(t, all...) {
		functions[elementary[n].name] = compiled
	}
	return functions
}

// argument draws from where some function is hard: any size, near 1, near a multiple of π/2, or near an overflow.
func argument(r *rand.Rand) float64 {
	sign := float64(1 - 2*r.IntN(2))
	return [...]float64{math.Float64frombits(r.Uint64()), sign * math.Exp2(24*r.Float64()-20), 4 * r.NormFloat64(), sign * (1 + r.NormFloat64()/50),
		float64(r.IntN(70000)) * math.Pi / 2, sign * (700 + 50*r.Float64()), sign * (1015 + 70*r.Float64())}[r.IntN(7)]
}

func TestElementaryFunctionsKeepTheirBounds(t *testing.T) {
	var source strings.Builder
	source.WriteString("#include <math.h>\n")
	for _, f := range elementary {
		fmt.Fprintf(&source, "void off_%s(double **out, double (*in)[2]) { **out = (double)fabsl((in[1][0] - %[1]sl(in[0][0])) / in[2][0]); }\n", f.name)
		fmt.Fprintf(&source, "void near_%s(double **out, double (*in)[2]) { **out = (double)%[1]sl(in[0][0]); }\n", f.name)
	}
	library := ctest.Load(t, source.String())
	for _, elem := range []scalar.Type{scalar.Float64, scalar.Float32} {
		functions := compileElementary(t, elem)
		for _, f := range elementary {
			off, near := ctest.Entry(t, library, "off_"+f.name, scalar.Float64), ctest.Entry(t, library, "near_"+f.name, scalar.Float64)
			r, worst, bound := rand.New(rand.NewPCG(1, 2)), 0.0, f.ulps
			if elem == scalar.Float32 {
				bound = 1
			}
			for range testenv.Count(20_000, 400_000) {
				x := scalar.OfFloat(elem, argument(r))
				got, want := functions[f.name](x), near(scalar.Of(x.Float())).Convert(elem)
				size := math.Abs(want.Float())
				ulp := math.Nextafter(size, math.Inf(1)) - size
				if elem == scalar.Float32 {
					ulp = float64(math.Nextafter32(float32(size), float32(math.Inf(1)))) - size
				}
				if got == want || got.IsNaN() && want.IsNaN() {
					continue
				}
				ulps := off(scalar.Of(x.Float()), scalar.Of(got.Float()), scalar.Of(ulp)).Float()
				if worst = max(worst, ulps); !(ulps <= bound) {
					t.Fatalf("%s(%v) in %v is %v, and %.2f ulps from %v", f.name, x, elem, got, ulps, want)
				}
			}
			t.Logf("%s in %v: %.2f ulps", f.name, elem, worst)
		}
	}
}

func TestElementaryFunctionsAreExactAtPowers(t *testing.T) {
	functions := compileElementary(t, scalar.Float64)
	expect := func(name string, x, want float64) {
		if got := functions[name](scalar.Of(x)).Float(); got != want {
			t.Errorf("%s(%v) is %v, want %v", name, x, got, want)
		}
	}
	for n := -1074; n < 1024; n++ {
		expect("exp2", float64(n), math.Ldexp(1, n))
		expect("log2", math.Ldexp(1, n), float64(n))
	}
	for n := -307; n < 309; n++ {
		expect("log10", math.Pow10(n), float64(n))
	}
	expect("exp", 1, math.E)
	expect("log", math.E, 1)
	expect("sin", math.Pi/2, 1)
	expect("cos", math.Pi, -1)
}
