package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file reads a folder of Parquet files as one table, as Spark, Dask, DuckDB and Arrow write it.

// part is one of a folder's files.
type part struct {
	path       string
	partitions []partition // that the folders above it name
	before     int64       // the rows of the earlier parts
	options    Options
}

// partition is a column that has one key throughout a file, and is stored only as a folder's name: day=3.
type partition struct{ column, key string }

func partitionsOf(path string) (partitions []partition) {
	const null = "__HIVE_DEFAULT_PARTITION__"
	for folder := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		if column, key, ok := strings.Cut(folder, "="); ok && key == null {
			partitions = append(partitions, partition{unescape(column), ""})
		} else if ok {
			partitions = append(partitions, partition{unescape(column), unescape(key)})
		}
	}
	return partitions
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// repeated reads as a column of one value would.
type repeated struct {
	value parquet.Value
	left  int64
}

// ReadValues takes some of the copies that are left.
func (r *repeated) ReadValues(values []parquet.Value) (int, error) {
	count := min(r.left, int64(len(values)))
	if count <= 0 {
		return 0, io.EOF
	}
	for n := range count {
		values[n] = r.value
	}
	r.left -= count
	return int(count), nil
}

// place makes a frame a part of a larger one. Partitions are the first levels of its index, and row numbers go on from the earlier parts'.
func (f *frame) place(p part, rows int64) {
	for _, field := range f.fields {
		if s, ok := field.made.(*span); ok && isUnnamed(field.name) && s.Start == 0 && s.Step == 1 {
			s.Start, s.Stop = p.before, p.before+s.Stop
		}
	}
	var levels []int
	for _, partition := range p.partitions {
		if len(f.find(partition.column)) == 0 { // else the writer has kept the column
			levels = append(levels, len(f.fields))
			keys := &repeated{parquet.ByteArrayValue([]byte(partition.key)), rows}
			f.fields = append(f.fields, parquetField{name: partition.column, columnType: textType(spellTextOrBytes), made: keys})
		}
	}
	f.index = append(levels, f.index...)
}

// OpenParts opens Parquet files, given by their paths within a folder, as one table. One is open at a time.
func OpenParts(folder string, paths []string, budget *memory.Budget, o Options) (*Table, error) {
	var whole *Table
	for _, path := range paths {
		p := part{path: filepath.Join(folder, path), partitions: partitionsOf(path), options: o}
		if info, err := os.Stat(p.path); err == nil && info.Size() == 0 {
			o.warnf("%s: the part is empty", p.path)
			continue
		}
		var err error
		if whole == nil {
			err = p.use(budget, func(t *Table) error {
				whole = &Table{Type: t.Type, Dims: t.Dims, Fill: t.Fill, Rows: t.Rows, layout: t.layout, options: o, budget: budget, parts: []part{p}}
				return nil
			})
		} else {
			err = whole.addPart(p)
		}
		if err != nil {
			return nil, err
		}
	}
	if whole == nil {
		return nil, fmt.Errorf("%s: every part is empty", folder)
	}
	return whole, nil
}

func (p part) use(budget *memory.Budget, visit func(*Table) error) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	t, err := p.open(file, info.Size(), budget, p.options)
	if err != nil {
		return err
	}
	return visit(t)
}

// chosen returns the names of the modes' columns, and of the values'.
func (l layout) chosen() (modes, values []string) {
	for n, column := range slices.Concat(l.modes, l.values) {
		if n < len(l.modes) {
			modes = append(modes, l.name(column))
		} else {
			values = append(values, l.name(column))
		}
	}
	return modes, values
}

// addPart takes in a later part, which must have the first one's columns, in any order.
func (t *Table) addPart(p part) error {
	modes, values := t.chosen()
	p.before, p.options.Warn = t.Rows, nil // it would say what the first part has said
	return p.use(t.budget, func(next *Table) error {
		ownModes, ownValues := next.chosen()
		if own, first := slices.Concat(ownModes, ownValues), slices.Concat(modes, values); !slices.Equal(own, first) {
			if !slices.Equal(slices.Sorted(slices.Values(own)), slices.Sorted(slices.Values(first))) || p.options.Modes != nil {
				return fmt.Errorf("%s has the columns %s, but %s has %s", t.parts[0].path, strings.Join(first, ", "), p.path, strings.Join(own, ", "))
			}
			p.options.Modes, p.options.Value = append([]string{}, modes...), values
			return t.addPart(p)
		}
		if fill := func(t *Table) scalar.Value { return cmp.Or(t.Fill, scalar.Zero(t.Type)).Convert(scalar.Complex128) }; !fill(t).Same(fill(next)) {
			return fmt.Errorf("%s and %s have different fills", t.parts[0].path, p.path)
		}
		if len(next.Dims) != len(t.Dims) {
			t.Dims = nil
		}
		for mode := range t.Dims {
			t.Dims[mode] = max(t.Dims[mode], next.Dims[mode])
		}
		t.Type, t.Rows, t.parts = scalar.Promote(t.Type, next.Type), memory.Sum(t.Rows, next.Rows), append(t.parts, p)
		return nil
	})
}

func (t *Table) readParts(ctx context.Context, keys Keys, emit func(*storage.Entries) error) error {
	for _, p := range t.parts {
		p.options.Warn = nil // opening it has said what there is to say
		err := p.use(t.budget, func(own *Table) error {
			own.Type, own.options.Warn = t.Type, t.options.Warn
			return own.Read(ctx, keys, emit)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
