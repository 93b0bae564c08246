// Package table turns the rows of CSV, TSV and Parquet files into a tensor's
// entries, and back.
//
// A row is a key for each mode and a value. What a key means is known only once
// its whole column has been seen, in every part: 12345678 is an index among whole
// numbers, and a label among hexadecimal ones. So reading yields provisional
// codes, and Keys turns them into coordinates afterwards. Labels are numbered in
// sorted order, so the tensor does not depend on the order of rows or parts.
package table

import (
	"cmp"
	"context"
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Options says how to read a table. The zero Options takes the last column for
// the values and the others for the modes.
type Options struct {
	Modes    []string // columns by name, or by number from 1
	Value    []string // one column, or two for complex values; with Modes and no Value, rows are counted
	Labelled []string // those of the modes whose keys are labels even if they are whole numbers
	// Nodes, unless it is nil, says that the rows are a graph's edges, so that two columns are both modes.
	// It may name the columns of nodes. See [Keys.Tie].
	Nodes []string
	// Groups has a number for each mode, or is nil. Modes with the same number, other than 0, share one numbering.
	// An empty list suits any order, and keeps the modes apart.
	Groups  []int
	Grid    *bool // whether the cells are a dense matrix; nil to tell from the file
	Header  *bool // whether a row names the columns; nil to tell from the file
	Decimal byte  // the decimal mark, or 0 to tell from the file
	Empty   EmptyKeys
	Type    scalar.Type  // 0 for the file's own
	Order   *int         // the number of modes that the caller needs, if it knows
	Warn    func(string) // may be nil
}

// EmptyKeys says what becomes of a row with an empty key.
type EmptyKeys int

// The row is left out with a warning, or the empty key is a label, or it is an error.
const (
	SkipEmpty EmptyKeys = iota
	KeepEmpty
	RefuseEmpty
)

func (o Options) warnf(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

// rows is a file format's cursor over its rows.
type rows interface {
	next() (bool, error)
	// key returns a cell as text, which lasts until the next row.
	key(column int) []byte
	// number returns a cell's value for a tensor of type t, or the zero Value if it is empty.
	number(column int, t scalar.Type) (scalar.Value, error)
	// place names the file and the row.
	place() string
}

// Table is an open file, ready to be read once.
type Table struct {
	Type scalar.Type
	Dims []int64      // nil unless the file states them; a grid has them once it is read
	Fill scalar.Value // the zero Value unless the file states it
	Rows int64        // that the file claims, or 0

	layout
	options   Options
	cells     [][]byte // the present row's keys
	rows      rows
	grid      *grid          // nil for a list
	parts     []part         // of a folder, which has no rows of its own
	budget    *memory.Budget // for pageBytes, if there are any
	pageBytes int64
	// The rows left out for an empty cell, by column, and the place of the first.
	skipped      map[int]int64
	firstSkipped map[int]string
}

// Order returns the number of modes.
func (t *Table) Order() int { return len(t.modes) }

// IsGrid reports whether the table is a dense matrix, whose every element Read lists, row by row.
func (t *Table) IsGrid() bool { return t.grid != nil }

// BatchRows is the most rows in a batch: few enough to need no budget.
const BatchRows = 2048

// Read passes the rows to emit in batches, whose memory it uses again. Their
// coordinates are provisional codes of keys, which other readers may share.
func (t *Table) Read(ctx context.Context, keys Keys, emit func(*storage.Entries) error) error {
	switch {
	case t.grid != nil:
		return t.readGrid(ctx, keys, emit)
	case t.parts != nil:
		return t.readParts(ctx, keys, emit)
	}
	if t.pageBytes > 0 {
		if err := t.budget.Reserve(t.pageBytes); err != nil {
			return fmt.Errorf("%s: a page of each column: %w", t.rows.place(), err)
		}
		defer t.budget.Release(t.pageBytes)
	}
	for mode, column := range t.modes {
		keys[mode].join(&Mode{Name: t.name(column), Labelled: t.labelled[column], Guessed: t.options.Modes == nil, Group: t.group(mode)})
	}
	columns := make([]column, len(t.modes))
	values := storage.Array{Type: t.Type, Bytes: make([]byte, BatchRows*t.Type.Size())}
	for count := BatchRows; count == BatchRows; {
		var err error
		if count, err = t.readBatch(columns, values); err != nil {
			return err
		}
		batch := &storage.Entries{Values: values.Slice(0, count)}
		for mode := range columns {
			codes, err := keys[mode].encode(&columns[mode])
			if err != nil {
				return fmt.Errorf("%s: %w", t.rows.place(), err)
			}
			batch.Coords = append(batch.Coords, storage.ArrayOf(codes))
		}
		if err := cmp.Or(ctx.Err(), emit(batch)); err != nil {
			return err
		}
	}
	t.reportSkipped()
	return nil
}

func (t *Table) group(mode int) int {
	if len(t.options.Groups) != len(t.modes) {
		return 0
	}
	return t.options.Groups[mode]
}

func (t *Table) readBatch(columns []column, values storage.Array) (count int, err error) {
	for count < values.Len() {
		if more, err := t.rows.next(); !more {
			return count, err
		}
		value, err := t.readRow(columns)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", t.rows.place(), err)
		}
		if value.Type != 0 {
			values.Set(count, value)
			count++
		}
	}
	return count, nil
}

// readRow adds the row's keys to columns and returns its value, or the zero Value if it is left out.
func (t *Table) readRow(columns []column) (scalar.Value, error) {
	t.cells = t.cells[:0]
	for _, column := range t.modes {
		if t.cells = append(t.cells, t.rows.key(column)); t.options.Empty == KeepEmpty || len(t.cells[len(t.cells)-1]) > 0 {
			continue
		}
		if t.options.Empty == RefuseEmpty {
			return scalar.Value{}, fmt.Errorf("the key in column %s is empty", t.name(column))
		}
		t.skip(column)
		return scalar.Value{}, nil
	}
	value, err := t.readValue()
	if err != nil || value.Type == 0 {
		return value, err
	}
	for mode, key := range t.cells {
		if columns[mode].add(key) && columns[mode].place == "" {
			columns[mode].place = t.rows.place()
		}
	}
	return value, nil
}

func (t *Table) readValue() (scalar.Value, error) {
	value := scalar.One(t.Type)
	for n, column := range t.values {
		part, err := t.rows.number(column, t.Type)
		switch {
		case err != nil:
			return part, fmt.Errorf("column %s: %w", t.name(column), err)
		case part.Type == 0:
			t.skip(column)
			return part, nil
		case n == 0:
			value = part
		default:
			value = scalar.OfComplex(scalar.Complex128, complex(value.Float(), part.Float()))
		}
	}
	if value.Type == t.Type {
		return value, nil
	}
	return storage.Fit(value, t.Type)
}

func (t *Table) skip(column int) {
	if t.skipped == nil {
		t.skipped, t.firstSkipped = map[int]int64{}, map[int]string{}
	}
	if t.skipped[column]++; t.skipped[column] == 1 {
		t.firstSkipped[column] = t.rows.place()
	}
}

func (t *Table) reportSkipped() {
	report := func(columns []int, what, advice string) {
		for _, column := range columns {
			if count := t.skipped[column]; count > 0 {
				t.options.warnf("%s: the %s in column %s is empty; rows left out for that: %d%s", t.firstSkipped[column], what, t.name(column), count, advice)
			}
		}
	}
	report(t.modes, "key", "; taco-go convert -empty=keep makes it a label")
	report(t.values, "value", "")
}
