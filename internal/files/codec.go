package files

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// codec is a kind of compression. One without functions is known only to be refused by name.
type codec struct {
	name, extension, magic string
	expand                 func(io.Reader) (io.ReadCloser, error)
	compress               func(io.Writer) (io.WriteCloser, error)
}

var codecs = []codec{
	{
		name: "gzip", extension: ".gz", magic: "\x1f\x8b",
		expand:   func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		compress: func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	{
		name: "zstd", extension: ".zst", magic: "\x28\xb5\x2f\xfd",
		expand: func(r io.Reader) (io.ReadCloser, error) {
			decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return decoder.IOReadCloser(), nil
		},
		compress: func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithZeroFrames(true)) },
	},
	{
		name: "bzip2", extension: ".bz2", magic: "BZh",
		expand: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil },
	},
	{name: "xz", extension: ".xz", magic: "\xfd7zXZ"},
}

// codecFor returns the codec of an extension that one has.
func codecFor(extension string) codec {
	return codecs[slices.IndexFunc(codecs, func(c codec) bool { return c.extension == extension })]
}

// expanded words a decompressor's errors. It hides their kind too: a reader above
// would take io.ErrUnexpectedEOF for the end of its own data.
type expanded struct {
	io.Reader
	codec string
}

func (e expanded) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(e.codec, err)
	}
	return n, err
}

func damaged(codec string, err error) error {
	return fmt.Errorf("the %s data is damaged or cut short: %s", codec, err.Error())
}
