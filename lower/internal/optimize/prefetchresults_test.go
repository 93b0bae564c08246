package optimize_test

import "testing"

func TestResultsInOrderArePrefetched(t *testing.T) {
	adds(t, "prefetch-results", matMul, "f=A:ds", `prefetch 16 of C_vals.*k_low.* \+ 256\]`)
	adds(t, "prefetch-results", mttkrp, "f=B:dss t=C:float32 t=D:float32 t=B:float32", `prefetch 8 of A_vals.* \+ 512\]`)
}

func TestPrefetchResultsDeclines(t *testing.T) {
	declines(t, "prefetch-results", matVec, "f=A:ds", `y_vals\[i\] =`)                    // it has no blocks
	declines(t, "prefetch-results", "C(i,k) += A(i,j) * B(j,k)", "f=A:ds f=C:ds", `for `) // nor has a sparse result
	declines(t, "prefetch-results", matMul, "f=A:ss", `for lane`)                         // stored coordinates pick the rows
}
