package natural

import (
	"cmp"
	"testing"
)

func TestCompare(t *testing.T) {
	ordered := []string{"", "0", "9", "10", "100000000000000000000000", "a", "B", "b", "day", "day_02", "day_2", "day_2.tsv", "Day_3", "day_10", "day_10b"}
	for i, a := range ordered {
		for j, b := range ordered {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, got)
			}
		}
	}
}
