package optimize_test

import "testing"

func TestFibersInOrderArePrefetched(t *testing.T) {
	adds(t, "prefetch-fibers", matVec, "f=A:ds", `prefetch 1 of A2_crd\[A2_pos\[i\] \+ 512\]`, `prefetch 1 of A_vals\[A2_pos\[i\] \+ 512\]`)
	adds(t, "prefetch-fibers", matVec, "f=A:uq", `prefetch 1 of A_vals`)
	adds(t, "prefetch-fibers", "y(i) = A(i[2:9],j) * x(j)", "f=A:ds", `prefetch 1 of A_vals`)
}

func TestPrefetchFibersDeclines(t *testing.T) {
	declines(t, "prefetch-fibers", "y(i) = A(p(i),j) * x(j)", "f=A:ds", `over entries`)        // they come in no order
	declines(t, "prefetch-fibers", "s = x(i) * y(i)", "f=x:s", `over entries`)                 // there is one fiber
	declines(t, "prefetch-fibers", sampled, "f=M:ds f=C:dd", `M2_pos\[i \+ 1\], over entries`) // each entry has a loop of its own
}
