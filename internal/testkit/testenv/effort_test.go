package testenv

import "testing"

func TestEffortSetsTheCounts(t *testing.T) {
	for level, want := range map[string]int{"": 2, "0": 2, "1": 10, "3": 30} {
		t.Setenv(effortVariable, level)
		if got := Count(2, 10); got != want || Thorough() != (want > 2) || Sampled(4, 3) != (want > 2) || !Sampled(6, 3) {
			t.Errorf("at %q, the count is %d and thorough is %t; want %d", level, got, Thorough(), want)
		}
	}
}
