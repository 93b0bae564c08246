package engine_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestARelationMakesOnlyAVastResultSparse(t *testing.T) {
	for _, c := range [][3]string{{"i == j", "100", "dd false"}, {"i != j", "100", "dd false"}, {"i == j", "100000", "ds false"}, {"i != j", "100000", "ds true"}} {
		got := testenv.Must(testenv.Must(shared().Prepare("C(i,j) = "+c[0], engine.Extent("C", c[1]+","+c[1]))).Run(t.Context(), nil))
		if summary := fmt.Sprint(got.Format(), " ", formats.Fill[bool](got)); summary != c[2] {
			t.Errorf("%s at extent %s has format and fill %s, want %s", c[0], c[1], summary, c[2])
		}
	}
}

// A solution must not take arithmetic that wraps, or a comparison with NaN, for what it would be on paper.
func TestRelationsOnUnusualValues(t *testing.T) {
	eng := privateEngine(t, engine.Config{})
	operands := engine.Tensors{"x": vector(ramp(6)...), "p": vector[int64](math.MaxInt64, math.MinInt64, math.MaxInt64-2, 3, -2, 1<<40),
		"r": vector(math.NaN(), math.Inf(1), -1e300, 2.5, 3, -0.5), "u": vector[uint64](math.MaxUint64, 1<<63, 2, 0, 1<<63+1, 5)}
	for _, relation := range []string{"j + p(i) < i", "abs(j - p(i)) <= 2", "j * 6364136223846793005 < i", "j * p(i) == 0", "j - 1 > p(i)",
		"mod(j, p(i)) == 1", "floor_divide(j, p(i)) == -1", "!(j > r(i))", "j == r(i)", "abs(i - j) < r(i)", "u(i) == j", "u(i) > j", "r(i) == r(j)"} {
		run := func(condition string) string {
			return spelt(testenv.Must(testenv.Must(eng.Prepare("C(i,j) = where("+condition+", x(i) + x(j), 0)", engine.Format("C", "csr"))).Run(t.Context(), operands)))
		}
		if got, want := run(relation), run("sqrt("+relation+") > 0"); got != want {
			t.Errorf("%s gives %s, want %s", relation, got, want)
		}
	}
}

func TestRowsThatComeInOrderNeedNoWorkspace(t *testing.T) {
	eng, iterations := counted(t)
	program := testenv.Must(eng.Prepare("C(4*i + k, 4*j + l) = A(i,j) * B(k,l)", engine.Format("C", "csr")))
	perEntry := func(side int) float64 {
		iterations()
		c := testenv.Must(program.Run(t.Context(), engine.Tensors{"A": scattered(1, "csr", 90), "B": testenv.Must(formats.Full(1.0, "dense", side, side))}))
		return float64(iterations()) / float64(c.Stored())
	}
	// Blocks of five overlap, and their terms must be gathered and drained.
	if apart, overlapping := perEntry(4), perEntry(5); overlapping < apart+1 {
		t.Errorf("%.1f iterations an entry, and %.1f for overlapping blocks", apart, overlapping)
	}
}

func TestPicksInALargeMatrixKeepItsLocality(t *testing.T) {
	const nodes = 600_000
	state := ring(nodes)
	picks := make([]int, nodes)
	for n := range picks {
		picks[n] = n * 7919 % nodes
	}
	state["p"], state["A"] = vector(picks...), testenv.Must(testenv.Must(shared().Prepare("B(i,j) = (abs(i - j) < 4) * d(i) * d(j)")).Run(t.Context(), state))
	plan := testenv.Must(testenv.Must(shared().Prepare("C(i,j) = A(p(i),p(j))")).Explain(state))
	if !strings.Contains(plan, "a hashed row over j") || !strings.Contains(plan, "step 4: C(") {
		t.Errorf("the columns are not picked first, through a hash table:\n%s", plan)
	}
}
