package taco_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// These tests are of running one program again and again.

func TestChangedValuesGiveTheNewAnswer(t *testing.T) {
	// B disagrees with the loop order, and its transposed copy must not be kept.
	a, b, c := scattered(1, "csr", 8), scattered(2, "csc", 8), new(taco.Tensor)
	p := testenv.Must(taco.Prepare("C(i,j) = A(i,j) + B(i,j)"))
	for range 3 {
		var want mat.Dense
		want.Add(a, b)
		if succeed(t, p.RunInto(t.Context(), c, taco.Tensors{"A": a, "B": b})); !mat.Equal(c, &want) {
			t.Fatalf("got %v, want %v", c, mat.Formatted(&want))
		}
		floats.Scale(-2, testenv.Must(formats.Values[float64](b)))
	}
}

// refill refills c, checks it against a fresh run, and reports whether its index stayed.
// Once an index has been seen, a new one has a new address.
func refill(t *testing.T, p *taco.Program, c *taco.Tensor, operands taco.Tensors) (stayed bool) {
	t.Helper()
	before, want := c.Levels(), testenv.Must(p.Run(t.Context(), operands))
	if succeed(t, p.Refill(t.Context(), c, operands)); !formats.Equal(c, want) || c.Stored() != want.Stored() {
		t.Fatalf("%s: got %v, want %v", p.Notation(), c, want)
	}
	return len(before) > 0 && &before[1].Crd32[0] == &c.Levels()[1].Crd32[0]
}

func TestRefillKeepsTheIndexUntilAPatternChanges(t *testing.T) {
	copyTo := testenv.Must(taco.Prepare("C(i,j) = A(i,j)"))
	for _, text := range []string{"C(i,j) = A(i,j) + B(i,j)", "C(i,j) = A(i,k) * B(k,j)", "C(i,j) = A(i,j) * B(j,i)"} {
		p, c := testenv.Must(taco.Prepare(text, taco.Format("C", "csr"))), new(taco.Tensor)
		operands := taco.Tensors{"A": scattered(1, "csr", 12), "B": scattered(2, "csr", 12)}
		rewrite := func(name string, seed uint64) {
			succeed(t, copyTo.RunInto(t.Context(), map[string]*taco.Tensor{"A": operands["A"], "C": c}[name], taco.Tensors{"A": scattered(seed, "csr", 12)}))
		}
		for _, step := range []struct {
			name   string
			change func()
			stays  bool
		}{
			{"the first run", func() {}, false},
			{"new values", func() { floats.AddConst(-1, testenv.Must(formats.Values[float64](operands["A"]))) }, true},
			{"another operand", func() { operands["B"] = scattered(3, "csr", 12) }, false},
			{"zeros", func() { clear(testenv.Must(formats.Values[float64](operands["B"]))) }, true},
			{"an operand overwritten", func() { rewrite("A", 4) }, false},
			{"the result overwritten", func() { rewrite("C", 5) }, false},
			{"no change", func() {}, true},
		} {
			if step.change(); refill(t, p, c, operands) != step.stays {
				t.Errorf("%s: after %s, keeping the index should be %v", text, step.name, step.stays)
			}
		}
	}
}

func TestRefillFollowsAPatternThatDependsOnValues(t *testing.T) {
	for _, text := range []string{
		"C(i,j) = where(A(i,j) > 4, A(i,j), 0)", "C(i,j) = D(i,j) * 2", "C(i,j) = max(A(i,j) - 4 * B(i,j), 0)",
		"T(i,j) = A(i,j) > 4; C(i,j) = T(i,j) * B(i,j)", "C(i,j) = B(i,j) * (A(i,j) > 4)", "C(i,j) = B(i,j) + D(i,j)",
	} {
		p, c := testenv.Must(taco.Prepare(text, taco.Format("C", "csr"))), new(taco.Tensor)
		operands := taco.Tensors{"A": scattered(1, "csr", 12), "B": scattered(2, "csr", 12), "D": scattered(3, "dense", 12)}
		for range 3 {
			refill(t, p, c, operands)
			slices.Reverse(testenv.Must(formats.Values[float64](operands["A"])))
			slices.Reverse(testenv.Must(formats.Values[float64](operands["D"])))
		}
	}
}

func TestUpdateWritesEachNamedTensor(t *testing.T) {
	p := testenv.Must(taco.Prepare("t(i) = a(i) + b(i); a(i) = b(i); b(i) = 0 * t(i); b(i) = t(i); total = b(i)"))
	a, b := []int64{0, 2}, mat.NewDense(2, 2, []float64{1, -1, 1, -1})
	state := taco.Tensors{"a": formats.Vector(a), "b": testenv.Must(formats.FromVector(b.ColView(0))), "total": new(taco.Tensor)}
	for range 10 {
		succeed(t, p.Update(t.Context(), state))
	}
	// The numbers are Fibonacci's and Lucas's.
	if !slices.Equal(a, []int64{55, 123}) || !slices.Equal(b.RawMatrix().Data, []float64{89, -1, 199, -1}) || state["total"].String() != "288" || len(state) != 3 {
		t.Errorf("got %v", state)
	}
}

func TestLinearMap(t *testing.T) {
	a, x := scattered(1, "csr", 5), mat.NewDense(5, 2, ramp(10)).ColView(1)
	product, transposed := testenv.Must(taco.Prepare("y(i) = A(i,j) * x(j)")), testenv.Must(taco.Prepare("y(j) = A(i,j) * v(i)"))
	m := testenv.Must(taco.NewLinearMap(t.Context(), product, transposed, taco.Tensors{"A": a}))
	var got, want mat.VecDense
	m.MulVecTo(&got, false, x)
	m.MulVecTo(&got, true, &got)
	want.MulVec(a, x)
	if want.MulVec(a.T(), mat.VecDenseCopyOf(&want)); !mat.Equal(&got, &want) || m.Err() != nil {
		t.Errorf("got %v, %v; want %v", got, m.Err(), want)
	}
	if m.MulVecTo(&got, false, mat.NewVecDense(4, nil)); !errors.Is(m.Err(), taco.ErrShape) || !math.IsNaN(got.AtVec(0)) {
		t.Errorf("a short vector gives %v, %v", got, m.Err())
	}
	m = testenv.Must(taco.NewLinearMap(t.Context(), product, nil, taco.Tensors{"A": a}))
	if m.MulVecTo(&got, true, x); m.Err() == nil {
		t.Error("a missing transpose gives no error")
	}
	if _, err := taco.NewLinearMap(t.Context(), product, nil, nil); err == nil {
		t.Error("two missing operands give no error")
	}
}
