package scalar_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Each line is a function, its arguments' type, the arguments, and after the colon
// what NumPy 2.5 gives.
const numpyResults = `
add int8 100 100 : -56
add bool true true : true
negative int64 -9223372036854775808 : -9223372036854775808
absolute int32 -2147483648 : -2147483648
floor_divide int32 -2147483648 -1 : -2147483648
floor_divide int32 -7 2 : -4
floor_divide int32 7 0 : 0
floor_divide float64 1 0.1 : 9
floor_divide float64 -1 0 : -inf
floor_divide float64 -1 inf : -1
remainder int64 -7 3 : 2
remainder int64 7 0 : 0
remainder float64 -1 inf : inf
remainder float64 3 -3 : -0.0
fmod int8 -128 -1 : 0
fmod int8 -7 3 : -1
left_shift int8 1 7 : -128
left_shift int32 1 32 : 0
left_shift int64 1 -1 : 0
right_shift int32 -8 40 : -1
right_shift uint64 18446744073709551615 64 : 0
bitwise_count int8 -128 : 1
bitwise_count int64 -7 : 3
gcd int8 -128 0 : -128
gcd int32 -12 18 : 6
lcm int8 100 3 : 44
power int8 3 5 : -13
power float64 nan 0 : 1
power float64 -8 0.5 : nan
power float64 5e-324 0.1 : 4.6706622762338734e-33
power float64 -1.0000001 2147483648 : 1.8366450033552145e+93
power complex128 1i 2 : -1
power complex128 1+1i -2 : -0.5i
ldexp float64 1 -1074 : 5e-324
ldexp float32 1 5000 : inf
minimum float64 nan 1 : nan
fmin float64 nan 1 : 1
maximum complex128 1+2i 1+3i : 1+3i
fmax complex128 NaN+0i 1+3i : 1+3i
less complex128 0 1+NaNi : false
sign float64 -0.0 : 0
sign complex128 3+4i : 0.6+0.8i
sign complex128 -3-Infi : -1i
heaviside float64 0 0.5 : 0.5
heaviside float64 nan 1 : nan
rint float64 2.5 : 2
rint complex128 2.5+3.5i : 2+4i
round int64 9007199254740993 : 9007199254740993
reciprocal complex128 1+1i : 0.5-0.5i
exp float64 709.5 : 1.3549863193146328e+308
cosh float64 -710 : 1.1169973830808555e+308
exp2 complex128 3 : 8
log2 complex128 -8 : 3+4.532360141827194i
log10 float64 1000 : 3
log float64 5e-324 : -744.4400719213812
logaddexp float64 inf inf : inf
logaddexp float64 -inf 2 : 2
arctan2 float64 -5e-324 -256 : -3.141592653589793
arctan complex128 2i : 1.5707963267948966+0.5493061443340549i
arcsin complex128 1e20i : 46.74484904044086i
tanh complex128 1e20+0.5i : 1
sqrt complex128 -4-0i : -2i
hypot float64 inf nan : inf
nextafter float64 0 -0.0 : -0.0
spacing float32 1 : 1.1920929e-07
`

func TestResultsAreNumPys(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(numpyResults)) {
		words := strings.Fields(line)
		op := scalar.Lookup(words[0])
		elem, _ := scalar.ParseType(words[1])
		params, result, _ := op.Signature(elem)
		args := make([]scalar.Value, len(params))
		for n, param := range params {
			args[n] = value(t, param, words[2+n])
		}
		if got := op.Eval(args...); !agree(op, got, value(t, result, words[len(words)-1])) {
			t.Errorf("%s: got %v", strings.TrimSpace(line), got)
		}
	}
}

func value(t *testing.T, elem scalar.Type, text string) scalar.Value {
	t.Helper()
	v, err := scalar.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v.Convert(elem)
}

// NumPy's promote_types, for the types in the order of scalar.Types.
const numpyPromotions = `
bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128
int8 int8 int16 int32 int64 int16 int32 int64 float64 float32 float64 complex64 complex128
int16 int16 int16 int32 int64 int16 int32 int64 float64 float32 float64 complex64 complex128
int32 int32 int32 int32 int64 int32 int32 int64 float64 float64 float64 complex128 complex128
int64 int64 int64 int64 int64 int64 int64 int64 float64 float64 float64 complex128 complex128
uint8 int16 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128
uint16 int32 int32 int32 int64 uint16 uint16 uint32 uint64 float32 float64 complex64 complex128
uint32 int64 int64 int64 int64 uint32 uint32 uint32 uint64 float64 float64 complex128 complex128
uint64 float64 float64 float64 float64 uint64 uint64 uint64 uint64 float64 float64 complex128 complex128
float32 float32 float32 float64 float64 float32 float32 float64 float64 float32 float64 complex64 complex128
float64 float64 float64 float64 float64 float64 float64 float64 float64 float64 float64 complex128 complex128
complex64 complex64 complex64 complex128 complex128 complex64 complex64 complex128 complex128 complex64 complex128 complex64 complex128
complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128 complex128
`

func TestPromotionIsNumPys(t *testing.T) {
	want := strings.Fields(numpyPromotions)
	for row, a := range scalar.Types() {
		for column, b := range scalar.Types() {
			if got, want := scalar.Promote(a, b), want[row*len(scalar.Types())+column]; got.String() != want {
				t.Errorf("%v with %v gives %v, want %s", a, b, got, want)
			}
		}
	}
}

func TestMixedComparisonsAreExact(t *testing.T) {
	const big = 1<<63 - 1 // which rounds to the same float as the next integer
	for _, c := range []struct {
		op   *scalar.Op
		a, b scalar.Value
		want bool
	}{
		{scalar.Less, scalar.Of[int64](big), scalar.Of[uint64](big + 1), true},
		{scalar.Equal, scalar.Of[uint64](big + 1), scalar.Of[int64](big), false},
		{scalar.Equal, scalar.Of[int64](-1), scalar.Greatest(scalar.Uint64), false},
		{scalar.GreaterEqual, scalar.Of[uint64](0), scalar.Of[int64](-1), true},
		{scalar.LessEqual, scalar.Of[uint64](big), scalar.Of[int64](big), true},
	} {
		if got := c.op.Mixed().Eval(c.a, c.b); got.Bool() != c.want {
			t.Errorf("%v %s %v is %v", c.a, c.op.Symbol, c.b, got)
		}
	}
}
