package table

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Heading describes the tensor that a table is to hold.
type Heading struct {
	Dims []int64
	Fill scalar.Value // its type is the values'
	Keys Keys         // nil, or settled keys whose names and labels are to be written
}

// Writer writes a tensor's entries, a row each.
type Writer interface {
	Write(coords []int64, value scalar.Value) error
	// Close ends the table. It does not close what lies beneath.
	Close() error
}

func (h Heading) labelled(mode int) bool { return h.Keys != nil && h.Keys[mode].Labelled }

func (h Heading) hasLabels() bool {
	return slices.ContainsFunc(h.Keys, func(m *Mode) bool { return m.Labelled })
}

// names returns the columns' names, which differ from each other and are not numbers.
func (h Heading) names() []string {
	values := realColumns
	if h.Fill.Type.Kind() == scalar.Complex {
		values = complexColumns
	}
	var names []string
	for mode := range h.Dims {
		name := ""
		if h.Keys != nil {
			name = h.Keys[mode].Name
		}
		if name == "" || looksNumeric(name) {
			name = indexName(mode)
		}
		for slices.ContainsFunc(slices.Concat(names, realColumns, complexColumns), func(other string) bool { return strings.EqualFold(other, name) }) {
			name += "_"
		}
		names = append(names, name)
	}
	// A reader would put modes named j and i, or col and row, back in the usual order.
	if !slices.IsSorted(layout{names: names}.usualModes(columnsUpTo(len(names)), Options{})) {
		for mode := range names {
			names[mode] = indexName(mode)
		}
	}
	return append(names, values...)
}

func columnsUpTo(count int) []int {
	columns := make([]int, count)
	for n := range columns {
		columns[n] = n
	}
	return columns
}

func indexName(mode int) string {
	if mode < len(indexNames) {
		return indexNames[mode]
	}
	return "i" + strconv.Itoa(mode)
}

// Spell writes a value as scalar.Parse reads it.
func Spell(v scalar.Value) string {
	if v.Type.Kind() == scalar.Complex {
		return strconv.FormatComplex(v.Complex(), 'g', -1, 128)
	}
	return string(v.Append(nil))
}

type textWriter struct {
	Heading
	out       *bufio.Writer
	separator byte
	reached   []int64 // the extents that the rows so far show
}

// NewCSVWriter starts text with a header. Indices count from 1, and a fill other
// than zero is recorded in a comment.
func NewCSVWriter(w io.Writer, h Heading) Writer { return newTextWriter(w, ',', h) }

// NewTSVWriter is NewCSVWriter with tabs for commas.
func NewTSVWriter(w io.Writer, h Heading) Writer { return newTextWriter(w, '\t', h) }

func newTextWriter(w io.Writer, separator byte, h Heading) Writer {
	t := &textWriter{h, bufio.NewWriterSize(w, 1<<16), separator, make([]int64, len(h.Dims))}
	if h.Fill.Bool() {
		fmt.Fprintln(t.out, fillComment+Spell(h.Fill))
	}
	var line []byte
	for _, name := range h.names() {
		line = append(appendCell(line, []byte(name), separator), separator)
	}
	fmt.Fprintf(t.out, "%s\n", line[:len(line)-1])
	return t
}

func (t *textWriter) Write(coords []int64, value scalar.Value) error {
	line := t.out.AvailableBuffer()
	for mode, coordinate := range coords {
		if t.reached[mode] = max(t.reached[mode], coordinate+1); t.labelled(mode) {
			line = appendCell(line, t.Keys[mode].Label(coordinate), t.separator)
		} else {
			line = strconv.AppendInt(line, coordinate+1, 10)
		}
		line = append(line, t.separator)
	}
	start := len(line)
	if line = value.Append(line); value.Type.Kind() == scalar.Complex {
		line[start+slices.Index(line[start:], ' ')] = t.separator
	}
	_, err := t.out.Write(append(line, '\n'))
	return err
}

// Close keeps the shape, which text cannot state, by a fill in the far corner.
func (t *textWriter) Close() error {
	if slices.Equal(t.reached, t.Dims) || t.hasLabels() {
		return t.out.Flush()
	}
	if slices.Contains(t.Dims, 0) {
		return fmt.Errorf("a text table cannot keep the shape %s; write .parquet or .ttx", storage.Shape(t.Dims))
	}
	corner := slices.Clone(t.Dims)
	for mode := range corner {
		corner[mode]--
	}
	return cmp.Or(t.Write(corner, t.Fill), t.out.Flush())
}

type parquetWriter struct {
	Heading
	out   *parquet.GenericWriter[any] // its rows have no Go type
	cells []parquet.Value
	rows  []parquet.Row
}

// NewParquetWriter starts a Parquet file. Indices count from 1, and the metadata
// keeps the shape, the type and the fill.
func NewParquetWriter(w io.Writer, h Heading) Writer {
	// A struct keeps its fields' order, which a parquet.Group does not.
	var fields []reflect.StructField
	for column, name := range h.names() {
		t := reflect.TypeFor[int64]()
		if column >= len(h.Dims) {
			t = parquetTypes[h.Fill.Type.Real()]
		} else if h.labelled(column) {
			t = reflect.TypeFor[string]()
		}
		tag := "parquet:" + strconv.Quote(strings.NewReplacer(",", "_", "-", "_").Replace(name))
		fields = append(fields, reflect.StructField{Name: "Column" + strconv.Itoa(column), Type: t, Tag: reflect.StructTag(tag)})
	}
	d := description{Type: h.Fill.Type.String(), Fill: Spell(h.Fill)}
	if !h.hasLabels() {
		d.Shape = append([]int64{}, h.Dims...)
	}
	metadata, _ := json.Marshal(d) // it holds only strings and integers
	schema := parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface())
	out := parquet.NewGenericWriter[any](w, schema, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<18), parquet.KeyValueMetadata(metadataKey, string(metadata)))
	return &parquetWriter{Heading: h, out: out, cells: make([]parquet.Value, 0, BatchRows*len(fields))}
}

var parquetTypes = map[scalar.Type]reflect.Type{
	scalar.Bool: reflect.TypeFor[bool](), scalar.Float32: reflect.TypeFor[float32](), scalar.Float64: reflect.TypeFor[float64](),
	scalar.Int8: reflect.TypeFor[int8](), scalar.Int16: reflect.TypeFor[int16](), scalar.Int32: reflect.TypeFor[int32](), scalar.Int64: reflect.TypeFor[int64](),
	scalar.Uint8: reflect.TypeFor[uint8](), scalar.Uint16: reflect.TypeFor[uint16](), scalar.Uint32: reflect.TypeFor[uint32](), scalar.Uint64: reflect.TypeFor[uint64](),
}

func parquetValue(v scalar.Value) parquet.Value {
	switch {
	case v.Type == scalar.Bool:
		return parquet.BooleanValue(v.Bool())
	case v.Type.Real() == scalar.Float32:
		return parquet.FloatValue(float32(v.Float()))
	case v.Type.IsInexact():
		return parquet.DoubleValue(v.Float())
	case v.Type.Size() < 8:
		return parquet.Int32Value(int32(v.Int()))
	}
	return parquet.Int64Value(v.Int())
}

func (p *parquetWriter) Write(coords []int64, value scalar.Value) error {
	start := len(p.cells)
	add := func(cell parquet.Value) { p.cells = append(p.cells, cell.Level(0, 0, len(p.cells)-start)) }
	for mode, coordinate := range coords {
		if p.labelled(mode) {
			add(parquet.ByteArrayValue(p.Keys[mode].Label(coordinate)))
		} else {
			add(parquet.Int64Value(coordinate + 1))
		}
	}
	if add(parquetValue(value)); value.Type.Kind() == scalar.Complex {
		add(parquetValue(scalar.OfFloat(value.Type.Real(), imag(value.Complex()))))
	}
	if p.rows = append(p.rows, p.cells[start:]); len(p.rows) < BatchRows {
		return nil
	}
	return p.flush()
}

func (p *parquetWriter) flush() error {
	_, err := p.out.WriteRows(p.rows)
	p.rows, p.cells = p.rows[:0], p.cells[:0]
	return err
}

func (p *parquetWriter) Close() error { return cmp.Or(p.flush(), p.out.Close()) }
