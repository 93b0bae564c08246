package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The Parquet library allocates whatever a footer or a page's header claims, so
// this file holds those claims against the data first. Nothing bounds what a page
// expands to, so that is held against the memory allowed.

// ParquetMagic starts and ends every Parquet file.
const ParquetMagic = "PAR1"

// decodeThrift reads a structure, skipping without allocation the fields that T lacks, and returns its length.
func decodeThrift[T any](section *io.SectionReader, into *T) (int64, error) {
	s := newThriftStream(section)
	err := thrift.NewDecoder(s.Reader).Decode(into)
	return s.offset(), err
}

// checkFooter returns the footer, having made sure that each list in it has the elements that it claims.
func checkFooter(r io.ReaderAt, size int64) (*io.SectionReader, error) {
	var trailer [8]byte
	_, _ = r.ReadAt(trailer[:], max(size-8, 0)) // a short file lacks the magic
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	if string(trailer[4:]) != ParquetMagic || length > size-8 {
		return nil, errors.New("expected the footer of a Parquet file at the end; is the file cut short?")
	}
	whole := io.NewSectionReader(r, size-8-length, length)
	if _, err := decodeThrift(whole, &struct{}{}); err != nil {
		return nil, fmt.Errorf("the footer is damaged: %w", err)
	}
	return whole, nil
}

// pageClaims is the part of a format.PageHeader that sizes allocations.
type pageClaims struct {
	Unpacked   int32      `thrift:"2,required"`
	Packed     int32      `thrift:"3,required"`
	Data       valueCount `thrift:"5,optional"`
	Dictionary valueCount `thrift:"7,optional"`
	DataV2     valueCount `thrift:"8,optional"`
}

type valueCount struct {
	Values int32 `thrift:"1,required"`
}

// checkPages returns the memory that reading a chunk takes.
func checkPages(file *io.SectionReader, chunk format.ColumnMetaData) (int64, error) {
	const bytesAValue = 8
	at := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 {
		at = chunk.DictionaryPageOffset
	}
	if at < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > file.Size()-at {
		return 0, errors.New("its pages lie outside the file")
	}
	var dictionary, largest int64
	for end := at + chunk.TotalCompressedSize; at < end; {
		var page pageClaims
		length, err := decodeThrift(io.NewSectionReader(file, at, end-at), &page)
		if err != nil {
			return 0, fmt.Errorf("a page's header is damaged: %w", err)
		}
		packed, unpacked := int64(page.Packed), int64(page.Unpacked)
		if at += length + packed; packed < 0 || unpacked < 0 || at > end {
			return 0, errors.New("a page claims more bytes than the file has")
		}
		if page.Dictionary.Values > 0 {
			dictionary = max(dictionary, packed+unpacked+bytesAValue*int64(page.Dictionary.Values))
		}
		if values := int64(max(page.Data.Values, page.DataV2.Values)); values > 0 {
			largest = max(largest, packed+unpacked+bytesAValue*values)
		}
	}
	return dictionary + largest, nil
}
