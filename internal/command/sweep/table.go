package sweep

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Table is a sweep's CSV. Each row is written whole as soon as it is known, and
// under a lock, so that shards may share a file and a kill loses only the work in hand.
type Table struct {
	out  io.Writer
	file *os.File // nil if the table is only a stream
}

// Stream starts a table that cannot be resumed.
func Stream(out io.Writer) (*Table, error) {
	t := &Table{out: out}
	return t, t.write(heading)
}

// Keep says which of a table's old rows stay.
type Keep int

// The choices.
const (
	KeepNone   Keep = iota
	KeepOthers      // those of other shards
	KeepAll
)

// Open opens the table at path for the items, and returns the rows that stay in it.
func Open(path string, items []Item, keep Keep) (t *Table, kept Kept, err error) {
	mode := os.O_RDWR | os.O_CREATE | os.O_APPEND
	if keep == KeepNone {
		mode |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, mode, 0o666)
	if err != nil {
		return nil, nil, err
	}
	t = &Table{file, file}
	unlock := t.lock()
	kept, err = t.recover(items, keep)
	if unlock(); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return t, kept, nil
}

// Kept holds the cells of the rows that a table had when it was opened.
type Kept [][]string

// Remaining returns the items that have no row with the fingerprint. A row from before
// there were fingerprints has to be taken on trust.
func (k Kept) Remaining(items []Item, fingerprint string, warn func(string)) (todo []Item) {
	seen := map[string][]string{}
	for _, row := range k {
		seen[row[0]] = append(seen[row[0]], row[len(earlierHeading)])
	}
	var trusted, foreign int
	for _, item := range items {
		switch prints := seen[asText(item.Name)]; {
		case slices.Contains(prints, fingerprint):
		case slices.Contains(prints, ""):
			trusted++
		default:
			todo, foreign = append(todo, item), foreign+min(len(prints), 1)
		}
	}
	if trusted > 0 {
		warn(fmt.Sprintf("files whose rows do not say which program made them, and are taken for done: %d", trusted))
	}
	if foreign > 0 {
		warn(fmt.Sprintf("files whose rows are of another program or other settings, and are run again: %d; those rows stay, and the new ones have the fingerprint %s", foreign, fingerprint))
	}
	return todo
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
	body, first := bytes.TrimPrefix(text, byteOrderMark), bytes.TrimSpace(encode(earlierHeading))
	return bytes.HasPrefix(body, first) || bytes.HasPrefix(first, body)
}

// recover leaves the file with a heading and the whole rows that are to stay, and
// returns those.
func (t *Table) recover(items []Item, keep Keep) (Kept, error) {
	if info, err := t.file.Stat(); err != nil || info.Size() == 0 {
		return nil, errors.Join(err, t.write(heading))
	}
	old, err := io.ReadAll(t.file)
	if err != nil {
		return nil, err
	}
	rows, size, err := wholeRows(old)
	if err != nil {
		return nil, err
	}
	stale := map[string]bool{}
	for _, item := range items {
		stale[asText(item.Name)] = keep != KeepAll
	}
	kept := slices.DeleteFunc(slices.Clone(rows), func(row []string) bool { return stale[row[0]] })
	if len(rows) > 0 && len(kept) == len(rows) && len(rows[0]) == len(heading) {
		return kept, t.file.Truncate(size)
	}
	for n, row := range kept {
		kept[n] = append(row, make([]string, len(heading)-len(row))...)
	}
	return kept, errors.Join(t.file.Truncate(0), t.write(append([][]string{heading}, kept...)...))
}

var errNoTable = errors.New("it is not a sweep's table, so it cannot be added to")

// wholeRows returns the rows below the heading, and where they end. Only the last
// may be cut short; it refuses any other damage, and a file that is no such table.
func wholeRows(text []byte) (rows [][]string, size int64, err error) {
	if !startsTable(text) {
		return nil, 0, errNoTable
	}
	body := bytes.TrimPrefix(text, byteOrderMark)
	lines := body[:bytes.LastIndexByte(body, '\n')+1]
	reader := csv.NewReader(bytes.NewReader(lines))
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) || errors.Is(err, csv.ErrQuote) && reader.InputOffset() == int64(len(lines)) {
			return rows[min(1, len(rows)):], size, nil
		}
		if err != nil {
			return nil, 0, err
		}
		if rows == nil && len(row) != len(earlierHeading) && !slices.Equal(row, heading) {
			return nil, 0, errNoTable
		}
		rows, size = append(rows, row), reader.InputOffset()+int64(len(text)-len(body))
	}
}

// Append adds a row.
func (t *Table) Append(row Row) error {
	defer t.lock()()
	return t.write(row.cells())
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
