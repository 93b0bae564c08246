package table

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// This file reads text whose cells are the elements of a dense matrix, and tells it from a list of coordinates.

// grid is where a text's numbers lie. Titles, the columns' names and the rows' names are left out.
type grid struct {
	start      int // the first row of numbers in the sample
	first, end int // the columns of numbers
	names      []string
	rows       *textRows
}

// PeekGrid reports whether OpenText would find a grid, and returns a reader of all that r held.
func PeekGrid(r io.Reader, o Options) (*bufio.Reader, bool) {
	buffered, start, _ := peekRows(r) // a failure recurs at the next read
	o.Warn = nil
	g, _ := study(start, o).findGrid("", o)
	return buffered, g != nil
}

// findGrid returns nil for a list. A text that could be either is a list if that has the
// modes that the caller needs, and it earns a warning.
func (s sample) findGrid(path string, o Options) (*grid, error) {
	g, asked := s.locateGrid(o), o.Grid != nil && *o.Grid
	switch {
	case asked && (o.Modes != nil || o.Value != nil || o.Labelled != nil):
		return nil, fmt.Errorf("%s: a grid has no columns of keys or of values to choose", path)
	case asked && g == nil:
		return nil, fmt.Errorf("%s: expected a grid of numbers, found none", path)
	case asked:
		s.reviewGrid(path, g, o)
		return g, nil
	case g == nil || o.Grid != nil || o.Modes != nil || o.Value != nil || o.Labelled != nil || o.Nodes != nil || !s.mayBeGrid(g, o):
		return nil, nil
	}
	modes, keyed := s.asList(g.start, o)
	plain, framed := g.names == nil || isSeries(g.names), g.first > 0 && countsFrom(g.names, 0)
	suits := o.Order == nil || *o.Order == modes || *o.Order < 2 && modes <= 2
	switch fits := modes > 0 && keyed == len(s.rows)-g.start && suits; {
	case suits && s.words(g) > 0: // they may be labels; otherwise reading the grid names the first
		return nil, nil
	case fits && !framed:
		if plain && keyed > 1 && (g.first == 0 || g.names != nil) && (o.Order == nil || *o.Order == 2) {
			o.warnf("%s: read as a list of coordinates, though it could be a grid of numbers; for a dense matrix, say taco-go convert -grid, or -grid=NAME beside a program", path)
		}
		return nil, nil
	case !framed && (keyed > 0 || !plain):
		o.warnf("%s: read as a grid of numbers, though it could be a list of coordinates; for that, say taco-go convert -grid=false, or give a program's tensor an index for each column of keys", path)
	}
	s.reviewGrid(path, g, o)
	return g, nil
}

// locateGrid returns where the numbers would lie, or nil if there are none.
func (s sample) locateGrid(o Options) *grid {
	g := &grid{start: s.firstNumbers()}
	if g.start < 0 {
		return nil
	}
	top, below := s.rows[g.start], s.rows[g.start+1:]
	named := len(below) > 0 && !slices.ContainsFunc(below, func(row []string) bool { return row[0] == "" || looksNumeric(row[0]) })
	// Numbers head the columns where the corner is empty, or where they count up over named rows.
	numbered := len(below) > 0 && (top[0] == "" && len(s.column(g.start, 0)) == len(below) && filled(top) == s.usualFilled()-1 || named && counts(top[1:]))
	if o.Header != nil {
		numbered = *o.Header && (g.start == 0 || numbered)
	}
	if numbered {
		g.start++
	}
	if g.start == len(s.rows) {
		return nil
	}
	for _, row := range s.rows[g.start:] {
		for g.end < len(row) && filled(row[g.end:]) > 0 {
			g.end++
		}
	}
	if g.start > 0 && filled(s.rows[g.start-1]) >= g.end-1 {
		g.names = s.rows[g.start-1]
	}
	if short := len(g.names) == s.width-1 && filled(g.names) == g.end-1; g.end > 1 && short { // as R writes
		g.first = 1
	} else if g.end > 1 && (g.names != nil && g.names[0] == "" || !slices.ContainsFunc(s.column(g.start, 0), looksNumeric) && s.rows[g.start][0] != "") {
		g.first, g.names = 1, g.names[min(1, len(g.names)):]
	}
	for len(g.names) > 0 && g.names[len(g.names)-1] == "" {
		g.names = g.names[:len(g.names)-1]
	}
	g.end = max(g.end, min(g.first+len(g.names), s.width))
	return g
}

// mayBeGrid reports whether the cells are nearly all numbers, under no names that mark a list, for a caller that can use a matrix.
func (s sample) mayBeGrid(g *grid, o Options) bool {
	l := layout{names: g.names}
	has := func(names ...string) bool { _, err := l.findAll(names); return err == nil }
	if has(realColumns...) || has(complexColumns...) || has("i", "j") && !has("h") || has("row", "col") || has("row", "column") || NamesEdge(g.names) {
		return false
	}
	body := s.rows[g.start:]
	if g.end < 2 || o.Order != nil && *o.Order != 2 && (*o.Order != 1 || len(body) > 1) {
		return false
	}
	if names := s.column(g.start, 0); g.first > 0 && len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return false
	}
	return !slices.ContainsFunc(body, func(row []string) bool { return len(row) < g.end }) && 2*s.words(g) < len(body)
}

// words counts a grid's cells that hold something other than a number.
func (s sample) words(g *grid) (count int) {
	for _, row := range s.rows[g.start:] {
		count += countCells(row[g.first:], func(cell string) bool { return cell != "" && !looksNumeric(cell) })
	}
	return count
}

// asList returns the modes of the text as a list, and how many rows from start on have a key for each.
func (s sample) asList(start int, o Options) (modes, keyed int) {
	o.Warn = nil
	header, _ := s.findHeader("", o) // there are numbers
	names, usable := s.columns(header)
	l, err := layout{names: names}.choose(usable, o)
	if err != nil {
		return 0, 0
	}
	n := numerals{cmp.Or(o.Decimal, decimalMark(s.rows[header+1:], l.values))}
	for _, row := range s.rows[start:] {
		if !slices.ContainsFunc(l.modes, func(column int) bool { return column < len(row) && !n.mayBeKey(row[column]) }) {
			keyed++
		}
	}
	return len(l.modes), keyed
}

// mayBeKey reports whether a cell is an index or a label, and not some other number.
func (n numerals) mayBeKey(cell string) bool {
	key := n.index([]byte(cell))
	_, whole := parseWhole(key, true)
	return whole || isHexadecimal(key) || !looksNumeric(string(key))
}

// isSeries reports whether columns are named as programs name those of a matrix: 0, 1, 2 or V1, V2, V3 or a, b, c.
func isSeries(names []string) bool {
	stems, letters := true, true
	for n, name := range names {
		stem := strings.TrimRight(name, "0123456789")
		stems = stems && stem != name && stem == strings.TrimRight(names[0], "0123456789")
		letters = letters && strings.EqualFold(name, string(rune('a'+n)))
	}
	return stems || letters
}

// counts reports whether cells are whole numbers that go up by 1.
func counts(cells []string) bool {
	if len(cells) < 2 {
		return false
	}
	first, err := strconv.Atoi(cells[0])
	return err == nil && countsFrom(cells, first)
}

func countsFrom(cells []string, first int) bool {
	for n, cell := range cells {
		if cell != strconv.Itoa(first+n) && (cell != "" || filled(cells[n:]) > 0) {
			return false
		}
	}
	return filled(cells) > 1
}

// reviewGrid warns where the edge of the numbers is a guess.
func (s sample) reviewGrid(path string, g *grid, o Options) {
	const telling = 3 // columns, since fewer often count up by chance
	switch line := s.lines[g.start]; {
	case g.start > 1 || g.start == 1 && g.names == nil:
		o.warnf("%s:%d: the numbers start here, and the lines above are left out", path, line)
	case o.Header != nil:
	case g.start == 0 && len(s.rows) > 1 && g.end >= telling && countsFrom(s.rows[0], 0):
		o.warnf("%s:%d: the first row is read as numbers; if it names the columns, say so with taco-go convert -header", path, line)
	case g.start == 1 && slices.ContainsFunc(g.names, looksNumeric) && (s.rows[0][0] != "" || !counts(g.names)):
		o.warnf("%s:%d: the first row and the first column are taken for names; if they are data, say so with taco-go convert -header=false", path, s.lines[0])
	}
}

func (s sample) openGrid(g *grid, rows *textRows, o Options) *Table {
	g.rows, rows.width, rows.needed = rows, g.end, g.end
	rows.decimal = cmp.Or(o.Decimal, decimalMark(s.rows[g.start:], columnsUpTo(g.end)[g.first:]))
	rows.skipThrough, rows.lookalikes.warned = s.lines[g.start]-1, true
	if g.start > 0 && !slices.ContainsFunc(s.rows[g.start-1], looksNumeric) {
		rows.header, rows.seams = s.rows[g.start-1], true
	}
	if o.Type == 0 {
		rows.warnOfRounding = o.Warn
	}
	return &Table{Type: cmp.Or(o.Type, scalar.Float64), options: o, rows: rows, grid: g, layout: layout{modes: make([]int, 2)}}
}

// readGrid lists the elements, with keys that count from 1.
func (t *Table) readGrid(ctx context.Context, keys Keys, emit func(*storage.Entries) error) error {
	g, width := t.grid, t.grid.end-t.grid.first
	down, across := make([]int64, width), make([]int64, width)
	row := &storage.Entries{Coords: []storage.Array{storage.ArrayOf(down), storage.ArrayOf(across)}, Values: storage.Array{Type: t.Type, Bytes: make([]byte, width*t.Type.Size())}}
	for {
		more, err := g.rows.next()
		if err != nil {
			return err
		}
		if !more {
			break
		}
		for n := range width {
			value, err := t.element(g.first + n)
			if err != nil {
				return fmt.Errorf("%s: column %d: %w", g.rows.place(), g.first+n+1, err)
			}
			down[n], across[n] = g.rows.count, int64(n+1)
			row.Values.Set(n, value)
		}
		for begin := 0; begin < width; begin += BatchRows {
			if err := cmp.Or(ctx.Err(), emit(row.Slice(begin, min(begin+BatchRows, width)))); err != nil {
				return err
			}
		}
	}
	if count := t.skipped[0]; count > 0 {
		t.options.warnf("%s: a cell is empty; cells read as 0 for that: %d; a row with nothing else is left out", t.firstSkipped[0], count)
	}
	t.Dims = []int64{g.rows.count, int64(width)}
	for mode, m := range keys {
		m.See(t.Dims[mode:][:1])
	}
	return nil
}

func (t *Table) element(column int) (scalar.Value, error) {
	value, err := t.grid.rows.number(column, t.Type)
	if err != nil || value.Type == t.Type {
		return value, err
	}
	if value.Type == 0 {
		t.skip(0)
		return scalar.Zero(t.Type), nil
	}
	return storage.Fit(value, t.Type)
}
