package formats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

var formatsByOrder = [][]string{
	1: {"d", "s"},
	2: {"dd", "dd:1,0", "csr", "csc", "dcsr", "sd", "coo", "uq:1,0", "bsr(2,2)", "dia", "auto"},
	3: {"ddd", "csf", "dsd:2,0,1", "coo", "sds:1,2,0", "duq", "uqs"},
}

// model is a tensor as a function of its coordinates.
type model struct {
	shape []int
	at    func(coords []int) float64
}

const modelFill = 7

func randomModel(random *rand.Rand, shape []int) model {
	seed := random.Uint64()
	return model{shape, func(coords []int) float64 {
		var key uint64
		for _, c := range coords {
			key = key<<8 | uint64(c)
		}
		return float64(min(rand.New(rand.NewPCG(seed, key)).IntN(20), modelFill))
	}}
}

func (m model) each(visit func(coords []int)) {
	count := 1
	for _, extent := range m.shape {
		count *= extent
	}
	for n := range count {
		coords := make([]int, len(m.shape))
		for mode, extent := range m.shape {
			coords[mode], n = n%extent, n/extent
		}
		visit(coords)
	}
}

func (m model) in(format string) *formats.Tensor {
	b := formats.NewBuilder[float64](m.shape...)
	b.Fill = modelFill
	m.each(func(coords []int) {
		if v := m.at(coords); v != modelFill {
			b.Add(v, coords...)
		}
	})
	return testenv.Must(b.Build(format))
}

func (m model) check(t *testing.T, what string, got *formats.Tensor) {
	t.Helper()
	if inner := opaque.Open(got); inner.Format.IsPlain() {
		fresh := &storage.Tensor{Dims: inner.Dims, Format: inner.Format, Levels: inner.Levels, Values: inner.Values, Fill: inner.Fill}
		if err := fresh.Validate(); err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		// Below the second level, a singleton's is only a bound.
		if !slices.Equal(inner.Longest(), fresh.Longest()) && strings.IndexByte(inner.Format.Letters(), 'q') < 2 {
			t.Fatalf("%s: its longest fibers are %v, not %v", what, fresh.Longest(), inner.Longest())
		}
	}
	if !slices.Equal(got.Shape(), m.shape) || !formats.Equal(got, m.in("")) {
		t.Fatalf("%s gives %v, want %v", what, got, m.in(""))
	}
}

func with(list []int, at, value int) []int {
	return slices.Replace(slices.Clone(list), at, at+1, value)
}

// change applies a random operation to a tensor and to its model.
func change(random *rand.Rand, m model, t *formats.Tensor) (what string, _ model, _ *formats.Tensor) {
	order := len(m.shape)
	mode := random.IntN(order)
	if random.IntN(2) == 0 {
		mode = opaque.Open(t).Format.Mode(0)
	}
	switch extent := m.shape[mode]; random.IntN(5) {
	case 0:
		shape := with(m.shape, mode, max(extent+random.IntN(5)-1, 0))
		return fmt.Sprint("Resize", shape), model{shape, func(c []int) float64 {
			if c[mode] >= extent {
				return modelFill
			}
			return m.at(c)
		}}, testenv.Must(t.Resize(shape...))
	case 1:
		lo := random.IntN(extent/2 + 1)
		hi := extent - random.IntN(extent/2+1)
		return fmt.Sprint("Range", []int{mode, lo, hi}), model{with(m.shape, mode, hi-lo), func(c []int) float64 { return m.at(with(c, mode, c[mode]+lo)) }},
			testenv.Must(t.Range(mode, lo, hi))
	default:
		length := random.IntN(3)
		part := randomModel(random, with(m.shape, mode, length))
		more := part.in(formatsByOrder[order][random.IntN(len(formatsByOrder[order]))])
		if length == 1 && random.IntN(2) == 0 {
			more = testenv.Must(more.Slice(mode, 0))
		}
		return fmt.Sprintf("Append(%d, %v)", mode, more), model{with(m.shape, mode, extent+length), func(c []int) float64 {
			if c[mode] >= extent {
				return part.at(with(c, mode, c[mode]-extent))
			}
			return m.at(c)
		}}, testenv.Must(t.Append(mode, more))
	}
}

// Any earlier tensor may be changed again, and none is disturbed.
func TestGrowingAndCuttingInEveryFormat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for order, list := range formatsByOrder {
		for _, format := range list {
			for range testenv.Count(3, 30) {
				models := []model{randomModel(random, slices.Repeat([]int{3}, order))}
				tensors := []*formats.Tensor{models[0].in(format)}
				for range 8 {
					from := max(len(models)-1-random.IntN(4)/3, 0)
					what, m, changed := change(random, models[from], tensors[from])
					m.check(t, format+": "+what, changed)
					models, tensors = append(models, m), append(tensors, changed)
				}
				for n, m := range models {
					m.check(t, format+": an earlier tensor", tensors[n])
					checkSlices(t, m, tensors[n], random.IntN(order))
				}
			}
		}
	}
}

func checkSlices(t *testing.T, m model, tensor *formats.Tensor, mode int) {
	t.Helper()
	for at := range m.shape[mode] {
		slice := model{slices.Delete(slices.Clone(m.shape), mode, mode+1), func(c []int) float64 { return m.at(slices.Insert(slices.Clone(c), mode, at)) }}
		slice.check(t, fmt.Sprint(tensor.Format(), ": Slice", []int{mode, at}), testenv.Must(tensor.Slice(mode, at)))
	}
}

func firstValue(t *formats.Tensor) *float64 { return &testenv.Must(formats.Values[float64](t))[0] }

func TestAppendingSeldomCopies(t *testing.T) {
	const rows = 5000
	for _, format := range []string{"csr", "dcsr", "coo", "dd"} {
		row := testenv.Must(formats.FromEntries("s", []int{4}, [][]int{{1, 3}}, []float64{1, 2}))
		grown, copied := testenv.Must(testenv.Must(formats.Zeros[float64](format, 0, 4)).Append(0, row)), 0
		for n := 1; n < rows; n++ {
			before := grown
			if columns := grown.Shape()[1] + 1; n%100 == 0 && format != "dd" {
				grown, row = testenv.Must(grown.Resize(n, columns)), testenv.Must(row.Resize(columns))
			}
			if grown = testenv.Must(grown.Append(0, row)); firstValue(grown) != firstValue(before) {
				copied += before.Stored()
			}
		}
		if copied > 4*grown.Stored() || grown.Shape()[0] != rows {
			t.Errorf("%s: %d entries were copied to make %v", format, copied, grown)
		}
	}
}

// This one is for the race detector too.
func TestReadersAndWritersShareAGrowingTensor(t *testing.T) {
	one := func(v float64) *formats.Tensor { return formats.Vector([]float64{v}) }
	base := testenv.Must(testenv.Must(formats.Zeros[float64]("csr", 40, 1)).Append(0, slices.Repeat([]*formats.Tensor{one(1)}, 40)...))
	var group sync.WaitGroup
	for n := range 4 {
		group.Go(func() {
			grown := testenv.Must(base.Append(0, one(float64(n+2)), one(0)))
			if last := testenv.Must(formats.At[int](grown, 80, 0)); last != n+2 || base.Stored() != 40 || !formats.Equal(base, testenv.Must(grown.Range(0, 0, 80))) {
				t.Errorf("writer %d finds %d, and the first tensor is %v", n, last, base)
			}
		})
	}
	group.Wait()
}

func TestAViewSharesItsValues(t *testing.T) {
	for _, format := range []string{"dd", "csr", "dcsr", "coo"} {
		whole := testenv.Must(formats.FromEntries(format, []int{3, 3}, [][]int{{0, 1, 2}, {1, 2, 0}}, []float64{1, 2, 3}))
		testenv.Succeed(t, formats.Set(testenv.Must(whole.Range(0, 1, 3)), 20., 0, 2))
		testenv.Succeed(t, formats.Set(testenv.Must(whole.Slice(0, 2)), 30., 0))
		if a, b := testenv.Must(formats.At[int](whole, 1, 2)), testenv.Must(formats.At[int](whole, 2, 0)); a != 20 || b != 30 {
			t.Errorf("%s: the whole has %d and %d", format, a, b)
		}
	}
}

func TestABuilderCombinesRepeatsAsAsked(t *testing.T) {
	for want, combine := range map[float64]func(a, b float64) float64{12: nil, 3: math.Min, 4: func(_, later float64) float64 { return later }} {
		b := formats.NewBuilder[float64](2, 2)
		b.Fill, b.Combine = math.Inf(1), combine
		for _, weight := range []float64{5, 3, 4} {
			b.Add(weight, 1, 0)
			b.Add(1, 0, 1)
		}
		if got := testenv.Must(b.Build("csc")); got.Stored() != 2 || testenv.Must(formats.At[float64](got, 1, 0)) != want || !math.IsInf(formats.Fill[float64](got), 1) {
			t.Errorf("got %v, want %v at (1,0)", got, want)
		}
	}
}

func TestABatchOfChangesAppliesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, format := range formatsByOrder[2] {
		start, b := randomModel(random, []int{6, 5}), formats.NewBuilder[float64](6, 5)
		before, changed := start.in(format), map[[2]int]float64{}
		after := model{start.shape, func(c []int) float64 {
			if v, ok := changed[[2]int(c)]; ok {
				return v
			}
			return start.at(c)
		}}
		for range 40 {
			switch c := []int{random.IntN(6), random.IntN(5)}; {
			case random.IntN(3) == 0:
				b.Delete(c...)
				changed[[2]int(c)] = modelFill
			case after.at(c) == modelFill:
				b.Add(100, c...)
				changed[[2]int(c)] = 100
			default:
				b.Add(100, c...)
				changed[[2]int(c)] = after.at(c) + 100
			}
		}
		got := testenv.Must(b.Apply(before))
		after.check(t, format, got)
		start.check(t, format+", before", before)
		if format != "auto" && (got.Format() != before.Format() || got.Stored() != after.in(format).Stored()) {
			t.Errorf("%s: got %v", format, got)
		}
	}
}

func TestMistakesInGrowing(t *testing.T) {
	m := testenv.Must(formats.Zeros[float64]("csr", 2, 3))
	outside := formats.NewBuilder[float64](2, 3)
	outside.Delete(2, 0)
	for want, err := range map[string]error{
		"no mode 2":            failure(m.Append(2, m)),
		"Resize changes the":   failure(m.Append(0, formats.Vector(make([]float64, 2)))),
		"AsType":               failure(m.Append(0, formats.Vector(make([]int, 3)))),
		"WithFill":             failure(m.Append(0, testenv.Must(formats.WithFill(m, 1.)))),
		"tensor is nil":        failure(m.Append(0, nil)),
		"extent -1":            failure(m.Resize(-1, 3)),
		"number of modes":      failure(m.Resize(2)),
		"1:3 is not within":    failure(m.Range(0, 1, 3)),
		"-1:0 is not within":   failure(m.Slice(1, -1)),
		"do not apply":         failure(formats.NewBuilder[float64](3, 3).Apply(m)),
		"holds float64, not":   failure(formats.NewBuilder[int](2, 3).Apply(m)),
		"outside the shape":    failure(outside.Apply(m)),
		"there is no mode 0 i": failure(formats.Scalar(1).Slice(0, 0)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACopyKeepsTheSignOfZero(t *testing.T) {
	minus := math.Copysign(0, -1)
	dense := testenv.Must(formats.Dense([]float64{minus, 1, 2, 3}, 2, 2))
	padded := testenv.Must(testenv.Must(formats.Zeros[float64]("sd", 0, 2)).Append(0, dense))
	for _, m := range []*formats.Tensor{dense, padded} {
		for what, got := range map[string]*formats.Tensor{
			"Range":  testenv.Must(m.Range(1, 0, 1)),
			"Resize": testenv.Must(m.Resize(2, 3)),
			"Append": testenv.Must(m.Append(1, m)),
			"Apply":  testenv.Must(formats.NewBuilder[float64](2, 2).Apply(m)),
			"Slice":  testenv.Must(m.Slice(1, 0)),
		} {
			if first := testenv.Must(formats.At[float64](got, make([]int, len(got.Shape()))...)); !math.Signbit(first) {
				t.Errorf("%s: %s gives %v", m.Format(), what, got)
			}
		}
	}
	if sparse := testenv.Must(testenv.Must(formats.Zeros[float64]("csr", 0, 2)).Append(0, dense)); sparse.Stored() != 3 {
		t.Errorf("a sparse tensor takes -0 for an entry: %v", sparse)
	}
}
