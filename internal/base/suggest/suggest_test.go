package suggest

import "testing"

func TestHint(t *testing.T) {
	candidates := []string{"sin", "sinh", "sqrt", "exp", "logical_and"}
	for name, meant := range map[string]string{
		"sqr": "sqrt", "sqrrt": "sqrt", "SQRT": "sqrt", "epx": "exp", "sinn": "sin", "logicaland": "logical_and",
		"x": "", "tan": "", "logical": "", "": "",
	} {
		want := ""
		if meant != "" {
			want = "; did you mean " + meant + "?"
		}
		if got := Hint(name, candidates); got != want {
			t.Errorf("the hint for %q is %q, want %q", name, got, want)
		}
	}
}
