package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// parquetRows is the cursor over a Parquet file.
type parquetRows struct {
	path      string
	columns   []*parquetColumn // nil where not read
	used      []*parquetColumn
	stored    []*parquetColumn // those of used that have pages
	footer    *footer
	nextGroup func() (*format.RowGroup, error)
	numerals  numerals // for columns of text
	row       int64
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

func (r *parquetRows) use(column int, field parquetField) {
	if r.columns[column] != nil {
		return
	}
	c := &parquetColumn{columnType: field.columnType, name: field.name, leaf: column, reader: field.made, buffer: make([]parquet.Value, 1024)}
	if r.columns[column], r.used = c, append(r.used, c); field.made == nil {
		r.stored, c.advance = append(r.stored, c), r.advance
	}
}

// checkPages returns the memory that reading takes: that of the largest page of each column.
func (r *parquetRows) checkPages() (total int64, _ error) {
	largest := make([]int64, len(r.stored))
	for next := r.footer.groups(); ; {
		group, err := next()
		if group == nil {
			return total, err
		}
		for n, c := range r.stored {
			size, err := checkPages(r.footer.data, group.Columns[c.leaf].MetaData)
			if err != nil {
				return 0, fmt.Errorf("column %s: %w", c.name, err)
			}
			if size > largest[n] {
				total, largest[n] = memory.Sum(total, size-largest[n]), size
			}
		}
	}
}

// advance gives each column its chunks in the next few row groups, if there are any.
func (r *parquetRows) advance() error {
	const mostChunks = 512
	var groups []*format.RowGroup
	for len(groups)*len(r.columns) < mostChunks {
		group, err := r.nextGroup()
		if err != nil {
			return err
		}
		if group == nil {
			break
		}
		groups = append(groups, group)
	}
	if groups == nil {
		return nil
	}
	file, err := r.footer.open(groups)
	if err != nil {
		return err
	}
	for _, group := range file.RowGroups() {
		for _, c := range r.stored {
			c.chunks = append(slices.Clip(c.chunks), group.ColumnChunks()[c.leaf]) // a new array lets go of the chunks that are done
		}
	}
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
	name    string
	leaf    int                   // its number in the file
	advance func() error          // adds to chunks; nil if the column is not stored
	chunks  []parquet.ColumnChunk // not yet begun
	pages   parquet.Pages
	page    parquet.Page
	reader  parquet.ValueReader
	buffer  []parquet.Value
	values  []parquet.Value // from the present row on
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
		case c.advance == nil:
			return nil
		default:
			if err := c.advance(); err != nil || len(c.chunks) == 0 {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
