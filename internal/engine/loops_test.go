package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func looping() engine.Tensors {
	return engine.Tensors{"x": vector(1.0, 2, 3), "repeat": vector(5.0, 6), "n": formats.Scalar(2),
		"A": testenv.Must(formats.FromEntries("csc", []int{3, 3}, [][]int{{0, 1, 1, 2, 2}, {0, 0, 1, 1, 2}}, []float64{1, 2, 4, 1, 2}))}
}

func TestLoopsAndRecurrences(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for _, c := range [][2]string{
		{"repeat n { repeat n + 1 { x(i) *= 2 } }", "[3] [64 128 192]"},
		{"repeat -n { x(i) = 0 * x(i) }", "[3] [1 2 3]"},
		{"repeat extent(x,0) { s += 2 }", "[] [6]"},
		{"s = int8(100); repeat 2 { t = s + s; s = 1.0 * t }", "[] [400]"}, // a float from the start
		{"s = 0; while s < 9 {\n s += 4\n }\n y(i) = s * x(i)", "[3] [12 24 36]"},
		{"a = 0; b = 1; repeat 10 { c = a + b; a = b; b = c }; f = a", "[] [55]"},
		{"repeat 0 { t = 1 }; repeat 2 { t = 3 }", "[] [3]"},
		{"y(i) = 0 * x(i); repeat 2 { y(floor_divide(i,2)) += x(i) }", "[3] [6 6 0]"},
		{"repeat 2 { x(i) = cumsum[i](x(i)) }", "[3] [1 4 10]"},
		{"for i: y(i) = (x(i) - sum[j](where(j < i, A(i,j) * y(j), 0))) / A(i,i)", "[3] [1 0 1.5]"},
		{"for i down: x(i) += x(i+1) + x(i-1)", "[3] [9 8 5]"},
		{"for i: C(i,k) = A(i,k) + C(i-1,2-k) + C(i,k-1)", "[3 3] [1 0 0 2 4 1 1 5 4]"},
		{"while = 2; for(i) = while * repeat(i); down_{i} = for(i)", "[2] [10 12]"},
	} {
		program, err := eng.Prepare(c[0], engine.Declare("repeat"), engine.Declare("down"))
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got, err := program.Run(t.Context(), looping()); err != nil || spelt(got) != c[1] {
			t.Errorf("%s gives %v, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestMistakesInLoops(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for text, want := range map[string]string{
		"while x(i) > 0 { x(i) -= 1 }":       "the condition must be a scalar, but depends on i; reduce over that",
		"repeat 2.5 { s += 1 }":              "a count must be an integer",
		"repeat 2 { x(i) = x(i[1:]) }":       "a tensor keeps its shape in a loop",
		"repeat 0 { t = 1 }; s = t":          "t has no value",
		"repeat 2 { s += 1":                  "never closed",
		"until 2 { s += 1 }":                 "a block must follow repeat N or while CONDITION",
		"for j: y(i) = x(i)":                 "j is not an index of the left side",
		"for i: x(2*i) = 1":                  "only plain indices",
		"for i: x(i) = cumsum[i](x(i)) + 1.": "cannot read x",
	} {
		program, err := eng.Prepare(text)
		if err == nil {
			_, err = program.Run(t.Context(), looping())
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "^") {
			t.Errorf("%s: got %v, want %q and a caret", text, err, want)
		}
	}
}

func TestALoopIsExplainedOnceWithoutWhatNothingReads(t *testing.T) {
	var text string
	ctx := engine.WithTrace(t.Context(), engine.Trace{Plan: func(plan string) { text += plan }})
	program := testenv.Must(privateEngine(t, engine.Config{Interpret: true}).Prepare("repeat 5 { unread = x(i); d(j) = A(i,j); x(j) = d(j) * x(j) }"))
	if got := spelt(testenv.Must(program.Run(ctx, looping()))); got != "[3] [243 6250 96]" {
		t.Error(got)
	}
	if strings.Count(text, "kernel:") != 2 || strings.Count(text, "hoisted:") != 1 || strings.Contains(text, "unread") {
		t.Error(text)
	}
}

func TestALoopHearsCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ctx = engine.WithTrace(ctx, engine.Trace{Progress: func(float64) { cancel() }})
	if _, err := testenv.Must(shared().Prepare("while true { x(i) += 1 }")).Run(ctx, looping()); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// path returns a graph that is one line of nodes, and a frontier at its start.
func path(nodes int) engine.Tensors {
	from, to, edges := make([]int, nodes-1), make([]int, nodes-1), make([]bool, nodes-1)
	for n := range from {
		from[n], to[n], edges[n] = n, n+1, true
	}
	return engine.Tensors{"A": testenv.Must(formats.FromEntries("csr", []int{nodes, nodes}, [][]int{from, to}, edges)),
		"f": testenv.Must(formats.FromEntries("s", []int{nodes}, [][]int{{0}}, []bool{true}))}
}

const search = "level(i) = 0 * f(i); repeat %d { level(i) += f(i); f(j) = any[i](f(i) && A(i,j)) && level(j) == 0 }; reached = level(i)"

func TestIterationsCostTheirFrontier(t *testing.T) {
	const nodes = 5000
	eng := privateEngine(t, engine.Config{Interpret: true, Threads: 1, Iterations: new(int64(50 * nodes))})
	if got := spelt(testenv.Must(testenv.Must(eng.Prepare(fmt.Sprintf(search, nodes))).Run(t.Context(), path(nodes)))); got != "[] [5000]" {
		t.Error(got)
	}
}

func TestAFrontierThatStartsDenseCostsItsEntries(t *testing.T) {
	const nodes = 5000
	operands := engine.Tensors{"A": path(nodes)["A"], "zeros": formats.Vector(make([]float64, nodes))}
	for text, want := range map[string]string{
		"f(i) = zeros(i) + i == 0; " + fmt.Sprintf(search, nodes): "[] [5000]",
		"d(i) = where(i == 0, zeros(i), inf); f(i) = d(i); while any[i](f(i) < inf) { t(j) = min[i](f(i) + where(A(i,j), 1, inf)); " +
			"f(j) = where(t(j) < d(j), t(j), inf); d(j) min= f(j) }; farthest = max[i](d(i))": "[] [4999]",
	} {
		eng := privateEngine(t, engine.Config{Interpret: true, Threads: 1, Iterations: new(int64(50 * nodes))})
		if got := spelt(testenv.Must(testenv.Must(eng.Prepare(text)).Run(t.Context(), operands))); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

// Only compiled calls are repeated, and only after some iterations, which the random programs do not reach.
func TestLongLoopsAgreeWithTheInterpreter(t *testing.T) {
	const nodes = 90
	interpreted := privateEngine(t, engine.Config{Interpret: true})
	for n, text := range []string{
		fmt.Sprintf(search, nodes/2) + "; r(i) = level(i) * reached",
		"d(i) = 0 * f(i); n = 0; while any[j](f(j)) { n += 1; d(i) += n * f(i); f(j) = any[i](A(j,i) && f(i)) && d(j) == 0 }; r(i) = d(i)",
		"g(i) = 1.0 * f(i); repeat 60 { t(j) = g(i) * A(i,j); g(j) = where(t(j) > 9, 0, t(j)) }; r(i) = g(i)",
		"c = 0.0; x(i) = 1.0 * i + f(i); repeat 40 { c += 1; t(i) = x(i) + c; x(i) = mod(t(i+1) + t(i-1) + x(i), 11) }; r(i) = x(i)",
		"y(i) = 1.0 * i + f(i); repeat 12 { t(i) = y(i) + 1; repeat 2 { t(i) *= 0.5 }; repeat 2 { t(i) += 1 }; repeat 2 { t(i) += 1 }; y(i) = t(i) * 0.5 }; r(i) = y(i)",
		"y(i) = 1.0 * i + f(i); repeat 9 { repeat 3 { t(i) = y(i) + 1; repeat 2 { t(i) *= 0.5 }; y(i) = t(i) }; repeat 3 { t(i) = y(i) + 1; y(i) = t(i) * 0.5 } }; r(i) = y(i)",
		"s(i) = 0.0 * f(i); c = 0; repeat 8 { repeat 5 { c += 1; t(i) = f(i) + c; s(i) += t(i) }; f(j) = any[i](f(i) && A(i,j)) }; r(i) = s(i)",
	} {
		if !testenv.Sampled(n, 2) {
			continue
		}
		program, want := testenv.Must(shared().Prepare(text)), testenv.Must(testenv.Must(interpreted.Prepare(text)).Run(t.Context(), path(nodes)))
		for range 2 {
			if got := testenv.Must(program.Run(t.Context(), path(nodes))); spelt(got) != spelt(want) {
				t.Errorf("%s gives %s, want %s", text, spelt(got), spelt(want))
			}
		}
	}
}
