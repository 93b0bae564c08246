package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file holds Matrix Market, and its form for tensors of any order.

const bannerExample = "%%MatrixMarket matrix coordinate real general"

// bannerStart finds a banner, which blank lines and comments may precede.
var bannerStart = regexp.MustCompile(`(?i)^(?:[\s\x{a0},;"]*[%#][^\r\n]*[\r\n])*?[\s\x{a0},;"]*%+ ?MatrixMarket`)

func isMarket(head []byte) bool { return bannerStart.Match(head) }

// fields maps each word for the values to the numbers in one, and to their type if they are integers.
var fields = map[string]struct {
	numbers int
	integer scalar.Type
}{
	"real": {1, 0}, "double": {1, 0}, "complex": {2, 0}, "pattern": {0, 0},
	"integer": {1, scalar.Int64}, "unsigned-integer": {1, scalar.Uint64},
}

// bannerWords lists what each word after %%MatrixMarket may be.
var bannerWords = [...][]string{
	{"matrix", "vector", "tensor"},
	{"coordinate", "array"},
	{"real", "double", "integer", "unsigned-integer", "complex", "pattern"},
	{"general", string(symmetric), string(skew), string(hermitian)},
}

type banner struct {
	field    string
	array    bool
	symmetry symmetry
}

func parseBanner(line string) (banner, error) {
	_, rest, _ := strings.Cut(strings.ToLower(line), "matrixmarket")
	words := strings.FieldsFunc(rest, isSeparator)
	for n, allowed := range bannerWords {
		if n >= len(words) || !slices.Contains(allowed, words[n]) {
			found := words[min(n, len(words)):min(n+1, len(words))]
			return banner{}, fmt.Errorf("expected one of %s in the banner, found %s", strings.Join(allowed, ", "), text.Quote(found...))
		}
	}
	b := banner{array: words[1] == "array", field: words[2]}
	if words[3] != "general" {
		b.symmetry = symmetry(words[3])
	}
	if b.array && b.field == "pattern" {
		return b, errors.New("an array lists values, so it cannot be a pattern")
	}
	return b, nil
}

// readBanner reads up to the size line.
func readBanner(lines *text.Reader) (b banner, n notes, err error) {
	seen := false
	notesFault := n.listen(lines, func(comment string) {
		if !seen && isMarket([]byte(comment)) {
			if b, err = parseBanner(comment); err != nil {
				err = lines.Errorf("%w", err)
			}
			seen = true
		}
	})
	lines.Peek(1)
	if lines.OnComment = nil; !seen {
		first, err := lines.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return b, n, err
		}
		return b, n, lines.Errorf("expected a banner such as %q before the data, found %s", bannerExample, text.Quote(first...))
	}
	return b, n, cmp.Or(err, notesFault())
}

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
	b, n, err := readBanner(lines)
	if err != nil {
		return nil, err
	}
	what := map[bool]string{false: "the extents and the count of entries", true: "the extents"}[b.array]
	sizes, err := wholeNumbers(lines, -1, what)
	if err != nil {
		return nil, err
	}
	field := fields[b.field]
	c := &content{symmetry: b.symmetry, order: n.order, floats: field.integer == 0}
	c.Header = Header{Dims: sizes, Type: s.valueType(field.numbers, field.integer), Fill: n.fill, Dense: b.array}
	if !b.array {
		c.Dims, c.Count = sizes[:len(sizes)-1], sizes[len(sizes)-1]
	}
	if err := storage.CheckDims(c.Dims); err != nil {
		return nil, lines.Errorf("%w", err)
	}
	if b.symmetry != general && (len(c.Dims) != 2 || c.Dims[0] != c.Dims[1]) {
		return nil, lines.Errorf("only a square matrix can be %s, and the shape is %s", b.symmetry, storage.Shape(c.Dims))
	}
	layout := text.Layout{Least: 1, Numbers: field.numbers}
	if b.array {
		c.array(s, lines, layout)
		return c, nil
	}
	if layout.Greatest = c.Dims; len(c.Dims)+layout.Numbers == 0 {
		return nil, lines.Errorf("expected %s, found only a count", what)
	}
	c.body(s, lines, layout, true)
	return c, nil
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
