package table

import (
	"bytes"
	"cmp"
	"errors"
	"hash/maphash"
	"math"

	"github.com/taco-go/taco/internal/run/memory"
)

var seed = maphash.MakeSeed()

// texts is a list of texts in two blocks. It takes a quarter of the memory of as
// many short strings in a map, and the garbage collector need not trace it.
type texts struct {
	Bytes []byte
	Ends  []int
}

// Len returns the number of texts.
func (t *texts) Len() int { return len(t.Ends) }

// At returns one text.
func (t *texts) At(n int) []byte {
	if n == 0 {
		return t.Bytes[:t.Ends[0]]
	}
	return t.Bytes[t.Ends[n-1]:t.Ends[n]]
}

func (t *texts) add(text []byte) {
	t.Bytes = append(t.Bytes, text...)
	t.Ends = append(t.Ends, len(t.Bytes))
}

// dictionary numbers texts in the order in which they first come.
type dictionary struct {
	texts
	slots []uint32 // open addressing; a text's number plus 1, or 0
}

// slot returns where a text's number is, or belongs.
func (d *dictionary) slot(text []byte) *uint32 {
	for at := maphash.Bytes(seed, text); ; at++ {
		if slot := &d.slots[at&uint64(len(d.slots)-1)]; *slot == 0 || bytes.Equal(d.At(int(*slot-1)), text) {
			return slot
		}
	}
}

// intern returns a text's number, and adds the text if it is new.
func (d *dictionary) intern(budget *memory.Budget, text []byte) (int64, error) {
	if 2*d.Len() >= len(d.slots) {
		if err := d.rehash(budget); err != nil {
			return 0, err
		}
	}
	slot := d.slot(text)
	if *slot != 0 {
		return int64(*slot - 1), nil
	}
	if err := cmp.Or(grow(budget, &d.Bytes, len(text)), grow(budget, &d.Ends, 1)); err != nil {
		return 0, err
	}
	d.add(text)
	*slot = uint32(d.Len())
	return int64(*slot - 1), nil
}

func (d *dictionary) rehash(budget *memory.Budget) error {
	if d.Len() > math.MaxInt32 {
		return errors.New("a mode may have at most 2^31 labels")
	}
	slots, err := memory.Make[uint32](budget, int64(max(16, 2*len(d.slots))))
	if err != nil {
		return err
	}
	memory.Free(budget, d.slots)
	d.slots = slots
	for n := range d.Len() {
		*d.slot(d.At(n)) = uint32(n + 1)
	}
	return nil
}

// grow makes room in a block for more elements.
func grow[T any](budget *memory.Budget, block *[]T, more int) error {
	old := *block
	if len(old)+more <= cap(old) {
		return nil
	}
	larger, err := memory.Make[T](budget, int64(len(old)+more+len(old)/2))
	if err != nil {
		return err
	}
	memory.Free(budget, old[:cap(old)])
	*block = larger[:copy(larger, old)]
	return nil
}
