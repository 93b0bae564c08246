package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// headSize is how much of a file its format is told from.
const headSize = 4 << 10

// Source is an open file's content: decompressed and, if it is text, in UTF-8
// without a byte-order mark. Reading stops when the context ends.
type Source struct {
	Name string // for messages

	ctx     context.Context
	env     storage.Env
	options ScanOptions
	path    string
	regular string // the path, if it is a file that can be opened again
	member  string // what followed the file in the path that was asked for
	folder  bool
	reader  *bufio.Reader
	plain   *io.SectionReader // the same bytes, if they lie in a file as they are
	checked io.Reader         // compressed data, whose checksum comes at its end
	closers []func()
}

// OpenSource opens a file, or standard input for "-".
func OpenSource(ctx context.Context, env storage.Env, path string, options ReadOptions) (*Source, error) {
	s := &Source{Name: path, ctx: ctx, env: env, options: ScanOptions{ReadOptions: options}, path: path}
	if err := s.open(); err != nil {
		s.Close()
		return nil, s.blame(err)
	}
	return s, nil
}

func (s *Source) open() error {
	switch {
	case isStandard(s.path) && s.options.Input != nil:
		s.Name = "input"
		return s.start(s.options.Input)
	case isStandard(s.path):
		s.Name = "standard input"
		return s.start(os.Stdin)
	}
	file, err := os.Open(s.path)
	if errors.Is(err, syscall.ENOTDIR) {
		return s.openMember(err)
	}
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { file.Close() })
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if s.folder = info.IsDir(); s.folder {
		s.reader = bufio.NewReaderSize(file, 0)
		return nil
	}
	if info.Mode().IsRegular() {
		s.plain, s.regular = io.NewSectionReader(file, 0, info.Size()), s.path
	}
	return s.start(file)
}

// openMember opens the file that the path runs through, if its format has members. Otherwise it returns refusal.
func (s *Source) openMember(refusal error) error {
	if s.path, s.member = cutMember(s.path); s.member == "" || s.open() != nil || !inputFormat(s).members {
		return refusal
	}
	return nil
}

// cutMember splits a path that goes on beyond a file, as cells.h5ad/layers/counts does.
func cutMember(path string) (file, member string) {
	for file = path; strings.Contains(file, "/"); {
		file = file[:strings.LastIndex(file, "/")]
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return file, strings.Trim(path[len(file):], "/")
		}
	}
	return path, ""
}

// start makes r the source's bytes, and undoes their compression and encoding.
func (s *Source) start(r io.Reader) error {
	s.reader = bufio.NewReaderSize(r, headSize)
	head, err := s.reader.Peek(8)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if n := slices.IndexFunc(codecs, func(c codec) bool { return startsWith(c.magic)(head) }); n >= 0 {
		if err := s.expand(codecs[n]); err != nil {
			return err
		}
	}
	s.decode()
	if _, err := s.reader.Peek(headSize); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (s *Source) expand(c codec) error {
	if c.expand == nil {
		return fmt.Errorf("%s compression is not read; expand the file, or use gzip, zstd or bzip2", c.name)
	}
	r, err := c.expand(bufio.NewReaderSize(s.reader, 32<<10))
	if err != nil {
		return damaged(c.name, err)
	}
	s.closers = append(s.closers, func() { r.Close() })
	s.filter(expanded{r, c.name})
	if s.checked == nil {
		s.checked = s.reader
	}
	return nil
}

func (s *Source) filter(r io.Reader) { s.reader, s.plain = bufio.NewReaderSize(r, headSize), nil }

// encodings tells text by its byte-order mark or, where a ? stands for any ASCII
// character, by the zeros between its first ones.
var encodings = []struct {
	start    string
	encoding encoding.Encoding
}{
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.UseBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	{"?\x00?\x00", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\x00?\x00?", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

func (s *Source) decode() {
	const mark = "\ufeff"
	head, _ := s.reader.Peek(4) // a failure recurs at the next read
	if startsWith(mark)(head) {
		if _, _ = s.reader.Discard(len(mark)); s.plain != nil {
			s.plain = io.NewSectionReader(s.plain, int64(len(mark)), s.plain.Size()-int64(len(mark)))
		}
		return
	}
	for _, e := range encodings {
		if slices.EqualFunc(head[:min(len(head), len(e.start))], []byte(e.start), func(c, want byte) bool {
			return c == want || want == '?' && c > 0 && c < 0x80
		}) {
			s.filter(e.encoding.NewDecoder().Reader(s.reader))
			return
		}
	}
}

func (s *Source) head() []byte {
	head, _ := s.reader.Peek(headSize) // start has seen it succeed
	return head
}

func (s *Source) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.reader.Read(p[:min(len(p), 16<<20)])
}

// present returns how many bytes are known to exist.
func (s *Source) present() int64 {
	if s.plain == nil {
		return 0
	}
	return s.plain.Size()
}

// Whole gives access to the content at any offset, holding it in memory if it must.
// Nothing may have been read yet.
func (s *Source) Whole() (r io.ReaderAt, size int64, err error) {
	if s.plain != nil {
		return s.plain, s.plain.Size(), nil
	}
	var held []byte
	for n := 0; err == nil; size += int64(n) {
		if size == int64(len(held)) {
			if held, err = memory.Grow(s.env.Budget, held, size+size/2+headSize); err != nil {
				return nil, 0, err
			}
		}
		n, err = s.Read(held[size:])
	}
	s.closers = append(s.closers, func() { memory.Free(s.env.Budget, held) })
	if !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	return bytes.NewReader(held[:size]), size, nil
}

// finish reads compressed data to its end, where damage shows.
func (s *Source) finish() error {
	for s.checked != nil {
		if _, err := io.CopyN(io.Discard, s.checked, 1<<20); errors.Is(err, io.EOF) {
			break
		} else if err = cmp.Or(err, s.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the file.
func (s *Source) Close() {
	for _, release := range slices.Backward(s.closers) {
		release()
	}
	s.closers = nil
}

func (s *Source) warn(format string, args ...any) {
	if s.options.Warn != nil {
		s.options.Warn(s.Name + ": " + fmt.Sprintf(format, args...))
	}
}

// blame makes an error name the file, unless it does.
func (s *Source) blame(err error) error {
	var atLine *text.Error
	var atPath *fs.PathError
	if err == nil || errors.As(err, &atLine) || errors.As(err, &atPath) || strings.HasPrefix(err.Error(), s.Name+":") {
		return err
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}
