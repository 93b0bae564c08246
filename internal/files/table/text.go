package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// sampleSize is how much of a text is studied before it is read.
const sampleSize = 1 << 17

// fillComment starts the line that records a fill.
const fillComment = "# fill: "

// OpenText opens delimited text in UTF-8, and works out its dialect: the separator,
// the header, any titles above that, and the decimal mark.
func OpenText(path string, r io.Reader, o Options) (*Table, error) {
	buffered := bufio.NewReaderSize(r, sampleSize)
	start, err := buffered.Peek(sampleSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s := study(start, err != nil)
	if len(s.rows) == 0 {
		_, err := (&textRows{records: newRecords(path, buffered, ',')}).next()
		return nil, cmp.Or(err, errors.New(path+": expected the rows of a table, found none"))
	}
	header, err := s.findHeader(o)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, s.lines[0], err)
	}
	if header > 0 {
		o.warnf("%s:%d: the table starts here, and the lines above are left out", path, s.lines[header])
	}
	t := &Table{options: o}
	names, usable := s.columns(header)
	if t.layout, err = chooseColumns(names, usable, o); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, s.lines[max(header, 0)], err)
	}
	t.Type = cmp.Or(o.Type, t.valueType(scalar.Float64))
	if s.fill != "" {
		if t.Fill, err = scalar.Parse(s.fill); err != nil {
			return nil, fmt.Errorf("%s: the fill: %w", path, err)
		}
	}
	rows := &textRows{records: newRecords(path, buffered, s.separator), width: len(names), guessed: o.Modes == nil}
	rows.decimal = cmp.Or(o.Decimal, decimalMark(s.rows[header+1:], t.values))
	rows.lookalikes = newLookalikes(s.rows[header+1:], t.values, o)
	if o.Type == 0 && len(t.values) == 1 {
		rows.warnOfRounding = o.Warn
	}
	rows.needed = slices.Max(slices.Concat(t.modes, t.values, []int{-1})) + 1
	// A lone column of numbers is a vector, whose keys are the rows' numbers.
	if len(t.modes) == 0 && len(usable) == 1 && (len(s.rows) > header+2 || o.Order != nil && *o.Order == 1) {
		t.names, t.modes = append(slices.Clip(names), "row"), []int{len(names)}
	}
	if header >= 0 {
		rows.header, rows.skipThrough = s.rows[header], s.lines[header]
		// A lone column of keys may well have its own name among them.
		rows.seams = len(usable) > 1 || len(t.values) > 0
	}
	t.rows = rows
	return t, nil
}

// sample is the start of a text, cut up with one separator.
type sample struct {
	separator byte
	rows      [][]string
	lines     []int
	width     int // of most rows
	agreeing  int // the rows that have it
	fill      string
}

// study returns the reading of a text's start under which most rows agree in width.
// A comma comes late among equals, since it is also found within numbers.
func study(start []byte, whole bool) (best sample) {
	if !whole {
		start = start[:bytes.LastIndexAny(start, "\r\n")+1]
	}
	for _, separator := range []byte("\t;,|") {
		if s := cut(start, separator); s.width > 1 && (best.width < 2 || s.agreeing > best.agreeing) || separator == ',' && best.width < 2 {
			best = s
		}
	}
	return best
}

func cut(start []byte, separator byte) sample {
	const mostRows = 200
	s, widths := sample{separator: separator}, map[int]int{}
	for r := newRecords("", bytes.NewReader(start), separator); len(s.rows) < mostRows; {
		if more, _ := r.next(); !more { // an error is met again when the rows are read
			break
		}
		if r.comment {
			if fill, ok := strings.CutPrefix(string(r.cells[0]), fillComment); ok {
				s.fill = strings.TrimRight(fill, " \t,;")
			}
			continue
		}
		row := make([]string, len(r.cells))
		for n, cell := range r.cells {
			row[n] = string(normalize(cell))
		}
		s.rows, s.lines = append(s.rows, row), append(s.lines, r.line)
		if widths[len(row)]++; widths[len(row)] > s.agreeing || widths[len(row)] == s.agreeing && len(row) > s.width {
			s.width, s.agreeing = len(row), widths[len(row)]
		}
	}
	return s
}

// findHeader returns the row that names the columns, or -1.
func (s sample) findHeader(o Options) (header int, err error) {
	names := slices.DeleteFunc(slices.Concat(o.Modes, o.Value), func(name string) bool {
		_, err := strconv.Atoi(name)
		return err == nil
	})
	switch {
	case o.Header != nil && !*o.Header:
		header = -1
	case len(names) > 0:
		header = s.rowNaming(names)
	case o.Header != nil:
		header = 0
	case o.Modes != nil || o.Value != nil:
		header = s.headerOver(o.Value)
	default:
		header, err = s.headerAboveNumbers()
	}
	return header, err
}

// rowNaming returns the first row with the most of the names.
func (s sample) rowNaming(names []string) (best int) {
	most := 0
	for n, row := range s.rows {
		missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return slices.ContainsFunc(row, func(cell string) bool { return strings.EqualFold(cell, name) })
		})
		if found := len(names) - len(missing); found > most {
			best, most = n, found
		}
	}
	return best
}

// headerOver takes the first row for a header if it has no number at all, and a word
// over the values. Nothing tells a header from the other rows of a table without values.
func (s sample) headerOver(values []string) int {
	columns, _ := layout{names: make([]string, len(s.rows[0]))}.findAll(values) // reported later
	if len(columns) > 0 && s.rows[0][columns[0]] != "" && !slices.ContainsFunc(s.rows[0], looksNumeric) {
		return 0
	}
	return -1
}

// headerAboveNumbers looks among the rows before the first with a number. The header has
// the most names, since titles and units leave cells empty, and of equals it is the last.
// But where the keys are words, a row right below it is data whose value is no number.
func (s sample) headerAboveNumbers() (int, error) {
	first := slices.IndexFunc(s.rows, func(row []string) bool { return len(row) >= s.width && slices.ContainsFunc(row, looksNumeric) })
	switch {
	case first < 0 && len(s.rows) > 1:
		return 0, errors.New("expected a column of numbers, found none; to count the rows, choose the columns with taco-go convert -modes")
	case first < 0:
		return 0, nil
	}
	wordyKeys := filled(s.rows[first]) > 1 && countCells(s.rows[first], looksNumeric) == 1
	header, most := -1, 0
	for n, row := range s.rows[:first] {
		mayBeData := wordyKeys && n > 0 && s.lines[n] == s.lines[n-1]+1
		if names := filled(row); len(row) >= s.width && (names > most || names == most && !mayBeData) {
			header, most = n, names
		}
	}
	return header, nil
}

func filled(row []string) int { return countCells(row, func(cell string) bool { return cell != "" }) }

func countCells(row []string, passes func(string) bool) (count int) {
	for _, cell := range row {
		if passes(cell) {
			count++
		}
	}
	return count
}

// columns returns the columns' names, and those that hold something and are not a
// data frame's row numbers, which have no name in a header.
func (s sample) columns(header int) (names []string, usable []int) {
	names = make([]string, s.width)
	if header >= 0 {
		names = s.rows[header]
	}
	for column, name := range names {
		used := func(row []string) bool { return column < len(row) && row[column] != "" }
		if name != "" || header < 0 && slices.ContainsFunc(s.rows, used) {
			usable = append(usable, column)
		}
	}
	return names, usable
}

// textRows is the cursor over delimited text.
type textRows struct {
	*records
	numerals
	lookalikes  lookalikes
	header      []string
	skipThrough int  // the header's line
	seams       bool // a row that equals the header is no data
	width       int
	needed      int   // cells, to reach the last column that is read
	guessed     bool  // the keys are expected to be indices
	count       int64 // of rows, which is the key in the column past the last
	digits      [20]byte

	warnOfRounding func(string) // nil once it has been called, or if the user chose the type
}

func (r *textRows) next() (bool, error) {
	for {
		if more, err := r.records.next(); !more {
			return false, err
		}
		if r.line <= r.skipThrough || r.comment && !r.commentIsRow() || r.repeatsHeader() {
			continue
		}
		if r.dropEmptyTail(); len(r.cells) > r.width || len(r.cells) < r.needed {
			return false, fmt.Errorf("%s: expected %d cells parted by %q, found %d", r.place(), r.width, r.separator, len(r.cells))
		}
		r.count++
		return true, nil
	}
}

func (r *textRows) dropEmptyTail() {
	for len(r.cells) > r.width && len(r.cells[len(r.cells)-1]) == 0 {
		r.cells = r.cells[:len(r.cells)-1]
	}
}

// repeatsHeader finds the seams in files that were joined end to end.
func (r *textRows) repeatsHeader() bool {
	return r.seams && slices.EqualFunc(r.cells, r.header, func(cell []byte, name string) bool { return string(cell) == name })
}

func (r *textRows) key(column int) []byte {
	if column == r.width {
		return strconv.AppendInt(r.digits[:0], r.count, 10)
	}
	if r.guessed {
		return r.index(r.cells[column])
	}
	return r.cells[column]
}

func (r *textRows) number(column int, t scalar.Type) (scalar.Value, error) {
	value, err := r.parse(r.cells[column], t)
	if r.warnOfRounding != nil && value.Type != 0 && text.MayBeRounded(value.Float()) {
		if digits, _ := ungroup(cmp.Or(r.decimal, '.'), string(r.cells[column])); text.IsRounded(digits, value.Float()) {
			r.warnOfRounding(r.place() + ": " + text.RoundingWarning(digits))
			r.warnOfRounding = nil
		}
	}
	return value, err
}
