package optimize_test

import "testing"

const pull = "y(i) = any[j](A(i,j) && x(j))"

func TestADecidedFiberIsLeft(t *testing.T) {
	adds(t, "short-circuit", pull, "f=A:ds", `if any_j\n +break`)
	adds(t, "short-circuit", pull, "f=A:ds f=y:s", `if any_j && found\n +break`)
	adds(t, "short-circuit", "s = all[i](x(i) < inf)", "f=x:s fill=x:1", `break`)
}

func TestShortCircuitDeclines(t *testing.T) {
	declines(t, "short-circuit", pull, "", `reducing any_j`)
	declines(t, "short-circuit", matVec, "f=A:ds", `reducing sum_j`)
}
