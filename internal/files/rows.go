package files

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// This file joins package table, which knows CSV, TSV and Parquet, to the table of formats.

// IsTable reports whether a path has the extension of a file of rows.
func IsTable(path string) bool {
	extension, _ := extensions(path)
	f := byExtension(extension)
	return f != nil && f.rows != nil
}

var isParquet = startsWith(table.ParquetMagic)

// Table opens an unread source as a table. The options' Type, Order and Warn are the source's.
func (s *Source) Table(options table.Options) (*table.Table, error) {
	options.Type, options.Order, options.Warn = s.options.Type, s.options.Order, s.options.Warn
	if err := s.refuseStranger(); err != nil {
		return nil, s.blame(err)
	}
	if startsWith("PK\x03\x04")(s.head()) {
		return nil, fmt.Errorf("%s: expected a table, found a workbook or a ZIP archive; save it as CSV", s.Name)
	}
	if extension, _ := extensions(s.path); extension != ".parquet" && !isParquet(s.head()) {
		return table.OpenText(s.Name, s, options)
	}
	whole, size, err := s.Whole()
	if err != nil {
		return nil, s.blame(err)
	}
	return table.OpenParquet(s.Name, whole, size, s.env.Budget, options)
}

func openRows(s *Source) (*content, error) {
	t, err := s.Table(table.Options{})
	if err != nil {
		return nil, err
	}
	entries, keys, err := t.Load(s.ctx, s.env.Budget)
	if err != nil {
		return nil, err
	}
	var labelled []string
	for _, m := range keys {
		if m.Labelled {
			labelled = append(labelled, m.Name)
		}
	}
	if labelled != nil {
		s.warn("the keys in %s are numbered in sorted order, which another file may not share; taco-go convert saves their labels", strings.Join(labelled, ", "))
	}
	return &content{Header: Header{Dims: entries.Dims, Open: t.Dims == nil, Type: t.Type, Fill: t.Fill, Count: -1}, entries: entries}, nil
}

// rowStream writes a table.
type rowStream struct {
	out    *Output
	rows   table.Writer
	coords []int64
}

func streamRows(s *sink, h Header, _ storage.Format) (stream, error) {
	out, err := create(s.ctx, s.path, s.options.Output)
	if err != nil {
		return nil, err
	}
	heading := table.Heading{Dims: h.Dims, Fill: cmp.Or(h.Fill, scalar.Zero(h.Type)), Keys: s.options.Keys}
	return &rowStream{out, s.format.rows(out, heading), make([]int64, len(h.Dims))}, nil
}

func (r *rowStream) write(batch *storage.Entries) error {
	for n := range batch.Len() {
		for mode, coords := range batch.Coords {
			r.coords[mode] = coords.Int(n)
		}
		if err := r.rows.Write(r.coords, batch.Values.At(n)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rowStream) commit() error {
	if err := r.rows.Close(); err != nil {
		return err
	}
	return r.out.Commit()
}

func (r *rowStream) discard() { r.out.Discard() }

func writeRows(s *sink, t *storage.Tensor) error {
	rows, err := streamRows(s, s.header(t), t.Format)
	if err != nil {
		return err
	}
	defer rows.discard()
	if err := new(scratch).scan(t, rows.write); err != nil {
		return err
	}
	return rows.commit()
}
