package optimize_test

import "testing"

func TestFibersInOrderArePrefetched(t *testing.T) {
	adds(t, "prefetch-fibers", matVec, "f=A:ds", `prefetch 1 of A2_crd\[A2_pos\[i\] \+ 512\]`, `prefetch 1 of A_vals\[A2_pos\[i\] \+ 512\]`)
}

func TestPrefetchFibersDeclines(t *testing.T) {
	declines(t, "prefetch-fibers", "s = x(i) * y(i)", "f=x:s", `over entries`)                 // there is one fiber
	declines(t, "prefetch-fibers", sampled, "f=M:ds f=C:dd", `M2_pos\[i \+ 1\], over entries`) // each entry has a loop of its own
}
