package storage_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// matrixOf packs the entries that some function gives.
func matrixOf(format string, side int, each func(add func(i, j int, value float64))) (*storage.Tensor, error) {
	var rows, columns []int32
	var values []float64
	each(func(i, j int, value float64) {
		if i >= 0 && j >= 0 && i < side && j < side {
			rows, columns, values = append(rows, int32(i)), append(columns, int32(j)), append(values, value)
		}
	})
	e := &storage.Entries{Dims: []int64{int64(side), int64(side)}, Coords: []storage.Array{storage.ArrayOf(rows), storage.ArrayOf(columns)}, Values: storage.ArrayOf(values)}
	return e.Pack(storage.NewEnv(0, 0), testenv.Must(storage.ParseFormat(format, 2)), scalar.Of(0.0))
}

func TestFormatsWithPartsAreSpeltOneWay(t *testing.T) {
	for text, want := range map[string]string{
		"BSR(3, 2)": "bsr(3,2)", "csr+block(3,2)": "bsr(3,2)", "bsr(1,1)": "ds", "sd:1,0+relative": "dia", "dia+symmetric": "symmetric+dia",
		"pattern+coo": "uq+pattern", "block(8,1)+relative+nofill": "nofill+relative+block(8,1)", "symmetric(1,0)+narrow(16)": "symmetric(1,0)+narrow(16)", "auto": "auto",
	} {
		got, err := storage.ParseFormat(text, 2)
		if err != nil || got.String() != want || testenv.Must(storage.ParseFormat(want, 2)) != got {
			t.Errorf("%s is %v, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"bsr": "a size for each", "bsr(0,3)": "from 1 to 255", "bsr(3,3": "whole numbers", "bsr(99,99)": "at most 4096", "symetric": "symmetric", "blok(2,2)": "block",
		"dd+symmetric": "sparse level", "sd+relative": "must be sparse", "dia+csr": "only one", "symmetric(0,2)": "from 0 to 1", "pattern+pattern": "twice",
		"narrow(4)": "narrow(8)", "auto+pattern": "alone", "pattern+nofill": "cannot be nofill", "pattern(1)": "no numbers", "csr+": "a term on each side",
	} {
		if _, err := storage.ParseFormat(text, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestPaddingIsEntriesUnlessItIsNoFill(t *testing.T) {
	corners := func(add func(i, j int, value float64)) { add(0, 0, 1); add(4, 3, 2); add(3, 4, 2) }
	for format, want := range map[string][2]int64{ // the entries, and the values kept
		"bsr(3,3)": {13, 18}, "bsr(3,3)+nofill": {3, 18}, "dia": {13, 15}, "symmetric": {3, 2}, "symmetric+dia": {13, 10}, "symmetric+bsr(2,2)": {8, 8},
	} {
		a := testenv.Must(matrixOf(format, 5, corners))
		plain := testenv.Must(a.Expanded(storage.NewEnv(0, 1)))
		if got := [2]int64{a.Stored(), int64(a.Values.Len())}; got != want || plain.Stored() != a.Stored() || a.At([]int64{3, 4}).Float() != 2 {
			t.Errorf("%s has %v, want %v: %v", format, got, want, a)
		}
	}
}

func TestDataThatDoesNotSuitAFormatIsRefused(t *testing.T) {
	for format, want := range map[string]string{
		"symmetric": "not symmetric: (0,200) holds 1, and (200,0) holds 2", "pattern": "(0,200) holds 1 and (200,0) holds 2", "narrow(8)": "the coordinate 200",
	} {
		_, err := matrixOf(format, 300, func(add func(i, j int, value float64)) { add(0, 200, 1); add(200, 0, 2) })
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, storage.ErrAsymmetric) != (format == "symmetric") {
			t.Errorf("%s gives %v, want %q", format, err, want)
		}
	}
}

func TestAutoSuitsTheData(t *testing.T) {
	const side = 120_000
	r := rand.New(rand.NewPCG(1, 2))
	blocks := func(value func(i, j int) float64) func(func(i, j int, value float64)) {
		return func(add func(i, j int, value float64)) {
			for i := range side / 3 {
				for _, block := range []int{i/4 - 40, i / 4, i/4 + 40} {
					for j := 4 * block; j < 4*block+4 && j < side/3; j++ {
						add(i, j, value(i, j))
					}
				}
			}
		}
	}
	stencil := func(value func() float64) func(func(i, j int, value float64)) {
		return func(add func(i, j int, value float64)) {
			for n := range 3 * side {
				if n%17 != 0 {
					add(n/3, n/3+300*(n%3-1), value())
				}
			}
		}
	}
	graph := func(value func() float64) func(func(i, j int, value float64)) {
		return func(add func(i, j int, value float64)) {
			for i := range side {
				add(i, r.IntN(side), value())
			}
		}
	}
	for n, c := range []struct {
		want string
		side int
		each func(func(i, j int, value float64))
	}{
		{"bsr(4,4)", side / 3, blocks(func(int, int) float64 { return float64(r.IntN(3)) })},
		{"ds", side/3 + 1, blocks(func(int, int) float64 { return 1 + r.Float64() })}, // with an empty row
		{"nofill+relative+block(32,1)", side, stencil(r.Float64)},
		{"ds", side, stencil(func() float64 { return float64(r.IntN(1000)) })}, // a zero could not be told from padding
		{"pattern", side, graph(func() float64 { return 1 })},
		{"ds", side, graph(r.Float64)},
		{"symmetric+bsr(4,4)", side, func(add func(i, j int, value float64)) {
			for n := range 12 * side {
				i, j := n/12, n/48*4+n%4+160*(n%12/4-1)
				add(i, j, float64(1+(i+j)%5))
			}
		}},
	} {
		auto := testenv.Must(matrixOf("auto", c.side, c.each))
		plain := testenv.Must(auto.Expanded(storage.NewEnv(0, 0)))
		candidates := testenv.Must(plain.Candidates(storage.NewEnv(0, 0)))
		if auto.Format.String() != c.want || candidates[0].Format != auto.Format || plain.Stored() != auto.Stored() {
			t.Errorf("matrix %d is %v, want %s, of %v", n, auto.Format, c.want, candidates)
		}
		if estimate := float64(candidates[0].Bytes) / float64(auto.Bytes()); estimate < 0.9 || estimate > 1.1 {
			t.Errorf("matrix %d: the estimate is %.2f of its bytes", n, estimate)
		}
	}
}

func TestAVectorIsThinnedAroundItsCommonestValue(t *testing.T) {
	values := slices.Repeat([]float64{7}, 40)
	values[0], values[1], values[39] = 1, 2, 3
	dense := storage.NewDense([]int64{40}, storage.NewFormat("d"), storage.ArrayOf(values))
	if thin := testenv.Must(dense.Thinned(storage.NewEnv(0, 1).Budget, 3)); thin.Stored() != 3 || thin.Fill.Float() != 7 || thin.At([]int64{39}).Float() != 3 {
		t.Error(thin)
	}
	if same := testenv.Must(dense.Thinned(storage.NewEnv(0, 1).Budget, 2)); same != dense {
		t.Error(same)
	}
}
