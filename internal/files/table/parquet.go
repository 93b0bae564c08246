package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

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
	if err := checkFooter(r, size); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(1<<16))
	if err != nil {
		return nil, err
	}
	frame := readFrame(path, file, o)
	frame.place(p, file.NumRows())
	t = &Table{options: o, budget: budget, Rows: max(file.NumRows(), 0)}
	if t.layout, err = frame.choose(path, o); err != nil {
		return nil, err
	}
	rows := &parquetRows{path: path, columns: make([]*parquetColumn, len(frame.fields)), numerals: numerals{o.Decimal}}
	for n, column := range slices.Concat(t.modes, t.values) {
		field := frame.fields[column]
		if err := t.admit(path, column, field.columnType, n >= len(t.modes)); err != nil {
			return nil, fmt.Errorf("column %s: %w", field.name, err)
		}
		if err := rows.use(file, column, field); err != nil {
			return nil, fmt.Errorf("column %s: %w", field.name, err)
		}
	}
	t.rows, t.Type, t.pageBytes = rows, t.valueType(rows.numbers(t.values)), rows.pageBytes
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

// parquetRows is the cursor over a Parquet file.
type parquetRows struct {
	path      string
	columns   []*parquetColumn // nil where not read
	used      []*parquetColumn
	numerals  numerals // for columns of text
	row       int64
	pageBytes int64 // that reading takes
}

// numbers returns the type that holds the numbers in the columns of values.
func (r *parquetRows) numbers(values []int) scalar.Type {
	switch {
	case len(values) == 0:
		return scalar.Int64
	case len(values) == 1:
		return r.columns[values[0]].numbers
	case r.columns[values[0]].numbers == scalar.Float32 && r.columns[values[1]].numbers == scalar.Float32:
		return scalar.Float32
	}
	return scalar.Float64
}

func (r *parquetRows) use(file *parquet.File, column int, field parquetField) error {
	if r.columns[column] != nil {
		return nil
	}
	c := &parquetColumn{columnType: field.columnType, buffer: make([]parquet.Value, 1024)}
	r.columns[column], r.used = c, append(r.used, c)
	if field.made != nil {
		c.reader = field.made
		return nil
	}
	largest := int64(0)
	for n, group := range file.RowGroups() {
		size, err := checkPages(file, file.Metadata().RowGroups[n].Columns[column].MetaData)
		if err != nil {
			return err
		}
		c.chunks, largest = append(c.chunks, group.ColumnChunks()[column]), max(largest, size)
	}
	r.pageBytes += largest
	return nil
}

func (r *parquetRows) next() (more bool, err error) {
	r.row++
	ended := 0
	for _, c := range r.used {
		if c.values = c.values[min(1, len(c.values)):]; len(c.values) > 0 {
			continue
		}
		if err := c.refill(); err != nil {
			return false, fmt.Errorf("%s: %w", r.place(), err)
		}
		if len(c.values) == 0 {
			ended++
		}
	}
	if ended > 0 && ended < len(r.used) {
		return false, fmt.Errorf("%s: some columns end here, and others go on", r.place())
	}
	return ended < len(r.used), nil
}

func (r *parquetRows) place() string { return fmt.Sprintf("%s: row %d", r.path, r.row) }

func (r *parquetRows) key(column int) []byte {
	c := r.columns[column]
	if c.values[0].IsNull() {
		return nil
	}
	c.text = c.spell(c.text[:0], c.values[0])
	return trim(c.text)
}

func (r *parquetRows) number(column int, t scalar.Type) (scalar.Value, error) {
	switch c := r.columns[column]; {
	case c.number != nil && !c.values[0].IsNull():
		return c.number(c.values[0]), nil
	case c.isText:
		return r.numerals.parse(r.key(column), t)
	}
	return numerals{}.parse(r.key(column), t)
}

// parquetColumn reads one column through all row groups.
type parquetColumn struct {
	columnType
	chunks []parquet.ColumnChunk // not yet begun
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer []parquet.Value
	values []parquet.Value // from the present row on
	text   []byte
}

// refill leaves values empty only at the column's end.
func (c *parquetColumn) refill() (err error) {
	defer survive(&err)
	for len(c.values) == 0 && (err == nil || errors.Is(err, io.EOF)) {
		switch {
		case c.reader != nil:
			var n int
			n, err = c.reader.ReadValues(c.buffer)
			if c.values = c.buffer[:n]; n == 0 {
				parquet.Release(c.page)
				c.reader = nil
			}
		case c.pages != nil:
			if c.page, err = c.pages.ReadPage(); err == nil {
				c.reader = c.page.Values()
			} else {
				c.pages.Close()
				c.pages = nil
			}
		case len(c.chunks) > 0:
			c.pages, c.chunks = c.chunks[0].Pages(), c.chunks[1:]
		default:
			return nil
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
