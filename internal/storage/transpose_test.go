package storage

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// gappy returns a matrix in which most rows are empty, and one has about half of the entries.
func gappy(format Format, dims []int64, elem scalar.Type, count int64) *Tensor {
	env, random := NewEnv(0, 1), rand.New(rand.NewPCG(5, 6))
	e := testenv.Must(NewEntries(env.Budget, dims, elem, count))
	for n := range e.Len() {
		row := dims[0] / 2
		if n%2 == 0 {
			row = random.Int64N(dims[0]) &^ 3
		}
		e.Coords[0].SetInt(n, row)
		e.Coords[1].SetInt(n, random.Int64N(dims[1]))
		e.Values.Set(n, scalar.Of(int64(n%100)))
	}
	return testenv.Must(e.Pack(env, format, scalar.Zero(elem)))
}

func TestTransposingInPartsAgreesWithSorting(t *testing.T) {
	const limit = 1 << 30
	csc, got := NewFormat("ds", 1, 0), new(Tensor) // each case meets the memory of the last
	for _, c := range []struct {
		letters string
		dims    []int64
		elem    scalar.Type
		count   int64
	}{
		{"ds", []int64{4000, 30_000}, scalar.Float64, 250_000},
		{"ss", []int64{1 << 30, 20_000}, scalar.Complex128, 250_000},
		{"ds", []int64{1 << 20, 2}, scalar.Int16, 300_000}, // fewer columns than parts
		{"ss", []int64{50, 1 << 18}, scalar.Int8, 1000},
		{"ds", []int64{7, 9}, scalar.Float32, 30},
		{"ds", []int64{7, 0}, scalar.Float32, 0},
	} {
		env, matrix := NewEnv(limit, 3), gappy(NewFormat(c.letters), c.dims, c.elem, c.count)
		if !matrix.transposes(Conversion{Format: csc}) {
			t.Fatalf("%v is sorted, not transposed", c)
		}
		if err := matrix.ConvertInto(env, got, Conversion{Format: csc}); err != nil {
			t.Fatal(err)
		}
		if reserved := limit - env.Budget.Left(); reserved != got.Bytes() {
			t.Errorf("%v: %d bytes stay reserved for a result of %d", c, reserved, got.Bytes())
		}
		want := testenv.Must(testenv.Must(matrix.Entries(env)).Pack(env, csc, matrix.Fill))
		if !bytes.Equal(got.Levels[1].Pos.Bytes, want.Levels[1].Pos.Bytes) || !bytes.Equal(got.Levels[1].Crd.Bytes, want.Levels[1].Crd.Bytes) ||
			!bytes.Equal(got.Values.Bytes, want.Values.Bytes) {
			t.Errorf("%v: got %v, want %v", c, got, want)
		}
	}
}

func TestDenseCopiesInAnyOrderOfModes(t *testing.T) {
	env, values := NewEnv(0, 2), make([]int64, 7*2*301) // several blocks, which start within fibers
	for n := range values {
		values[n] = int64(n)
	}
	original := NewDense([]int64{7, 2, 301}, NewFormat("ddd"), ArrayOf(values))
	for _, modes := range [][]int{{0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		copied, err := original.As(env, NewFormat("ddd", modes...))
		if err != nil {
			t.Fatal(err)
		}
		for at, position := range copied.All() {
			if got, want := copied.Values.Int(position), (at[0]*2+at[1])*301+at[2]; got != want {
				t.Fatalf("modes %v: %d at %v, want %d", modes, got, at, want)
			}
		}
	}
}

func TestEverySparseMatrixIsTransposedByCounting(t *testing.T) {
	const limit = 1 << 30
	spellings, got := []string{"ds", "ss", "uq"}, new(Tensor)
	for _, from := range spellings {
		for _, to := range spellings {
			for _, count := range []int64{250_000, 240_000} { // the second meets the memory of the first
				env, format := NewEnv(limit, 3), NewFormat(to, 1, 0)
				matrix := gappy(NewFormat(from), []int64{4000, 200_000}, scalar.Float64, count)
				if !matrix.transposes(Conversion{Format: format}) {
					t.Fatalf("%s to %s is sorted, not transposed", from, to)
				}
				if err := matrix.ConvertInto(env, got, Conversion{Format: format}); err != nil {
					t.Fatal(err)
				}
				if reserved := limit - env.Budget.Left(); reserved != got.Bytes() {
					t.Errorf("%s to %s: %d bytes stay reserved for a result of %d", from, to, reserved, got.Bytes())
				}
				want := testenv.Must(testenv.Must(matrix.Entries(env)).Pack(env, format, matrix.Fill))
				same := func(a, b Level) bool {
					return bytes.Equal(a.Pos.Bytes, b.Pos.Bytes) && bytes.Equal(a.Crd.Bytes, b.Crd.Bytes)
				}
				if !slices.EqualFunc(got.Levels, want.Levels, same) || !bytes.Equal(got.Values.Bytes, want.Values.Bytes) {
					t.Errorf("%s to %s: got %v, want %v", from, to, got, want)
				}
			}
		}
	}
}
