package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode"
)

// longestRecord bounds the memory that a quote which is never closed can take.
const longestRecord = 4 << 20

// blanks, as a separator, stands for any run of spaces and tabs.
const blanks = ' '

// records cuts delimited text into cells. Package csv does not serve: it allocates
// for every row, has no bound on one, does not end a line at a bare CR, and cannot
// trim the blanks around a quoted cell when tabs part the cells.
type records struct {
	path      string
	scanner   *bufio.Scanner
	separator byte
	keepEmpty bool // yield a row whose cells are all empty
	comment   bool // the record is a comment, and its one cell is the line
	cells     [][]byte
	unquoted  []byte
	line      int // on which the present record starts
	lines     int // consumed
}

func newRecords(path string, r io.Reader, separator byte) *records {
	rs := &records{path: path, scanner: bufio.NewScanner(r), separator: separator}
	rs.scanner.Buffer(make([]byte, 1<<16), longestRecord)
	rs.scanner.Split(rs.split)
	return rs
}

func (r *records) place() string { return fmt.Sprintf("%s:%d", r.path, r.line) }

// next moves to the next record that holds something.
func (r *records) next() (bool, error) {
	for r.scanner.Scan() {
		if r.keepEmpty || slices.ContainsFunc(r.cells, func(cell []byte) bool { return len(cell) > 0 }) {
			return true, nil
		}
	}
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return false, fmt.Errorf("%s: the row is longer than 4 MiB; is a quote left open?", r.place())
	case err != nil:
		return false, fmt.Errorf("%s: %w", r.place(), err)
	}
	return false, nil
}

// isBlank reports whether the record holds nothing, not even a pair of quotes.
func (r *records) isBlank() bool { return len(trim(r.scanner.Bytes())) == 0 }

var errOpenQuote = errors.New("a quote is never closed")

// split is a bufio.SplitFunc that leaves a record's cells in r.cells.
func (r *records) split(data []byte, atEOF bool) (int, []byte, error) {
	r.cells, r.unquoted, r.line = r.cells[:0], r.unquoted[:0], r.lines+1
	if len(data) == 0 {
		return 0, nil, nil
	}
	end, breaks := -1, 0
	if r.comment = isComment(data); r.comment {
		end = len(data) - len(bytes.TrimLeftFunc(data, func(c rune) bool { return c != '\n' && c != '\r' }))
		r.cells = append(r.cells, trim(data[:end]))
	}
	for end < 0 || end < len(data) && r.parts(data[end]) {
		cell, length, quoted := r.cell(data[end+1:])
		if length < 0 && atEOF {
			return 0, nil, errOpenQuote
		}
		if length < 0 {
			return 0, nil, nil
		}
		if quoted {
			breaks += bytes.Count(cell, []byte("\n"))
		}
		r.cells, end = append(r.cells, cell), end+1+length
	}
	if r.separator == blanks && !r.comment {
		r.dropRemark()
	}
	if end+1 >= len(data) && !atEOF {
		return 0, nil, nil // the record, or its CRLF, may go on
	}
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		end++
	}
	r.lines += 1 + breaks
	return min(end+1, len(data)), data[:end], nil
}

func (r *records) parts(c byte) bool { return c == r.separator || c == '\t' && r.separator == blanks }

// dropRemark ends cells that blanks part at a lone #, or before the blanks that end the line.
func (r *records) dropRemark() {
	if at := slices.IndexFunc(r.cells, func(cell []byte) bool { return string(cell) == "#" }); at >= 0 {
		r.cells = r.cells[:at]
	} else if last := len(r.cells) - 1; len(r.cells[last]) == 0 {
		r.cells = r.cells[:last]
	}
}

// isComment reports whether data starts with a comment or a code fence. A key such as #ff0000 is neither.
func isComment(data []byte) bool {
	if data[0] != '#' && data[0] != '%' {
		return bytes.HasPrefix(data, []byte("```"))
	}
	return len(data) == 1 || bytes.IndexByte([]byte(" #%\r\n"), data[1]) >= 0
}

// cell returns the cell that starts data, and its length there, which is negative if a quote is open.
func (r *records) cell(data []byte) (cell []byte, length int, quoted bool) {
	for r.separator == blanks && length < len(data) && r.parts(data[length]) {
		length++
	}
	length += r.cellEnd(data[length:])
	if cell = trim(data[:length]); len(cell) == 0 || cell[0] != '"' {
		return cell, length, false
	}
	start, at := len(r.unquoted), bytes.IndexByte(data, '"')+1
	for {
		run := bytes.IndexByte(data[at:], '"')
		if run < 0 {
			return nil, -1, true
		}
		r.unquoted = append(r.unquoted, data[at:at+run+1]...)
		if at += run + 1; at == len(data) || data[at] != '"' {
			break
		}
		at++
	}
	rest := r.cellEnd(data[at:])
	if len(trim(data[at:at+rest])) > 0 {
		return cell, length, false // the quote is part of the text, as in "Heat" (1995)
	}
	return trim(unmarked(r.unquoted[start:len(r.unquoted)-1], r.separator)), at + rest, true
}

func (r *records) cellEnd(data []byte) int {
	for n, c := range data {
		if r.parts(c) || c == '\n' || c == '\r' {
			return n
		}
	}
	return len(data)
}

// trim drops blanks, and the NULs that pad fixed-width exports.
func trim(cell []byte) []byte {
	if len(cell) > 0 && cell[0]-'!' < 0x5e && cell[len(cell)-1]-'!' < 0x5e {
		return cell
	}
	return bytes.TrimRightFunc(bytes.TrimSpace(cell), func(c rune) bool { return c == 0 || unicode.IsSpace(c) })
}

// needsQuotes reports whether a bare cell would not read back as it is.
func needsQuotes(cell []byte, separator byte) bool {
	return len(cell) == 0 || isComment(cell) || bytes.IndexByte(cell, separator) >= 0 || bytes.ContainsAny(cell, "\"\r\n")
}

// appendCell writes a label or a name, with the quotes and the mark that it needs.
func appendCell(line, cell []byte, separator byte) []byte {
	if looksMarked(cell) {
		cell = trim(cell) // as reading would; a last blank would make its apostrophe a mark
	}
	if IsFormula(cell) {
		cell = marked(cell, separator)
	} else if !needsQuotes(cell, separator) {
		return append(line, cell...)
	}
	return append(append(append(line, '"'), bytes.ReplaceAll(cell, []byte(`"`), []byte(`""`))...), '"')
}
