package storage

import "github.com/taco-go/taco/internal/run/parallel"

// This file stores a dense tensor with its modes in another order.

// permuteInto overwrites result with the dense t in another dense format.
func (t *Tensor) permuteInto(env Env, result *Tensor, format Format) error {
	result.Reshape(t.Dims, format)
	if err := result.Values.Resize(env.Budget, t.Type(), t.Stored()); err != nil {
		return err
	}
	if result.Fill = t.Fill; t.Stored() <= 1 || format == t.Format {
		copy(result.Values.Bytes, t.Values.Bytes)
		return nil
	}
	// Squares that span the last mode of each stay in the cache while they are turned.
	const side = 32
	last := t.Order() - 1
	across, down := format.Mode(last), t.Format.Mode(last)
	if down == across {
		down = format.Mode(last - 1)
	}
	from, to, counts, squares := t.strides(), result.strides(), make([]int64, t.Order()), int64(1)
	for mode, extent := range t.Dims {
		if counts[mode] = extent; mode == across || mode == down {
			counts[mode] = (extent + side - 1) / side
		}
		squares *= counts[mode]
	}
	move := bySize(t.Type(), moveSquare[uint8], moveSquare[uint16], moveSquare[uint32], moveSquare[uint64], moveSquare[complex128])
	parallel.Ranges(parallel.Parts(env.Threads, t.Values.Len()), int(squares), func(_, begin, end int) {
		for number := begin; number < end; number++ {
			s := square{fromAcross: from[across], fromDown: from[down], toDown: to[down]}
			for level, rest := last, int64(number); level >= 0; level-- {
				mode := format.Mode(level)
				first := rest % counts[mode]
				switch rest /= counts[mode]; mode {
				case across:
					first, s.width = first*side, min(side, t.Dims[mode]-first*side)
				case down:
					first, s.height = first*side, min(side, t.Dims[mode]-first*side)
				}
				s.from, s.to = s.from+first*from[mode], s.to+first*to[mode]
			}
			move(result.Values, t.Values, s)
		}
	})
	return nil
}

// strides returns those of a dense tensor, by mode.
func (t *Tensor) strides() []int64 {
	strides := make([]int64, t.Order())
	for level, stride := t.Order()-1, int64(1); level >= 0; level-- {
		strides[t.Format.Mode(level)], stride = stride, stride*t.Extent(level)
	}
	return strides
}

// square is some rows of a result, with their first positions and strides there and in the source.
type square struct {
	width, height              int64
	from, fromAcross, fromDown int64
	to, toDown                 int64
}

func moveSquare[T any](result, source Array, s square) {
	to, from := View[T](result), View[T](source)
	for n := range s.height {
		row, at := to[s.to+n*s.toDown:][:s.width], s.from+n*s.fromDown
		for column := range row {
			row[column], at = from[at], at+s.fromAcross
		}
	}
}
