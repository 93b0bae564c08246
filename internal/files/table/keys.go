package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Keys holds what has been seen of each mode's keys.
type Keys []*Mode

// Mode gives each key of one mode a code: a whole number stands for itself, and
// text for the complement of its number in a dictionary. Once the keys are settled,
// Decode turns codes into coordinates. The exported fields are those that Save keeps.
type Mode struct {
	Name     string
	Labelled bool // by request, or once settled
	Guessed  bool // the user did not choose the column
	// Bound is one more than the greatest whole number among the keys, or 0 if there is none.
	Bound     int64
	HasZero   bool
	FirstText string // the place of the first key that is not a whole number
	Wordiness int64  // the keys that are texts, less those that are whole numbers
	Group     int    // which it has in common with the modes that share its numbering, or 0

	mutex  sync.Mutex
	budget *memory.Budget
	texts  dictionary
	// Once settled:
	base        int64    // the key of coordinate 0, unless the mode is labelled
	coordinates []int64  // by text; for a mode that is not labelled, the whole numbers that they spell
	sorted      []uint32 // the texts by coordinate
	shared      *Mode    // holds the labels of the whole group, if it has other modes
}

// NewKeys returns modes that have seen no keys. Their labels are held in budget.
func NewKeys(order int, budget *memory.Budget) Keys {
	keys := make(Keys, order)
	for mode := range keys {
		keys[mode] = &Mode{budget: budget}
	}
	return keys
}

// column collects a batch of one mode's keys, so that the mode is locked once for all.
type column struct {
	codes []int64
	texts texts
	place string // of the first text
}

// add appends a key, and reports whether it is text.
func (c *column) add(key []byte) bool {
	code, whole := parseIndex(key)
	if !whole {
		code = ^int64(c.texts.Len())
		c.texts.add(normalize(key))
	}
	c.codes = append(c.codes, code)
	return !whole
}

// parseIndex reads a whole number that is spelt as it would be printed.
func parseIndex(key []byte) (int64, bool) {
	if len(key) == 0 || len(key) > 19 || len(key) > 1 && key[0] == '0' {
		return 0, false
	}
	var n uint64
	for _, c := range key {
		if c -= '0'; c > 9 {
			return 0, false
		}
		n = 10*n + uint64(c)
	}
	return int64(n), n <= storage.MaxExtent
}

// normalize makes equal the spellings that look equal. Text that is not UTF-8 is
// taken to be in the encoding that Excel saves in the West.
func normalize(text []byte) []byte {
	if !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
		return text
	}
	if !utf8.Valid(text) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // every byte has a meaning
		text = trim(text)                                      // its no-break spaces show only now
	}
	return norm.NFC.Bytes(text)
}

// encode empties a column and returns its keys' codes, which last until it is added to again.
func (m *Mode) encode(c *column) (codes []int64, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.FirstText = cmp.Or(m.FirstText, c.place)
	for n, code := range c.codes {
		if code >= 0 {
			m.see(code)
		} else if c.codes[n], err = m.intern(c.texts.At(int(^code))); err != nil {
			return nil, err
		}
	}
	m.Wordiness += int64(2*c.texts.Len() - len(c.codes))
	codes, c.codes, c.texts = c.codes, c.codes[:0], texts{c.texts.Bytes[:0], c.texts.Ends[:0]}
	return codes, nil
}

// See records keys that are whole numbers, and so their own codes.
func (m *Mode) See(indices []int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, index := range indices {
		m.see(index)
	}
}

func (m *Mode) see(index int64) { m.Bound, m.HasZero = max(m.Bound, index+1), m.HasZero || index == 0 }

func (m *Mode) intern(text []byte) (code int64, err error) {
	number, err := m.texts.intern(m.budget, text)
	if err != nil {
		return 0, m.outgrown(err)
	}
	return ^number, nil
}

func (m *Mode) outgrown(err error) error {
	return fmt.Errorf("the labels of column %s outgrew the memory allowed, after %d of them; taco-go -memory or taco-go convert -memory allows more: %w", m.Name, m.texts.Len(), err)
}

// Settle decides what the keys mean. If a mode with labels has whole numbers among
// them, they are labels too, and revisit is called to go through every batch again.
func (k Keys) Settle(revisit func(visit func(*storage.Entries) error) error, warn func(string)) error {
	o := Options{Warn: warn}
	for _, m := range k {
		if err := m.classify(o); err != nil {
			return err
		}
	}
	for mode, m := range k {
		m.Labelled = slices.ContainsFunc(k.group(mode), func(other *Mode) bool { return other.Labelled })
	}
	if slices.ContainsFunc(k, (*Mode).isMixed) {
		if err := revisit(k.labelNumbers); err != nil {
			return err
		}
	}
	base := int64(1)
	if at := slices.IndexFunc(k, func(m *Mode) bool { return !m.Labelled && m.HasZero }); at >= 0 {
		if base = 0; k[at].Name != "" { // else the keys are those of a .tns file, whose reader has said so
			o.warnf("%s has an index 0, so the indices of every mode count from 0", k.title(at))
		}
	}
	for mode, m := range k {
		m.base = base
		if err := number(k.group(mode), o); err != nil {
			return err
		}
	}
	k.reviewOverlap(o)
	return nil
}

func (k Keys) title(mode int) string {
	if k[mode].Name == "" {
		return "mode " + strconv.Itoa(mode)
	}
	return "column " + k[mode].Name
}

func (m *Mode) isMixed() bool { return m.Labelled && m.Bound > 0 }

// classify sets Labelled unless every text spells a whole number after all, as 12.0 does.
func (m *Mode) classify(o Options) (err error) {
	if m.coordinates, err = memory.Make[int64](m.budget, int64(m.texts.Len())); err != nil {
		return m.outgrown(err)
	}
	if m.Labelled {
		return nil
	}
	for n := range m.coordinates {
		var whole bool
		if m.coordinates[n], whole = parseWhole(m.texts.At(n), m.Guessed); !whole {
			m.Labelled = true
			return m.doubt(m.texts.At(n), o)
		}
	}
	for _, index := range m.coordinates {
		m.see(index)
	}
	return nil
}

// parseWhole reads the other spellings that spreadsheets and data frames give a whole
// number. No hexadecimal key has a point or a sign, but one may have leading zeros.
func parseWhole(text []byte, leadingZeros bool) (int64, bool) {
	x, err := strconv.ParseFloat(string(text), 64)
	spelt := bytes.ContainsAny(text, ".+") || leadingZeros && len(bytes.Trim(text, "0123456789")) == 0
	if _, fraction, _ := bytes.Cut(text, []byte(".")); !bytes.ContainsAny(text, "eE") && len(bytes.Trim(fraction, "0")) > 0 {
		return 0, false // a long decimal may round to a whole number
	}
	return int64(x), err == nil && spelt && 0 <= x && x < 1<<53 && x == float64(int64(x))
}

// doubt speaks up where a key that makes its mode labelled looks like a mistake.
func (m *Mode) doubt(key []byte, o Options) error {
	const shortestHash = 8
	switch {
	case isHexadecimal(key) && len(key) >= shortestHash:
	case m.Guessed && (m.Bound > 0 && m.Wordiness <= 0 || isNumber(key) && !isHexadecimal(key)):
		return fmt.Errorf("%s: column %s has the key %.40q where an index is expected; a row is its indices and then a value, unless taco-go convert -modes chooses the columns, or -grid makes them a dense matrix", m.FirstText, m.Name, key)
	case m.Bound > 0 && !isHexadecimal(key) && !isNumber(key) && len(key) > 0:
		o.warnf("%s: column %s has the key %.40q among whole numbers, so all its keys are labels", m.FirstText, m.Name, key)
	}
	return nil
}

func (k Keys) labelNumbers(batch *storage.Entries) error {
	var digits [20]byte
	for mode, m := range k {
		for _, code := range storage.View[int64](batch.Coords[mode]) {
			if code < 0 || !m.Labelled {
				continue
			}
			if _, err := m.intern(strconv.AppendInt(digits[:0], code, 10)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Decode replaces codes with coordinates. It is safe for concurrent use.
func (m *Mode) Decode(codes []int64) {
	var digits [20]byte
	for n, code := range codes {
		switch {
		case m.Labelled && code >= 0:
			codes[n] = m.coordinates[*m.texts.slot(strconv.AppendInt(digits[:0], code, 10))-1]
		case m.Labelled:
			codes[n] = m.coordinates[^code]
		case code >= 0:
			codes[n] = code - m.base
		default:
			codes[n] = m.coordinates[^code] - m.base
		}
	}
}

// Dims returns the extents that settled keys need, or the stated ones, which must hold them.
func (k Keys) Dims(stated []int64) ([]int64, error) {
	if stated != nil && len(stated) != len(k) {
		return nil, fmt.Errorf("the shape %s does not have the %d modes of the entries", storage.Shape(stated), len(k))
	}
	dims := make([]int64, len(k))
	for mode, m := range k {
		for _, other := range k.group(mode) {
			dims[mode] = max(dims[mode], other.Bound-m.base)
		}
		if m.Labelled {
			dims[mode] = int64(len(m.numbering().sorted))
		}
		if dims[mode] > storage.MaxExtent {
			return nil, fmt.Errorf("%s has an index beyond 2^62", k.title(mode))
		}
		if stated != nil && stated[mode] < m.reach(dims[mode]) {
			return nil, fmt.Errorf("%s needs an extent of %d, but the shape is %s", k.title(mode), dims[mode], storage.Shape(stated))
		}
	}
	if stated != nil {
		return stated, nil
	}
	return dims, nil
}

// reach returns the extent that a mode's own keys need, given that of its group.
func (m *Mode) reach(extent int64) int64 {
	if m.Labelled {
		return extent
	}
	return m.Bound - m.base
}
