package files

import (
	"cmp"
	"errors"
	"strings"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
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

// IsTable reports whether an unread source is to be read as a table.
func (s *Source) IsTable() bool {
	if s.folder {
		parts, err := parquetParts(s.path)
		return len(parts) > 0 || err != nil
	}
	o, f := s.options.Table, inputFormat(s)
	switch {
	case isMarket(s.head()) || f == byExtension(".mtx") && o.Modes == nil: // which picks its own column of values
		return false
	case o.Modes != nil || o.Value != nil || isParquet(s.head()):
		return true
	case f.rows != nil:
		return !s.edgeList().isNumbered()
	}
	return f == byExtension(".tns") && (o.Grid != nil && *o.Grid || s.edgeList().named)
}

// IsGrid reports whether an unread source that is a table is a dense matrix, which has no keys.
func (s *Source) IsGrid() (is bool) {
	if s.folder || isParquet(s.head()) {
		return false
	}
	s.reader, is = table.PeekGrid(s.reader, s.options.Table)
	return is
}

// Table opens an unread source as a table, which takes its memory from a budget.
func (s *Source) Table(budget *memory.Budget) (*table.Table, error) {
	s.env.Budget = budget
	options := s.options.Table
	options.Type, options.Order, options.Warn = s.options.Type, s.options.Order, s.options.Warn
	if s.folder {
		parts, err := parquetParts(s.path)
		if err != nil {
			return nil, s.blame(err)
		}
		return table.OpenParts(s.path, parts, s.env.Budget, options)
	}
	if err := s.refuseStranger(); err != nil {
		return nil, s.blame(err)
	}
	if isZip(s.head()) {
		return nil, s.blame(errWorkbook)
	}
	if extension, _ := extensions(s.path); extension != ".parquet" && !isParquet(s.head()) {
		return s.textTable(options)
	}
	whole, size, err := s.Whole()
	if err != nil {
		return nil, s.blame(err)
	}
	return table.OpenParquet(s.Name, whole, size, s.env.Budget, options)
}

var (
	isZip       = startsWith("PK\x03\x04")
	errWorkbook = errors.New("expected a table, found a workbook or a ZIP archive; save it as CSV")
)

func (s *Source) textTable(options table.Options) (*table.Table, error) {
	list := s.edgeList()
	if list.attributes && (options.Modes == nil || !IsTable(s.path)) {
		s.filter(weighted(s.reader))
	}
	// In a .csv or a .tsv, a comment about a graph has no say over a row of three cells.
	if list.declared && options.Modes == nil && options.Value == nil && (list.width == 2 || list.attributes || !IsTable(s.path)) {
		if options.Nodes == nil {
			options.Nodes = []string{}
		}
		if list.Square {
			options.Groups = []int{1, 1}
		}
	}
	return table.OpenText(s.Name, s, options)
}

func openRows(s *Source) (*content, error) {
	t, err := s.Table(s.env.Budget)
	if err != nil {
		return nil, err
	}
	if t.IsGrid() {
		return loadGrid(s, t)
	}
	entries, keys, err := loadRows(s, t)
	if err != nil {
		return nil, err
	}
	c := &content{Header: Header{Dims: entries.Dims, Open: t.Dims == nil, Type: t.Type, Fill: t.Fill, Count: -1}, entries: entries}
	var labelled []string
	for _, m := range keys {
		if m.Labelled {
			labelled = append(labelled, m.Name)
		}
		if groups := s.options.Table.Groups; len(groups) == len(keys) || groups != nil && len(groups) == 0 {
			c.Labels = append(c.Labels, m.Labels())
		}
	}
	if labelled != nil {
		s.warn("the keys in %s are numbered in sorted order, which a tensor without labels may not share; taco-go convert saves their labels", strings.Join(labelled, ", "))
	}
	return c, nil
}

// loadRows returns a table's entries and its settled keys. The codes of keys are kept as narrow as coordinates are.
func loadRows(s *Source, t *table.Table) (*storage.Entries, table.Keys, error) {
	keys := table.NewKeys(t.Order(), s.env.Budget)
	all := &collector{budget: s.env.Budget, likely: t.Rows, most: t.Rows, Entries: emptyEntries(make([]int64, len(keys)), t.Type)}
	if err := t.Read(s.ctx, keys, all.add); err != nil {
		return nil, nil, err
	}
	e := all.finish()
	err := keys.Settle(func(visit func(*storage.Entries) error) error {
		return widened(e, func(codes, _ *storage.Entries) error { return visit(codes) })
	}, s.options.Warn)
	if err == nil {
		e.Dims, err = keys.Dims(t.Dims)
	}
	for mode := 0; err == nil && mode < len(keys); mode++ {
		if width := storage.CoordinateType(e.Dims[mode]); width.Size() > e.Coords[mode].Type.Size() {
			e.Coords[mode], err = e.Coords[mode].AsIndices(s.env.Budget, width)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return e, keys, widened(e, func(codes, own *storage.Entries) error {
		for mode, m := range keys {
			m.Decode(storage.View[int64](codes.Coords[mode]))
			own.Coords[mode].CopyIndices(codes.Coords[mode])
		}
		return nil
	})
}

// widened visits the entries in batches: each as a copy with int64 coordinates, and as it is.
func widened(e *storage.Entries, visit func(wide, own *storage.Entries) error) error {
	var room scratch
	for begin := 0; begin < e.Len(); begin += table.BatchRows {
		own := e.Slice(begin, min(begin+table.BatchRows, e.Len()))
		wide := &storage.Entries{Coords: room.coords(len(e.Coords), own.Len()), Values: own.Values}
		for mode, crd := range own.Coords {
			wide.Coords[mode].CopyIndices(crd)
		}
		if err := visit(wide, own); err != nil {
			return err
		}
	}
	return nil
}

// loadGrid keeps only a grid's values, which come row by row.
func loadGrid(s *Source, t *table.Table) (*content, error) {
	keys := table.NewKeys(t.Order(), s.env.Budget)
	all := &collector{budget: s.env.Budget, Entries: emptyEntries(nil, t.Type)}
	if err := t.Read(s.ctx, keys, func(batch *storage.Entries) error { return all.add(&storage.Entries{Values: batch.Values}) }); err != nil {
		return nil, err
	}
	matrix := storage.NewDense(t.Dims, storage.Uniform(storage.Dense, 2), all.finish().Values)
	h := Header{Dims: t.Dims, Type: t.Type, Count: matrix.Stored(), Dense: true}
	return &content{Header: h, load: func() (*storage.Tensor, error) { return matrix, nil }}, nil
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
