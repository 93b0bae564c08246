package files

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

const (
	titleWidth = 72
	lineWidth  = 80
)

// section is a run of fields of one width, each with a blank before it.
type section struct {
	count, width int
	decimals     int // 0 for integers
	field        func(text []byte, n int) []byte
}

func (s section) perLine() int { return lineWidth / s.width }
func (s section) lines() int   { return (s.count + s.perLine() - 1) / s.perLine() }

func (s section) format() string {
	if s.decimals > 0 {
		return fmt.Sprintf("(%dE%d.%d)", s.perLine(), s.width, s.decimals)
	}
	return fmt.Sprintf("(%dI%d)", s.perLine(), s.width)
}

func (s section) write(w *bufio.Writer) error {
	var field []byte
	for n := range s.count {
		field = s.field(field[:0], n)
		line := w.AvailableBuffer()
		for range s.width - len(field) {
			line = append(line, ' ')
		}
		if line = append(line, field...); (n+1)%s.perLine() == 0 || n+1 == s.count {
			line = append(line, '\n')
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

// indexSection writes indices from 1, up to greatest.
func indexSection(indices storage.Array, greatest int64) section {
	return section{count: indices.Len(), width: len(strconv.FormatInt(greatest, 10)) + 1, field: func(text []byte, n int) []byte {
		return strconv.AppendInt(text, indices.Int(n)+1, 10)
	}}
}

// valueSection also returns the type's letter in the header.
func valueSection(values storage.Array) (section, byte) {
	if !values.Type.IsInexact() {
		s := section{count: values.Len(), width: 2, field: func(text []byte, n int) []byte { return values.At(n).Append(text) }}
		for n, text := 0, []byte(nil); n < s.count; n++ {
			text = s.field(text[:0], n)
			s.width = max(s.width, len(text)+1)
		}
		return s, 'I'
	}
	parts, letter := storage.Array{Type: values.Type.Real(), Bytes: values.Bytes}, byte('R')
	if values.Type.Kind() == scalar.Complex {
		letter = 'C'
	}
	const decimals = 16 // with the digit before the point, enough for any float64
	return section{count: parts.Len(), width: decimals + 9, decimals: decimals, field: func(text []byte, n int) []byte {
		if x := parts.At(n).Float(); !math.IsInf(x, 0) {
			return strconv.AppendFloat(text, x, 'E', decimals, 64)
		}
		return parts.At(n).Append(text)
	}}, letter
}

// asColumns returns t as a CSC matrix with all its stored entries. A vector becomes
// one column, and a scalar one entry.
func asColumns(env storage.Env, t *storage.Tensor) (*storage.Tensor, error) {
	if t.Order() > 2 {
		return nil, fmt.Errorf("a Rutherford-Boeing file holds a matrix, not a %s tensor", storage.Shape(t.Dims))
	}
	if t.Format == byColumns {
		return t, nil
	}
	e, err := t.Entries(env)
	for err == nil && len(e.Dims) < 2 {
		var zeros storage.Array
		zeros, err = storage.NewArray(env.Budget, scalar.Int32, t.Stored())
		e.Dims, e.Coords = append(e.Dims, 1), append(e.Coords, zeros)
	}
	if err != nil {
		return nil, err
	}
	return e.Pack(env, byColumns, t.Fill)
}

func writeBoeing(s *sink, t *storage.Tensor) (err error) {
	n := notes{fill: s.header(t).Fill}
	if t.Order() < 2 {
		n.order = new(t.Order())
	}
	title := cmp.Or(n.String(), "A sparse matrix")
	if len(title) > titleWidth {
		return fmt.Errorf("the title has no room to record the fill %v", n.fill)
	}
	if t, err = asColumns(s.env, t); err != nil {
		return err
	}
	pointers, indices := indexSection(t.Levels[1].Pos, t.Stored()+1), indexSection(t.Levels[1].Crd, t.Dims[0])
	values, letter := valueSection(t.Values)
	return s.toFile(func(out io.Writer) error {
		w := bufio.NewWriter(out)
		fmt.Fprintf(w, "%-*s%-8s\n", titleWidth, title, "matrix")
		fmt.Fprintf(w, "%14d%14d%14d%14d\n", pointers.lines()+indices.lines()+values.lines(), pointers.lines(), indices.lines(), values.lines())
		// Every reader takes U for a matrix that is not square, and some refuse R.
		fmt.Fprintf(w, "%cUA%11s %13d %13d %13d %13d\n", letter, "", t.Dims[0], t.Dims[1], t.Stored(), 0)
		fmt.Fprintf(w, "%-16s%-16s%-20s\n", pointers.format(), indices.format(), values.format())
		return cmp.Or(pointers.write(w), indices.write(w), values.write(w), w.Flush())
	})
}
