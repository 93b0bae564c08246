package optimize_test

import "testing"

func TestUnusedParametersGo(t *testing.T) {
	removes(t, "unused-parameters", matVec, "f=A:ds", `A2_size index`, `j_extent index`)
}

func TestUsedParametersStay(t *testing.T) {
	declines(t, "unused-parameters", matMul, "f=A:ds d=j:3 s=bound(j,jb,3,MaxExact)", `A2_size index`) // which only a prefetch reads
}
