package convert

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// batchSize is the most entries in a block of a spool, and in a batch between two stages.
const batchSize = table.BatchRows

// A stream passes batches of entries to emit, which may change them and must not keep them.
type stream func(emit func(*storage.Entries) error) error

// newBatch returns room for batchSize entries with 64-bit coordinates.
func newBatch(order int, t scalar.Type) *storage.Entries {
	e := &storage.Entries{Values: storage.Array{Type: t, Bytes: make([]byte, batchSize*t.Size())}}
	for range order {
		e.Coords = append(e.Coords, storage.ArrayOf(make([]int64, batchSize)))
	}
	return e
}

// batches streams entries in memory as batches with 64-bit coordinates.
func batches(e, buffer *storage.Entries) stream {
	return func(emit func(*storage.Entries) error) error {
		for begin := 0; begin < e.Len(); begin += batchSize {
			part := e.Slice(begin, min(begin+batchSize, e.Len()))
			for mode, coords := range part.Coords {
				part.Coords[mode] = buffer.Coords[mode].Slice(0, part.Len())
				part.Coords[mode].CopyIndices(coords)
			}
			if err := emit(part); err != nil {
				return err
			}
		}
		return nil
	}
}

// writeSpool writes a stream of batches to a scratch file, and returns the number of
// entries. A block is a count, then for each mode a width and the coordinates in as
// few bytes as all of them fit, then the values.
func writeSpool(path string, source stream) (count int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out, narrow := bufio.NewWriterSize(file, 1<<16), storage.ArrayOf(make([]int32, batchSize))
	err = source(func(batch *storage.Entries) error {
		count += int64(batch.Len())
		// A bufio.Writer keeps its first error, so the last write reports it.
		_, _ = out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(batch.Len())))
		for _, coords := range batch.Coords {
			if narrow.CopyIndices(coords) {
				coords = narrow.Slice(0, batch.Len())
			}
			_ = out.WriteByte(byte(coords.Type.Size()))
			_, _ = out.Write(coords.Bytes)
		}
		_, err := out.Write(batch.Values.Bytes)
		return err
	})
	return count, cmp.Or(err, out.Flush(), file.Close())
}

// spoolReader reads a spool a block at a time.
type spoolReader struct {
	file   *os.File
	in     *bufio.Reader
	buffer *storage.Entries
	narrow storage.Array
}

// readerBytes returns the memory that a spoolReader takes.
func readerBytes(order int, t scalar.Type) int64 { return int64(batchSize*(8*order+t.Size()+4) + 4096) }

func openSpool(path string, order int, t scalar.Type) (*spoolReader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &spoolReader{file, bufio.NewReader(file), newBatch(order, t), storage.ArrayOf(make([]int32, batchSize))}, nil
}

// next returns the next batch that has entries, or nil at the end.
func (r *spoolReader) next() (*storage.Entries, error) {
	for {
		count, err := binary.ReadUvarint(r.in)
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		batch := r.buffer.Slice(0, int(min(count, batchSize)))
		if err = cmp.Or(err, r.read(batch)); err != nil {
			return nil, fmt.Errorf("%s: %w", r.file.Name(), err)
		}
		if count > 0 {
			return batch, nil
		}
	}
}

func (r *spoolReader) read(batch *storage.Entries) error {
	for _, coords := range batch.Coords {
		width, err := r.in.ReadByte()
		if err != nil {
			return err
		}
		stored := coords
		if width == 4 {
			stored = r.narrow.Slice(0, batch.Len())
		}
		if _, err := io.ReadFull(r.in, stored.Bytes); err != nil {
			return err
		}
		coords.CopyIndices(stored)
	}
	_, err := io.ReadFull(r.in, batch.Values.Bytes)
	return err
}

// readSpool streams a scratch file.
func readSpool(path string, order int, t scalar.Type) stream {
	return func(emit func(*storage.Entries) error) error {
		r, err := openSpool(path, order, t)
		if err != nil {
			return err
		}
		defer r.file.Close()
		for {
			batch, err := r.next()
			if batch == nil {
				return err
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
	}
}
