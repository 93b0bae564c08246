package table

import (
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// pandas stores a data frame's index after its other columns, or not at all if it
// is a range, and describes it in the file's metadata.

const unnamedLevel = "__index_level_"

// isUnnamed reports whether a column is an index to which pandas or Dask had to give a name.
func isUnnamed(name string) bool {
	return strings.HasPrefix(name, unnamedLevel) || name == "__null_dask_index__"
}

// frameMetadata is what pandas says of a frame.
type frameMetadata struct {
	Index   []indexLevel `json:"index_columns"`
	Columns []struct {
		Field string `json:"field_name"`
		Type  string `json:"numpy_type"`
	} `json:"columns"`
}

// indexLevel is the name of a stored column, or else a range.
type indexLevel struct {
	stored string
	span
}

// UnmarshalJSON reads a string or an object.
func (l *indexLevel) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &l.stored)
	}
	return json.Unmarshal(text, &l.span)
}

// span is Python's range. It reads as a column would.
type span struct {
	Name              json.RawMessage // a string, a number or null
	Start, Stop, Step int64
}

func (s *span) name() string {
	var name string // null leaves it empty
	if json.Unmarshal(s.Name, &name) != nil {
		name = string(s.Name)
	}
	if name == "" {
		return unnamedLevel + "0__"
	}
	return name
}

func (s *span) length() int64 {
	switch {
	case s.Step > 0 && s.Start < s.Stop:
		return (s.Stop-s.Start-1)/s.Step + 1
	case s.Step < 0 && s.Start > s.Stop:
		return (s.Stop-s.Start+1)/s.Step + 1
	}
	return 0
}

// ReadValues takes numbers from the start of the range.
func (s *span) ReadValues(values []parquet.Value) (int, error) {
	count := int(min(s.length(), int64(len(values))))
	if count <= 0 {
		return 0, io.EOF
	}
	for n := range count {
		values[n] = parquet.Int64Value(s.Start)
		s.Start += s.Step
	}
	return count, nil
}

// frame is a file's columns, with what pandas knows of them.
type frame struct {
	fields []parquetField
	index  []int // the columns of its levels
	own    bool  // this package wrote the file, so every column counts, whatever its name
}

func readFrame(path string, file *parquet.File, o Options) frame {
	f := frame{fields: leaves(file)}
	_, f.own = file.Lookup(metadataKey)
	text, ok := file.Lookup("pandas")
	if !ok {
		return f
	}
	var metadata frameMetadata
	if err := json.Unmarshal([]byte(text), &metadata); err != nil {
		o.warnf("%s: pandas' metadata is damaged, so an index is read as any other column: %v", path, err)
		return f
	}
	for _, column := range metadata.Columns {
		f.noteUnit(column.Field, column.Type)
	}
	for _, level := range metadata.Index {
		switch {
		case level.stored != "":
			f.index = append(f.index, f.find(level.stored)...)
		case level.length() == file.NumRows():
			f.addRange(level.span)
		case !isUnnamed(level.name()): // another program has kept the metadata, and changed the rows
			o.warnf("%s: the index %s is left out, since it was saved for %d rows and there are %d", path, level.name(), level.length(), file.NumRows())
		}
	}
	return f
}

// find returns the leaves of one of the frame's columns: two for intervals, and none if it was dropped.
func (f *frame) find(name string) []int {
	return slices.DeleteFunc(columnsUpTo(len(f.fields)), func(column int) bool { return f.fields[column].top != name })
}

// noteUnit marks the types that Parquet has as bare integers.
func (f *frame) noteUnit(name, numpyType string) {
	kind, unit, _ := strings.Cut(strings.TrimSuffix(numpyType, "]"), "[")
	if kind != "timedelta64" && kind != "period" {
		return
	}
	for _, column := range f.find(name) {
		if field := &f.fields[column]; field.holds == "" && kind == "period" {
			field.holds, field.unit = "periods", "the count of "+strconv.Quote(unit)+" since 1970"
		} else if field.holds == "" {
			field.holds, field.unit = "durations", "a count of "+strconv.Quote(unit)
		}
	}
}

func (f *frame) addRange(s span) {
	name := s.name()
	if len(f.find(name)) > 0 { // a column has the same numbers
		name = unnamedLevel + "0__"
	}
	f.index = append(f.index, len(f.fields))
	f.fields = append(f.fields, parquetField{name: name, columnType: integerType(parquet.Int64, true), made: &s})
}

// choose applies the options to the columns. Where they say nothing, the index gives the first modes.
func (f *frame) choose(path string, o Options) (layout, error) {
	var l layout
	var data []int
	for column, field := range f.fields {
		if l.names = append(l.names, field.name); !slices.Contains(f.index, column) && (f.own || !isUnnamed(field.name)) {
			data = append(data, column)
		}
		if !field.isText && (field.numbers == scalar.Float32 || field.numbers == scalar.Float64) {
			l.reals = append(l.reals, column)
		}
	}
	l.index = f.index
	// Levels without names are most often row numbers, so they serve only where nothing else would be a mode.
	named := slices.DeleteFunc(slices.Clone(f.index), func(column int) bool { return isUnnamed(l.names[column]) })
	values := max(len(l.usualValues(data, Options{})), len(o.Value))
	if len(named) > 0 || len(data) > values || o.Order != nil && *o.Order == 0 {
		l.index = named
	}
	if o.Modes == nil && o.Order != nil && isSpare(len(l.index), len(data)-values, values, *o.Order) {
		o.warnf("%s: the index %s is left out, since the other columns give the tensor its %d modes", path, l.names[l.index[0]], *o.Order)
		l.index = nil
	}
	return l.choose(slices.Concat(l.index, data), o)
}

// isSpare reports whether a tensor would have too many modes with an index's levels, and
// the right number without them, be it only by counting rows.
func isSpare(levels, keys, values, order int) bool {
	return levels > 0 && levels+keys > order && (keys == order || keys+values == order)
}
