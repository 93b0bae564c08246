// Package text reads and writes lists of entries, a line each, as Matrix Market and
// .tns files hold them.
//
// A header is read a line at a time. The body is cut into blocks of whole lines,
// which are parsed at once and delivered in order. Each line is first tried by a
// parser that knows only the plainest spelling and gives no reasons; whatever that
// one declines goes to a careful one, which knows what editors and spreadsheets do
// to a file and words the errors. So tolerance costs a clean file nothing.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// longestLine bounds what a file that is no text can make a reader hold.
const longestLine = 1 << 20

// Error is a fault at a line of a file.
type Error struct {
	Name string
	Line int64
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Name, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

var errLongLine = errors.New("expected a line of text, found over 1 MiB without a line end")

// Reader reads UTF-8 text whose lines end in LF, CRLF or CR.
type Reader struct {
	// OnComment, if set, is told of each comment that Next and Peek pass.
	OnComment func(comment string)

	name    string
	source  io.Reader
	space   []byte // holds pending
	pending []byte // read from the source, and not yet consumed
	err     error  // what ended the source
	line    int64  // lines consumed
	offset  int64  // bytes consumed
	// skipped counts the lines that Share passed over, which only an error needs.
	skipped func() int64
}

// NewReader returns a reader whose errors call the text name.
func NewReader(name string, source io.Reader) *Reader { return &Reader{name: name, source: source} }

// Errorf returns an error at the line last read.
func (r *Reader) Errorf(format string, args ...any) error {
	return r.errorAt(max(r.line, 1), fmt.Errorf(format, args...))
}

// LineNumber returns that of the line last read.
func (r *Reader) LineNumber() int64 { return r.line }

func (r *Reader) errorAt(line int64, err error) error {
	if r.skipped != nil {
		line += r.skipped()
	}
	return &Error{r.name, line, err}
}

// read appends to block until it is full or the source ends.
func (r *Reader) read(block []byte, full int) []byte {
	for len(block) < full && r.err == nil {
		var n int
		n, r.err = r.source.Read(block[len(block):full])
		block = block[:len(block)+n]
	}
	return block
}

// more reads further ahead.
func (r *Reader) more() {
	full := 2*len(r.pending) + 16<<10
	r.space = slices.Grow(append(r.space[:0], r.pending...), full-len(r.pending))
	r.pending = r.read(r.space, full)
}

// drained reports whether the source has no more to give.
func (r *Reader) drained() bool { return r.err != nil }

// failure returns what kept the source from being read to its end.
func (r *Reader) failure() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

// cutLine splits text after its first line.
func cutLine(text []byte) (line, rest []byte) {
	for n, c := range text {
		if c == '\n' || c == '\r' {
			if rest = text[n+1:]; c == '\r' && len(rest) > 0 && rest[0] == '\n' {
				rest = rest[1:]
			}
			return text[:n], rest
		}
	}
	return text, nil
}

// lookAt returns the line that starts so far into the pending text, and where the next starts.
func (r *Reader) lookAt(start int) (line []byte, next int, err error) {
	for {
		line, rest := cutLine(r.pending[start:])
		switch {
		case len(rest) == 0 && r.failure() != nil:
			return nil, 0, r.err
		case len(r.pending) == start && r.drained():
			return nil, 0, io.EOF
		case len(rest) > 0 || r.drained():
			return line, len(r.pending) - len(rest), nil
		case len(line) > longestLine:
			return nil, 0, &Error{r.name, r.line + 1, errLongLine}
		}
		r.more()
	}
}

func (r *Reader) consume(length int) {
	r.pending, r.line, r.offset = r.pending[length:], r.line+1, r.offset+int64(length)
}

// Line returns the next line without its end, valid until the next call, or io.EOF.
func (r *Reader) Line() ([]byte, error) {
	line, next, err := r.lookAt(0)
	if err == nil {
		r.consume(next)
	}
	return line, err
}

// skipComments moves to the next line that has fields, or to the end.
func (r *Reader) skipComments() {
	for {
		line, next, err := r.lookAt(0)
		if err != nil || len(Fields(string(line))) > 0 {
			return
		}
		if r.consume(next); r.OnComment != nil {
			r.OnComment(strings.TrimSpace(string(line)))
		}
	}
}

// Next returns the fields of the next line that has any, or io.EOF.
func (r *Reader) Next() ([]string, error) {
	r.skipComments()
	line, err := r.Line()
	return Fields(string(line)), err
}

// Peek returns the fields of up to count lines that Next would, and the bytes that they span.
func (r *Reader) Peek(count int) (rows [][]string, span int) {
	r.skipComments()
	for len(rows) < count && span < longestLine {
		line, next, err := r.lookAt(span)
		if err != nil {
			break // whoever reads on will meet it
		}
		if fields := Fields(string(line)); len(fields) > 0 {
			rows = append(rows, fields)
		}
		span = next
	}
	return rows, span
}

// Share limits r to part k of n of its remaining lines. The file holds the same text
// as r's source, from the source's first byte on.
func (r *Reader) Share(file *io.SectionReader, k, n int) {
	body, length := r.offset, file.Size()-r.offset
	boundary := func(part int) int64 {
		at := body + length/int64(n)*int64(part)
		switch {
		case part == n:
			return file.Size()
		case at == body:
			return body
		}
		rest := NewReader(r.name, io.NewSectionReader(file, at-1, file.Size()))
		_, _ = rest.Line() // a failure is met again by the share that holds it
		return at - 1 + rest.offset
	}
	begin, end := boundary(k), boundary(k+1)
	r.source, r.pending, r.err = io.NewSectionReader(file, begin, end-begin), nil, nil
	r.skipped = func() int64 {
		before := NewReader(r.name, io.NewSectionReader(file, body, begin-body))
		for err := error(nil); err == nil; {
			_, err = before.Line()
		}
		return before.line
	}
}

// block returns about size bytes of whole lines, in an earlier block's memory if that
// has the room. They end in LF, and have padding beyond it. At the end it returns none.
func (r *Reader) block(block []byte, size int) ([]byte, error) {
	for block = append(block[:0], r.pending...); ; {
		if r.err == nil {
			block = r.read(slices.Grow(block, size+1+padding), len(block)+size)
		}
		end := len(block)
		if r.err == nil {
			// A CR that comes last may be half of a CRLF.
			if end = bytes.LastIndexByte(block, '\n') + 1; end == 0 {
				end = bytes.LastIndexByte(block[:len(block)-1], '\r') + 1
			}
		}
		switch {
		case r.failure() != nil:
			return nil, r.err
		case end == 0 && len(block) > longestLine:
			return nil, errLongLine
		case end > 0 || r.err != nil:
			r.space = append(r.space[:0], block[end:]...)
			r.pending, block = r.space, slices.Grow(block[:end], 1+padding)
			if end > 0 && block[end-1] != '\n' {
				block = append(block, '\n')
			}
			return block, nil
		}
	}
}
