package files

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file reads the Harwell-Boeing and Rutherford-Boeing formats, which keep a
// matrix by columns in Fortran's fields of fixed width.

var (
	boeingHead = regexp.MustCompile(`(?i)^[^\r\n]*(?:\r\n|\r|\n)[ \t\d]+[\r\n]+ *[rcipq][ushzr][ae][ \t]+\d+[ \t]+\d+`)
	matrixType = regexp.MustCompile(`^[rcipq][ushzr][ae]$`)
)

func isBoeing(head []byte) bool { return boeingHead.Match(head) }

func harwellExtensions() []string {
	extensions := []string{".hb"}
	for _, values := range "rcip" {
		for _, structure := range "ushzr" {
			extensions = append(extensions, fmt.Sprintf(".%c%ca", values, structure), fmt.Sprintf(".%c%ce", values, structure))
		}
	}
	return extensions
}

// boeingFile is a file whose header has been read.
type boeingFile struct {
	*content
	lines                     *text.Reader
	budget                    *memory.Budget
	numbers                   int // in a value
	pointers, indices, values cards
	mayRound                  bool // integers are read as float64, unasked, and none has been rounded yet
}

func openBoeing(s *Source) (*content, error) {
	f := &boeingFile{content: new(content), lines: text.NewReader(s.Name, s), budget: s.env.Budget}
	var n notes
	title, err := f.header("a title")
	if err != nil {
		return nil, err
	}
	if err := n.read(title[:min(len(title), titleWidth)]); err != nil {
		return nil, f.lines.Errorf("%w", err)
	}
	f.Fill, f.order = n.fill, n.order
	counts, err := wholeNumbers(f.lines, -1, "the counts of lines, as a file that holds a matrix has them")
	if err != nil {
		return nil, err
	}
	if err := f.readType(s); err != nil {
		return nil, err
	}
	if err := f.readFormats(); err != nil {
		return nil, err
	}
	if len(counts) > 4 && counts[4] > 0 {
		_, err = f.header("a line about the right-hand sides")
	}
	f.scan, f.likely = f.each, min(f.Count, s.present()/int64(f.indices.format.width()))
	return f.content, err
}

func (f *boeingFile) header(what string) (string, error) {
	line, err := f.lines.Line()
	if errors.Is(err, io.EOF) {
		err = f.lines.Errorf("expected %s, found the end of the file", what)
	}
	return string(line), err
}

func (f *boeingFile) readType(s *Source) error {
	row, err := f.lines.Next()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	sizes, ok := text.Wholes(row[min(len(row), 1):])
	if !ok || len(sizes) < 3 || !matrixType.MatchString(strings.ToLower(row[0])) {
		return f.lines.Errorf("expected a type such as RUA and the rows, columns and entries, found %s", text.Quote(row...))
	}
	letters := strings.ToLower(row[0])
	if letters[2] == 'e' {
		return f.lines.Errorf("the type %s is elemental: a sum of small dense matrices, which must be assembled first", row[0])
	}
	field := fields[map[byte]string{'r': "real", 'c': "complex", 'i': "integer", 'p': "pattern", 'q': "pattern"}[letters[0]]]
	f.symmetry = map[byte]symmetry{'s': symmetric, 'h': hermitian, 'z': skew}[letters[1]]
	f.Dims, f.Count, f.numbers, f.Type = sizes[:2], sizes[2], field.numbers, s.valueType(field.numbers, field.integer)
	f.values.real, f.values.warn = field.integer == 0, f.warnOnce(s)
	f.mayRound = field.integer != 0 && s.options.Type == 0 && f.Type == scalar.Float64
	if err := storage.CheckDims(f.Dims); err != nil {
		return f.lines.Errorf("%w", err)
	}
	return nil
}

// warnOnce returns a function that gives each warning at the first line that earns it.
func (f *boeingFile) warnOnce(s *Source) func(string) {
	given := map[string]bool{}
	return func(message string) {
		if !given[message] && s.options.Warn != nil {
			given[message] = true
			s.options.Warn(f.lines.Errorf("%s", message).Error())
		}
	}
}

func (f *boeingFile) readFormats() error {
	const what = "Fortran formats such as (16I5) (16I5) (4E20.12)"
	line, err := f.header(what)
	if err != nil {
		return err
	}
	rest := strings.ToUpper(strings.Join(strings.Fields(line), ""))
	for _, c := range []*cards{&f.pointers, &f.indices, &f.values}[:2+min(f.numbers, 1)] {
		var ok bool
		c.lines = f.lines
		if c.format, rest, ok = cutFormat(rest); !ok {
			return f.lines.Errorf("expected %s, found %s", what, text.Quote(strings.Fields(line)...))
		}
	}
	return nil
}

// each holds the pointers and the row indices, and yields them with the values.
func (f *boeingFile) each(yield yield) error {
	f.pointers.what, f.pointers.left = "column pointers", f.Dims[1]+1
	last := int64(1)
	pos, err := f.pointers.integers(f.budget, scalar.Int64, func(pointer int64) error {
		if f.pointers.left == f.Dims[1] && pointer != 1 || pointer < last || pointer-1 > f.Count || f.pointers.left == 0 && pointer-1 != f.Count {
			return fmt.Errorf("expected column pointers that rise from 1 to %d, found %d", uint64(f.Count)+1, pointer)
		}
		last = pointer
		return nil
	})
	if err != nil {
		return err
	}
	defer memory.Discard(f.budget, pos.Bytes)
	f.indices.what, f.indices.left = "row indices", f.Count
	rows, err := f.indices.integers(f.budget, storage.CoordinateType(f.Dims[0]), func(row int64) error {
		if row < 1 || row > f.Dims[0] {
			return fmt.Errorf("expected a row index from 1 to %d, found %d", f.Dims[0], row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer memory.Discard(f.budget, rows.Bytes)
	return f.readValues(&storage.Tensor{Dims: f.Dims, Format: byColumns, Levels: []storage.Level{{}, {Pos: pos, Crd: rows}}}, yield)
}

var byColumns = storage.NewFormat("ds", 1, 0)

func (f *boeingFile) readValues(pattern *storage.Tensor, yield yield) error {
	f.values.what, f.values.left = "numbers for the values", f.Count*int64(f.numbers)
	values, err := storage.NewArray(f.budget, f.Type, min(f.Count, batchLength))
	if err != nil {
		return err
	}
	defer memory.Free(f.budget, values.Bytes)
	var room scratch
	fields := make([]string, f.numbers)
	for begin := 0; begin < int(f.Count); begin += batchLength {
		length := min(batchLength, int(f.Count)-begin)
		for n := range length {
			for part := range fields {
				if fields[part], err = f.values.next(); err != nil {
					return err
				}
			}
			v, err := text.Value(fields, f.Type)
			if err != nil {
				return f.lines.Errorf("%w", err)
			}
			if values.Set(n, v); f.mayRound && text.IsRounded(fields[0], v.Float()) {
				f.values.warn(text.RoundingWarning(fields[0]))
				f.mayRound = false
			}
		}
		batch := &storage.Entries{Coords: room.coords(2, length), Values: values.Slice(0, length)}
		pattern.Locate(batch.Coords, begin)
		if err := yield(batch); err != nil {
			return err
		}
	}
	return nil
}

// integers reads the section's indices, and takes 1 from each. Their array grows as they come.
func (c *cards) integers(budget *memory.Budget, t scalar.Type, check func(int64) error) (storage.Array, error) {
	a := storage.Array{Type: t}
	for n := 0; c.left > 0; n++ {
		field, err := c.next()
		if err != nil {
			return a, err
		}
		number, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return a, c.lines.Errorf("expected one of the %s, found %s", c.what, text.Quote(field))
		}
		if err := check(number); err != nil {
			return a, c.lines.Errorf("%w", err)
		}
		if n == a.Len() {
			if a.Bytes, err = memory.Grow(budget, a.Bytes, (int64(n)+1+min(c.left, int64(n)+1024))*int64(t.Size())); err != nil {
				return a, err
			}
		}
		a.SetInt(n, number-1)
	}
	return a, c.finish()
}
