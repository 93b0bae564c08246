package formats_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func counting(count int) []float64 {
	values := make([]float64, count)
	for n := range values {
		values[n] = float64(n + 1)
	}
	return values
}

func TestFromMatrix(t *testing.T) {
	values := counting(20)
	whole := mat.NewDense(4, 5, values)
	for name, c := range map[string]struct {
		m      mat.Matrix
		shares bool
	}{
		"dense":            {whole, true},
		"transposed":       {whole.T(), true},
		"rows":             {whole.Slice(1, 3, 0, 5), true},
		"block":            {whole.Slice(1, 4, 1, 3), true},
		"transposed block": {whole.Slice(1, 4, 1, 3).T(), true},
		"column":           {whole.ColView(2), true},
		"column as a row":  {whole.ColView(2).T(), true},
		"band":             {mat.NewBandDense(4, 4, 1, 0, values[:8]), false},
		"symmetric":        {mat.NewSymDense(3, values[:9]), false},
		"triangular":       {mat.NewTriDense(3, mat.Lower, values[:9]).T(), false},
	} {
		copy(values, counting(20))
		a := testenv.Must(formats.FromMatrix(c.m))
		if !mat.Equal(a, c.m) {
			t.Errorf("%s: got %v, want %v", name, a, mat.Formatted(c.m))
		}
		whole.Scale(2, whole)
		for _, view := range []mat.Matrix{a, testenv.Must(a.ToDense()), testenv.Must(a.Convert("coo")), testenv.Must(a.Clone())} {
			if mat.Equal(view, c.m) != c.shares {
				t.Errorf("%s: sharing should be %v", name, c.shares)
			}
		}
	}
}

func TestVectorsShareBothWays(t *testing.T) {
	whole := mat.NewDense(3, 3, counting(9))
	for _, v := range []mat.Vector{whole.RowView(1), whole.ColView(1), whole.ColView(1).(*mat.VecDense).TVec()} {
		x := testenv.Must(formats.FromVector(v))
		testenv.Must(x.ToVecDense()).SetVec(1, -1)
		if err := formats.Set(x, -2.0, 2); err != nil || v.AtVec(1) != -1 || v.AtVec(2) != -2 {
			t.Errorf("changes to %v did not reach %v (%v)", x, mat.Formatted(v), err)
		}
		whole.Zero()
	}
}

func TestNilAndEmptyGonumValues(t *testing.T) {
	_, _, err := formats.FromGraph((*simple.DirectedGraph)(nil))
	if slices.Contains([]error{err, failure(formats.FromMatrix(nil)), failure(formats.FromMatrix((*mat.Dense)(nil))), failure(formats.FromVector((*mat.VecDense)(nil)))}, nil) {
		t.Error("a nil value gives no error")
	}
	m := testenv.Must(testenv.Must(formats.FromMatrix(new(mat.Dense))).ToDense())
	v := testenv.Must(testenv.Must(formats.FromVector(new(mat.VecDense))).ToVecDense())
	if !m.IsEmpty() || !v.IsEmpty() {
		t.Errorf("empty values come back as %v and %v", m, v)
	}
}

func TestDoersVisitWhatIsNotZero(t *testing.T) {
	tensors := []*formats.Tensor{formats.Scalar(2.0), formats.Vector([]int8{1, 0, 2}), testenv.Must(formats.Vector([]bool{false, true, false}).Convert("s"))}
	for _, format := range matrixFormats {
		tensors = append(tensors, sample(format), testenv.Must(formats.WithFill(sample(format), 7.0)),
			testenv.Must(formats.FromEntries(format, []int{4, 4}, [][]int{{1, 2}, {3, 0}}, []float32{5, 0})))
	}
	for _, a := range tensors {
		rows, columns := a.Dims()
		sum, want := mat.NewDense(rows, columns, nil), mat.DenseCopyOf(a)
		add := func(i, j int, value float64) {
			if sum.Set(i, j, sum.At(i, j)+value); value == 0 {
				t.Errorf("the zero at %d,%d is visited in %v", i, j, a)
			}
		}
		a.DoNonZero(add)
		for i := range rows {
			a.DoRowNonZero(i, func(_, j int, value float64) { add(i, j, value) })
		}
		for j := range columns {
			a.DoColNonZero(j, func(i, _ int, value float64) { add(i, j, value) })
		}
		if want.Scale(3, want); !mat.Equal(sum, want) {
			t.Errorf("three passes over %v sum to %v", a, mat.Formatted(sum))
		}
	}
}

func TestAtPanicsAsGonumDoes(t *testing.T) {
	for at, want := range map[[2]int]error{{3, 0}: mat.ErrRowAccess, {0, -1}: mat.ErrColAccess} {
		if err := mat.Maybe(func() { sample("csr").At(at[0], at[1]) }); err == nil || err.Error() != want.Error() {
			t.Errorf("At%v gives %v, want %v", at, err, want)
		}
	}
}

func TestFromGraph(t *testing.T) {
	weighted, plain := simple.NewWeightedDirectedGraph(0, math.Inf(1)), simple.NewUndirectedGraph()
	weighted.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(70), T: simple.Node(-3), W: 2.5})
	weighted.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(-3), T: simple.Node(8), W: 0})
	a, ids, err := formats.FromGraph(weighted)
	if err != nil || !slices.Equal(ids, []int64{-3, 8, 70}) || a.Stored() != 2 || !mat.Equal(a, mat.NewDense(3, 3, []float64{0, 0, 0, 0, 0, 0, 2.5, 0, 0})) {
		t.Errorf("got %v, %v, %v", a, ids, err)
	}
	plain.SetEdge(simple.Edge{F: simple.Node(1), T: simple.Node(2)})
	if a, _, err = formats.FromGraph(plain); err != nil || !mat.Equal(a, mat.NewDense(2, 2, []float64{0, 1, 1, 0})) {
		t.Errorf("got %v, %v", a, err)
	}
}

func TestFromMatrixAlwaysGivesTwoModes(t *testing.T) {
	vector := formats.Vector([]float64{1, 0, 3})
	for _, m := range []mat.Matrix{vector, vector.T(), formats.Scalar(int8(2)), &mat.TriDense{}, &mat.SymDense{}, &mat.BandDense{}, &mat.TriBandDense{}, &mat.Tridiag{}} {
		rows, columns := m.Dims()
		if a := testenv.Must(formats.FromMatrix(m)); !slices.Equal(a.Shape(), []int{rows, columns}) || !mat.Equal(a, m) {
			t.Errorf("a %T of %d×%d gives %v", m, rows, columns, a)
		}
	}
	cube := testenv.Must(formats.Zeros[float64]("dense", 2, 2, 2))
	for _, m := range []mat.Matrix{cube, cube.T(), new(formats.Tensor)} {
		if a, err := formats.FromMatrix(m); err == nil {
			t.Errorf("%v is taken for a matrix", a)
		}
	}
}
