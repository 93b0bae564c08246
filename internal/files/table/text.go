package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// sampleSize is how much of a text is studied before it is read.
const sampleSize = 1 << 17

// fillComment starts the line that records a fill.
const fillComment = "# fill: "

// OpenText opens delimited text in UTF-8, and works out its dialect: the separator,
// the header, any titles above that, and the decimal mark.
func OpenText(path string, r io.Reader, o Options) (*Table, error) {
	buffered, start, err := peekRows(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s := study(start, o)
	if len(s.rows) == 0 {
		_, err := (&textRows{records: newRecords(path, buffered, ',')}).next()
		return nil, cmp.Or(err, errors.New(path+": expected the rows of a table, found none"))
	}
	rows := &textRows{records: newRecords(path, buffered, s.separator)}
	switch g, err := s.findGrid(path, o); {
	case err != nil:
		return nil, err
	case g != nil:
		return s.openGrid(g, rows, o), nil
	}
	return s.openList(path, rows, o)
}

// openList opens rows that are an entry each.
func (s sample) openList(path string, rows *textRows, o Options) (*Table, error) {
	header, err := s.findHeader(path, o)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, s.lines[0], err)
	}
	if o.Nodes == nil && o.Modes == nil && o.Value == nil && s.holdsOnlyKeys(o) {
		o.Nodes = []string{}
	}
	if header > 0 {
		o.warnf("%s:%d: the table starts here, and the lines above are left out", path, s.lines[header])
	}
	t := &Table{options: o}
	names, usable := s.columns(header)
	if t.layout, err = (layout{names: names, reals: s.reals(header+1, usable)}).choose(usable, o); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, s.lines[max(header, 0)], err)
	}
	t.Type = cmp.Or(o.Type, t.valueType(scalar.Float64))
	if s.fill != "" {
		if t.Fill, err = scalar.Parse(s.fill); err != nil {
			return nil, fmt.Errorf("%s: the fill: %w", path, err)
		}
	}
	rows.width, rows.guessed = len(names), o.Modes == nil
	rows.decimal = cmp.Or(o.Decimal, decimalMark(s.rows[header+1:], t.values))
	rows.lookalikes = newLookalikes(s.rows[header+1:], t.values, o)
	if o.Type == 0 && len(t.values) == 1 {
		rows.warnOfRounding = o.Warn
	}
	rows.needed = slices.Max(slices.Concat(t.modes, t.values, []int{-1})) + 1
	// A lone column of numbers is a vector, whose keys are the rows' numbers.
	if len(t.modes) == 0 && len(usable) == 1 && (len(s.rows) > header+2 || o.Order != nil && *o.Order == 1) {
		t.names, t.modes = append(slices.Clip(names), "row"), []int{len(names)}
	}
	if header >= 0 {
		rows.header, rows.skipThrough = s.rows[header], s.lines[header]
		// A lone column of keys may well have its own name among them.
		rows.seams = len(usable) > 1 || len(t.values) > 0
	}
	t.rows = rows
	return t, nil
}

// textRows is the cursor over delimited text.
type textRows struct {
	*records
	numerals
	lookalikes  lookalikes
	header      []string
	skipThrough int  // the header's line
	seams       bool // a row that equals the header is no data
	width       int
	needed      int   // cells, to reach the last column that is read
	guessed     bool  // the keys are expected to be indices
	count       int64 // of rows, which is the key in the column past the last
	digits      [20]byte

	warnOfRounding func(string) // nil once it has been called, or if the user chose the type
}

func (r *textRows) next() (bool, error) {
	for {
		if more, err := r.records.next(); !more {
			return false, err
		}
		if r.line <= r.skipThrough || r.comment && !r.commentIsRow() || r.repeatsHeader() {
			continue
		}
		if r.dropEmptyTail(); len(r.cells) > r.width || len(r.cells) < r.needed {
			return false, fmt.Errorf("%s: expected %d cells parted by %q, found %d", r.place(), r.width, r.separator, len(r.cells))
		}
		r.count++
		return true, nil
	}
}

func (r *textRows) dropEmptyTail() {
	for len(r.cells) > r.width && len(r.cells[len(r.cells)-1]) == 0 {
		r.cells = r.cells[:len(r.cells)-1]
	}
}

// repeatsHeader finds the seams in files that were joined end to end.
func (r *textRows) repeatsHeader() bool {
	return r.seams && slices.EqualFunc(r.cells, r.header, func(cell []byte, name string) bool { return string(cell) == name })
}

func (r *textRows) key(column int) []byte {
	if column == r.width {
		return strconv.AppendInt(r.digits[:0], r.count, 10)
	}
	if r.guessed {
		return r.index(r.cells[column])
	}
	return r.cells[column]
}

func (r *textRows) number(column int, t scalar.Type) (scalar.Value, error) {
	value, err := r.parse(r.cells[column], t)
	if r.warnOfRounding != nil && value.Type != 0 && text.MayBeRounded(value.Float()) {
		if digits, _ := ungroup(cmp.Or(r.decimal, '.'), string(r.cells[column])); text.IsRounded(digits, value.Float()) {
			r.warnOfRounding(r.place() + ": " + text.RoundingWarning(digits))
			r.warnOfRounding = nil
		}
	}
	return value, err
}
