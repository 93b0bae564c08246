package files

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file holds Matrix Market, and its form for tensors of any order.

// wholeNumbers reads a header's line of numbers: so many, or any number for -1.
func wholeNumbers(lines *text.Reader, count int, what string) ([]int64, error) {
	row, err := lines.Next()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	numbers, ok := text.Wholes(row)
	if !ok || len(row) == 0 || count >= 0 && len(row) != count {
		return nil, lines.Errorf("expected %s, found %s", what, text.Quote(row...))
	}
	return numbers, nil
}

func openMarket(s *Source) (*content, error) {
	lines := text.NewReader(s.Name, s)
	b, n, err := readBanner(s, lines)
	if err != nil {
		return nil, err
	}
	sizes, doubt, err := readSizes(lines, b)
	if err != nil {
		return nil, err
	}
	field := fields[b.field]
	c := &content{symmetry: b.symmetry, order: n.order, floats: field.integer == 0 && !b.guessed}
	c.Header = Header{Dims: sizes, Fill: n.fill, Dense: b.array}
	if !b.array {
		c.Dims, c.Count = sizes[:len(sizes)-1], sizes[len(sizes)-1]
	}
	if err := storage.CheckDims(c.Dims); err != nil {
		return nil, lines.Errorf("%w", err)
	}
	if b.symmetry != general && (len(c.Dims) != 2 || c.Dims[0] != c.Dims[1]) {
		return nil, lines.Errorf("only a square matrix can be %s, and the shape is %s%s", b.symmetry, storage.Shape(c.Dims), doubt)
	}
	layout := text.Layout{Least: 1, Numbers: field.numbers, Doubt: doubt}
	if !b.array {
		layout.Greatest = c.Dims
	}
	if len(layout.Greatest)+layout.Numbers == 0 {
		return nil, lines.Errorf("expected the extents and the count of entries, found only a count")
	}
	if err := chooseValue(&layout, lines, s.options.Table); err != nil {
		return nil, err
	}
	if c.Type = s.valueType(layout.Numbers, field.integer); b.array {
		c.array(s, lines, layout)
	} else {
		c.body(s, lines, layout, true)
	}
	return c, nil
}

// chooseValue takes the columns that the options name, among several that follow the indices.
func chooseValue(layout *text.Layout, lines *text.Reader, o table.Options) error {
	rows, _ := lines.Peek(sampleLines)
	if len(rows) == 0 {
		return nil
	}
	order, width := len(layout.Greatest), len(rows[0])
	if o.Value == nil && o.Modes == nil {
		if width <= order+layout.Numbers || slices.ContainsFunc(rows, func(row []string) bool { return len(row) != width }) {
			return nil // an odd line is refused when it is reached
		}
		_, _ = lines.Next() // for its number
		return lines.Errorf("expected %s, as the header implies, found %d: %s; choose a column of values with taco-go convert -value=%d, or with -value=NAME:%[4]d beside a program",
			text.Plural(int64(order+layout.Numbers), "field", "fields"), width, text.Quote(rows[0]...), order+1)
	}
	modes, ok := text.Wholes(o.Modes)
	if !ok || o.Modes != nil && (len(modes) != order || !isRun(modes, 1)) {
		return fmt.Errorf("the modes of a Matrix Market file are its first %d columns, in their order", order)
	}
	layout.Numbers, layout.After = 0, max(width-order, 0)
	if o.Value == nil {
		return nil
	}
	values, ok := text.Wholes(o.Value)
	if !ok || len(values) > 2 || values[0] <= int64(order) || values[len(values)-1] > int64(width) || !isRun(values, values[0]) {
		return fmt.Errorf("the values are in columns %d to %d; expected the number of one, or of two neighbours for complex values, found %s", order+1, width, text.Quote(o.Value...))
	}
	layout.Before, layout.Numbers, layout.After = int(values[0])-order-1, len(values), width-int(values[len(values)-1])
	return nil
}

// isRun reports whether numbers count up from first.
func isRun(numbers []int64, first int64) bool {
	for n, number := range numbers {
		if number != first+int64(n) {
			return false
		}
	}
	return true
}

func columnMajor(order int) storage.Format {
	modes := storage.Uniform(storage.Dense, order).Modes()
	slices.Reverse(modes)
	return storage.Uniform(storage.Dense, order, modes...)
}

// array reads values that come without indices: all of them, or a triangle's.
func (c *content) array(s *Source, lines *text.Reader, layout text.Layout) {
	below := int64(0) // how far under the diagonal a column starts
	if c.Count = memory.Product(c.Dims...); c.symmetry != general {
		if c.symmetry == skew {
			below = 1
		}
		side := max(c.Dims[0]-below, 0)
		c.Count = memory.Product(side, side+1) / 2
	}
	c.body(s, lines, layout, false)
	values, format := c.scan, columnMajor(len(c.Dims))
	if c.symmetry != general {
		c.scan = triangle(c.Dims[0], below, values)
		return
	}
	c.scan = located(c.Dims, format, values)
	c.load = func() (*storage.Tensor, error) {
		all := &collector{budget: s.env.Budget, likely: c.likely, most: c.Count, Entries: emptyEntries(nil, c.Type)}
		if err := values(all.add); err != nil {
			return nil, err
		}
		return storage.NewDense(c.Dims, format, all.finish().Values), nil
	}
}

// triangle gives coordinates to values that run down the columns of a lower triangle.
func triangle(side, below int64, values func(yield) error) func(yield) error {
	return func(yield yield) error {
		var room scratch
		row, column := below, int64(0)
		return values(func(batch *storage.Entries) error {
			batch.Coords = room.coords(2, batch.Len())
			for n := range batch.Len() {
				batch.Coords[0].SetInt(n, row)
				batch.Coords[1].SetInt(n, column)
				if row++; row == side {
					row, column = column+1+below, column+1
				}
			}
			return yield(batch)
		})
	}
}

// matrixLines spells a .mtx file, in which other tools expect nothing less than a matrix.
func matrixLines(h Header) *listing {
	return &listing{Header: h, spellHead: marketHead, array: true, padding: max(2-len(h.Dims), 0)}
}

// marketHolds reports whether a tensor is a matrix, of which a file can list the lower triangle or the pattern.
func marketHolds(t *storage.Tensor) bool {
	return t.Order() == 2 && t.Format.Structure().Symmetric != storage.Pair{1, 0}
}

func tensorLines(h Header) *listing { return &listing{Header: h, spellHead: marketHead, array: true} }

func marketHead(x *listing) []byte {
	sizes, n := slices.Concat(x.Dims, slices.Repeat([]int64{1}, x.padding)), notes{fill: x.Fill}
	if x.padding > 0 {
		n.order = new(len(x.Dims))
	}
	object, layout, field := "tensor", "array", "integer"
	if len(sizes) == 2 {
		object = "matrix"
	}
	if !x.bare {
		layout, sizes = "coordinate", append(sizes, x.Count)
	}
	symmetry := "general"
	if x.triangle {
		symmetry = string(symmetric)
	}
	switch {
	case x.pattern:
		field = "pattern"
	case x.Type == scalar.Uint64:
		field = "unsigned-integer"
	case x.Type.Kind() == scalar.Floating:
		field = "real"
	case x.Type.Kind() == scalar.Complex:
		field = "complex"
	}
	return fmt.Appendf(nil, "%%%%MatrixMarket %s %s %s %s\n%s%s\n", object, layout, field, symmetry, n.comment("%"), strings.Trim(fmt.Sprint(sizes), "[]"))
}
