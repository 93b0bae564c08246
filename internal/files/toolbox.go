package files

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/storage"
)

// This file holds the dense form of the Tensor Toolbox's text: a line with the kind,
// one with the order, one with the extents, and then a value a line, the first index fastest.

var toolboxKinds = []string{"tensor", "matrix", "ktensor"}

// toolboxKindAt returns which of the first rows names a kind, or -1. Any before it are a title.
func toolboxKindAt(rows [][]string) int {
	return slices.IndexFunc(rows, func(row []string) bool {
		return len(row) == 1 && slices.Contains(toolboxKinds, strings.ToLower(row[0]))
	})
}

const toolboxHeadLines = 8

// resemblesToolbox looks as far as the first value, since ParTI's header under a title is the same up to there.
func resemblesToolbox(head []byte) bool {
	rows, _ := text.NewReader("", bytes.NewReader(head)).Peek(toolboxHeadLines)
	at := toolboxKindAt(rows)
	return at >= 0 && at+3 < len(rows) && len(rows[at+1]) == 1 && len(rows[at+3]) == 1
}

func openToolbox(s *Source) (*content, error) {
	lines := text.NewReader(s.Name, s)
	rows, _ := lines.Peek(toolboxHeadLines)
	at := toolboxKindAt(rows)
	if at < 0 {
		return nil, errors.New(`expected a line that says "tensor" or "matrix"`)
	}
	for range at + 1 {
		_, _ = lines.Next() // Peek has read it
	}
	if at > 0 {
		s.warn("skipped what lies before the header, from %s on", text.Quote(rows[0]...))
	}
	kind := strings.ToLower(rows[at][0])
	if kind == "ktensor" {
		return nil, errors.New("a ktensor is a list of factors; export each of them, or the full tensor")
	}
	dims, byMATLAB, err := readToolboxShape(lines)
	if err != nil {
		return nil, err
	}
	if kind == "matrix" && !byMATLAB && len(dims) > 1 && !slices.Contains(dims, 1) {
		s.warn("the matrix is read by columns, as MATLAB exports it; pyttb exports an array by rows, so make it a ttb.tensor there first")
	}
	c := &content{Header: Header{Dims: dims, Type: s.valueType(1, 0), Dense: true}}
	c.array(s, lines, text.Layout{Numbers: 1})
	return c, nil
}

// readToolboxShape also tells whether MATLAB wrote the file: it puts a blank after every extent.
func readToolboxShape(lines *text.Reader) (dims []int64, byMATLAB bool, err error) {
	order, err := wholeNumbers(lines, 1, "the order")
	if err != nil {
		return nil, false, err
	}
	lines.Peek(1) // which passes comments
	line, _ := lines.Line()
	fields := text.Fields(string(line))
	dims, ok := text.Wholes(fields)
	if !ok || int64(len(dims)) != order[0] {
		return nil, false, lines.Errorf("expected %s, found %s", text.Plural(order[0], "extent", "extents"), text.Quote(fields...))
	}
	if err := storage.CheckDims(dims); err != nil {
		return nil, false, lines.Errorf("%w", err)
	}
	return dims, bytes.HasSuffix(line, []byte(" ")), nil
}
