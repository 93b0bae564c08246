package files

import (
	"slices"

	"github.com/taco-go/taco/internal/storage"
)

// batchLength is the entries in a batch that no file's layout decides.
const batchLength = 32 << 10

// yield receives a batch, which is valid only during the call.
type yield = func(*storage.Entries) error

// located turns a scan of values that lie in a dense format into a scan of entries.
func located(dims []int64, format storage.Format, values func(yield) error) func(yield) error {
	return func(yield yield) error {
		layout, done := storage.NewDense(dims, format, storage.Array{}), 0
		var room scratch
		return values(func(batch *storage.Entries) error {
			batch.Coords = room.coords(len(dims), batch.Len())
			layout.Locate(batch.Coords, done)
			done += batch.Len()
			return yield(batch)
		})
	}
}

// scratch holds a batch's coordinates, and is used again for the next.
type scratch []int64

func (s *scratch) coords(order, count int) []storage.Array {
	*s = slices.Grow((*s)[:0], order*count)[:order*count]
	coords := make([]storage.Array, order)
	for mode := range coords {
		coords[mode] = storage.ArrayOf((*s)[mode*count:][:count])
	}
	return coords
}

// entries returns t's entries [begin, end), whose values are t's own.
func (s *scratch) entries(t *storage.Tensor, begin, end int) *storage.Entries {
	e := &storage.Entries{Dims: t.Dims, Coords: s.coords(t.Order(), end-begin), Values: t.Values.Slice(begin, end)}
	t.Locate(e.Coords, begin)
	return e
}

func (s *scratch) scan(t *storage.Tensor, yield yield) error {
	for begin := 0; begin < t.Values.Len(); begin += batchLength {
		if err := yield(s.entries(t, begin, min(begin+batchLength, t.Values.Len()))); err != nil {
			return err
		}
	}
	return nil
}

// shift adds to every coordinate in an array.
func shift(coords storage.Array, by int64) {
	for n := 0; by != 0 && n < coords.Len(); n++ {
		coords.SetInt(n, coords.Int(n)+by)
	}
}
