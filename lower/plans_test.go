package lower_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/lower"
)

// These tests are of the planner's choices. Each bounds the interpreter's iterations by
// far less than the plan that it is to avoid would take.

const side = 3000

// named returns the operand for a name: by its first letter, a sparse matrix (A, B), a
// star (S), a tall dense matrix (U, V), or else a dense vector.
func named(side int64) func(string) *storage.Tensor {
	return func(name string) *storage.Tensor {
		r := rand.New(rand.NewPCG(uint64(name[0]), uint64(len(name))))
		switch name[0] {
		case 'A', 'B':
			return tensorOf("csr", []int64{side, side}, 4*int(side), func(n int, coords []int64) { coords[0], coords[1] = int64(n/4), r.Int64N(side) })
		case 'S':
			return tensorOf("csr", []int64{side, side}, 2*int(side), func(n int, coords []int64) { coords[n%2], coords[1-n%2] = 0, int64(n/2) })
		case 'U', 'V':
			return full(side, 3)
		}
		return full(side)
	}
}

// checkAgainst runs a program within so many iterations for each row, and compares its
// result with that of the same, split or rewritten by hand.
func checkAgainst(t *testing.T, text, byHand string, perRow int64, operand func(string) *storage.Tensor) outcome {
	t.Helper()
	got, want := run(t, text, perRow*side, operand), run(t, byHand, math.MaxInt64, operand)
	switch {
	case got.err != nil || want.err != nil:
		t.Errorf("%v\n%s", errors.Join(got.err, want.err), got.explanation)
	case !agree(got.result, want.result):
		t.Errorf("the result is not that of %s\n%s", byHand, got.explanation)
	}
	return got
}

func TestChainsAreContractedFromTheVector(t *testing.T) {
	for _, matrix := range []string{"A", "S"} {
		for _, length := range []int{3, 6, 20} {
			factors, byHand := []string{fmt.Sprintf("x(i%d)", length)}, "y(i) = x(i)"
			for n := range length {
				factors, byHand = append(factors, fmt.Sprintf("%s(i%d,i%d)", matrix, n, n+1)), byHand+"; y(i) = "+matrix+"(i,j) * y(j)"
			}
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(factors), func(a, b int) { factors[a], factors[b] = factors[b], factors[a] })
			checkAgainst(t, "y(i0) = "+strings.Join(factors, " * "), byHand, 6*int64(length), named(side))
		}
	}
}

func TestAnySemiringIsContracted(t *testing.T) {
	for _, c := range []struct {
		sum, product, factor string
		fill                 float64
	}{
		{"min", "add", "%s", math.Inf(1)},
		{"logaddexp", "add", "%s", math.Inf(-1)},
		{"max", "minimum", "%s", math.Inf(-1)},
		{"min", "maximum", "%s", math.Inf(1)},
		{"any", "logical_and", "%s > 1", 0},
		{"all", "logical_or", "%s < 2", 0},
		{"logical_xor", "logical_and", "%s > 1", 0},
		{"bitwise_or", "bitwise_and", "int64(%s)", 0},
	} {
		factor := func(access string) string { return fmt.Sprintf(c.factor, access) }
		times := func(access, rest string) string { return fmt.Sprintf("%s(%s, %s)", c.product, factor(access), rest) }
		whole := fmt.Sprintf("y(i) = %s[j,k,l](%s)", c.sum, times("S(i,j)", times("S(j,k)", times("S(k,l)", factor("x(l)")))))
		byHand := "y(i) = " + factor("x(i)") + strings.Repeat(fmt.Sprintf("; y(i) = %s[j](%s)", c.sum, times("S(i,j)", "y(j)")), 3)
		checkAgainst(t, whole, byHand, 20, func(name string) *storage.Tensor {
			operand := named(side)(name)
			operand.Fill = scalar.Of(c.fill)
			return operand
		})
	}
}

func TestProductsOpenThroughQuotientsSignsAndCasts(t *testing.T) {
	const twice = "; y(i) = S(i,j) * y(j)"
	checkAgainst(t, "y(i) = S(i,j) / d(j) * S(j,k) / d(k) * x(k)", "y(k) = x(k) / d(k)"+twice+"; y(j) = y(j) / d(j)"+twice, 20, named(side))
	checkAgainst(t, "y(i) = -(S(i,j) * S(j,k)) * x(k)", "y(k) = -x(k)"+twice+twice, 20, named(side))
	checkAgainst(t, "y(i) = int64(S(i,j)) * int64(S(j,k)) * x(k)", "y(k) = x(k)"+twice+twice, 20, named(side))
}

func TestADenseProductIsFactoredFully(t *testing.T) {
	const extent, rank = 12, 5
	operand := func(name string) *storage.Tensor {
		if name == "T" {
			return full(extent, extent, extent, extent)
		}
		return full(extent, rank)
	}
	const byHand = "X(a,b,c,s) = T(a,b,c,d) * W(d,s); Z(a,b,r,s) = X(a,b,c,s) * V(c,r); Y(a,q,r,s) = Z(a,b,r,s) * U(b,q)"
	most := run(t, byHand, math.MaxInt64, operand).iterations * 5 / 4
	checkAgainst(t, "Y(a,q,r,s) = T(a,b,c,d) * U(b,q) * V(c,r) * W(d,s)", byHand, most/side, operand)
}

// nestsOf counts those of a program's last plan.
func nestsOf(o outcome) (count int) {
	for _, step := range o.plans[len(o.plans)-1].Steps {
		if _, ok := step.(*plan.Compute); ok {
			count++
		}
	}
	return count
}

func TestARepeatedPartIsComputedOnce(t *testing.T) {
	dense := func(string) *storage.Tensor { return full(32, 32) }
	if o := checkAgainst(t, "s = D(i,j) * D(j,k) * D(k,l) * D(l,i)", "E(i,k) = D(i,j) * D(j,k); s = E(i,k) * E(k,i)", 15, dense); nestsOf(o) != 2 {
		t.Errorf("the square is not computed once:\n%s", o.explanation)
	}
	var factors []string
	for n := range 16 {
		factors = append(factors, fmt.Sprintf("D(i%d,i%d)", n, n+1))
	}
	if o := checkAgainst(t, "E(i0,i16) = "+strings.Join(factors, " * "), "E(i,j) = D(i,j)"+strings.Repeat("; E(i,j) = E(i,k) * E(k,j)", 4), 51, dense); nestsOf(o) != 4 {
		t.Errorf("the power is not found by squaring:\n%s", o.explanation)
	}
	// These two only look alike.
	checkAgainst(t, "s = A(i,j) * A(j,k) * A(l,k) * A(l,i)", "E(i,k) = A(i,j) * A(j,k); F(k,i) = A(l,k) * A(l,i); s = E(i,k) * F(k,i)", 200, named(side))
}

func TestProductsAreDistributedWhereASumFillsIn(t *testing.T) {
	for text, byHand := range map[string]string{
		"y(i) = (A(i,j) - m(j)) * x(j)":                   "y(i) = A(i,j) * x(j) - sum[k](m(k) * x(k))",
		"y(i) = (A(i,j) + u(i) * v(j)) * x(j)":            "y(i) = A(i,j) * x(j) + u(i) * sum[k](v(k) * x(k))",
		"y(j) = (A(i,j) - m(j)) / d(j) * x(i)":            "y(j) = (sum[i](A(i,j) * x(i)) - m(j) * sum[k](x(k))) / d(j)",
		"y(i) = (0.5 * A(i,j) + 2) * x(j)":                "y(i) = 0.5 * A(i,j) * x(j) + 2 * sum[k](x(k))",
		"y(j) = (A(i,j) - m(j)) * (A(i,k) - m(k)) * x(k)": "z(i) = A(i,k) * x(k) - sum[l](m(l) * x(l)); y(j) = A(i,j) * z(i) - m(j) * sum[k](z(k))",
		"y(i) = (int64(A(i,j)) - 1) * x(j)":               "y(i) = int64(A(i,j)) * x(j) - sum[k](x(k))",
		"y(i) = (1 - (A(i,j) > 1)) * x(j)":                "y(i) = sum[k](x(k)) - sum[j]((A(i,j) > 1) * x(j))",
		"y(i) = (float32(A(i,j)) - float32(m(j))) * x(j)": "y(i) = float32(A(i,j)) * x(j) - sum[k](float32(m(k)) * x(k))",
		"y(i) = sum[j](A(i,j) + u(i) * v(j) + w(i))":      "y(i) = sum[j](A(i,j)) + u(i) * sum[k](v(k)) + extent(A,1) * w(i)",
		"s = sum[i,j]((A(i,j) - sum[r](U(i,r) * V(j,r))) ** 2)": "G(r,q) = U(i,r) * U(i,q); H(r,q) = V(j,r) * V(j,q); " +
			"s = sum[i,j](A(i,j) ** 2) - 2 * sum[i,j,r](A(i,j) * U(i,r) * V(j,r)) + sum[r,q](G(r,q) * H(r,q))",
	} {
		checkAgainst(t, text, byHand, 200, named(side))
	}
}

// A copy of a windowed index would have no extent, and the two sums must not share one.
func TestASquareOverAWindowIsRight(t *testing.T) {
	checkAgainst(t, "s = sum[i,j]((A(i,j) - sum[r](U(i,r[0:2]) * V(j,r[0:2]))) ** 2)",
		"P(i,r) = U(i,r[0:2]); Q(j,r) = V(j,r[0:2]); s = sum[i,j]((A(i,j) - sum[r](P(i,r) * Q(j,r))) ** 2)", side, named(800))
}

func TestAnEmptyOperandDoesNotHideACostlyNest(t *testing.T) {
	checkAgainst(t, "y(i) = (A(j,i) + m(i)) * (A(k,i) + m(i)) * (A(k,j) + m(j)) * Z(j,l) * x(l)", "y(i) = 0 * x(i)", 500, func(name string) *storage.Tensor {
		if name == "Z" {
			return tensorOf("csr", []int64{side, side}, 0, nil)
		}
		return named(side)(name)
	})
}

func TestAProductThatIsOnlySummedIsNotStored(t *testing.T) {
	for _, text := range []string{"s = S(i,j) * S(j,k) * S(k,l) * S(l,i)", "s = S(i,j) * S(j,k) * S(i,l) * S(l,k)", "y(i) = S(k,j) * S(i,k) * S(j,i) * S(j,k)"} {
		p := testenv.Must(planOf(text, named(100_000), func(*plan.Problem) {}))
		for _, step := range p.Steps {
			if nest, ok := step.(*plan.Compute); ok && nest.Entries > 1e7 {
				t.Errorf("a vast temporary is stored:\n%s", p.Explain(nil))
			}
		}
	}
}

// Distributing cancels digits, so it is kept for where it lowers the order of the work.
func TestProductsAreNotDistributedForLess(t *testing.T) {
	for text, side := range map[string]int64{
		"y(i) = (A(i,j) - m(j)) * x(j)":       100,
		"y(i) = (A(i,j) - B(i,j)) * x(j)":     side,
		"y(i) = sum[j]((A(i,j) - m(i)) ** 2)": side,
		"s = sum[i]((x(i) - m(i)) * x(i))":    side,
	} {
		if o := run(t, text, math.MaxInt64, named(side)); nestsOf(o) != 1 || !strings.Contains(strings.SplitN(o.explanation, "\n", 2)[1], ") - ") || strings.Count(o.explanation, "x(") > 4 {
			t.Errorf("the difference is not kept:\n%s", o.explanation)
		}
	}
}

func TestAHubDoesNotMakeAMaskedProductQuadratic(t *testing.T) {
	const byHand = "C(i,j) = where(i == 0 && j == 0, sum[k](S(0,k) * S(k,0)) * S(0,0), S(i,j) * (S(i,0) * S(0,j)))"
	if o := checkAgainst(t, "C(i,j) = S(i,j) * S(i,k) * S(k,j)", byHand, 100, named(side)); !strings.Contains(o.explanation, "workspace") {
		t.Errorf("the rows that are no hubs are not scattered:\n%s", o.explanation)
	}
	checkAgainst(t, "C(i,j) = sum[k](S(i,k) * (2 * S(k,j) - S2(k,j))) * S(i,j)", byHand, 100, named(side))
	checkAgainst(t, "s = S(i,j) * S(i,k) * S(k,j)", byHand+"; s = C(i,j)", 100, named(side))
}

func TestPathsThatMeetAreJoinedInATemporary(t *testing.T) {
	band := func(string) *storage.Tensor {
		return tensorOf("csr", []int64{side, side}, 9*side, func(n int, coords []int64) { coords[0], coords[1] = int64(n/9), int64(n/9+n%9)%side })
	}
	checkAgainst(t, "C(a,b) = R(a,i) * A(i,j) * P(j,b)", "T(i,b) = A(i,j) * P(j,b); C(a,b) = R(a,i) * T(i,b)", 700, band)
}

func TestATemporaryThatMayNotFitIsAvoided(t *testing.T) {
	for memory, nests := range map[int64]int{0: 2, 1 << 20: 1} {
		p := testenv.Must(planOf("C(a,b) = A(a,i) * B(i,j) * A2(j,b)", named(100_000), func(p *plan.Problem) { p.Memory = memory }))
		if got := nestsOf(outcome{plans: []*plan.Plan{p}}); got != nests {
			t.Errorf("within %d bytes there are %d nests, want %d:\n%s", memory, got, nests, p.Explain(nil))
		}
	}
}

func TestASparseVectorSelectsFromAnOperand(t *testing.T) {
	o := checkAgainst(t, "C(i,j) = m(j) * A(i,k) * B(k,j)", "P(k,j) = m(j) * B(k,j); C(i,j) = A(i,k) * P(k,j)", 500, func(name string) *storage.Tensor {
		if name == "m" {
			return tensorOf("s", []int64{side}, side/30, func(n int, coords []int64) { coords[0] = int64(30 * n) })
		}
		r := rand.New(rand.NewPCG(uint64(name[0]), 0))
		return tensorOf("csr", []int64{side, side}, 48*side, func(n int, coords []int64) { coords[0], coords[1] = int64(n/48), r.Int64N(side) })
	})
	if !regexp.MustCompile(`tmp1\(.,.\) = (m\(j\) \* Bt?\(k,j\)|Bt?\(k,j\) \* m\(j\))`).MatchString(o.explanation) {
		t.Errorf("B is not thinned first:\n%s", o.explanation)
	}
}

func TestDenseRowsAreSummedOnlyWhereSelected(t *testing.T) {
	checkAgainst(t, "R(j,k) = A(k,j) * m(j) * W(j,h)", "w(j) = W(j,h); R(j,k) = A(k,j) * m(j) * w(j)", 30, func(name string) *storage.Tensor {
		switch name {
		case "m":
			return tensorOf("s", []int64{side}, 4, func(n int, coords []int64) { coords[0] = int64(100 * n) })
		case "W":
			return full(side, 100)
		}
		return named(side)(name)
	})
}

func TestAnIntermediateIsReadInTheFormatThatSuits(t *testing.T) {
	const scores = "E(h,i,j) = where(A(i,j), H(h,i) + H(h,j), -inf); m(h,i) = max[j](E(h,i,j)); "
	operand := func(name string) *storage.Tensor {
		if name == "H" {
			return full(2, side)
		}
		return named(side)(name)
	}
	checkAgainst(t, scores+"P(h,i,j) = exp(E(h,i,j) - m(h,i))", scores+"P(h,i,j) = where(A(i,j), exp(H(h,i) + H(h,j) - m(h,i)), 0)", 200, operand)
}

func TestAWideSumIsCutIntoSteps(t *testing.T) {
	sparse := func(name string) *storage.Tensor {
		r := rand.New(rand.NewPCG(uint64(testenv.Must(strconv.Atoi(name[1:]))), 1))
		return tensorOf("csf", []int64{1 << 30}, 20, func(_ int, coords []int64) { coords[0] = r.Int64N(1000) })
	}
	for _, op := range []string{" + ", " - "} {
		text, byHand := "y(i) = x0(i)", "y(i) = x0(i)"
		for n := 1; n < 100; n++ {
			text, byHand = fmt.Sprint(text, op, "x", n, "(i)"), fmt.Sprint(byHand, "; y(i) = y(i)", op, "x", n, "(i)")
		}
		o := checkAgainst(t, text, byHand, 10, sparse)
		for _, call := range o.plans[0].Calls {
			if len(call.Args) > 70 {
				t.Fatalf("%s takes %d arguments:\n%s", call.Func.Name, len(call.Args), o.explanation)
			}
		}
	}
	// Its parts would be dense matrices, where the whole is read at the mask's entries alone.
	text := "C(i,j) = A(i,j) * (u0(i) * v0(j)"
	for n := 1; n < 40; n++ {
		text += fmt.Sprintf(" + u%d(i) * v%[1]d(j)", n)
	}
	checkAgainst(t, text+")", "C(i,j) = 40 * A(i,j) * u(i) * v(j)", 20, named(side))
}

func planOf(text string, operand func(string) *storage.Tensor, adjust func(*plan.Problem)) (*plan.Plan, error) {
	program := parse(text)
	var operands []*storage.Tensor
	for _, ref := range program.Statements[0].Reads {
		operands = append(operands, operand(ref.Name))
	}
	problem, _ := problemOf(program.Statements[0], operands, make(tree.Shapes, len(program.Tensors)))
	adjust(problem)
	return lower.Statement(problem)
}

func TestAVastStepSaysSo(t *testing.T) {
	for text, vast := range map[string]bool{
		"y(i) = sum[j](exp(A(i,j) + x(j)))":                       true,
		"C(i,k) = S(i,j) * S(j,k)":                                true,
		"y(i) = (A(i,j) - m(j)) * x(j)":                           false,
		"C(i,k) = A(i,j) * A(j,k)":                                false,
		"C(i,j) = S(i,j) * S(i,k) * S(k,j)":                       false,
		"s = S(i,j) * S(i,k) * S(j,k) * S(i,l) * S(j,l) * S(k,l)": false,
		"C(i,j) = A(int64(p(i)),int64(p(j)))":                     false,
	} {
		p := testenv.Must(planOf(text, named(100_000), func(*plan.Problem) {}))
		if explanation := p.Explain(nil); strings.Contains(explanation, "far more than") != vast || (p.Warning() != "") != vast {
			t.Errorf("vast should be %t, and the warning is %q:\n%s", vast, p.Warning(), explanation)
		}
	}
}

// countdown is a context that is cancelled once it has been asked so often.
type countdown struct {
	context.Context
	left, asked int
}

func (c *countdown) Err() error {
	if c.asked++; c.asked > c.left {
		return context.Canceled
	}
	return nil
}

func TestPlanningHearsTheContext(t *testing.T) {
	text, whole := longProducts(60)["cycle"], &countdown{Context: t.Context(), left: math.MaxInt}
	testenv.Must(planOf(text, named(side), func(p *plan.Problem) { p.Context = whole }))
	early := &countdown{Context: t.Context(), left: 3}
	if _, err := planOf(text, named(side), func(p *plan.Problem) { p.Context = early }); !errors.Is(err, context.Canceled) || early.asked >= whole.asked {
		t.Errorf("got %v after %d looks at the context, where a whole search takes %d", err, early.asked, whole.asked)
	}
}

func TestAnInvariantReductionLeavesTheOneAroundIt(t *testing.T) {
	checkAgainst(t, "s = sum[j](exp(x(j) - max[k](x(k))))", "m = max[k](x(k)); s = sum[j](exp(x(j) - m))", 10, named(side))
	wide := func(string) *storage.Tensor { return full(3, side) }
	checkAgainst(t, "y(i) = log(sum[j](exp(W(i,j) - max[k](W(i,k)))))", "m(i) = max[k](W(i,k)); y(i) = log(sum[j](exp(W(i,j) - m(i))))", 30, wide)
}

func TestRowsOfAResultAreWrittenInTheirOrder(t *testing.T) {
	operand := func(name string) *storage.Tensor {
		if name == "T" {
			return full(side, 4, 8)
		}
		return named(side)(name)
	}
	if o := run(t, "C(i,h,k) = A(i,j) * T(j,h,k)", math.MaxInt64, operand); !strings.Contains(o.explanation, "loops: i,h,k") {
		t.Error(o.explanation)
	}
}
