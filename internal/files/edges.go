package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/storage"
)

// This file recognises the edge lists of SNAP, KONECT and networkx. They have no reader of their
// own: one whose nodes are numbered is read as a .tns file is, and one with names as a table.

// Graph is what the header of an edge list says of its matrix's shape.
type Graph struct {
	Square bool     // rows and columns are the same nodes
	Nodes  [2]int64 // the least extents, which count the nodes without edges too
}

// Widen raises the extents that a list's entries reach to those of its graph.
func (g Graph) Widen(dims []int64) {
	if g == (Graph{}) {
		return
	}
	if dims[0], dims[1] = max(dims[0], g.Nodes[0]), max(dims[1], g.Nodes[1]); g.Square {
		dims[0], dims[1] = max(dims[0], dims[1]), max(dims[0], dims[1])
	}
}

// edgeList is what a text's name and first lines show of a graph.
type edgeList struct {
	Graph
	declared   bool // the file says that it is one
	captioned  bool // a comment gives the columns the names of an edge's ends
	konect     bool // a time may follow the weight
	mirrored   bool // each line stands for both directions
	undirected bool // by SNAP's word, which leaves open whether both directions are listed
	attributes bool // each line ends in a Python dictionary
	named      bool // the nodes are not numbers
	width      int  // the fields in the last line of the sample, without a dictionary
}

// isNumbered reports whether the list is one that only the reader of .tns files gets right.
func (l edgeList) isNumbered() bool {
	return !l.named && (l.konect || l.attributes)
}

var (
	edgeExtensions = []string{".edges", ".edgelist", ".el"}

	konectBanner = regexp.MustCompile(`^% ?(sym|asym|bip) (\w*weighted|positive|\w*signed|dynamic)\b`)
	konectSizes  = regexp.MustCompile(`^% ?\d+ (\d+) (\d+)$`)
	snapKind     = regexp.MustCompile(`^# ?(un)?directed graph\b`)
	snapSizes    = regexp.MustCompile(`^# ?nodes: (\d+) edges: \d+`)

	// withAttributes matches a line of networkx's, and weightAttribute the weight in its dictionary.
	withAttributes  = regexp.MustCompile(`^([^{]+[\s,;])"?\{(?:['"].*)?\}["\s,;]*$`)
	weightAttribute = regexp.MustCompile(`['"]weight['"]+:[\s,;"]*(?:(?:np|numpy)\.\w+\()?([^,;})\s"]+)`)
)

// edgeList studies the start of an unread source. It finds no graph for a caller that needs no matrix.
func (s *Source) edgeList() (l edgeList) {
	if order := s.options.Order; order != nil && *order != 2 {
		return l
	}
	head := s.head()
	if len(head) == headSize {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	rows := l.sample(head)
	extension, _ := extensions(s.path)
	titles := 0
	for titles < len(rows) && isTitle(rows[titles]) {
		titles++
	}
	if len(rows) > 0 {
		l.width = len(rows[len(rows)-1])
	}
	headed := titles > 0 && titles < len(rows) && table.NamesEdge(rows[titles-1])
	hinted := l.captioned && extension != ".tns" || l.width == 2 && (headed && !IsTable(s.path) || slices.Contains(edgeExtensions, extension))
	if l.attributes || hinted && !slices.ContainsFunc(rows, hasFractionForNode) {
		l.declare(true)
	}
	l.named = (extension != ".tns" || l.declared) && areNamedEdges(rows) && (l.width == 2 || text.IsNumber(rows[len(rows)-1][2]))
	return l
}

func hasFractionForNode(row []string) bool {
	return slices.ContainsFunc(row[:min(2, len(row))], func(field string) bool {
		_, whole := text.Whole(field)
		return !whole && text.IsNumber(field)
	})
}

// declare takes the first word on whether rows and columns are the same nodes.
func (l *edgeList) declare(square bool) {
	if !l.declared {
		l.declared, l.Square = true, square
	}
}

// sample returns the fields of a text's lines, and takes note of its comments and dictionaries.
func (l *edgeList) sample(head []byte) (rows [][]string) {
	lines, dictionaries := text.NewReader("", bytes.NewReader(head)), 0
	for line, err := lines.Line(); err == nil && len(rows) < sampleLines; line, err = lines.Line() {
		fields := text.Fields(string(line))
		if len(fields) == 0 {
			if len(rows) == 0 {
				l.readComment(string(line))
			}
			continue
		}
		if match := withAttributes.FindSubmatch(line); match != nil && len(text.Fields(string(match[1]))) == 2 {
			fields, dictionaries = text.Fields(string(match[1])), dictionaries+1
		} else if !text.IsNumber(fields[0]) && bytes.ContainsRune(bytes.TrimSpace(line), '\t') { // names may hold blanks
			fields = strings.FieldsFunc(strings.TrimSpace(string(line)), func(c rune) bool { return c == '\t' })
		}
		rows = append(rows, fields)
	}
	l.attributes = 2*dictionaries > len(rows)
	return rows
}

func (l *edgeList) readComment(comment string) {
	words := strings.FieldsFunc(strings.ToLower(comment), isSeparator)
	comment = strings.Join(words, " ")
	if match := konectBanner.FindStringSubmatch(comment); match != nil {
		l.declared, l.konect, l.Square, l.mirrored = true, true, match[1] != "bip", match[1] == "sym"
	} else if match := konectSizes.FindStringSubmatch(comment); match != nil && l.konect {
		l.Nodes = [2]int64{nodeCount(match[1]), nodeCount(match[2])}
	} else if match := snapKind.FindStringSubmatch(comment); match != nil {
		l.declare(true)
		l.undirected = match[1] != ""
	} else if match := snapSizes.FindStringSubmatch(comment); match != nil {
		l.declare(true)
		l.Nodes = [2]int64{nodeCount(match[1]), nodeCount(match[1])}
	} else if table.NamesEdge(strings.Fields(strings.TrimLeft(comment, "#%"))) {
		l.captioned = true
	}
}

func nodeCount(digits string) int64 {
	if count, ok := text.Whole(digits); ok {
		return count
	}
	return 0
}

// areNamedEdges reports whether the rows, but for any titles, are two nodes and perhaps a weight, with a name in most.
func areNamedEdges(rows [][]string) bool {
	const mostTitles = 4
	if len(rows) == 0 {
		return false
	}
	width, named, numbered := len(rows[len(rows)-1]), 0, 0
	for n, row := range rows {
		switch {
		case len(row) != width && n >= mostTitles || width < 2 || width > 3:
			return false
		case len(row) != width:
		case text.IsNumber(row[0]) && text.IsNumber(row[1]):
			numbered++
		case numbered > 0 || n >= mostTitles || !isTitle(row):
			named++
		}
	}
	return numbered == 0 || named > numbered
}

// weighted returns text in which each line's dictionary is replaced by its weight, or by 1.
func weighted(r io.Reader) io.Reader {
	return &weightReader{lines: text.NewReader("", bufio.NewReader(r))}
}

type weightReader struct {
	lines   *text.Reader
	pending bytes.Buffer
}

func (w *weightReader) Read(p []byte) (int, error) {
	for w.pending.Len() < len(p) {
		line, err := w.lines.Line()
		if errors.Is(err, io.EOF) {
			break
		}
		if atLine, ok := errors.AsType[*text.Error](err); ok {
			return 0, atLine.Err
		}
		if err != nil {
			return 0, err
		}
		if start := bytes.IndexByte(line, '{'); start >= 0 && bytes.IndexByte(line[start:], '}') >= 0 {
			w.pending.Write(bytes.TrimSuffix(line[:start], []byte(`"`)))
			line = weightIn(line[start:])
		}
		w.pending.Write(line)
		w.pending.WriteByte('\n')
	}
	return w.pending.Read(p)
}

func weightIn(dictionary []byte) []byte {
	if match := weightAttribute.FindSubmatch(dictionary); match != nil {
		return match[1]
	}
	return []byte("1")
}

// withImages makes a scan yield each edge in both directions, and a loop once.
func withImages(scan func(yield) error) func(yield) error {
	return func(yield yield) error {
		m := mirror{symmetry: symmetric}
		return scan(func(batch *storage.Entries) error {
			images, err := m.image(batch) // first, since the caller may shift the batch
			if err == nil {
				err = yield(batch)
			}
			if err != nil || images.Len() == 0 {
				return err
			}
			return yield(images)
		})
	}
}
