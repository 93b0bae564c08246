package testtensor

import (
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// Vast is an extent for which no array could be allocated.
const Vast = 1 << 40

// Spread returns a tensor with the same entries, in which each mode has the extent Vast,
// and coordinate n has become labels[n].
func Spread(t *formats.Tensor, format string, labels []int) *formats.Tensor {
	shape := t.Shape()
	for mode := range shape {
		shape[mode] = Vast
	}
	entries, at := formats.NewBuilder[float64](shape...), make([]int, len(shape))
	for coords, value := range formats.All[float64](t) {
		for mode, x := range coords {
			at[mode] = labels[x]
		}
		entries.Add(value, at...)
	}
	return testenv.Must(entries.Build(format))
}

// Evenly returns ascending labels, from the first coordinate of Vast to its last.
func Evenly(count int) []int {
	labels := make([]int, count)
	for n := range labels {
		labels[n] = (Vast - 1) * n / (count - 1)
	}
	return labels
}

// Colliding returns ascending labels that a hashed workspace of up to 4096 slots sends to its
// last, so that probes are long and wrap around. A test of package lower checks that they do.
func Colliding(count int) (labels []int) {
	const multiplier, slotBits = 0x9e3779b97f4a7c15, 12
	for label := Vast / 2; len(labels) < count; label++ {
		mixed := uint64(label+1) * multiplier
		if (mixed^mixed>>32)*multiplier>>(64-slotBits) == 1<<slotBits-1 {
			labels = append(labels, label)
		}
	}
	return labels
}
