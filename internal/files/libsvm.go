package files

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file holds LIBSVM's and SVMlight's format, which gives a matrix of features, or
// the vector of its rows' labels.

var (
	featureStart = regexp.MustCompile(`^(qid|\d+):[^:]*$`)
	hasFeature   = regexp.MustCompile(`[ ,;](qid|\d+):[^: ,;]+($|[ ,;])`)
	wordStart    = regexp.MustCompile(`^\pL`)
)

// resemblesLIBSVM reports whether the first line that has more than a label has only features after it.
func resemblesLIBSVM(head []byte) bool {
	lines := text.NewReader("", bytes.NewReader(head))
	skipRowTitles(lines, head)
	for line, err := lines.Line(); err == nil; line, err = lines.Line() {
		labels, features := text.CutLabels(string(line))
		if len(features) > 0 || len(labels) > 1 {
			whole := features[:min(len(features), max(len(features)-1, 1))] // the head may cut the last short
			return len(labels) < 2 && text.AreLabels(labels) && !slices.ContainsFunc(whole, func(f string) bool { return !featureStart.MatchString(f) })
		}
	}
	return false
}

// skipRowTitles passes the first few lines of a text, which starts with head, if they start
// with a word and have no features. It returns the first of them.
func skipRowTitles(lines *text.Reader, head []byte) (title []string) {
	const most = 4
	rows, _ := text.NewReader("", bytes.NewReader(head)).Peek(most + 1)
	count := slices.IndexFunc(rows, func(row []string) bool {
		return !wordStart.MatchString(row[0]) || text.IsNumber(row[0]) || hasFeature.MatchString(strings.Join(row, " "))
	})
	if count <= 0 {
		return nil
	}
	for range count {
		_, _ = lines.Next() // the head holds it
	}
	return rows[0]
}

// libsvmFile is a file of rows being opened. Only the whole of it tells its shape, and
// whether its features count from 0.
type libsvmFile struct {
	Header
	source *Source
	first  int64      // the index of the first feature
	held   *collector // nil once the entries have proved too many
}

func openLIBSVM(s *Source) (*content, error) {
	f := &libsvmFile{source: s, first: 1, Header: Header{Dims: make([]int64, 2), Open: true, Type: s.valueType(1, 0)}}
	if order := s.options.Order; order != nil && *order == 1 {
		f.Dims, f.Open, f.Dense = f.Dims[:1], false, true
	}
	f.held = &collector{budget: s.env.Budget, Entries: emptyEntries(f.Dims, f.Type)}
	if err := f.measure(); err != nil {
		return nil, err
	}
	if f.held == nil {
		return &content{Header: f.Header, scan: f.scanAgain, likely: f.Count}, nil
	}
	e := f.held.finish()
	f.rebase(e)
	e.Dims = f.Dims
	return &content{Header: f.Header, entries: e}, nil
}

func (f *libsvmFile) scan(s *Source, yield yield) (rows int64, err error) {
	head, lines := s.head(), text.NewReader(s.Name, s)
	if title := skipRowTitles(lines, head); title != nil {
		s.warn("skipped what lies before the rows, from %s on", text.Quote(title...))
	}
	layout := text.Layout{Greatest: make([]int64, len(f.Dims)), Numbers: 1, Type: f.Type}
	if s.options.Type == 0 {
		layout.WarnOfRounding = s.options.Warn
	}
	return lines.ScanFeatures(s.env, layout, yield)
}

// measure reads the file through. It keeps the entries unless they take much of the
// budget and can be read again.
func (f *libsvmFile) measure() (err error) {
	s, greatest := f.source, int64(0)
	affordable := s.env.Budget.Left() / 4 / int64(8+f.Type.Size())
	f.Dims[0], err = f.scan(s, func(batch *storage.Entries) error {
		if f.Open {
			low, high := batch.Coords[1].Bounds()
			f.first, greatest = min(f.first, low), max(greatest, high)
		}
		if f.Count += int64(batch.Len()); f.held != nil && f.Count > affordable && s.regular != "" {
			for _, a := range f.held.Arrays() {
				memory.Discard(s.env.Budget, a.Bytes)
			}
			f.held = nil
		}
		if f.held == nil {
			return nil
		}
		return f.held.add(batch)
	})
	switch {
	case err != nil:
		return err
	case f.Dims[0] == 0:
		return errors.New("the file has no rows")
	case f.first == 0:
		s.warn("a feature's index is 0, so all are taken to count from 0")
	}
	if f.Open {
		f.Dims[1] = greatest + 1 - f.first
	}
	return nil
}

// rebase makes the features count from 0.
func (f *libsvmFile) rebase(e *storage.Entries) {
	if f.Open {
		shift(e.Coords[1], -f.first)
	}
}

func (f *libsvmFile) scanAgain(yield yield) error {
	again, err := OpenSource(f.source.ctx, f.source.env, f.source.regular, ReadOptions{})
	if err != nil {
		return err
	}
	defer again.Close()
	_, err = f.scan(again, func(batch *storage.Entries) error {
		f.rebase(batch)
		if batch.Dims = f.Dims; batch.Check() != nil {
			return errors.New("the file changed while it was read")
		}
		return yield(batch)
	})
	return err
}
