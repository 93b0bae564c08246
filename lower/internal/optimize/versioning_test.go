package optimize_test

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestFibersThatAskForNoRowsGetALoopWithoutTheTest(t *testing.T) {
	adds(t, "versioning", matMul, "f=A:ds", `if A2_begin\S* < A2_p_asks_until`, `else\s+for A2_p.*\s+var j`)
	adds(t, "versioning", matMul, "f=A:ds", `if \(k_low \+ 16\) < k_extent\n(.*(var|lane|prefetch).*\n)* +if A2_begin < A2_p_asks_until`) // in a run of blocks too
	adds(t, "versioning", mttkrp, "f=B:sss", `else\s+for B3_p.*\s+var k`)
}

func TestVersioningDeclines(t *testing.T) {
	declines(t, "versioning", sampled, "f=M:ds f=C:ds", `asks_until`)                                                 // each entry has a loop of its own
	declines(t, "versioning", "A(i,r) = B(i,j,k,l,m) * C(j,r) * D(k,r) * E(l,r) * F(m,r)", "f=B:sssss", `asks_until`) // the kernel is large
	widest := regexp.MustCompile(`(?s)var sum_j_high \[16\].*?for A2_p from`)
	if before, after := around(t, "versioning", matMul, "f=A:ds"); widest.FindString(before) == "" || widest.FindString(before) != widest.FindString(after) {
		t.Errorf("the widest block has changed in\n%s", after)
	}
}

// The columns are scattered and the cache is tiny, so all rows ask but the last few, and one stops asking half way.
func TestBothVersionsAreRight(t *testing.T) {
	const rows, columns = 400, 1100
	machine := target.Typical
	machine.L2 = 256
	random, builder := rand.New(rand.NewPCG(1, 2)), formats.NewBuilder[float64](rows, columns)
	for row := range rows {
		for range row % 13 {
			builder.Add(float64(1+random.IntN(5)), row, random.IntN(columns))
		}
	}
	a := testenv.Must(builder.Build("csr"))
	for _, interprets := range []bool{true, false} {
		eng := engine.New(engine.Config{Target: machine, Interpret: interprets, MaxCacheBytes: -1})
		for _, width := range []int{1, 2, 3, 4, 7, 11, 15, 21, 35} {
			checkResult(t, eng, matMul, engine.Tensors{"A": a, "B": integers[float64](columns, width, "dense")})
		}
		eng.Close()
	}
}
