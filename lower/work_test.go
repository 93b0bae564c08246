package lower_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// The operands have a few thousand entries in a vast space. A and B are scattered, P
// has one full column and Q one full row, so that P*Q is dense; T has three modes.
// H and U are like A and T, but for one crowded column and one crowded slice. These
// do not meet, so the bounds on their product are far above its size.
const live = 3000

func operand(name string, extent int64, format string) *storage.Tensor {
	order := map[string]int{"x": 1, "p": 1, "T": 3, "U": 3}[name]
	if order == 0 {
		order = 2
	}
	env, random := storage.NewEnv(0, 1), rand.New(rand.NewPCG(uint64(name[0]), 1))
	dims := []int64{extent, extent, extent}[:order]
	entries := testenv.Must(storage.NewEntries(env.Budget, dims, scalar.Float64, live))
	for n := range live {
		for mode, crd := range entries.Coords {
			coordinate := random.Int64N(live)
			if name == "x" || name == "P" || name == "Q" {
				if coordinate = int64(n); name == "P" && mode == 1 || name == "Q" && mode == 0 {
					coordinate = 0
				}
			}
			if n%4 == 0 && (name == "H" && mode == 1 || name == "U" && mode == 0) {
				coordinate = int64(mode)
			}
			crd.SetInt(n, coordinate*(extent/live))
		}
		entries.Values.Set(n, scalar.Of(int64(1+n%3)))
	}
	if name == "p" { // a permutation of the coordinates that are in use
		picks := make([]int64, live)
		for n := range picks {
			picks[n] = int64(n) * 7 % live * (extent / live)
		}
		return storage.NewDense([]int64{live}, storage.NewFormat("d"), storage.ArrayOf(picks))
	}
	if order != 2 {
		format = "csf"
	}
	return testenv.Must(entries.Pack(env, testenv.Must(storage.ParseFormat(format, order)), scalar.Zero(scalar.Float64)))
}

// evaluateWithin evaluates a program on the operands above, and fails past so many loop iterations.
func evaluateWithin(t *testing.T, text, format string, extent, iterations int64) {
	t.Helper()
	if r := run(t, text, iterations, func(name string) *storage.Tensor { return operand(name, extent, format) }); r.err != nil {
		t.Errorf("%s in format %s: %v\n%s", text, format, r.err, r.explanation)
	}
}

// A poor loop order or a dense temporary would take at least live² iterations.
func TestWorkFollowsTheEntries(t *testing.T) {
	const programs = `C(i,j) = A(i,k) * B(k,j)
C(i,j) = A(k,i) * B(k,j)
C(i,j) = A(i,k) * B(j,k) + A(j,i)
y(i) = P(i,j) * Q(j,k) * x(k)
C(i,j) = P(i,k) * Q(k,j) * A(i,j)
C(i,j) = where(A(i,j) > 1, sum[k](P(i,k) * Q(k,j)), 0)
C(i,j) = x(i) * x(j) * A(i,j)
t = x(i) * x(j) * x(k) * Q(i,j) * Q(i,k)
t = A(i,j) * A(j,k) * B(i,k)
t = A(i,i)
y(i) = A(i,j) * x(j)
C(j,k) = T(i,j,k) * x(i)
Z(l,j,k) = U(i,j,k) * H(l,i)
Z(j,k,l,m) = T(i,j,k) * T(i,l,m)
C(i,j) = max[k](A(i,k) * B(k,j))
y(j) = max[i](A(i,j))
y(i) = sum[j](square(A(i,j) - x(i)))
y(i) = prod[j](A(i,j) + 1)
v = max[i](min[j](max[k](T(i,j,k))))
C(i,j) = logical_xor(A(i,j), A(i,j-1))
C(i,j) = power(A(i,j), B(i,j))
C(i,j) = exp(A(i,j)) + 1
C(i,j) = A(i,j) / x(i)
C(i,j) = where(j < i, A(i,j), 0)
C(i,j) = A(i[5:extent(A,0)-5], j[::2])
C(i,j) = A(p(i),p(j))
C(i,j) = A(i,k) * B(k,p(j))
C(i,j) = stored(A(i,p(j)))
Z(i,j,k) = T(i,p(j),p(k))
C(i,j) = A(i,j) + B(i,extent(B,1)-1-j)
C(i,j) = where(i == j, x(i), 0) + A(i,j)
y(i) = x(i) * sum[j](A(i,j) + 1)`
	for text := range strings.SplitSeq(programs, "\n") {
		for _, format := range []string{"dcsr", "dcsc", "coo"} {
			evaluateWithin(t, text, format, 1<<40, 60*live)
		}
		for _, format := range []string{"csr", "csc"} {
			evaluateWithin(t, text, format, 2*live, 100*live)
		}
	}
}

// The fill of a product is not the identity of max, so it must be folded in for the terms that are skipped.
func TestWorkOfTwoIndicesWithAFill(t *testing.T) {
	for _, format := range []string{"csr", "csc", "dcsr", "coo"} {
		evaluateWithin(t, "C(l,k) = max[i,j](H(l,i) * U(i,j,k))", format, 2*live, 100*live)
	}
}
