package plan

import (
	"math"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Statistics holds the sizes of a problem more finely than its classes do.
type Statistics struct {
	Extents  []Magnitude         // by variable ID
	Operands [][]LevelStatistics // nil for one that is not measured
}

// LevelStatistics is storage.Degrees for one level, with its extent and its positions.
type LevelStatistics struct{ Extent, Positions, Fiber, Distinct, Degree Magnitude }

// Magnitude is a size rounded to the nearest quarter of an octave, so that one plan
// still serves all operands of about the same size.
type Magnitude uint8

// MagnitudeOf rounds a size, which is 0 or from 1 to 2^63.
func MagnitudeOf(size float64) Magnitude {
	if size < 1 {
		return 0
	}
	// The exponent of the fourth power counts quarters of an octave, at far less cost than a logarithm.
	square := size * size
	_, exponent := math.Frexp(square * square * math.Sqrt2)
	return Magnitude(exponent)
}

// Value returns the size that m stands for.
func (m Magnitude) Value() float64 {
	if m == 0 {
		return 0
	}
	return math.Exp2(float64(m-1) / 4)
}

// Measure returns the statistics of some operands, of which any may be nil.
func Measure(operands []*storage.Tensor, extents []int64) Statistics {
	s := Statistics{Operands: make([][]LevelStatistics, len(operands))}
	for _, extent := range extents {
		s.Extents = append(s.Extents, MagnitudeOf(float64(extent)))
	}
	for n, t := range operands {
		for level := 0; isWorthMeasuring(t) && level < t.Order(); level++ {
			s.Operands[n] = append(s.Operands[n], measureLevel(t, level))
		}
	}
	return s
}

// isWorthMeasuring leaves out a sparse vector. It has no degrees, and as a frontier it would call for a plan at every size.
func isWorthMeasuring(t *storage.Tensor) bool {
	return t != nil && (t.Order() > 1 || t.Format.IsDense())
}

func measureLevel(t *storage.Tensor, level int) LevelStatistics {
	d, positions := t.Degrees()[level], t.Positions(level)
	if t.Format.IsMapped() {
		positions = t.Stored()
	}
	return LevelStatistics{MagnitudeOf(float64(t.Dims[t.Format.Mode(level)])), MagnitudeOf(float64(positions)),
		MagnitudeOf(d.Fiber), MagnitudeOf(d.Distinct), MagnitudeOf(d.Degree)}
}

// AppendMeasuredGuard appends bytes that are equal for two problems just when Measure is.
func AppendMeasuredGuard(guard []byte, operands []*storage.Tensor, extents []int64) []byte {
	for _, extent := range extents {
		guard = append(guard, byte(MagnitudeOf(float64(extent))))
	}
	for _, t := range operands {
		guard = append(guard, byte(scalar.OfBool(t == nil).Uint()))
		for level := 0; isWorthMeasuring(t) && level < t.Order(); level++ {
			l := measureLevel(t, level)
			guard = append(guard, byte(l.Extent), byte(l.Positions), byte(l.Fiber), byte(l.Distinct), byte(l.Degree))
		}
	}
	return guard
}
