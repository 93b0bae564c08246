package sweep

import (
	"math"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Checksum hashes a tensor's shape, its fill, and the entries that differ from the
// fill. The entries' hashes are added, so the storage format does not matter.
func Checksum(t *storage.Tensor) uint64 {
	sum := mixValue(mixAll(t.Dims), t.Fill)
	for coords, entry := range t.All() {
		if value := t.Values.At(entry); !value.Same(t.Fill) {
			sum += mixValue(mixAll(coords), value)
		}
	}
	return sum
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>32) * 0x94d049bb133111eb
	return hash ^ hash>>29
}

func mixAll(numbers []int64) (hash uint64) {
	for _, n := range numbers {
		hash = mix(hash, uint64(n))
	}
	return hash
}

// mixValue gives every NaN one hash, and both zeros another.
func mixValue(hash uint64, v scalar.Value) uint64 {
	switch {
	case !v.Type.IsInexact():
		return mix(hash, v.Uint())
	case v.IsNaN():
		return mix(hash, math.MaxUint64)
	}
	z := v.Complex() + 0
	return mix(mix(hash, math.Float64bits(real(z))), math.Float64bits(imag(z)))
}
