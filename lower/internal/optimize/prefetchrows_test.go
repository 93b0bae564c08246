package optimize_test

import (
	"regexp"
	"testing"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

func TestGatheredRowsArePrefetched(t *testing.T) {
	adds(t, "prefetch-rows", matMul, "f=A:ds", `prefetch 1 of B_vals\[.*A2_crd\[A2_p \+ 24\]`, `A2_p_asks_until.*A2_size - 24`)
	adds(t, "prefetch-rows", sampled, "f=M:ds f=C:ds", `prefetch minimum\(k_extent, 32\) of V_vals`)
	for _, c := range [][2]string{
		{"C(i,k) = A(i,j) * B(j,k[0:8])", "f=A:ds"}, {"C(b,i,k) = A(b,i,j) * B(b,j,k)", "f=A:dds"}, {"C(i,j,h) = A(i,j) * U(i,h,k) * B(j,h,k)", "f=A:ds f=C:dsd"},
	} {
		adds(t, "prefetch-rows", c[0], c[1], `prefetch .* of B_vals`)
	}
}

func TestPrefetchRowsDeclines(t *testing.T) {
	declines(t, "prefetch-rows", matVec, "f=A:ds", `x_vals\[j\]`) // an element is no row
	declines(t, "prefetch-rows", matMul, "", `B_vals\[`)          // the hardware follows rows that come in order
}

func TestAMeshsLastRowIsFollowedWhereNoOtherIsAskedFor(t *testing.T) {
	for _, follows := range []bool{true, false} {
		machine := target.Typical
		machine.FollowsRows = follows
		text := testplan.Dumps(t, engine.Config{Target: machine}, matMul, "f=A:ds")["prefetch-rows"]
		if regexp.MustCompile(`(?s)B_vals_last [^\n]* - 1\].*for k.*k_extent >= 8[^\n]*\n *prefetch 1 of B_vals\[\(B_vals_last \+ k\) \+ 256\]`).MatchString(text) != follows {
			t.Error(text)
		}
	}
}
