package optimize_test

import (
	"strings"
	"testing"
)

func TestDeadCodeGoes(t *testing.T) {
	removes(t, "dead-code", matVec, "f=A:ds", `var terms`, `found = true`)
	removes(t, "dead-code", matMul, "f=A:ds f=B:ds f=C:ds", `(?s)func count_C.*A_vals\[.*func evaluate_C`)
}

func TestAPrefetchLivesWithItsLoop(t *testing.T) {
	_, after := around(t, "dead-code", "g(j) = any[i](f(i) && A(i,j)) && level(j) == 0", "f=A:ds f=f:s f=g:s t=A:bool t=f:bool t=g:bool")
	if !strings.Contains(after, "prefetch 1 of level_vals[j]") {
		t.Errorf("the prefetch is gone from\n%s", after)
	}
}

func TestLiveCodeStays(t *testing.T) {
	declines(t, "dead-code", sum, "", `C_vals\[.*\] = `)
	// The unstored zeros take part in a minimum, so the terms must be counted.
	if _, after := around(t, "dead-code", rowMinima, "f=A:ds"); !strings.Contains(after, "terms = terms + 1") {
		t.Errorf("the count is gone from\n%s", after)
	}
}
