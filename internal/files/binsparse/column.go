package binsparse

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"

	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// column is an array being written, whose length is known only at the end.
type column struct {
	file  *os.File
	out   *bufio.Writer
	t     scalar.Type
	count int64
}

func createColumn(folder, name string, t scalar.Type) (*column, error) {
	file, err := os.Create(filepath.Join(folder, name+".npy"))
	if err != nil {
		return nil, err
	}
	c := &column{file: file, out: bufio.NewWriterSize(file, 64<<10), t: t}
	_, err = c.out.Write(c.header())
	return c, err
}

// header spells a complex array as its parts, and a bool as a byte, as Binsparse asks.
func (c *column) header() []byte {
	t := c.t.Real()
	if t == scalar.Bool {
		t = scalar.Uint8
	}
	return npy.NewHeader(t, c.count*int64(c.t.Size()/t.Size())).Bytes()
}

// append adds elements of the column's type. A failure is kept for close.
func (c *column) append(elements []byte) {
	_, _ = c.out.Write(elements)
	c.count += int64(len(elements) / c.t.Size())
}

// appendIndex adds one position or coordinate.
func (c *column) appendIndex(index int64) {
	bytes := binary.LittleEndian.AppendUint64(c.out.AvailableBuffer(), uint64(index))
	_, _ = c.out.Write(bytes[:c.t.Size()])
	c.count++
}

// appendArray adds values, or indices of either width with shift added to each. It stops
// early after a failure or once ctx ends, which the caller must look for.
func (c *column) appendArray(ctx context.Context, a storage.Array, shift int64) {
	const piece = 8 << 20
	for bytes := range slices.Chunk(a.Bytes, piece) {
		if cmp.Or(ctx.Err(), c.failure()) != nil {
			return
		}
		if a.Type == c.t && shift == 0 {
			c.append(bytes)
			continue
		}
		for n, part := 0, (storage.Array{Type: a.Type, Bytes: bytes}); n < part.Len(); n++ {
			c.appendIndex(part.Int(n) + shift)
		}
	}
}

// failure returns the error that an earlier write met.
func (c *column) failure() error {
	_, err := c.out.Write(nil)
	return err
}

func (c *column) close() error {
	err := c.out.Flush()
	if err == nil {
		_, err = c.file.WriteAt(c.header(), 0)
	}
	return cmp.Or(err, c.file.Close())
}
