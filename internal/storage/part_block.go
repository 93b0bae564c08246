package storage

import (
	"fmt"
	"slices"
)

// A mode may be split into a block and an offset. The levels then hold the blocks' numbers, and
// each position of the last has a dense block of values, in which the last mode runs fastest.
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

func splitModes(t *Tensor, b *batch) {
	s, offsets := t.Format.Structure(), b.offsets()
	for mode := range t.Dims {
		for n, size := 0, s.Block(mode); size > 1 && n < len(offsets); n++ {
			block := floorDivide(b.coords[mode][n], size)
			offsets[n], b.coords[mode][n] = offsets[n]*size+b.coords[mode][n]-block*size, block
		}
	}
}

// floorDivide rounds down, since a relative coordinate may be negative.
func floorDivide(coordinate, size int64) int64 {
	switch {
	case coordinate < 0:
		return -1 - floorDivide(-1-coordinate, size)
	case coordinate < 1<<32: // a narrow division takes a third of the time
		return int64(uint32(coordinate) / uint32(size))
	}
	return coordinate / size
}

func joinModes(t *Tensor, b *batch) {
	s, offsets := t.Format.Structure(), b.offsets()
	for mode := range slices.Backward(t.Dims) {
		for n, size := 0, s.Block(mode); size > 1 && n < len(offsets); n++ {
			rest := floorDivide(offsets[n], size)
			b.coords[mode][n], offsets[n] = b.coords[mode][n]*size+offsets[n]-rest*size, rest
		}
	}
}
