package property

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestWorkAlongAnIndexFollowsTheEntries(t *testing.T) {
	checkWork(t, map[string]string{
		"program": `y(i) = {extreme}[j]({values})
y(j) = {extreme}[i]({values})
y(i) = x({extreme}[j]({values}))
C(i,j) = {ranked}
y(i) = sum[j]({ranked})
C(i,j) = where(stored(A(i,j)), {scan}[j]({values}), 0)
C(i,j) = A(j,i) * {scan}[j]({values})
y(i) = {scan}[i](x(i))`,
		"extreme": "argmax\nargmin",
		"scan":    "cumsum\ncumprod\ncummin\ncummax",
		"ranked":  "sort[j]({values})\nsort[i]({values})\ntopk[j]({values}, 3)\ntopk[i]({values}, N)",
		"values":  "A(i,j)\n-A(i,j)\nA(i,j) + 1\nA(i,j) - A(j,i)\nsum[k](A(i,k) * A(k,j))\ntopk[j](A(i,j), 2)",
	})
}

// runAlong returns a program's result and its plan, from an interpreter that allows few iterations.
func runAlong(t *testing.T, text string, operands engine.Tensors) (result *formats.Tensor, plan string, err error) {
	program, err := newEngine(t, engine.Config{Interpret: true, Threads: 1, Iterations: new(int64(nodes * perNode))}).Prepare(text)
	if err != nil {
		return nil, "", err
	}
	result, err = program.Run(engine.WithTrace(t.Context(), engine.Trace{Plan: func(step string) { plan += step }}), operands)
	return result, plan, err
}

func entriesOf(result *formats.Tensor) (text string) {
	stored := opaque.Open(result)
	for coords, entry := range stored.All() {
		text += fmt.Sprint(coords, stored.Values.At(entry).Float(), " ")
	}
	return strings.TrimSpace(text)
}

func TestAlongAnIndexAtTheEdges(t *testing.T) {
	const vast = 1 << 40
	operands := engine.Tensors{
		"x":    formats.Vector([]float64{2, math.NaN(), math.Inf(-1), math.NaN()}),
		"sort": formats.Vector([]float64{3, 1}),
		"V":    testenv.Must(formats.FromEntries("ss", []int{vast, vast}, [][]int{{5, 5, 5}, {0, 1, 9}}, []float64{-1, 4, -2})),
	}
	for text, want := range map[string]string{
		"p = argmax[i](x(i))":                                      "[] 1",
		"p = argmin[i](x(i))":                                      "[] 1",
		"y(i) = sort[i](x(i))":                                     "[0] -Inf [1] 2 [2] NaN [3] NaN",
		"y(i) = topk[i](x(i), 1)":                                  "[1] NaN",
		"y(i) = cummax[i](x(i))":                                   "[0] 2 [1] NaN [2] NaN [3] NaN",
		"p = argmin[i](sort(i) > 2)":                               "[] 1",
		"y(i) = sort[i](sort(i) > 2)":                              "[0] 0 [1] 1",
		"y(i) = topk[i](uint8(sort(i)), 1)":                        "[0] 3",
		"y(i) = cumsum[i](sort(i) > 0)":                            "[0] 1 [1] 2",
		"y(i) = imag(cumprod[i](complex(0,1) * sort(i)))":          "[0] 3 [1] 0",
		"y(i) = sort[i](sort(i))":                                  "[0] 1 [1] 3",
		"y(i) = argmax[j](-abs(V(i,j)))":                           "[5] 2",
		"C(i,j) = sort[j](V(i,j))":                                 "[5 0] -2 [5 1] -1 [5 1099511627775] 4",
		"C(i,j) = topk[j](V(i,j), extent(V,1) - 1)":                "[5 0] -1 [5 1] 4",
		"C(i,j) = topk[j](sum[k](V(k,i) * V(k,j)), 1)":             "[0 9] 2 [1 1] 16 [9 9] 4",
		"C(i,j) = where(stored(V(i,j)), cumsum[j](V(i,j) + 1), 0)": "[5 1] 5 [5 9] 11",
	} {
		if result, plan, err := runAlong(t, text, operands); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := entriesOf(result); got != want {
			t.Errorf("got %s, want %s, from\n%s", got, want, plan)
		}
	}
}

func TestTopKHoldsOneRowOfAProduct(t *testing.T) {
	_, plan, err := runAlong(t, "C(i,j) = topk[j](sum[k](A(i,k) * A(k,j)), 10)", graph("csr"))
	if err != nil || !strings.Contains(plan, "workspace: a row over j") || strings.Contains(plan, "step 2") {
		t.Errorf("got %v, want one step with a workspace:\n%s", err, plan)
	}
}

func TestARowIsMaskedBeforeItIsRanked(t *testing.T) {
	operands := graph("csr")
	fused, plan, err := runAlong(t, "C(i,j) = sort[j](sum[k](A(i,k) * A(k,j)) * (A(i,j) + A(j,i) + A(i,j-1)))", operands)
	apart, _, _ := runAlong(t, "T(i,j) = sum[k](A(i,k) * A(k,j)) * (A(i,j) + A(j,i) + A(i,j-1)); C(i,j) = sort[j](T(i,j))", operands)
	if err != nil || entriesOf(fused) != entriesOf(apart) || !strings.Contains(plan, "workspace: a row over j") {
		t.Errorf("got %v, %v; want %v, through a workspace:\n%s", fused, err, apart, plan)
	}
}

func TestUsersOperatorHidesAnOperatorAlongAnIndex(t *testing.T) {
	program := testenv.Must(newEngine(t, engine.Config{Interpret: true}).Prepare("s = argmax[i](x(i))",
		engine.Operator("double argmax(double a, double b) { return a + b; }"), engine.Properties("argmax", "commutative,associative")))
	if got := entriesOf(testenv.Must(program.Run(t.Context(), engine.Tensors{"x": formats.Vector([]float64{3, 4})}))); got != "[] 7" {
		t.Errorf("got %s, want the sum 7", got)
	}
}

func TestMistakesAlongAnIndex(t *testing.T) {
	operands := engine.Tensors{"x": formats.Vector([]float64{1, 2}), "none": formats.Vector([]float64{}), "z": formats.Vector([]complex128{1i})}
	for text, want := range map[string]string{
		"p = argmax[i](none(i))":       "i has extent 0",
		"p = argmax[i,j](x(i) * x(j))": "argmax runs along one index",
		"p = argmx[i](x(i))":           "argmax?",
		"y(i) = topk[i](x(i))":         "topk takes 2 arguments",
		"y(i) = topk[i](x(i), 1.5)":    "cast it with int64()",
		"y(i) = topk[i](x(i), x(i))":   "a size or a scalar tensor",
		"y(i) = sort[i](z(i))":         "values that have an order",
	} {
		if _, _, err := runAlong(t, text, operands); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "^") {
			t.Errorf("%s: got %v, want %q and a caret", text, err, want)
		}
	}
}
