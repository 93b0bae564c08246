package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/taco-go/taco/internal/base/natural"
	"github.com/taco-go/taco/internal/run/memory"
)

// orderings lists the kinds of label that natural order would jumble.
var orderings = []struct {
	fits    func([]byte) bool
	compare func(a, b []byte) int
}{
	{isHexadecimal, func(a, b []byte) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return bytes.Compare(a, b)
	}},
	{isNumber, func(a, b []byte) int {
		x, _ := strconv.ParseFloat(string(a), 64)
		y, _ := strconv.ParseFloat(string(b), 64)
		return cmp.Or(cmp.Compare(x, y), bytes.Compare(a, b))
	}},
	{isMoment, compareMoments},
}

func isHexadecimal(text []byte) bool {
	digits := bytes.TrimPrefix(text, []byte("0x"))
	return len(digits) > 0 && !slices.ContainsFunc(digits, func(c byte) bool { return c-'0' > 9 && c|0x20-'a' > 5 })
}

func isNumber(text []byte) bool {
	_, err := strconv.ParseFloat(string(text), 64)
	return err == nil
}

// ordering returns the comparison that suits every label. An empty one suits any.
func (t *texts) ordering() func(a, b []byte) int {
	for _, o := range orderings {
		n := 0
		for n < t.Len() && (len(t.At(n)) == 0 || o.fits(t.At(n))) {
			n++
		}
		if n == t.Len() {
			return o.compare
		}
	}
	return natural.Compare[[]byte]
}

func (m *Mode) sortLabels(o Options) (err error) {
	memory.Free(m.budget, m.coordinates)
	if m.coordinates, err = memory.Make[int64](m.budget, int64(m.texts.Len())); err != nil {
		return m.outgrown(err)
	}
	if m.sorted, err = memory.Make[uint32](m.budget, int64(m.texts.Len())); err != nil {
		return m.outgrown(err)
	}
	for n := range m.sorted {
		m.sorted[n] = uint32(n)
	}
	compare := m.texts.ordering()
	slices.SortFunc(m.sorted, func(a, b uint32) int { return compare(m.texts.At(int(a)), m.texts.At(int(b))) })
	for coordinate, n := range m.sorted {
		m.coordinates[n] = int64(coordinate)
	}
	m.reviewLabels(o)
	m.reviewMarks(o)
	return nil
}

// yearLast matches dates such as 31/01/2024 and 31 Jan 2024.
var yearLast = regexp.MustCompile(`^(\d\d?[-/. ](\d\d?|\pL{3,9})|\pL{3,9} \d\d?,?)[-/. ]\d{4}\b`)

// reviewLabels warns of labels that are numbered in a way that may surprise.
func (m *Mode) reviewLabels(o Options) {
	if len(m.sorted) > 1 && yearLast.Match(m.Label(0)) {
		o.warnf("column %s has dates such as %.40q, which are numbered in the order of their text; written as 2024-01-31 they would be in the order of time", m.Name, m.Label(0))
	}
	for n := int64(1); n < int64(len(m.sorted)); n++ {
		if bytes.EqualFold(m.Label(n-1), m.Label(n)) {
			o.warnf("column %s has both %.40q and %.40q, which are different labels", m.Name, m.Label(n-1), m.Label(n))
			return
		}
	}
}

// Label returns the key of a coordinate of a settled mode with labels.
func (m *Mode) Label(coordinate int64) []byte {
	n := m.numbering()
	return n.texts.At(int(n.sorted[coordinate]))
}
