package text

import (
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
	"strconv"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// appendEntries writes a line an entry: its indices, from 1, and its value.
func appendEntries(lines []byte, e *storage.Entries) []byte {
	if e.Values.Type == 0 {
		return appendPattern(lines, e.Coords[0], e.Coords[1])
	}
	var floats []float64
	if e.Values.Type == scalar.Float64 {
		floats = storage.View[float64](e.Values)
	}
	for n := range e.Len() {
		for mode := range e.Coords {
			lines = append(appendIndex(lines, uint64(e.Coords[mode].Int(n))+1), ' ')
		}
		if floats != nil {
			lines = scalar.AppendFloat(lines, floats[n], 64)
		} else {
			lines = e.Values.At(n).Append(lines)
		}
		lines = append(lines, '\n')
	}
	return lines
}

// appendPattern writes the lines of a matrix whose entries have no values.
func appendPattern(lines []byte, rows, columns storage.Array) []byte {
	for n := range rows.Len() {
		lines = append(appendIndex(lines, uint64(rows.Int(n))+1), ' ')
		lines = append(appendIndex(lines, uint64(columns.Int(n))+1), '\n')
	}
	return lines
}

// appendIndex writes a positive number, making up to eight digits at once.
func appendIndex(lines []byte, index uint64) []byte {
	if index >= 1e8 {
		return strconv.AppendUint(lines, index, 10)
	}
	// Each step halves the lanes, and divides within them by multiplying.
	word := index/1e4 | index%1e4<<32
	high := word * 10486 >> 20 & 0x0000007f0000007f
	word = high | (word-100*high)<<16
	high = word * 103 >> 10 & 0x000f000f000f000f
	word = high | (word-10*high)<<8
	zeros, at := bits.TrailingZeros64(word)/8, len(lines)
	lines = slices.Grow(lines, 8)[:at+8]
	binary.LittleEndian.PutUint64(lines[at:], (word|0x3030303030303030)>>(8*zeros))
	return lines[:at+8-zeros]
}

// WriteEntries writes count entries, spelling several pieces of them at once. Each
// worker calls start for a function that gives it the entries [begin, end).
func WriteEntries(w io.Writer, threads, count int, start func() func(begin, end int) *storage.Entries) error {
	const piece = 8 << 10
	taken := 0
	return parallel.Pipeline(max(1, min(threads, count/piece)), func() parallel.Stages {
		var begin, end int
		var lines []byte
		entries := start()
		return parallel.Stages{
			Take: func() bool {
				begin, end = taken, min(taken+piece, count)
				taken = end
				return begin < end
			},
			Work: func() { lines = appendEntries(lines[:0], entries(begin, end)) },
			Give: func() error {
				_, err := w.Write(lines)
				return err
			},
		}
	})
}
