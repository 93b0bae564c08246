package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// metadataKey names the entry of a Parquet file's metadata that holds a description as JSON.
const metadataKey = "taco"

// description is what a tensor has that its rows do not show.
type description struct {
	Shape []int64 `json:"shape"` // null if any mode has labels
	Type  string  `json:"type"`
	Fill  string  `json:"fill"`
}

// OpenParquet opens a Parquet file. Only the chosen columns are read, a page at a
// time, and the largest page of each is reserved from budget meanwhile.
func OpenParquet(path string, r io.ReaderAt, size int64, budget *memory.Budget, o Options) (*Table, error) {
	return part{path: path}.open(r, size, budget, o)
}

func (p part) open(r io.ReaderAt, size int64, budget *memory.Budget, o Options) (t *Table, err error) {
	path := p.path
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	defer survive(&err)
	if o.Grid != nil && *o.Grid {
		return nil, errors.New("only text is read as a grid")
	}
	footer, err := readFooter(r, size)
	if err != nil {
		return nil, err
	}
	file, err := footer.open(nil)
	if err != nil {
		return nil, err
	}
	frame := readFrame(path, file, o)
	frame.place(p, file.NumRows())
	t = &Table{options: o, budget: budget, Rows: max(file.NumRows(), 0)}
	if t.layout, err = frame.choose(path, o); err != nil {
		return nil, err
	}
	rows := &parquetRows{path: path, footer: footer, nextGroup: footer.groups(), columns: make([]*parquetColumn, len(frame.fields)), numerals: numerals{o.Decimal}}
	for n, column := range slices.Concat(t.modes, t.values) {
		field := frame.fields[column]
		if err := t.admit(path, column, field.columnType, n >= len(t.modes)); err != nil {
			return nil, fmt.Errorf("column %s: %w", field.name, err)
		}
		rows.use(column, field)
	}
	if t.pageBytes, err = rows.checkPages(); err != nil {
		return nil, err
	}
	t.rows, t.Type = rows, t.valueType(rows.numbers(t.values))
	if text, ok := file.Lookup(metadataKey); ok && o.Modes == nil && o.Value == nil {
		err = t.describe(text)
	}
	t.Type = cmp.Or(o.Type, t.Type)
	return t, err
}

// admit checks that a column's type can serve for keys, or for values.
func (t *Table) admit(path string, column int, c columnType, isValue bool) error {
	switch {
	case c.spell == nil:
		return fmt.Errorf("it holds %s; choose other columns with taco-go convert -modes and -value", c.holds)
	case isValue && c.numbers == 0:
		return fmt.Errorf("it holds %s, which are not numbers; choose another column with taco-go convert -value", c.holds)
	case isValue && c.unit != "":
		t.options.warnf("%s: column %s holds %s, so each value is read as %s", path, t.name(column), c.holds, c.unit)
	case c.opaque:
		t.labelled[column] = true
	}
	return nil
}

// survive turns the library's panics at a damaged file into an error.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", cause)
	}
}

func (t *Table) describe(text string) (err error) {
	var d description
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		return fmt.Errorf("the metadata: %w", err)
	}
	if slices.ContainsFunc(d.Shape, func(extent int64) bool { return extent < 0 || extent > storage.MaxExtent }) {
		return fmt.Errorf("the metadata has the impossible shape %s", storage.Shape(d.Shape))
	}
	t.Dims = d.Shape
	if t.Type, err = scalar.ParseType(d.Type); err == nil {
		t.Fill, err = scalar.Parse(d.Fill)
	}
	return err
}
