// Package files reads and writes tensors in the file formats that people have.
//
// A format is a row of one table. Its reader takes a [Source], which has undone any
// compression and text encoding, and returns a header and a way to get the entries.
// What is common to all formats happens once, above the rows: mirroring a triangle,
// changing the type, binding an n×1 matrix to a vector, and then either packing
// ([Read]) or passing batches on ([Scan]). A writer puts its bytes in an [Output],
// which appears under its name whole or not at all. It takes a whole tensor ([Write]),
// batches of entries ([Writer]), or a slab from each of several processes ([Pieces]).
package files

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/files/hdf5"
	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/storage"
)

// format is a file format. A function that it lacks is something that it cannot do.
type format struct {
	name       string
	extensions []string
	// detect recognises a file by its first bytes, whatever its name.
	detect func(head []byte) bool
	// resembles is detect for text whose name says nothing, or .tns, which many formats share.
	resembles func(head []byte) bool
	open      func(*Source) (*content, error)
	write     func(*sink, *storage.Tensor) error
	// stream starts a file that is written a batch at a time.
	stream func(*sink, Header, storage.Format) (stream, error)
	// lines describes a file that is a head and then a line an entry.
	lines func(Header) *listing
	// rows starts a table, which can hold labels in place of indices.
	rows func(io.Writer, table.Heading) table.Writer
	// holds reports whether write takes a tensor in a format that is not plain.
	holds func(*storage.Tensor) bool
	// members marks a format whose files hold tensors by name, as in cells.h5ad/layers/counts.
	members bool
	// text marks a format that other tools read with a fill of zero.
	text bool
}

// formats is searched in order, by content and then by extension. The last row
// serves where neither decides.
var formats []format

func init() { // a bundle's row looks at the table, so no initializer can list it
	formats = []format{
		{name: "NumPy", extensions: []string{".npy"}, detect: startsWith(npy.Magic), open: openArray, write: writeArray},
		{name: "sparse NumPy", extensions: []string{".npz"}, detect: startsWith("PK\x03\x04"), open: openArchive, write: writeArchive, holds: npy.Holds},
		{name: "Binsparse", extensions: []string{".bspnpy"}, open: openFolder, write: writeFolder, stream: streamFolder, holds: binsparse.Holds},
		{name: "HDF5", extensions: []string{".h5", ".hdf5"}, detect: startsWith(hdf5.Magic), open: openHDF5, members: true, write: writeHDF5, holds: binsparse.Holds},
		{name: "AnnData", extensions: []string{".h5ad"}, open: openHDF5, members: true},
		{name: "PNG", extensions: []string{".png"}, detect: startsWith(pngMagic), open: pngCodec.open},
		{name: "JPEG", extensions: []string{".jpg", ".jpeg"}, detect: startsWith(jpegMagic), open: jpegCodec.open},
		{name: "SuiteSparse bundle", extensions: []string{".tar", ".tgz"}, detect: isBundle, open: openBundle},
		{name: "Matrix Market", extensions: []string{".mtx", ".mm"}, detect: isMarket, open: openMarket, write: writeLines, stream: streamLines, lines: matrixLines, holds: marketHolds, text: true},
		{name: "Tensor Market", extensions: []string{".ttx"}, open: openMarket, write: writeLines, stream: streamLines, lines: tensorLines, text: true},
		{name: "CSV", extensions: []string{".csv"}, open: openRows, write: writeRows, stream: streamRows, rows: table.NewCSVWriter, text: true},
		{name: "TSV", extensions: []string{".tsv"}, open: openRows, write: writeRows, stream: streamRows, rows: table.NewTSVWriter, text: true},
		{name: "Parquet", extensions: []string{".parquet"}, detect: isParquet, open: openRows, write: writeRows, stream: streamRows, rows: table.NewParquetWriter, text: true},
		{name: "Rutherford-Boeing", extensions: []string{".rb"}, detect: isBoeing, open: openBoeing, write: writeBoeing, text: true},
		{name: "Harwell-Boeing", extensions: harwellExtensions(), open: openBoeing},
		{name: "LIBSVM", extensions: []string{".libsvm", ".svm", ".svmlight"}, resembles: resemblesLIBSVM, open: openLIBSVM},
		{name: "Tensor Toolbox", resembles: resemblesToolbox, open: openToolbox},
		{name: "FROSTT", extensions: []string{".tns"}, open: openTNS, write: writeLines, stream: streamLines, lines: tnsLines, text: true},
	}
}

func startsWith(magic string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }
}

// extensions returns, in lower case, a path's extension and that of its compression.
func extensions(path string) (own, compression string) {
	name := strings.ToLower(filepath.Base(path))
	if last := filepath.Ext(name); slices.ContainsFunc(codecs, func(c codec) bool { return c.extension == last }) {
		name, compression = strings.TrimSuffix(name, last), last
	}
	return filepath.Ext(name), compression
}

func byExtension(extension string) *format {
	for n := range formats {
		if slices.Contains(formats[n].extensions, extension) {
			return &formats[n]
		}
	}
	return nil
}

// inputFormat picks the format to read a source in.
func inputFormat(s *Source) *format {
	if s.folder {
		return byExtension(".bspnpy")
	}
	head := s.head()
	for n, f := range formats {
		if f.detect != nil && f.detect(head) {
			return &formats[n]
		}
	}
	extension, _ := extensions(s.path)
	last := &formats[len(formats)-1]
	named := cmp.Or(byExtension(extension), last)
	for n, f := range formats {
		if named == last && f.resembles != nil && f.resembles(head) {
			return &formats[n]
		}
	}
	return named
}

// outputFormat picks the format to write a path in.
func outputFormat(path string) (*format, error) {
	extension, compression := extensions(path)
	f := byExtension(extension)
	if extension == "" && IsStream(path) {
		f = &formats[len(formats)-1]
	}
	var known []string
	for _, row := range formats {
		if row.write != nil {
			known = append(known, row.extensions[0])
		}
	}
	switch {
	case f == nil:
		return nil, fmt.Errorf("%s: the name must end in one of %s%s", path, strings.Join(known, " "), suggest.Hint(extension, known))
	case f.write == nil:
		return nil, fmt.Errorf("%s: %s files are only read; write one of %s", path, f.name, strings.Join(known, " "))
	case compression != "" && codecFor(compression).compress == nil:
		return nil, fmt.Errorf("%s: %s files are not written; use .gz or .zst", path, compression)
	}
	return f, nil
}

// CheckOutput tells, before any work is done, whether a path names a format that can be written.
func CheckOutput(path string) error {
	_, err := outputFormat(path)
	return err
}
