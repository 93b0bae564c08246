package notation_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco"
)

// What looks like a call is an access once a tensor of that name is given.
func TestOperandsSettleWhatANameIs(t *testing.T) {
	engine := taco.NewEngine(taco.Config{Interpret: true})
	defer engine.Close()
	x, err := engine.Eval(t.Context(), "x(i) = 10 * i", nil, taco.Extent("i", "4"))
	if err != nil {
		t.Fatal(err)
	}
	picks, err := engine.Eval(t.Context(), "P(i,j) = 3 - i - j", nil, taco.Extent("P", "2,2"))
	if err != nil {
		t.Fatal(err)
	}
	sum, err := engine.Eval(t.Context(), "s = sum[i,j](x(P(i,j)))", taco.Tensors{"x": x, "P": picks})
	if err != nil || sum.String() != "80" {
		t.Errorf("gathering through a matrix gives %v, %v; want 30 + 20 + 20 + 10", sum, err)
	}
	_, err = engine.Eval(t.Context(), "y(i) = sqr(x(i))", taco.Tensors{"x": x})
	if err == nil || !strings.Contains(err.Error(), "did you mean the function sqrt?") {
		t.Errorf("a misspelt function gives %v", err)
	}
}
