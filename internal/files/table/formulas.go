package table

import (
	"bytes"
	"slices"
)

// This file keeps a spreadsheet from taking a label for a formula, by an apostrophe before it.
//
// A label may itself start with an apostrophe and a sign, and files hold such labels as they
// are. So the mark is told by a spelling that appendCell gives no unmarked cell: quotes that
// the text does not need, or, where it does need them, a blank before the closing one.

// IsFormula reports whether a spreadsheet would evaluate a cell.
func IsFormula(cell []byte) bool {
	return len(cell) > 0 && bytes.IndexByte([]byte("=+-@\t\r"), cell[0]) >= 0
}

// marked returns what to put in quotes for a cell that is a formula.
func marked(cell []byte, separator byte) []byte {
	if needsQuotes(cell, separator) {
		return slices.Concat([]byte("'"), cell, []byte(" "))
	}
	return slices.Concat([]byte("'"), cell)
}

// unmarked undoes marked, given what stood in a cell's quotes.
func unmarked(quoted []byte, separator byte) []byte {
	if looksMarked(quoted) && (!needsQuotes(quoted, separator) || bytes.HasSuffix(quoted, []byte(" "))) {
		return quoted[1:]
	}
	return quoted
}

func looksMarked(cell []byte) bool { return len(cell) > 0 && cell[0] == '\'' && IsFormula(cell[1:]) }

// reviewMarks warns of a label whose apostrophe may have been a mark. A program that saves
// a file again drops the needless quotes that said so.
func (m *Mode) reviewMarks(o Options) {
	for n := range m.texts.Len() {
		if label := m.texts.At(n); looksMarked(label) {
			o.warnf("column %s has the label %.40q, which keeps its apostrophe; if that only marks it as no formula, remove it", m.Name, label)
			return
		}
	}
}
