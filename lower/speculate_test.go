package lower_test

import (
	"regexp"
	"testing"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

func TestACheapBodyDoesNotBranchOnValues(t *testing.T) {
	onValues := regexp.MustCompile(`(?m)^ *if t\b`)
	for program, branches := range map[string]bool{
		"y(i) = sum[j](where(x(j) > 2, A(i,j), 0))":      false,
		"y(j) = sum[i](where(A(i,j) > 2, x(i), 0))":      false,
		"C(i,j) = U(i,j) > 2 && U(i,j) < 7":              false,
		"y(i) = sum[j](where(x(j) > 2, exp(A(i,j)), 0))": true, // which is worth skipping
	} {
		settings := ""
		if program[0] == 'y' {
			settings = "f=A:ds"
		}
		if text := testplan.Dumps(t, engine.Config{}, program, settings)["emit"]; onValues.MatchString(text) != branches {
			t.Errorf("%s gives\n%s", program, text)
		}
	}
	if text := testplan.Dumps(t, engine.Config{}, "C(i,j) = where(A(i,j) > 2, A(i,j), 0)", "f=A:ds f=C:ds")["emit"]; onValues.MatchString(text) {
		t.Errorf("a filter gives\n%s", text)
	}
}
