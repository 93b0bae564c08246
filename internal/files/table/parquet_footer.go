package table

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The Parquet library holds over a kilobyte for each column of each row group, which for a
// wide or a long file is more than its pages take. So it is shown a few row groups at a time,
// in a footer that is put together from the real one.

// footer is a file's metadata, cut around its list of row groups.
type footer struct {
	data          *io.SectionReader // all that precedes the footer
	before, after []byte
	list          *io.SectionReader // the row groups
	count         int
}

// readFooter finds the list of row groups, and holds none of it.
func readFooter(r io.ReaderAt, size int64) (f *footer, err error) {
	whole, err := checkFooter(r, size)
	if err != nil {
		return nil, err
	}
	_, start, length := whole.Outer()
	f = &footer{data: io.NewSectionReader(r, 0, start)}
	list, first, end, err := f.locateGroups(newThriftStream(whole))
	if err != nil {
		return nil, fmt.Errorf("the footer is damaged: %w", err)
	}
	f.list = io.NewSectionReader(whole, first, end-first)
	if f.before, err = io.ReadAll(io.NewSectionReader(whole, 0, list)); err == nil {
		f.after, err = io.ReadAll(io.NewSectionReader(whole, end, length-end))
	}
	return f, err
}

// locateGroups returns where the list's header starts, where its elements do, and where they end.
func (f *footer) locateGroups(s *thriftStream) (list, first, end int64, _ error) {
	const rowGroups = 4
	for id := int16(0); ; {
		field, err := s.ReadField()
		if id += field.ID; !field.Delta {
			id = field.ID
		}
		switch list = s.offset(); {
		case err != nil:
		case field.Type == thrift.I32 || field.Type == thrift.I64:
			_, err = s.ReadInt64()
		case field.Type == thrift.BINARY:
			_, err = s.ReadBytes()
		case field.Type == thrift.LIST:
			if first, f.count, err = s.skipStructures(); id == rowGroups {
				return list, first, s.offset(), err
			}
		default:
			err = errors.New("it lists no row groups")
		}
		if err != nil {
			return 0, 0, 0, err
		}
	}
}

// groups returns a function that gives the row groups in turn, and then nil.
func (f *footer) groups() func() (*format.RowGroup, error) {
	s, left := newThriftStream(f.list), f.count
	return func() (*format.RowGroup, error) {
		if left--; left < 0 {
			return nil, nil
		}
		group := new(format.RowGroup)
		if err := thrift.NewDecoder(s.Reader).Decode(group); err != nil {
			return nil, fmt.Errorf("the footer is damaged: %w", err)
		}
		return group, nil
	}
}

// open returns the file as if it had only these row groups.
func (f *footer) open(groups []*format.RowGroup) (*parquet.File, error) {
	text := bytes.NewBuffer(bytes.Clone(f.before))
	w := new(thrift.CompactProtocol).NewWriter(text)
	err := w.WriteList(thrift.List{Size: int32(len(groups)), Type: thrift.STRUCT})
	for n := 0; err == nil && n < len(groups); n++ {
		groups[n].Ordinal = int16(n)
		err = thrift.NewEncoder(w).Encode(groups[n])
	}
	if err != nil {
		return nil, err
	}
	text.Write(f.after)
	end := append(binary.LittleEndian.AppendUint32(text.Bytes(), uint32(text.Len())), ParquetMagic...)
	return parquet.OpenFile(joined{f.data, bytes.NewReader(end)}, f.data.Size()+int64(len(end)),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(1<<16))
}

// joined is a file's data and then another footer. Nothing that is read spans the two.
type joined struct {
	data   *io.SectionReader
	footer *bytes.Reader
}

// ReadAt reads from either.
func (j joined) ReadAt(p []byte, offset int64) (int, error) {
	if offset < j.data.Size() {
		return j.data.ReadAt(p, offset)
	}
	return j.footer.ReadAt(p, offset-j.data.Size())
}

// thriftStream reads a section from its start, and knows how far it has come.
type thriftStream struct {
	thrift.Reader
	section  *io.SectionReader
	buffered *bufio.Reader
}

func newThriftStream(section *io.SectionReader) *thriftStream {
	own := io.NewSectionReader(section, 0, section.Size())
	buffered := bufio.NewReaderSize(own, int(min(section.Size(), 2<<10)))
	return &thriftStream{new(thrift.CompactProtocol).NewReader(buffered), own, buffered}
}

func (s *thriftStream) offset() int64 {
	fetched, _ := s.section.Seek(0, io.SeekCurrent)
	return fetched - int64(s.buffered.Buffered())
}

// skipStructures passes a list of them, and returns where the first starts and how many there are.
func (s *thriftStream) skipStructures() (first int64, count int, _ error) {
	list, err := s.ReadList()
	for first = s.offset(); err == nil && count < int(list.Size); count++ {
		err = thrift.NewDecoder(s.Reader).Decode(&struct{}{})
	}
	return first, count, err
}
