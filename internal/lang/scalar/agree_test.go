package scalar_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/ctest"
)

// instances lists every operator with every type that it works in.
func instances() []ctest.Instance {
	var all []ctest.Instance
	for _, op := range slices.Concat(scalar.Builtins(), slices.Collect(maps.Values(scalar.MathLibrary)), slices.Collect(maps.Values(scalar.MathClasses)),
		[]*scalar.Op{scalar.Quotient, scalar.FromEnd, scalar.Differs}) {
		for _, t := range scalar.Types() {
			if params, _, err := op.Signature(t); err == nil && params[0] == t && !op.Selects() {
				all = append(all, ctest.Instance{Op: op, Type: t})
			}
		}
		if mixed := op.Mixed(); mixed != nil {
			all = append(all, ctest.Instance{Op: mixed, Type: scalar.Int64}, ctest.Instance{Op: mixed, Type: scalar.Uint64})
		}
	}
	return all
}

func TestGoAgreesWithC(t *testing.T) {
	all := instances()
	for n, inC := range ctest.Compile(t, all...) {
		op := all[n].Op
		params, _, _ := op.Signature(all[n].Type)
		faults := 0
		for _, args := range edgeCases(params) {
			if got, want := op.Eval(args...), inC(args...); !agree(op, got, want) {
				t.Errorf("%s%v in %v: Go gives %v, and C %v", op.Name, args, params[0], got, want)
				if faults++; faults == 3 {
					break
				}
			}
		}
	}
}

// agree reports whether two results are the same but for rounding.
func agree(op *scalar.Op, a, b scalar.Value) bool {
	if a.Type != b.Type || !a.Type.IsInexact() {
		return a == b
	}
	x, y := a.Complex(), b.Complex()
	if a.Type.Kind() == scalar.Floating && x == 0 && y == 0 {
		// Either of two zeros is the least.
		return a == b || op.Is(scalar.Idempotent)
	}
	if a.IsNaN() {
		// C leaves open the sign of an infinity whose partner is NaN.
		x, y = complex(math.Abs(real(x)), math.Abs(imag(x))), complex(math.Abs(real(y)), math.Abs(imag(y)))
	}
	tolerance, least := 1e-12, math.SmallestNonzeroFloat64
	if a.Type.Real() == scalar.Float32 {
		tolerance, least = 1e-5, math.SmallestNonzeroFloat32
	}
	for _, part := range []float64{real(y), imag(y)} {
		if !math.IsNaN(part) && !math.IsInf(part, 0) {
			least = max(least, tolerance*math.Abs(part))
		}
	}
	near := func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= least }
	return near(real(x), real(y)) && near(imag(x), imag(y))
}

// The planner skips work on the strength of these properties, so each must be true.
func TestProperties(t *testing.T) {
	for _, instance := range instances() {
		op := instance.Op
		params, _, _ := op.Signature(instance.Type)
		if op.Arity != 2 {
			continue
		}
		for _, args := range edgeCases(params) {
			if fault := brokenProperty(op, args[0], args[1]); fault != "" {
				t.Errorf("%s%v in %v contradicts its %s", op.Name, args, params[0], fault)
				break
			}
		}
	}
}

func brokenProperty(op *scalar.Op, a, b scalar.Value) string {
	result := op.Eval(a, b)
	identity, hasIdentity := op.Identity(a.Type)
	byFirst, firstDecides := op.Absorb([]scalar.Value{a, {}})
	bySecond, secondDecides := op.Absorb([]scalar.Value{{}, b})
	takesMagnitudes := slices.Contains([]string{"hypot", "gcd", "lcm"}, op.Name)
	divides := slices.Contains([]string{"divide", "floor_divide", "remainder", "fmod", "nearest_remainder"}, op.Name)
	switch {
	// Of two complex NaNs, either may be passed on.
	case op.Is(scalar.Commutative) && !op.Eval(b, a).Same(result) && (!op.Eval(b, a).IsNaN() || !result.IsNaN()):
		return "commutativity"
	case op.Is(scalar.Idempotent) && a == b && !result.Same(a):
		return "idempotence"
	case hasIdentity && a == identity && isFinite(b) && (!takesMagnitudes || b.Float() >= 0) && !result.Same(b):
		return "identity"
	case firstDecides && isFinite(b) && (!divides || b.Bool()) && !byFirst.Same(result),
		secondDecides && isFinite(a) && !bySecond.Same(result):
		return "annihilator"
	}
	return ""
}

func isFinite(v scalar.Value) bool {
	return !v.Type.IsInexact() || scalar.Lookup("isfinite").Eval(v).Bool()
}

func TestComplexNaNsAreToldApartByTheirParts(t *testing.T) {
	nan := math.NaN()
	fill := scalar.Of(complex(nan, 0))
	if !fill.Same(scalar.Of(complex(nan, 0))) || fill.Same(scalar.Of(complex(nan, nan))) || fill.Same(scalar.Of(complex(nan, 1))) {
		t.Error("an entry would be taken for a fill that it differs from, or the reverse")
	}
}
