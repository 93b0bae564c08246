package exec_test

import (
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// blocks returns a matrix with two dense blocks for each of 128 chunks. Each row is shifted by so many blocks.
func blocks(shift func(row int) int) *formats.Tensor {
	const width, side = 24, 128 * 48
	entries := formats.NewBuilder[float64](side, side)
	for n := range side * width {
		row := n / width
		entries.Add(float64(n%5), row, ((row/width+shift(row))*width+n%width)%side)
	}
	return testenv.Must(entries.Build("csr"))
}

// A result that is counted has no room to spare, and one that is written in batches has a little.
func TestALooseBoundIsMetInBatches(t *testing.T) {
	diagonal := blocks(func(int) int { return 0 })
	misleading := blocks(func(row int) int { return min(row/48%16, 1) * (row % 4) }) // only its sampled chunks are narrow
	engines := map[int]*engine.Engine{1: newEngine(t, engine.Config{Threads: 1}), 3: newEngine(t, engine.Config{Threads: 3})}
	for _, format := range []string{"csr", "dcsr", "coo"} {
		product := func(threads int, b *formats.Tensor) *formats.Tensor {
			program := testenv.Must(engines[threads].Prepare("C(i,j) = A(i,k) * B(k,j)", engine.Format("C", format)))
			return testenv.Must(program.Run(t.Context(), engine.Tensors{"A": diagonal, "B": b}))
		}
		for b, batched := range map[*formats.Tensor]bool{diagonal: true, misleading: false} {
			got := product(3, b)
			if want := product(1, b); got.Stored() != want.Stored() || !formats.Equal(got, want) {
				t.Errorf("%s, batched %t: the result is not that of one chunk", format, batched)
			}
			values := opaque.Open(got).Values.Bytes
			if spare := float64(cap(values)) / float64(len(values)); spare > 2 || spare > 1.25 != batched {
				t.Errorf("%s, batched %t: it has %.2f times the room that it needs", format, batched, spare)
			}
		}
	}
}
