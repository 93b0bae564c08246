package optimize_test

import "testing"

const pickedRows = "C(i,j) = A(p(i),j)"

func TestPickedFibersArePrefetched(t *testing.T) {
	adds(t, "prefetch-picks", pickedRows, "f=A:ds f=C:ds", `prefetch 32 of A2_pos\[`, `prefetch 32 of A2_crd\[A2_pos\[`, `prefetch 16 of A_vals\[A2_pos\[`)
	adds(t, "prefetch-picks", "y(i) = A(p(i),j) * x(j)", "f=A:ds", `prefetch 16 of A_vals\[A2_pos\[`)
	adds(t, "prefetch-picks", "y(j) = x(i) * A(i,j)", "f=A:ds f=x:s", `prefetch 16 of A_vals\[A2_pos\[`)
}

func TestPrefetchPicksDeclines(t *testing.T) {
	declines(t, "prefetch-picks", matVec, "f=A:ds", `over entries`) // the fibers come in order
}

func TestAFrontiersFibersAreAskedForWhateverItsValues(t *testing.T) {
	adds(t, "prefetch-picks", "y(j) = any[i](x(i) && A(i,j))", "f=A:ds f=x:s t=A:bool t=x:bool", `x1_crd\[x1_p_ahead\]\)?\s+prefetch 32 of A2_pos`)
}
