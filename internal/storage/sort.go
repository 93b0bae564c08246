package storage

import (
	"bytes"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// Entries are divided by their leading bits into buckets that fit a core's cache,
// and each bucket is then sorted there. Arrays move one at a time through a single
// spare, so a sort needs room for only the widest of them.
const (
	digitBits = 11 // keeps a pass's write positions within the first-level cache
	leafBits  = 15 // a bucket of up to 2^15 entries is not divided again
)

// Sort orders the entries in place by their coordinates in modes, the first mode slowest.
// It is stable, so repeats are later combined in the order in which they came.
func (e *Entries) Sort(env Env, modes []int) error {
	if modes = e.unsorted(modes, env.Threads); len(modes) == 0 {
		return nil
	}
	widest := e.Values.Type
	for _, crd := range e.Coords {
		if crd.Type.Size() > widest.Size() {
			widest = crd.Type
		}
	}
	spare, err := NewArray(env.Budget, widest, int64(e.Len()))
	if err != nil {
		return err
	}
	defer memory.Discard(env.Budget, spare.Bytes)
	bucket{e, spare}.sort(modes, make([]leaf, max(env.Threads, 1)))
	return nil
}

// unsorted returns the first of modes, so many that the entries are in order by the
// rest. A stable sort by those is enough.
func (e *Entries) unsorted(modes []int, threads int) []int {
	count := 0
	for count < len(modes) && !e.sortedBy(modes[count:], threads) {
		count++
	}
	return modes[:count]
}

func (e *Entries) sortedBy(modes []int, threads int) bool {
	var disorder atomic.Bool
	parallel.Ranges(parallel.Parts(threads, e.Len()), e.Len(), func(_, begin, end int) {
		var falls [blockLength]uint8
		for begin = max(begin, 1); begin < end && !disorder.Load(); begin += blockLength {
			block := falls[:min(blockLength, end-begin)]
			clear(block)
			for _, mode := range slices.Backward(modes) {
				if crd := e.Coords[mode].Slice(begin-1, begin+len(block)); crd.Type == scalar.Int32 {
					markFalls(block, View[int32](crd))
				} else {
					markFalls(block, View[int64](crd))
				}
			}
			if bytes.IndexByte(block, 1) >= 0 {
				disorder.Store(true)
			}
		}
	})
	return !disorder.Load()
}

// markFalls notes where the next coordinate is lower. A tie keeps the later modes' verdict.
func markFalls[C Coordinate](falls []uint8, coords []C) {
	before, after := coords[:len(falls)], coords[1:][:len(falls)] // so that the loop checks no bounds
	for n, fall := range falls {
		falls[n] = uint8(uint64(int64(after[n])-int64(before[n])-int64(fall)) >> 63)
	}
}

// bucket is a range of entries, with the same range of the spare array.
type bucket struct {
	*Entries
	spare Array
}

// sort works on as many goroutines as it has leaves.
func (b bucket) sort(modes []int, leaves []leaf) {
	if b.Len() <= 1<<leafBits {
		leaves[0].sort(b, modes)
		return
	}
	starts := b.divide(modes[0], len(leaves))
	if starts == nil {
		if modes = modes[1:]; len(modes) > 0 {
			b.sort(modes, leaves)
		}
		return
	}
	descend := func(digit int, leaves []leaf) {
		begin, end := starts[digit], starts[digit+1]
		if end-begin < 2 {
			return
		}
		part := bucket{b.Slice(begin, end), b.spare.Slice(begin, end)}
		if modes := part.unsorted(modes, len(leaves)); len(modes) > 0 {
			part.sort(modes, leaves)
		}
	}
	// A bucket with more than one worker's share is for all of them together.
	crowded := func(digit int) bool { return starts[digit+1]-starts[digit] > b.Len()/len(leaves) }
	_ = parallel.Tasks(len(leaves), len(starts)-1, func(worker, digit int) error {
		if !crowded(digit) {
			descend(digit, leaves[worker:worker+1])
		}
		return nil
	})
	for digit := range len(starts) - 1 {
		if crowded(digit) {
			descend(digit, leaves)
		}
	}
}

// digit picks the leading bits of a coordinate.
type digit struct {
	least int64
	shift uint
}

// divide orders the entries by the leading bits of one mode, and returns the bounds
// of the buckets. It returns nil if all have the same coordinate there.
func (b bucket) divide(mode, threads int) (starts []int) {
	key := b.Coords[mode]
	least, greatest := key.Bounds()
	if least == greatest {
		return nil
	}
	width := bits.Len64(uint64(greatest - least))
	taken := min(width, digitBits, bits.Len(uint(b.Len()>>(leafBits-2))))
	d, parts := digit{least, uint(width - taken)}, parallel.Parts(threads, b.Len())
	count, deal := countDigits[int32], dealer[int32]
	if key.Type == scalar.Int64 {
		count, deal = countDigits[int64], dealer[int64]
	}
	next := make([][1 << digitBits]int, parts)
	parallel.Ranges(parts, b.Len(), func(part, begin, end int) { count(&next[part], key.Slice(begin, end), d) })
	starts = make([]int, 1<<taken+1)
	for digit := range 1 << taken {
		total := starts[digit]
		for part := range next {
			next[part][digit], total = total, total+next[part][digit]
		}
		starts[digit+1] = total
	}
	if b.sortedBy([]int{mode}, threads) {
		return starts
	}
	// The key moves last, since it tells the others where to go.
	for _, a := range slices.Concat(b.Coords[:mode], b.Coords[mode+1:], []Array{b.Values, key}) {
		moved := Array{a.Type, b.spare.Bytes[:len(a.Bytes)]}
		parallel.Ranges(parts, b.Len(), func(part, begin, end int) {
			deal(a.Type)(moved, a.Slice(begin, end), key.Slice(begin, end), d, new(next[part]))
		})
		parallel.Ranges(parts, b.Len(), func(_, begin, end int) { copy(a.Slice(begin, end).Bytes, moved.Slice(begin, end).Bytes) })
	}
	return starts
}

func countDigits[C Coordinate](counts *[1 << digitBits]int, key Array, d digit) {
	for _, c := range View[C](key) {
		counts[uint64(int64(c)-d.least)>>(d.shift%64)%(1<<digitBits)]++
	}
}

func dealer[C Coordinate](t scalar.Type) func(to, from, key Array, d digit, next *[1 << digitBits]int) {
	return bySize(t, deal[C, uint8], deal[C, uint16], deal[C, uint32], deal[C, uint64], deal[C, complex128])
}

// deal moves each element to the next position in its key's bucket.
func deal[C Coordinate, T any](to, from, key Array, d digit, next *[1 << digitBits]int) {
	dst, src := View[T](to), View[T](from)
	for n, c := range View[C](key) {
		slot := &next[uint64(int64(c)-d.least)>>(d.shift%64)%(1<<digitBits)]
		dst[*slot] = src[n]
		*slot++
	}
}

// leaf holds a worker's room for sorting small buckets. Each entry's number shares
// a word with as many bits of its key as fit, least significant bits first.
type leaf struct{ words, other []int64 }

const leafMask = 1<<leafBits - 1

func (l *leaf) sort(b bucket, modes []int) {
	l.words, l.other = slices.Grow(l.words[:0], b.Len())[:b.Len()], slices.Grow(l.other[:0], b.Len())[:b.Len()]
	for n := range l.words {
		l.words[n] = int64(n)
	}
	used := leafBits
	for _, mode := range slices.Backward(modes) {
		crd := b.Coords[mode]
		least, greatest := crd.Bounds()
		for low, width := 0, bits.Len64(uint64(greatest-least)); low < width; {
			if used == 64 {
				l.order(used)
				used = leafBits
			}
			if d := (digit{least, uint(low)}); crd.Type == scalar.Int32 {
				addKey(l.words, View[int32](crd), d, uint(used))
			} else {
				addKey(l.words, View[int64](crd), d, uint(used))
			}
			taken := min(width-low, 64-used)
			low, used = low+taken, used+taken
		}
	}
	l.order(used)
	for _, a := range b.Arrays() {
		moved := Array{a.Type, b.spare.Bytes[:len(a.Bytes)]}
		moved.Gather(*a, l.words)
		copy(a.Bytes, moved.Bytes)
	}
}

func addKey[C Coordinate](words []int64, coords []C, d digit, at uint) {
	for n, word := range words {
		words[n] = word | (int64(coords[word&leafMask])-d.least)>>(d.shift%64)<<(at%64)
	}
}

// order sorts the words by their keys, which end at bit used, and leaves the numbers alone in them.
func (l *leaf) order(used int) {
	widest := min(digitBits, bits.Len(uint(len(l.words)))+1)
	for shift := leafBits; shift < used; {
		passes := (used - shift + widest - 1) / widest
		taken := (used - shift + passes - 1) / passes
		distribute(l.other, l.words, uint(shift), 1<<taken-1)
		l.words, l.other, shift = l.other, l.words, shift+taken
	}
	for n := range l.words {
		l.words[n] &= leafMask
	}
}

// distribute is one pass of a radix sort.
func distribute(to, from []int64, shift uint, mask uint64) {
	var next [1 << digitBits]uint16
	shift, mask = shift%64, mask%(1<<digitBits)
	for _, word := range from {
		next[uint64(word)>>shift&mask]++
	}
	total := uint16(0)
	for digit, count := range next[:mask+1] {
		next[digit], total = total, total+count
	}
	for _, word := range from {
		slot := &next[uint64(word)>>shift&mask]
		to[*slot] = word
		*slot++
	}
}
