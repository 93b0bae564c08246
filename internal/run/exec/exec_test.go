package exec_test

import (
	"math/rand/v2"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func skewedMatrix(seed uint64, extent, entries int) *taco.Tensor {
	random := rand.New(rand.NewPCG(seed, 0))
	coords, values := [][]int{make([]int, entries), make([]int, entries)}, make([]float64, entries)
	for n := range values {
		coords[0][n], coords[1][n], values[n] = random.IntN(1+random.IntN(4000))*(extent/4000), random.IntN(4000)*(extent/4000), float64(random.IntN(3))
	}
	return testenv.Must(formats.FromEntries("dcsr", []int{extent, extent}, coords, values))
}

// Steps this large are cut into hundreds of chunks, which move down, use staging buffers, are
// counted after a sample, or are collected in several batches. One thread does none
// of the first three, and the values are whole numbers, so the results must be equal.
func TestManyChunksGiveWhatOneThreadDoes(t *testing.T) {
	one, many := taco.NewEngine(taco.Config{Threads: 1}), taco.NewEngine(taco.Config{Threads: 4})
	defer one.Close()
	defer many.Close()
	const collected = "C(i,j) = A(k,i) * B(k,j)" // in the order of the operands, which leaves no row to hash
	for n, c := range []struct {
		program, format string
		extent, entries int
	}{
		{"C(i,j) = A(i,j) + B(i,j)", "csr", 4000, 400_000},
		{"C(i,j) = A(i,j) * B(i,j)", "dcsr", 4000, 400_000},
		{"C(i,j) = logical_xor(A(i,j), B(i,j))", "coo", 4000, 400_000},
		{"C(i,j) = A(i,k) * B(k,j)", "dcsr", 4000, 60_000},
		{"C(i,j) = A(i,k) * B(k,j) > 9", "csr", 4000, 100_000},
		{"C(i,j) = A(i,k) * B(k,j)", "dcsr", 1 << 40, 140_000},
		{collected, "dcsr", 1 << 40, 140_000},
		{"C(i,j) = A(j,i)", "csr", 4000, 400_000},
	} {
		if !testenv.Sampled(n, 3) {
			continue
		}
		operands := taco.Tensors{"A": skewedMatrix(1, c.extent, c.entries), "B": skewedMatrix(2, c.extent, c.entries)}
		options := []taco.Option{taco.Format("C", c.format)}
		if c.program == collected {
			options = append(options, taco.Schedule("reorder(k,i,j)"))
		}
		want := testenv.Must(one.Eval(t.Context(), c.program, operands, options...))
		got := testenv.Must(many.Eval(t.Context(), c.program, operands, options...))
		if got.Stored() != want.Stored() || !formats.Equal(got, want) {
			t.Errorf("%s in %s: %d entries, want %d", c.program, c.format, got.Stored(), want.Stored())
		}
	}
}
