package formats_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

var matrixFormats = []string{"", "dd", "dd:1,0", "csr", "csc", "dcsr", "dcsc", "sd", "coo", "coo:1,0"}

// elements are sample's, by rows.
var elements = []float64{0, 1, 0, 2, 0, 0, 0, 0, 3, 0, 0, 4}

func sample(format string) *formats.Tensor {
	return testenv.Must(formats.FromEntries(format, []int{3, 4}, [][]int{{2, 0, 2, 0, 2}, {3, 3, 0, 1, 3}}, []float64{1.5, 2, 3, 1, 2.5}))
}

func failure[T any](_ T, err error) error { return err }

func TestEveryWayOfReadingAgrees(t *testing.T) {
	for _, from := range matrixFormats {
		for _, to := range matrixFormats {
			a := testenv.Must(sample(from).Convert(to))
			a = testenv.Must(formats.FromLevels(a.Format(), a.Shape(), a.Levels(), testenv.Must(formats.Values[float64](a))))
			located, walked := make([]float64, 12), make([]float64, 12)
			for n := range located {
				located[n] = testenv.Must(formats.At[float64](a, n/4, n%4))
			}
			for coords, value := range formats.All[int8](a) {
				walked[4*coords[0]+coords[1]] = float64(value)
			}
			if !slices.Equal(located, elements) || !slices.Equal(walked, elements) {
				t.Errorf("from %q to %q: At gives %v and All %v, want %v", from, to, located, walked, elements)
			}
		}
	}
}

func TestFillPadsDenseLevels(t *testing.T) {
	for _, format := range matrixFormats {
		b := formats.NewBuilder[int16](2, 2)
		b.Fill = 7
		b.Add(0, 1, 0)
		if got, want := testenv.Must(b.Build(format)), testenv.Must(formats.Dense([]int16{7, 7, 0, 7}, 2, 2)); !formats.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestWhatIsShared(t *testing.T) {
	for name, c := range map[string]struct {
		derive func(*formats.Tensor) (*formats.Tensor, error)
		shares bool
	}{
		"Clone":     {(*formats.Tensor).Clone, false},
		"Convert":   {func(a *formats.Tensor) (*formats.Tensor, error) { return a.Convert(a.Format()) }, false},
		"AsType":    {func(a *formats.Tensor) (*formats.Tensor, error) { return a.AsType(a.Type()) }, false},
		"Transpose": {func(a *formats.Tensor) (*formats.Tensor, error) { return a.Transpose(0, 1) }, true},
		"WithFill":  {func(a *formats.Tensor) (*formats.Tensor, error) { return formats.WithFill(a, 0.0) }, true},
	} {
		for _, format := range matrixFormats {
			a := sample(format)
			derived := testenv.Must(c.derive(a))
			if err := formats.Set(a, 9.0, 0, 1); err != nil || formats.Equal(a, derived) != c.shares {
				t.Errorf("%s of %q: sharing should be %v (%v)", name, format, c.shares, err)
			}
		}
	}
}

func TestTransposeOfThreeModes(t *testing.T) {
	a := testenv.Must(formats.FromEntries("csf:1,2,0", []int{2, 3, 4}, [][]int{{1}, {2}, {3}}, []float32{5}))
	b := testenv.Must(a.Transpose(2, 0, 1))
	if got, err := formats.At[float32](b, 3, 1, 2); got != 5 || !slices.Equal(b.Shape(), []int{4, 2, 3}) {
		t.Errorf("got %v, %v", b, err)
	}
}

func TestEqual(t *testing.T) {
	const huge = 1 << 60
	nan, inf := math.NaN(), math.Inf(1)
	ones := testenv.Must(formats.Full(1.0, "ss", huge, huge))
	whole := testenv.Must(formats.FromEntries("s", []int{2}, [][]int{{0, 1}}, []float64{1, 2}))
	for n, c := range []struct {
		a, b      *formats.Tensor
		tolerance float64
		want      bool
	}{
		{sample("csc"), testenv.Must(formats.Dense(elements, 3, 4)), 0, true},
		{sample("csr"), testenv.Must(sample("coo").AsType(formats.Uint8)), 0, true},
		{sample("csr"), testenv.Must(formats.Dense(elements, 4, 3)), 0, false},
		{sample("csr"), testenv.Must(formats.Zeros[float64]("csr", 3, 4)), 0.5, false},
		{sample("csr"), testenv.Must(formats.WithFill(sample("csr"), 1.0)), 0, false},
		{whole, testenv.Must(formats.WithFill(whole, 5.0)), 0, true},
		{ones, testenv.Must(formats.Full(true, "coo", huge, huge)), 0, true},
		{ones, testenv.Must(formats.Zeros[float64]("ss", huge, huge)), 0, false},
		{formats.Vector([]float64{nan, inf}), formats.Vector([]float32{float32(nan), float32(inf)}), 0, true},
		{formats.Scalar(nan), formats.Scalar(int8(0)), 1, false},
		{formats.Scalar(inf), formats.Scalar(1.0), 1, false},
		{formats.Scalar(int64(huge)), formats.Scalar(int64(huge + 1)), 0, false},
		{formats.Scalar(int64(huge + 1)), formats.Scalar(float64(huge)), 0, false},
		{formats.Scalar(int8(-1)), formats.Scalar(uint8(255)), 0, false},
		{formats.Scalar(1e9), formats.Scalar(1e9 + 1), 1e-8, true},
		{formats.Scalar(1e-9), formats.Scalar(0.0), 1e-8, true},
		{formats.Scalar(1 + 1i), formats.Scalar(1.0), 1e-8, false},
		{nil, formats.Scalar(0.0), 0, false},
	} {
		if formats.EqualApprox(c.a, c.b, c.tolerance) != c.want || formats.EqualApprox(c.b, c.a, c.tolerance) != c.want {
			t.Errorf("case %d: want %v for %v and %v", n, c.want, c.a, c.b)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	a, one := sample("csr"), []float64{1}
	misled := formats.NewBuilder[float64](2, 2)
	misled.Add(1, 0)
	for n, err := range []error{
		failure(formats.Dense(one, 2)),
		failure(formats.Dense([]float64{}, 1<<32, 1<<32)),
		failure(formats.FromEntries("s", []int{2}, [][]int{{2}}, one)),
		failure(formats.FromEntries("s", []int{2}, [][]int{{-1}}, one)),
		failure(formats.FromEntries("s", []int{2}, [][]int{{0, 1}}, one)),
		failure(formats.FromEntries("s", []int{2}, nil, one)),
		failure(misled.Build("")),
		failure(formats.At[float64](a, 3, 0)),
		failure(formats.At[float64](a, 0)),
		failure(a.Transpose(0, 0)),
		failure(a.ToVecDense()),
	} {
		if !errors.Is(err, storage.ErrShape) {
			t.Errorf("case %d: got %v, want ErrShape", n, err)
		}
	}
	for want, err := range map[string]error{
		"between 0 and 2^62":         failure(formats.Zeros[bool]("d", -1)),
		"at most 32 modes":           failure(formats.Zeros[bool]("csf", make([]int, 33)...)),
		memory.ErrExhausted.Error():  failure(formats.Zeros[float64]("dense", 1<<40, 1<<40)),
		"has order 2":                failure(a.Convert("sss")),
		"not float32":                failure(formats.Values[float32](a)),
		"Type(99)":                   failure(a.AsType(99)),
		"cannot hold the value 0.5":  failure(formats.Scalar(0.5).AsType(formats.Int32)),
		"cannot hold the value inf":  failure(formats.WithFill(formats.Vector([]int8{}), math.Inf(1))),
		"cannot hold the value 1000": formats.Set(formats.Scalar(int8(0)), int64(1000)),
		"no entry is stored":         formats.Set(a, 1.0, 1, 1),
		"must ascend":                failure(formats.FromLevels("s", []int{3}, []formats.Level{{Pos: []int64{0, 2}, Crd64: []int64{2, 1}}}, []bool{true, true})),
		"outside the extent":         failure(formats.FromLevels("s", []int{3}, []formats.Level{{Pos: []int64{0, 1}, Crd32: []int32{3}}}, one)),
		"both":                       failure(formats.FromLevels("s", []int{3}, []formats.Level{{Crd32: []int32{0}, Crd64: []int64{0}}}, one)),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheZeroTensorIsSafe(t *testing.T) {
	for _, a := range []*formats.Tensor{nil, {}} {
		rows, columns := a.Dims()
		if got := fmt.Sprint(a, a.Shape(), a.Format(), a.Type(), a.Stored(), a.Levels(), rows, columns, formats.Fill[int8](a)); got != "unset tensor []Type(0) 0 [] 0 0 0" {
			t.Errorf("got %q", got)
		}
		for coords := range formats.All[bool](a) {
			t.Errorf("All yields %v", coords)
		}
		a.DoNonZero(func(i, j int, _ float64) { t.Errorf("DoNonZero visits %d,%d", i, j) })
		for n, err := range []error{
			failure(a.Clone()), failure(a.Convert("d")), failure(a.AsType(formats.Bool)), failure(a.Transpose()),
			failure(a.ToDense()), failure(a.ToVecDense()), failure(formats.WithFill(a, 1.0)),
			failure(formats.At[bool](a)), failure(formats.Values[bool](a)), formats.Set(a, true),
		} {
			if err == nil {
				t.Errorf("case %d gives no error", n)
			}
		}
	}
}

func TestAnIntIsAnInt64(t *testing.T) {
	v := formats.Vector([]int{3, -1 << 40})
	if got, err := formats.Values[int64](v); v.Type() != formats.Int64 || err != nil || !slices.Equal(got, []int64{3, -1 << 40}) {
		t.Errorf("got %v of type %v, and error %v", got, v.Type(), err)
	}
}

func TestLevelsGivesTheSamePositionsEachTime(t *testing.T) {
	pos := []int64{0, 2, 3}
	given := testenv.Must(formats.FromLevels("csr", []int{2, 3}, []formats.Level{{}, {Pos: pos, Crd32: []int32{0, 2, 1}}}, []float64{1, 2, 3}))
	if &given.Levels()[1].Pos[0] != &pos[0] {
		t.Error("the caller's positions are not returned")
	}
	packed := testenv.Must(given.Convert("csc"))
	if first, again := packed.Levels()[1].Pos, packed.Levels()[1].Pos; !slices.Equal(first, []int64{0, 1, 2, 3}) || &first[0] != &again[0] {
		t.Errorf("got %v, and then %v in other memory", first, again)
	}
}
