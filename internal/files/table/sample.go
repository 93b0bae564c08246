package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
)

// This file tells a text's separator and header from its first rows.

// peekRows returns a reader of r, and the whole lines at its start: enough to study, however wide they are.
func peekRows(r io.Reader) (*bufio.Reader, []byte, error) {
	const leastRows = 4
	for size := sampleSize; ; size *= 4 {
		buffered := bufio.NewReaderSize(r, size)
		start, err := buffered.Peek(size)
		switch {
		case errors.Is(err, io.EOF):
			return buffered, start, nil
		case err != nil:
			return buffered, nil, err
		case max(bytes.Count(start, []byte("\n")), bytes.Count(start, []byte("\r"))) >= leastRows || size > longestRecord:
			return buffered, start[:bytes.LastIndexAny(start, "\r\n")+1], nil
		}
		r = buffered
	}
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
func study(start []byte, o Options) (best sample) {
	for _, separator := range []byte("\t;,|") {
		if s := cut(start, separator); s.width > 1 && (best.width < 2 || s.agreeing > best.agreeing) || separator == ',' && best.width < 2 {
			best = s
		}
	}
	single := best.width < 2 && best.needsCutting(o)
	if mixed := best.separator == '\t' && 2*best.agreeing <= len(best.rows); single || mixed {
		if s := cut(start, blanks); s.width > 1 && (single || s.agreeing == len(s.rows) && s.width == best.width) {
			return s
		}
	}
	return best
}

// needsCutting reports whether a single column cannot be what is asked for, so that blanks
// must part the cells. Otherwise they lie within labels, or mark thousands.
func (s sample) needsCutting(o Options) bool {
	if chosen := slices.Concat(o.Modes, o.Value); len(chosen) > 0 {
		return slices.ContainsFunc(chosen, func(name string) bool {
			return name != "1" && !slices.ContainsFunc(s.rows, func(row []string) bool { return strings.EqualFold(row[0], name) })
		})
	}
	if o.Nodes != nil || o.Grid != nil && *o.Grid || o.Order != nil && *o.Order > 1 {
		return true
	}
	numbers := countCells(slices.Concat(s.rows...), looksNumeric)
	return len(s.rows) > 0 && 2*numbers < len(s.rows) && (numbers == 0 || !looksNumeric(s.rows[len(s.rows)-1][0]))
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
func (s sample) findHeader(path string, o Options) (header int, err error) {
	names := slices.DeleteFunc(slices.Concat(o.Modes, o.Value, o.Nodes), func(name string) bool {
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
	case s.holdsOnlyKeys(o):
		header = s.headerAboveKeys(path, o)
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

// firstFull returns the first row that is no title.
func (s sample) firstFull() int {
	return max(0, slices.IndexFunc(s.rows, func(row []string) bool { return filled(row) >= s.usualFilled() }))
}

func (s sample) usualFilled() int { return filled(s.rows[len(s.rows)-1]) }

// holdsOnlyKeys reports whether the rows are labels to be counted, with no column of numbers.
func (s sample) holdsOnlyKeys(o Options) bool {
	first := s.firstFull()
	names, usable := s.columns(-1)
	if len(s.rows[first]) >= len(names) && s.rows[first][0] == "" { // over a data frame's row numbers
		return false
	}
	for _, column := range usable {
		cells := s.column(first, column)
		if 2*countCells(cells, looksNumeric) >= len(cells) && (s.separator != blanks || len(usable) > 2) {
			return false
		}
	}
	if (layout{names: slices.Concat(s.rows[first], names)}).countsRows(usable, o) {
		return true
	}
	// Two columns of labels are a graph's edges if they have some in common.
	return o.Order == nil && len(usable) == 2 && slices.ContainsFunc(s.column(first, usable[0]), func(cell string) bool {
		return !looksNumeric(cell) && slices.Contains(s.column(first, usable[1]), cell)
	})
}

// column returns a column's cells that hold something, from one row on.
func (s sample) column(first, column int) (cells []string) {
	for _, row := range s.rows[first:] {
		if column < len(row) && row[column] != "" {
			cells = append(cells, row[column])
		}
	}
	return cells
}

// reals returns those of some columns that have a number which is no index, from one row on.
func (s sample) reals(first int, columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool {
		return !slices.ContainsFunc(s.column(first, column), func(cell string) bool {
			_, whole := text.Whole(cell)
			return !whole && looksNumeric(cell)
		})
	})
}

// headerAboveKeys tells a header from a first row of labels, which tend to come again.
func (s sample) headerAboveKeys(path string, o Options) int {
	first := s.firstFull()
	row, below := s.rows[first], slices.Concat(s.rows[first+1:]...)
	switch {
	case NamesEdge(row) || (len(below) > 0 || s.separator != blanks) && !slices.ContainsFunc(row, looksNumeric) && countCells(below, looksNumeric) == filled(below):
		return first
	case s.separator == blanks || slices.ContainsFunc(row, func(cell string) bool { return cell != "" && (looksNumeric(cell) || slices.Contains(below, cell)) }):
		return -1
	}
	o.warnf("%s:%d: the first row is taken for the columns' names; if it is data, say so with taco-go convert -header=false", path, s.lines[first])
	return first
}

// headerAboveNumbers looks among the rows before the first with a number. The header has
// the most names, since titles and units leave cells empty, and of equals it is the last.
// But where the keys are words, a row right below it is data whose value is no number.
func (s sample) headerAboveNumbers() (int, error) {
	first := s.firstNumbers()
	switch {
	case first < 0 && len(s.rows) > 1:
		return 0, errors.New("expected a column of numbers, found none; to count the rows, choose the columns with taco-go convert -modes, or say -nodes if they are a graph's edges")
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

// firstNumbers returns the first row of full width that has a number, or -1.
func (s sample) firstNumbers() int {
	return slices.IndexFunc(s.rows, func(row []string) bool { return len(row) >= s.width && slices.ContainsFunc(row, looksNumeric) })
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
