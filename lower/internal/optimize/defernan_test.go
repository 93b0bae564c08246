package optimize_test

import "testing"

func TestNaNIsDeferred(t *testing.T) {
	adds(t, "defer-nan", rowMinima, "f=A:ds fill=A:inf", `isnan\(term\)`, `min_j = nan \? nan : min_j`)
	removes(t, "defer-nan", "y(i) = max[j](A(i,j))", "f=A:ds fill=A:-inf", `maximum\(`)
}

func TestDeferNaNDeclines(t *testing.T) {
	declines(t, "defer-nan", rowMinima, "f=A:ds t=A:int32", `min_j = minimum\(min_j`)
	declines(t, "defer-nan", matVec, "f=A:ds", `sum_j = sum_j \+`)
}
