package optimize_test

import "testing"

func TestEvenFibersAreSummedInGroups(t *testing.T) {
	adds(t, "groups", matVec, "f=A:ds", `if A2_even && \(\(A2_pos\[i \+ 1\] \+ 3\) <= A2_size\)`, `sum_of_first`)
	adds(t, "groups", "C(i,j) = B(i,j,k) * x(k)", "f=B:sss f=C:ds t=B:float32 t=x:float32", `sum_of_first`)
}

func TestGroupsDeclines(t *testing.T) {
	declines(t, "groups", "y(i) = A(i,j[2:9]) * x(j)", "f=A:ds", `A_vals`)                        // the next entries may lie outside x
	declines(t, "groups", "y(i) = sum[j](A(i,j) * exp(x(j) * A(i,j)))", "f=A:ds", `over entries`) // a needless term costs too much
	declines(t, "groups", rowMinima, "f=A:ds fill=A:inf", `over entries`)
}
