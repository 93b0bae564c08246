package optimize_test

import (
	"strings"
	"testing"
)

func TestUnusedParametersGo(t *testing.T) {
	removes(t, "unused-parameters", matVec, "f=A:ds", `A2_scattered bool`, `j_extent index`)
}

func TestUsedParametersStay(t *testing.T) {
	if _, after := around(t, "unused-parameters", matMul, "f=A:ds"); !strings.Contains(after, "A2_size index") { // which only a prefetch reads
		t.Error(after)
	}
}
