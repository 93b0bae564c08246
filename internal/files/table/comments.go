package table

import (
	"bytes"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file tells a comment from a row whose first key starts like one, as "# of visits" does.

// lookalikes decides about the comments that have a row's cells.
type lookalikes struct {
	options Options
	values  []int // the columns that hold a row's numbers
	wordy   bool  // no row in the sample starts with a number
	warned  bool
}

func newLookalikes(sampled [][]string, values []int, o Options) lookalikes {
	return lookalikes{options: o, values: values, wordy: !slices.ContainsFunc(sampled, func(row []string) bool { return looksNumeric(row[0]) })}
}

// commentIsRow reports whether the present comment is a row after all, and if so leaves
// its cells ready. It is one if it has a row's width and values, among rows that start
// with words. Where that is a guess, either way, the first such line earns a warning.
func (r *textRows) commentIsRow() bool {
	l := &r.lookalikes
	if r.separator == blanks || !r.cutComment() || !r.hasRowCells() {
		return false
	}
	isRow := l.wordy && len(l.values) > 0
	switch rest := bytes.TrimLeft(r.cells[0], "#% "); {
	case l.warned:
	case isRow:
		l.options.warnf("%s: %.40q is taken for a key and not a comment, as is any like it on a line with a row's cells; delete such a line to leave it out", r.place(), r.cells[0])
		l.warned = true
	case !l.wordy && looksNumeric(string(rest)): // a row of indices that was commented out
	case len(l.values) == 0 && r.header == nil && r.count == 0: // a heading
	default:
		l.options.warnf("%s: the line is left out as a comment, as is any like it; if %.40q is a key, put it in quotes", r.place(), r.cells[0])
		l.warned = true
	}
	return isRow
}

func (r *textRows) hasRowCells() bool {
	if r.dropEmptyTail(); len(r.cells) != r.width {
		return false
	}
	return !slices.ContainsFunc(r.lookalikes.values, func(column int) bool {
		value, err := r.parse(r.cells[column], scalar.Float64)
		return err != nil || value.Type == 0
	})
}

// cutComment cuts the present comment into cells, and reports whether its quotes are closed.
func (r *records) cutComment() bool {
	line := r.scanner.Bytes()
	r.cells = r.cells[:0]
	for start := 0; start <= len(line); {
		cell, length, _ := r.cell(line[start:])
		if length < 0 {
			return false
		}
		r.cells, start = append(r.cells, cell), start+length+1
	}
	return true
}
