package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// ofOrder returns a tensor whose modes differ in extent, with small whole values of both signs, a third of them 0.
func ofOrder(order int, format string) *formats.Tensor {
	shape, size := []int{2, 5, 4, 3}[4-order:], 1
	for _, extent := range shape {
		size *= extent
	}
	values := make([]float64, size)
	for n := range values {
		values[n] = float64((n + 1) % 3 * (n%7 - 2))
	}
	return testenv.Must(testenv.Must(formats.Dense(values, shape...)).Convert(format))
}

// writtenOut returns a program with so many indices in place of each ellipsis.
func writtenOut(program string, count int) string {
	if count == 0 {
		return strings.NewReplacer("max[...]", "", "...,", "", ",...", "", "...", "").Replace(program)
	}
	return strings.ReplaceAll(program, "...", "a,b,c,d"[:2*count-1])
}

func TestOneProgramServesEveryOrder(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	for _, c := range []struct {
		named   int // A's indices beside the ellipsis
		program string
	}{
		{0, "C(...) = A(...) / (1 + max[...](abs(A(...))))"},
		{0, "s = A(...) * A(...)"},
		{0, "C(...) += A(...); C(...) max= -A(...)"},
		{0, "X(...) = A(...); while max[...](abs(X(...))) > 1 { X(...) /= 2 }"},
		{1, "C(k,...) = exp(A(...,k))"},
		{1, "m(...) = A(...,k) / extent(A,-1); C(...,k) = A(...,k) - m(...)"},
		{1, "C(...,k) = A(...,k[1:]) - A(...,k[:-1])"},
		{1, "C(k[1::2],...) = A(k,...)"},
		{1, "C(...,mod(k,2)) += A(...,k)"},
		{1, "p(...) = argmax[k](A(...,k)); v(...) = A(...,p(...))"},
		{1, "for k: Y(...,k) = 0.5 * Y(...,k-1) + A(...,k)"},
		{1, "X(...,k) = A(...,k); repeat 3 { t(...) = X(...,k); X(...,k) += t(...) }"},
		{2, "C(...,i,j) = A(...,i,k) * A(...,j,k)"},
	} {
		p := testenv.Must(eng.Prepare(c.program))
		for order := c.named; order <= 4; order++ {
			for _, format := range []string{"dense", "csf"} {
				operands := engine.Tensors{"A": ofOrder(order, format)}
				want := testenv.Must(eng.Eval(t.Context(), writtenOut(c.program, order-c.named), operands))
				into := new(formats.Tensor)
				got, err := p.Run(t.Context(), operands)
				if err = errors.Join(err, p.RunInto(t.Context(), into, operands), p.RunInto(t.Context(), into, operands)); err != nil {
					t.Errorf("%s, order %d: %v", c.program, order, err)
				} else if spelt(got) != spelt(want) || spelt(into) != spelt(want) || got.Format() != want.Format() {
					t.Errorf("%s, order %d in %s: got %v and %v, want %v", c.program, order, format, got, into, want)
				}
			}
		}
	}
}

func TestEllipsisUnderOptions(t *testing.T) {
	operands := engine.Tensors{"A": testenv.Must(formats.Dense([]float64{1, 0, 3, 4, 5, 0}, 2, 3)), "b": vector(10.0, 20, 30),
		"one": vector(7.0), "flag": formats.Scalar(true)}
	for _, c := range []struct {
		program string
		option  engine.Option
		want    string // the format and the values, or part of the error
	}{
		{"C(...) = A(...) + b(...)", engine.Format("C", "csf"), "ss[2 3] [11 20 33 14 25 30]"},
		{"C(...) = A(...) * flag(...)", engine.Format("C", "ds"), "ds[2 3] [1 0 3 4 5 0]"},
		{"C(...) = b(...)", engine.Format("b", "csr"), "d[3] [10 20 30]"},
		{"C(...) += b(...)", engine.Extent("C", "2,extent(b,-1)"), "[2 3] [10 20 30 10 20 30]"},
		{"C(...,k) = k", engine.Extent("C", "2,2"), "[2 2] [0 1 0 1]"},
		{"C(...,k) = A(...,k-1)", engine.Extent("k", "extent(A,-1) + 1"), "[2 4] [0 1 0 3 0 4 5 0]"},
		{"y(k) = A(...,k)", engine.Schedule("reorder(k,dots1)"), "[3] [5 5 3]"},
		{"y(...) = A(...,k) * b(k)", engine.Schedule("precompute(A(...,k) * b(k), k, k)"), "[2] [100 140]"},
		{"s = sum[...](flag(...)) + sum[...](flag(...))", engine.Option{}, "[] [2]"},

		{"C(...) = A(...) + one(...)", engine.Option{}, "an extent of 1 is not stretched"},
		{"C(...) = A(...) + B(...)", engine.Option{}, "the operand B is missing"},
		{"C(...) = Z(...)", engine.Option{}, "the operand Z is missing"},
		{"C(...) = b(...)", engine.Format("C", "csr"), "it suits a tensor of order 2, but this one has order 1"},
		{"C(...) = b(...)", engine.Extent("dots1", "3"), "the program has no index or tensor dots1"},
	} {
		result, err := shared().Eval(t.Context(), c.program, operands, c.option)
		got := fmt.Sprint(err)
		if err == nil {
			got = result.Format() + spelt(result)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s, want %s", c.program, got, c.want)
		}
	}
}

func TestMistakesThatSuitNoOrderAreFoundByPrepare(t *testing.T) {
	for want, option := range map[string]engine.Option{
		"did you mean csf?":  engine.Format("C", "cfs"),
		"q or c must follow": engine.Format("C", "dqd"),
		"no tensor D":        engine.Format("D", "csf"),
		"no index":           engine.Schedule("split(j,j0,j1,4)"),
		"whole numbers":      engine.Extent("C", "2,0.5"),
	} {
		if _, err := shared().Prepare("C(...,k) = A(...,k)", option); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestResultOfAnotherOrderIsRefused(t *testing.T) {
	p := testenv.Must(shared().Prepare("C(...) = -A(...)"))
	if err := p.RunInto(t.Context(), ofOrder(2, "dense"), engine.Tensors{"A": ofOrder(3, "dense")}); !errors.Is(err, tree.ErrShape) {
		t.Errorf("got %v", err)
	}
}

func TestExpansionsAreKeptAndBounded(t *testing.T) {
	p := testenv.Must(privateEngine(t, engine.Config{Interpret: true}).Prepare("C(...) = A(...) + B(...)"))
	expansion := func(a, b int) *engine.Program {
		return testenv.Must(p.ForOrders(func(name string) (int, bool) { return map[string]int{"A": a, "B": b}[name], true }))
	}
	first := expansion(0, 0)
	if expansion(0, 0) != first {
		t.Error("the program is prepared anew for the same orders")
	}
	var group sync.WaitGroup
	for a := range 10 {
		group.Go(func() {
			for b := range 10 {
				expansion(a+1, b)
			}
		})
	}
	if group.Wait(); expansion(0, 0) == first {
		t.Error("a hundred other expansions have not displaced the first")
	}
}

func TestCompileTakesOrdersFromFormatsAndOperands(t *testing.T) {
	eng := privateEngine(t, engine.Config{})
	const program = "s = max[...](A(...))"
	open, stated := testenv.Must(eng.Prepare(program)), testenv.Must(eng.Prepare(program, engine.Format("A", "sss")))
	if err := open.Compile(t.Context(), nil); !strings.Contains(fmt.Sprint(err), "nothing says how many modes A has") {
		t.Errorf("got %v", err)
	}
	matrix, cube := engine.Tensors{"A": ofOrder(2, "csf")}, engine.Tensors{"A": ofOrder(3, "csf")}
	succeed(t, errors.Join(open.Compile(t.Context(), matrix), stated.Compile(t.Context(), nil)))
	ahead := eng.Stats().Compiles
	got := spelt(testenv.Must(open.Run(t.Context(), matrix))) + spelt(testenv.Must(stated.Run(t.Context(), cube)))
	if got != "[] [4][] [8]" || ahead != 2 || eng.Stats().Compiles != ahead {
		t.Errorf("got %s, with %d compiles ahead and %d in all", got, ahead, eng.Stats().Compiles)
	}
}
