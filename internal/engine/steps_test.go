package engine_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// counted returns an engine that interprets, and a function that gives the iterations since it was last called.
func counted(t *testing.T) (*engine.Engine, func() int64) {
	left := int64(math.MaxInt64)
	return privateEngine(t, engine.Config{Interpret: true, Threads: 1, Iterations: &left}), func() (used int64) {
		used, left = math.MaxInt64-left, math.MaxInt64
		return used
	}
}

func TestRefillKeepsTheMapWhileCoordinatesStay(t *testing.T) {
	const elements = 500
	eng, iterations := counted(t)
	nodes, local := make([]int32, 2*elements), ramp(4*elements)
	for n := range nodes {
		nodes[n] = int32(n+1)/2 - 1
	}
	operands := engine.Tensors{"c": testenv.Must(formats.Dense(nodes, elements, 2)), "E": testenv.Must(formats.Dense(local, elements, 2, 2))}
	for _, format := range []string{"csr", "dcsc", "coo", "sd"} {
		program, k := testenv.Must(eng.Prepare("K(c(e,a), c(e,b)) = E(e,a,b)", engine.Format("K", format))), new(formats.Tensor)
		refill := func() int64 {
			local[7]++
			iterations()
			succeed(t, program.Refill(t.Context(), k, operands))
			used := iterations()
			if want := testenv.Must(program.Run(t.Context(), operands)); !formats.Equal(k, want) {
				t.Fatalf("in %s, got %v\nwant %v", format, k, want)
			}
			return used
		}
		building, kept := refill(), refill()
		nodes[5], nodes[300] = nodes[300], nodes[5]
		if again := refill(); 2*kept > building || again < 2*kept || refill() != kept {
			t.Errorf("in %s, building takes %d iterations, refilling %d, and building anew %d", format, building, kept, again)
		}
	}
}

// ring returns the state of a search on a ring of so many nodes, with a frontier of three.
func ring(nodes int) engine.Tensors {
	rows, columns, ones := make([]int, nodes), make([]int, nodes), slices.Repeat([]float64{1}, nodes)
	for n := range nodes {
		rows[n], columns[n] = n, (n+1)%nodes
	}
	return engine.Tensors{"A": testenv.Must(formats.FromEntries("csr", []int{nodes, nodes}, [][]int{rows, columns}, ones)), "d": vector(slices.Clone(ones)...),
		"f": testenv.Must(formats.FromEntries("s", []int{nodes}, [][]int{{5, 6, 900}}, ones[:3])), "at": vector(7, 7, 3)}
}

func TestAStepCostsWhatItChanges(t *testing.T) {
	const nodes = 200_000
	eng, iterations := counted(t)
	for _, text := range []string{
		"d(j) += f(j)", "d(j) *= 1 + f(j)", "d(j) = where(f(j), 2, d(j))", "d(j) = where(f(j) == 0, d(j), j)", "d(555) = 4",
		"d(j[10:20]) -= 1", "d(j) += (j == 3)", "d(at(k)) += 1", "d(j) += f(i) * A(i,j)", "d(i) += A(i,j) * f(j)",
		"d(j) -= f(i) * d(i) * A(i,j)", "t(j) = f(i) * A(i,j); d(j) += t(j)",
	} {
		program, state := testenv.Must(engine.New(engine.Config{Interpret: true}).Prepare(text)), ring(nodes)
		var want *formats.Tensor
		counting, explanation := testenv.Must(eng.Prepare(text)), ""
		for name := range state {
			if !strings.Contains(text, name+"(") {
				delete(state, name)
			}
		}
		for range 2 {
			want, explanation = testenv.Must(program.Run(t.Context(), state)), ""
			iterations()
			succeed(t, counting.Update(engine.WithTrace(t.Context(), engine.Trace{Plan: func(plan string) { explanation += plan }}), state))
		}
		if used := iterations(); used > 100 || !strings.Contains(explanation, "only where it visits") || !formats.Equal(state["d"], want) {
			t.Errorf("%s takes %d iterations, and gives %v\n%s", text, used, state["d"], explanation)
		}
	}
}

func TestAProductPushesOrPullsByItsFrontier(t *testing.T) {
	const nodes = 50_000
	eng, _ := counted(t)
	state, explanation := ring(nodes), ""
	state["m"], state["d"] = state["f"], testenv.Must(formats.Zeros[float64]("s", nodes))
	program, everyNode := testenv.Must(eng.Prepare("d(j) = m(j) * f(i) * A(i,j)")), testenv.Must(vector(ramp(nodes)...).Convert("s"))
	delete(state, "at")
	for _, c := range []struct {
		frontier, mask *formats.Tensor
		pulls          bool
	}{{state["f"], everyNode, false}, {everyNode, state["f"], true}, {state["f"], everyNode, false}} {
		state["f"], state["m"] = c.frontier, c.mask
		for range 2 {
			testenv.Must(formats.Values[float64](state["A"]))[5]++ // which a kept index must not hide
			succeed(t, program.Update(engine.WithTrace(t.Context(), engine.Trace{Plan: func(plan string) { explanation = plan }}), state))
		}
		if strings.Contains(explanation, "and keep, the index of A") != c.pulls || !formats.Equal(state["d"], testenv.Must(program.Run(t.Context(), state))) {
			t.Errorf("got %v by\n%s", state["d"], explanation)
		}
	}
}

func TestAChangingFillOfADenseResultNeedsNoNewPlan(t *testing.T) {
	plans, state := 0, ring(1000)
	config := engine.Config{Interpret: true}
	config.Debug.Dump = func(after string, _ fmt.Stringer) {
		if after == "plan" {
			plans++
		}
	}
	program := testenv.Must(engine.New(config).Prepare("n += 1; d(j) = where(f(j), n, d(j))"))
	state["n"] = formats.Scalar(0.0)
	for range 10 {
		succeed(t, program.Update(t.Context(), state))
	}
	if plans != 2 {
		t.Errorf("%d plans for two statements", plans)
	}
}
