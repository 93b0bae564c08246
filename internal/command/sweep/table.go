package sweep

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Table is a sweep's CSV. Each row is written whole as soon as it is known, and
// under a lock, so that shards may share a file and a kill loses only the work in hand.
//
// Cells go under their columns by name. A table that lacks some gains them at its right.
type Table struct {
	out     io.Writer
	file    *os.File // nil if the table is only a stream
	heading []string
	regular bool // the rows can be read back from the file
	retains bool // otherwise, they are kept in written
	written []Record
}

// Stream starts a table that cannot be resumed.
func Stream(out io.Writer, heading []string) (*Table, error) {
	t := &Table{out: out, heading: heading}
	return t, t.write(heading)
}

// Create starts a table at path, in place of whatever is there.
func Create(path string, heading []string) (*Table, error) {
	t, _, err := open(path, os.O_TRUNC, heading, nil)
	return t, err
}

// Open goes on with the table at path, or starts one, and returns the rows that stay in it:
// those that are not stale, or all if that is nil.
func Open(path string, heading []string, stale func(Record) bool) (*Table, Kept, error) {
	return open(path, 0, heading, stale)
}

func open(path string, mode int, heading []string, stale func(Record) bool) (*Table, Kept, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND|mode, 0o666)
	if err != nil {
		return nil, nil, err
	}
	t := &Table{out: file, file: file, heading: heading}
	unlock := t.lock()
	kept, err := t.recover(stale)
	if unlock(); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return t, kept, nil
}

// IsTable reports whether a file is a sweep's table, or as much of one as a kill has left.
func IsTable(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1<<10))
	return err == nil && startsTable(start)
}

// byteOrderMark starts a table that a spreadsheet has saved.
var byteOrderMark = []byte("\ufeff")

func startsTable(text []byte) bool {
	body, first := bytes.TrimPrefix(text, byteOrderMark), bytes.TrimSpace(encode(firstColumns))
	return bytes.HasPrefix(body, first) || bytes.HasPrefix(first, body)
}

// recover leaves the file with all the columns and the whole rows that are to stay, and returns those.
func (t *Table) recover(stale func(Record) bool) (Kept, error) {
	info, err := t.file.Stat()
	if t.regular = err == nil && info.Mode().IsRegular(); err != nil || info.Size() == 0 {
		return nil, errors.Join(err, t.write(t.heading))
	}
	old, err := t.read()
	if err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Clone(t.heading), func(column string) bool { return slices.Contains(old.heading, column) })
	t.heading = slices.Concat(old.heading, missing)
	var kept Kept
	lines := [][]string{t.heading}
	for n, r := range old.records() {
		if stale == nil || !stale(r) {
			kept, lines = append(kept, r), append(lines, append(old.rows[n], make([]string, len(missing))...))
		}
	}
	if len(kept) == len(old.rows) && len(missing) == 0 {
		return kept, t.file.Truncate(old.size)
	}
	return kept, errors.Join(t.file.Truncate(0), t.write(lines...))
}

// sheet is what a table's file holds.
type sheet struct {
	heading []string
	rows    [][]string
	size    int64 // where the last whole row ends
}

func (s sheet) records() (records []Record) {
	for _, row := range s.rows {
		r := Record{}
		for n, column := range s.heading {
			r[column] = row[n]
		}
		records = append(records, r)
	}
	return records
}

// fromStart reads the file without moving its position.
func (t *Table) fromStart() io.Reader { return io.NewSectionReader(t.file, 0, math.MaxInt64) }

func (t *Table) read() (sheet, error) {
	text, err := io.ReadAll(t.fromStart())
	if err != nil {
		return sheet{}, err
	}
	return parseSheet(text)
}

var errNoTable = errors.New("it is not a sweep's table, so it cannot be added to")

// parseSheet lets only the last row be cut short; it refuses any other damage, and a file that is no such table.
func parseSheet(text []byte) (s sheet, err error) {
	if !startsTable(text) {
		return s, errNoTable
	}
	body := bytes.TrimPrefix(text, byteOrderMark)
	lines := body[:bytes.LastIndexByte(body, '\n')+1]
	reader := csv.NewReader(bytes.NewReader(lines))
	for {
		row, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, csv.ErrQuote) && reader.InputOffset() == int64(len(lines)):
			return s, nil
		case err != nil:
			return s, err
		case s.heading != nil:
			s.rows = append(s.rows, row)
		case !slices.Equal(row[:min(len(row), len(firstColumns))], firstColumns):
			return s, errNoTable
		default:
			s.heading = row
		}
		s.size = reader.InputOffset() + int64(len(text)-len(body))
	}
}

// Append adds a row.
func (t *Table) Append(row Row) error {
	defer t.lock()()
	r := row.record()
	if t.regular {
		t.followHeading()
	} else if t.retains {
		t.written = append(t.written, r)
	}
	return t.write(r.cells(t.heading))
}

// followHeading takes up the columns that another sweep has added to the file meanwhile.
func (t *Table) followHeading() {
	if now, err := csv.NewReader(t.fromStart()).Read(); err == nil && len(now) > len(t.heading) {
		t.heading = append(t.heading, now[len(t.heading):]...)
	}
}

// Retain keeps for View the rows that are added from now on, if they cannot be read back.
func (t *Table) Retain() { t.retains = true }

// View passes on all the rows, other processes' too. No row is added until use
// returns, so of several shards that draw one plot, the last has all the rows.
func (t *Table) View(use func([]Record) error) error {
	if !t.regular {
		return use(t.written)
	}
	defer t.lock()()
	s, err := t.read()
	if err != nil {
		return fmt.Errorf("%s: %w", t.file.Name(), err)
	}
	return use(s.records())
}

func (t *Table) write(rows ...[]string) error {
	_, err := t.out.Write(encode(rows...))
	return err
}

func encode(rows ...[]string) []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // a buffer does not fail
	return text.Bytes()
}

// lock keeps other processes out. A file system without locks still serves one process.
func (t *Table) lock() (unlock func()) {
	if t.file == nil || unix.Flock(int(t.file.Fd()), unix.LOCK_EX) != nil {
		return func() {}
	}
	return func() { _ = unix.Flock(int(t.file.Fd()), unix.LOCK_UN) } // closing unlocks it too
}

// Close closes the table's file.
func (t *Table) Close() error {
	if t.file == nil {
		return nil
	}
	return t.file.Close()
}
