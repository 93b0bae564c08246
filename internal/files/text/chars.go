package text

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// This file holds what the quick parser is made of. Nearly all of it is small enough to be
// inlined, since a call would cost as much as the work.

// padding is how far past a block's last line the quick parser may look.
const padding = 16

// chars is a block of lines that is read without checks of bounds, which would take a third of
// the time. That is safe because the block ends in LF, which stops every loop, and then padding.
type chars struct{ first unsafe.Pointer }

func charsOf(block []byte) chars {
	if len(block) > 0 && (block[len(block)-1] != '\n' || cap(block)-len(block) < padding) {
		panic("text: a block lacks its line end or its padding")
	}
	return chars{unsafe.Pointer(unsafe.SliceData(block))}
}

func (c chars) char(at int) byte { return *(*byte)(unsafe.Add(c.first, at)) }

// field returns characters without copying them.
func (c chars) field(begin, end int) string {
	return unsafe.String((*byte)(unsafe.Add(c.first, begin)), end-begin)
}

func (c chars) skipBlanks(at int) int {
	for c.char(at) == ' ' || c.char(at) == '\t' {
		at++
	}
	return at
}

// nextLine returns where the next line starts if one ends here, or else 0.
func (c chars) nextLine(at int) int {
	switch {
	case c.char(at) == '\n':
		return at + 1
	case c.char(at) != '\r':
		return 0
	case c.char(at+1) == '\n':
		return at + 2
	}
	return at + 1
}

// digits extends n by the digits from at on, and returns where they end. The number wraps if it is too long.
func (c chars) digits(at int, n uint64) (uint64, int) {
	for ; c.char(at)-'0' < 10; at++ {
		n = 10*n + uint64(c.char(at)-'0')
	}
	return n, at
}

// eight is so many characters, the first lowest, in which each digit has become its value.
type eight uint64

const eachByte = 0x0101010101010101

func (c chars) eight(at int) eight {
	return eight(binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(c.first, at))[:])) ^ '0'*eachByte
}

// others has a bit in the first byte that is no digit, if there is one, and in none before it.
func (e eight) others() uint64 { return uint64((e + 0x76*eachByte | e) & (0x80 * eachByte)) }

// digits counts those that e starts with.
func (e eight) digits() int { return bits.TrailingZeros64(e.others()) / 8 }

// number returns what the first count digits spell.
func (e eight) number(count int) uint64 { return (e * raised[count&15]).whole() }

// raised holds the factors that move so many digits to the end, and drop the rest.
var raised = [16]eight{0, 1 << 56, 1 << 48, 1 << 40, 1 << 32, 1 << 24, 1 << 16, 1 << 8, 1}

// whole returns what eight digits spell. Each product joins neighbours: into pairs, fours and all.
func (e eight) whole() uint64 {
	e = e * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	e = e * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return uint64(e * (10000<<32 + 1) >> 32)
}
