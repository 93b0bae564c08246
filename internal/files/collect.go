package files

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// collector joins batches into one list. Room that it never fills costs no pages,
// so it starts with as much as the file is likely to need.
type collector struct {
	*storage.Entries // as long as the room
	budget           *memory.Budget
	count            int
	likely           int64 // entries, or 0 or less if nothing says
	most             int64 // entries, likewise
}

// emptyEntries returns a list with no room.
func emptyEntries(dims []int64, t scalar.Type) *storage.Entries {
	e := &storage.Entries{Dims: dims, Values: storage.Array{Type: t}}
	for _, extent := range dims {
		e.Coords = append(e.Coords, storage.Array{Type: storage.CoordinateType(extent)})
	}
	return e
}

func (c *collector) add(batch *storage.Entries) error {
	begin, end := c.count, c.count+batch.Len()
	if end > c.Len() {
		if err := c.grow(int64(end)); err != nil {
			return err
		}
	}
	for mode, crd := range batch.Coords {
		if own := &c.Coords[mode]; !own.Slice(begin, end).CopyIndices(crd) {
			// A file without a shape shows only now that it needs wide coordinates.
			wide, err := own.AsIndices(c.budget, scalar.Int64)
			if err != nil {
				return err
			}
			memory.Discard(c.budget, own.Bytes)
			*own = wide
			own.Slice(begin, end).CopyIndices(crd)
		}
	}
	values, err := batch.Values.Converted(memory.NewBudget(0), c.Values.Type)
	copy(c.Values.Slice(begin, end).Bytes, values.Bytes)
	c.count = end
	return err
}

func (c *collector) grow(needed int64) error {
	width := int64(0)
	for _, a := range c.Arrays() {
		width += int64(a.Type.Size())
	}
	room := c.likely
	if room < needed {
		room = needed + int64(c.count/2)
	}
	if c.most >= needed {
		room = min(room, c.most)
	}
	// Near the budget's end, a guess must not take what the entries themselves need.
	room = max(needed, min(room, int64(c.Len())+c.budget.Left()/width*3/4))
	for _, a := range c.Arrays() {
		bytes, err := memory.Grow(c.budget, a.Bytes, memory.Product(room, int64(a.Type.Size())))
		if err != nil {
			return err
		}
		a.Bytes = bytes
	}
	return nil
}

// finish returns the entries, and gives the room beyond them back to the budget.
func (c *collector) finish() *storage.Entries {
	for _, a := range c.Arrays() {
		memory.Discard(c.budget, a.Slice(c.count, a.Len()).Bytes)
	}
	c.Truncate(c.count)
	return c.Entries
}

// resume returns a collector that adds to e, in whatever room its arrays have beyond it.
func resume(budget *memory.Budget, e *storage.Entries, most int64) (*collector, error) {
	c := &collector{Entries: e, budget: budget, count: e.Len(), likely: most, most: most}
	room := int(most)
	for _, a := range e.Arrays() {
		room = min(room, cap(a.Bytes)/a.Type.Size())
	}
	for _, a := range e.Arrays() {
		if err := budget.Reserve(int64((room - c.count) * a.Type.Size())); err != nil {
			return nil, err
		}
		a.Bytes = a.Bytes[:room*a.Type.Size()]
	}
	return c, nil
}
