package files

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// This file holds FROSTT's .tns: a line an entry, with no header but those that
// various programs add.

// sampleLines is how many lines a file's dialect is told from.
const sampleLines = 32

// tnsFile is a .tns file being opened.
type tnsFile struct {
	*content
	source *Source
	lines  *text.Reader
	notes  notes
	list   edgeList
	edges  bool // the lines are read as a graph's
}

func openTNS(s *Source) (*content, error) {
	list := s.edgeList()
	if list.attributes {
		s.filter(weighted(s.reader))
	}
	f := &tnsFile{content: &content{Header: Header{Count: -1}, unsettled: true}, source: s, lines: text.NewReader(s.Name, s), list: list}
	notesFault := f.notes.listen(f.lines, nil)
	if err := f.readHeader(); err != nil {
		return nil, err
	}
	rows, span := f.lines.Peek(sampleLines)
	if err := notesFault(); err != nil {
		return nil, err
	}
	layout, err := f.layout(rows)
	if err != nil {
		return nil, err
	}
	f.Type, f.Fill, f.Open = s.valueType(layout.Numbers, 0), f.notes.fill, f.Dims == nil
	if f.Open {
		f.Dims = make([]int64, len(layout.Greatest))
	}
	if len(f.Dims) == 0 {
		f.Count = 1 // more lines are a list of values, whose sum nobody wants
	}
	if f.body(s, f.lines, layout, true); f.Count < 0 && span > 0 {
		// The first lines of a sorted file are its shortest, so this errs upwards.
		f.likely = s.present()/int64(span)*int64(len(rows))*9/8 + int64(len(rows))
	}
	if f.scan = f.measuring(f.scan); f.edges && list.mirrored {
		f.scan, f.likely = withImages(f.scan), 2*f.likely
	}
	return f.content, nil
}

// layout tells what the lines hold from the first ones.
func (f *tnsFile) layout(rows [][]string) (text.Layout, error) {
	if f.edges = f.holdsEdges(rows); f.edges {
		return f.edgeLayout(rows), nil
	}
	order, numbers, err := f.columns(rows)
	if f.Dims != nil || err != nil {
		return text.Layout{Greatest: f.Dims, Numbers: numbers}, err
	}
	if order == 1 && f.source.options.Order == nil && !f.isNamedTNS() && resembleEdges(rows) {
		f.source.warn("the two columns are read as a vector's indices and values; if they are a graph's edges, say so with taco-go convert -nodes")
	}
	layout := text.Layout{Greatest: slices.Repeat([]int64{storage.MaxExtent}, order), Numbers: numbers}
	if order > 0 && !f.isNamedTNS() {
		layout.Doubt = "; if the text is a dense matrix, say taco-go convert -grid, or -grid=NAME beside a program"
	}
	return layout, nil
}

func (f *tnsFile) isNamedTNS() bool {
	extension, _ := extensions(f.source.path)
	return extension == ".tns"
}

// holdsEdges reports whether the lines are a graph's edges. Two columns are a vector
// otherwise, which the name .tns says too.
func (f *tnsFile) holdsEdges(rows [][]string) bool {
	switch {
	case f.Dims != nil || f.notes.complex:
		return false
	case len(rows) == 0:
		return f.list.declared
	case len(rows[0]) == 2:
		return f.list.declared || f.source.options.Table.Nodes != nil || f.wantsOrder(2) && !f.isNamedTNS()
	}
	return f.list.declared && (len(rows[0]) == 3 || len(rows[0]) == 4 && f.list.konect)
}

// edgeLayout returns the layout of two nodes, then perhaps a weight, and then perhaps a time.
func (f *tnsFile) edgeLayout(rows [][]string) text.Layout {
	if f.Graph = f.list.Graph; f.list.undirected && !f.list.mirrored {
		f.source.warn("the graph is said to be undirected, and each line is read in one direction, as it stands; max(A(i,j), A(j,i)) has both")
	}
	layout := text.Layout{Greatest: []int64{storage.MaxExtent, storage.MaxExtent}}
	if len(rows) > 0 {
		layout.Numbers, layout.After = min(len(rows[0])-2, 1), max(len(rows[0])-3, 0)
	}
	return layout
}

// resembleEdges reports whether rows of two whole numbers repeat a first one, as a vector's seldom do.
func resembleEdges(rows [][]string) bool {
	seen := map[string]bool{}
	for _, row := range rows {
		if _, ok := text.Wholes(row); !ok {
			return false
		}
		seen[row[0]] = true
	}
	return len(seen) < len(rows)
}

// readHeader reads whatever precedes the entries.
func (f *tnsFile) readHeader() error {
	f.skipTitles()
	rows, _ := f.lines.Peek(3)
	if f.Dims = f.notes.shape; len(rows) < 2 || f.notes.complex || f.list.declared && len(rows[0]) == 2 && len(rows[1]) == 2 && f.list.width == 2 {
		return nil
	}
	if strings.EqualFold(rows[0][0], "sptensor") {
		return f.readToolboxHeader()
	}
	// ParTI starts with the order, and MLIR with the order and the count. The extents
	// follow, on a line that is shorter than an entry's.
	first, ok := text.Wholes(rows[0])
	if !ok || len(first) > 2 || first[0] != int64(len(rows[1])) {
		return nil
	}
	if len(rows) > 2 && len(rows[2]) <= len(rows[1]) {
		return nil
	}
	// Two like lines alone are a header only for an empty matrix that is asked for.
	if len(rows) == 2 && len(first) == len(rows[1]) && (len(first) == 1 || first[1] > 0 || !f.wantsOrder(2)) {
		return nil
	}
	if _, _ = f.lines.Next(); len(first) == 2 {
		f.Count = first[1]
	}
	return f.readExtents(len(rows[1]))
}

func (f *tnsFile) wantsOrder(order int) bool {
	return f.source.options.Order != nil && *f.source.options.Order == order
}

// skipTitles passes the first few lines if they are mostly words: the columns' names,
// and a title above them.
func (f *tnsFile) skipTitles() {
	const most = 4
	rows, _ := f.lines.Peek(most + 1)
	count := slices.IndexFunc(rows, func(row []string) bool { return !isTitle(row) })
	if count <= 0 {
		return
	}
	for range count {
		_, _ = f.lines.Next() // Peek has read it
	}
	// Names for every column are no guess. A table with a nameless first column is
	// refused at its first entry, or has row numbers that the user should hear of.
	names := rows[count-1]
	if count > 1 || len(names) != len(rows[count]) || slices.Contains(names, "") {
		f.source.warn("skipped %s before the entries, from %s on", text.Plural(int64(count), "line", "lines"), text.Quote(rows[0]...))
	}
	if slices.ContainsFunc(names[:len(names)-1], func(name string) bool { return strings.EqualFold(name, "value") }) {
		f.source.warn("the last column is read as the value, though another has that name; in a .csv or .tsv file, the names decide")
	}
}

func isTitle(row []string) bool {
	numbers := 0
	for _, field := range row {
		if text.IsNumber(field) {
			numbers++
		}
	}
	return !text.IsNumber(row[0]) && 2*numbers < len(row) && !strings.EqualFold(row[0], "sptensor")
}

func (f *tnsFile) readToolboxHeader() error {
	_, _ = f.lines.Next() // Peek has read it
	order, err := wholeNumbers(f.lines, 1, "the order")
	if err != nil {
		return err
	}
	if err := f.readExtents(int(min(order[0], storage.MaxOrder+1))); err != nil {
		return err
	}
	count, err := wholeNumbers(f.lines, 1, "the count of entries")
	if err == nil {
		f.Count = count[0]
	}
	return err
}

func (f *tnsFile) readExtents(order int) (err error) {
	if f.Dims, err = wholeNumbers(f.lines, order, text.Plural(int64(order), "extent", "extents")); err != nil {
		return err
	}
	if err := storage.CheckDims(f.Dims); err != nil {
		return f.lines.Errorf("%w", err)
	}
	return nil
}

// columns tells how many of a line's fields are indices, and how many make the value.
func (f *tnsFile) columns(rows [][]string) (order, numbers int, err error) {
	wanted := f.source.options.Order
	if numbers = 1; f.notes.complex {
		numbers = 2
	}
	switch {
	case f.Dims != nil:
		if len(rows) > 0 && len(rows[0]) == len(f.Dims)+2 {
			numbers = 2
		}
		return len(f.Dims), numbers, nil
	case len(rows) == 0:
		if _, err := f.lines.Next(); !errors.Is(err, io.EOF) {
			return 0, 0, err
		}
		if wanted == nil || *wanted == 0 {
			return 0, 0, errors.New("the file has no entries, and nothing else says what it holds")
		}
		f.source.warn("the file has no entries")
		return *wanted, numbers, nil
	}
	if f.looksComplex(rows) {
		numbers = 2
	}
	if order = len(rows[0]) - numbers; order < 0 || order > storage.MaxOrder || isTitle(rows[0]) {
		_, _ = f.lines.Next() // for its number
		return 0, 0, f.lines.Errorf("expected an entry, of at most %d indices and a value, found %s", storage.MaxOrder, text.Quote(rows[0]...))
	}
	return order, numbers, nil
}

// looksComplex reports whether the last field but one is a real part. An index could
// stand there too, so it takes the caller's word or the spelling to decide.
func (f *tnsFile) looksComplex(rows [][]string) bool {
	column := len(rows[0]) - 2
	fits, typed := f.wantsOrder(column), f.source.options.Type.Kind() == scalar.Complex
	if column < 0 || !fits && (!typed || f.source.options.Order != nil) {
		return false
	}
	return fits && typed || slices.ContainsFunc(rows, func(row []string) bool {
		if len(row) != column+2 || !text.IsNumber(row[column]) {
			return false
		}
		_, whole := text.Whole(row[column])
		return !whole || strings.Contains(row[column], ".") && (column == 0 || !strings.Contains(row[0], "."))
	})
}

// measuring makes a scan settle the extents, and whether the indices count from 0.
func (f *tnsFile) measuring(scan func(yield) error) func(yield) error {
	return func(yield yield) error {
		reach, zero := make([]int64, len(f.Dims)), false
		var first []int64 // the first entry's indices, and its value if that is whole
		var count int64
		err := scan(func(batch *storage.Entries) error {
			for mode, crd := range batch.Coords {
				least, greatest := crd.Bounds()
				if reach[mode], zero = max(reach[mode], greatest+1), zero || least < 0; count == 0 {
					first = append(first, crd.Int(0)+1)
				}
			}
			if v := batch.Values.At(0); count == 0 && v.Fits(scalar.Int64) {
				first = append(first, v.Convert(scalar.Int64).Int())
			}
			count += int64(batch.Len())
			return yield(batch)
		})
		if err != nil {
			return err
		}
		sizes := append(slices.Clone(reach), count-1)
		if f.edges && len(first) == 3 && f.list.width == 2 { // some programs put the nodes and the edges first
			first, sizes = first[:2], []int64{slices.Max(reach), count - 1}
			if zero {
				sizes[0]++
			}
		}
		if f.Open && !f.shared && !f.list.declared && count > 1 && slices.Equal(first, sizes) {
			f.source.warn("the first line is read as an entry, but may be the extents and the count; if so, delete it")
		}
		return f.settle(reach, zero)
	}
}

// settle takes the greatest index in each mode, and whether any was 0.
func (f *tnsFile) settle(greatest []int64, zero bool) error {
	if zero {
		f.Shift = 1
		f.source.warn("an index is 0, so every mode is taken to count from 0")
	}
	dims := slices.Clone(greatest)
	for mode := range dims {
		if dims[mode] += f.Shift; !f.Open && dims[mode] > f.Dims[mode] {
			return fmt.Errorf("the indices run from 0 to %d, but column %d has the extent %d; they must count either from 0 or from 1", greatest[mode], mode+1, f.Dims[mode])
		}
	}
	if !f.shared { // else the caller widens the whole, whose Shift may differ
		f.Graph.Widen(dims)
	}
	if f.Open {
		f.Dims = dims
	}
	return storage.CheckDims(f.Dims)
}

// tnsLines spells a .tns file. Some readers know no comments, so it has one only
// where the entries cannot say what it holds.
func tnsLines(h Header) *listing {
	return &listing{Header: h, shapeless: true, spellHead: func(x *listing) []byte {
		n := notes{fill: x.Fill, complex: x.Type.Kind() == scalar.Complex}
		if slices.Contains(x.Dims, 0) {
			n.shape = x.Dims
		}
		return n.comment("#")
	}}
}
