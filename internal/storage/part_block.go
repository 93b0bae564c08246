package storage

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A mode may be split into a block and an offset. The levels then hold the blocks' numbers, and
// each position of the last has a dense block of values, whose modes are in the levels' order.
// Where a block reaches past the tensor's end, its values mean nothing.

// The limits on a block: in one mode, and in all.
const (
	longestBlock = 255
	largestBlock = 4096
)

func blockPart() part {
	return part{name: "block", parse: parseBlocks, encode: splitModes, decode: joinModes,
		numbers: func(s Structure, _ int) (sizes []int, has bool) {
			for mode := range len(s.blocks) {
				sizes = append(sizes, int(s.Block(mode)))
			}
			return sizes, sizes != nil
		}}
}

func parseBlocks(s *Structure, sizes []int, order int) error {
	if len(sizes) != order || order == 0 {
		return fmt.Errorf("a block needs a size for each of the %d modes, as in bsr(3,3) or block(2,2,4)", order)
	}
	if !CanBeBlock(sizes...) {
		return fmt.Errorf("a block's sizes are from 1 to %d, and it has at most %d values", longestBlock, largestBlock)
	}
	*s = s.WithBlocks(sizes...)
	return nil
}

// CanBeBlock reports whether a block may have these sizes.
func CanBeBlock(sizes ...int) bool {
	values := 1
	for _, size := range sizes {
		if values *= size; size < 1 || size > longestBlock || values > largestBlock {
			return false
		}
	}
	return true
}

// WithBlocks returns s with blocks of a size for each mode.
func (s Structure) WithBlocks(sizes ...int) Structure {
	if s.blocks = ""; slices.ContainsFunc(sizes, func(size int) bool { return size > 1 }) {
		for _, size := range sizes {
			s.blocks += string([]byte{byte(size)})
		}
	}
	return s
}

// Block returns the size of a block in a mode, which is 1 if that is not split.
func (s Structure) Block(mode int) int64 {
	if s.blocks == "" {
		return 1
	}
	return int64(s.blocks[mode])
}

// BlockValues returns how many values a block has.
func (s Structure) BlockValues() int64 {
	values := int64(1)
	for mode := range len(s.blocks) {
		values *= s.Block(mode)
	}
	return values
}

// divisor divides by a block's size with a multiplication.
type divisor struct {
	size    int64
	inverse uint64
}

func divisorOf(size int64) divisor { return divisor{size, math.MaxUint64/uint64(size) + 1} }

// of rounds down, since a relative coordinate may be negative.
func (d divisor) of(coordinate int64) int64 {
	if uint64(coordinate) >= 1<<48 || d.size == 1 {
		return floorDivide(coordinate, d.size)
	}
	quotient, _ := bits.Mul64(uint64(coordinate), d.inverse)
	return int64(quotient)
}

func floorDivide(coordinate, size int64) int64 {
	if coordinate < 0 {
		return -1 - (-1-coordinate)/size
	}
	return coordinate / size
}

func splitModes(t *Tensor, b *batch) {
	for _, mode := range t.Format.Modes() {
		d, offsets, coords := divisorOf(t.Format.Structure().Block(mode)), b.offsets(), b.coords[mode]
		for n := 0; d.size > 1 && n < len(offsets); n++ {
			block := d.of(coords[n])
			offsets[n], coords[n] = offsets[n]*d.size+coords[n]-block*d.size, block
		}
	}
}

func joinModes(t *Tensor, b *batch) {
	for _, mode := range slices.Backward(t.Format.Modes()) {
		d, offsets, coords := divisorOf(t.Format.Structure().Block(mode)), b.offsets(), b.coords[mode]
		for n := 0; d.size > 1 && n < len(offsets); n++ {
			rest := d.of(offsets[n])
			coords[n], offsets[n] = coords[n]*d.size+offsets[n]-rest*d.size, rest
		}
	}
}
