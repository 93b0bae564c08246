package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/scalar"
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
func OpenParquet(path string, r io.ReaderAt, size int64, budget *memory.Budget, o Options) (t *Table, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	defer survive(&err)
	if err := checkFooter(r, size); err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(1<<16))
	if err != nil {
		return nil, err
	}
	var names []string
	var usable []int
	for column, path := range file.Schema().Columns() {
		if names = append(names, strings.Join(path, ".")); !strings.HasPrefix(names[column], "__index_level_") { // a data frame's row numbers
			usable = append(usable, column)
		}
	}
	t = &Table{options: o}
	if t.layout, err = chooseColumns(names, usable, o); err != nil {
		return nil, err
	}
	rows := &parquetRows{path: path, columns: make([]*parquetColumn, len(names))}
	for _, column := range slices.Concat(t.modes, t.values) {
		if err := rows.use(file, column); err != nil {
			return nil, fmt.Errorf("column %s: %w", names[column], err)
		}
	}
	numbers := scalar.Int64
	for _, column := range t.values {
		numbers = rows.columns[column].numbers
	}
	t.rows, t.Type, t.budget, t.pageBytes = rows, t.valueType(numbers), budget, rows.pageBytes
	if text, ok := file.Lookup(metadataKey); ok && o.Modes == nil && o.Value == nil {
		err = t.describe(text)
	}
	t.Type = cmp.Or(o.Type, t.Type)
	return t, err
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
	row       int64
	pageBytes int64 // that reading takes
}

func (r *parquetRows) use(file *parquet.File, column int) error {
	if r.columns[column] != nil {
		return nil
	}
	leaf, _ := file.Schema().Lookup(file.Schema().Columns()[column]...)
	if leaf.MaxRepetitionLevel > 0 {
		return errors.New("it holds lists; choose other columns with convert -modes and -value")
	}
	c := &parquetColumn{buffer: make([]parquet.Value, 1024)}
	c.interpret(leaf.Node.Type())
	largest := int64(0)
	for n, group := range file.RowGroups() {
		size, err := checkPages(file, file.Metadata().RowGroups[n].Columns[column].MetaData)
		if err != nil {
			return err
		}
		c.chunks, largest = append(c.chunks, group.ColumnChunks()[column]), max(largest, size)
	}
	r.columns[column], r.used = c, append(r.used, c)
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
	if c := r.columns[column]; c.number != nil && !c.values[0].IsNull() {
		return c.number(c.values[0]), nil
	}
	return numerals{}.parse(r.key(column), t)
}

// parquetColumn reads one column through all row groups.
type parquetColumn struct {
	chunks []parquet.ColumnChunk // not yet begun
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer []parquet.Value
	values []parquet.Value // from the present row on

	numbers scalar.Type
	number  func(parquet.Value) scalar.Value // nil if a number is read from its spelling
	spell   func([]byte, parquet.Value) []byte
	text    []byte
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
