package files

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// edit is one of Fortran's edit descriptors, such as F8.3, 2X or 1P.
type edit struct {
	name     string // its letters, or / or :
	number   int    // a field's width, a count of columns or a scale factor
	decimals int
}

var fieldEdits = []string{"I", "E", "D", "F", "G", "ES", "EN", "Q"}

func (e edit) isField() bool {
	return slices.Contains(fieldEdits, e.name)
}

// fortranFormat is a format with its groups and repeats written out.
type fortranFormat struct {
	edits     []edit
	reversion int // where to go on, in a new line, after the last edit
}

// width returns that of the first field.
func (f fortranFormat) width() int { return f.edits[slices.IndexFunc(f.edits, edit.isField)].number }

// mostEdits bounds what nested repeats can multiply to.
const mostEdits = 1 << 16

// The items of a format in capitals and without blanks. Each has four groups:
// a repeat count, a name, a number and the decimals.
var formatItems = []*regexp.Regexp{
	regexp.MustCompile(`^(\d{0,5})(I|F|E[SN]?|[DGQ])([1-9]\d{0,3}|0+[1-9]\d{0,2})(?:\.(\d{1,4})(?:E\d\b)?)?`),
	regexp.MustCompile(`^()(T[LR]?)(\d{1,4})()`),
	regexp.MustCompile(`^(\d{0,5}|\*)([(/])()()`),
	regexp.MustCompile(`^()(B[NZ]|D[CP]|S[PS]?|R[NP]|[:,)])()()`),
}

// prefixedEdit matches the descriptors whose number comes first.
var prefixedEdit = regexp.MustCompile(`^(?:([-+]?\d{1,3})P|(\d{0,4})X)`)

// formatItem is an edit, a comma or a parenthesis.
type formatItem struct {
	edit
	repeats int // 0 for *, which sets no limit
}

// cutItem takes the first item from a format.
func cutItem(text string) (item formatItem, rest string, ok bool) {
	number := func(digits string, otherwise int) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return otherwise
	}
	if m := prefixedEdit.FindStringSubmatch(text); m != nil {
		return formatItem{edit{name: m[0][len(m[0])-1:], number: number(m[1]+m[2], 1)}, 1}, text[len(m[0]):], true
	}
	for _, pattern := range formatItems {
		if m := pattern.FindStringSubmatch(text); m != nil {
			return formatItem{edit{m[2], number(m[3], 0), number(m[4], 0)}, number(cmp.Or(m[1], "1"), 0)}, text[len(m[0]):], true
		}
	}
	return item, text, false
}

// repeat makes the edits from start on occur count times, or for a count of 0 as often as there is room.
func (f *fortranFormat) repeat(start, count int) bool {
	body := f.edits[start:]
	room := (mostEdits - start) / max(len(body), 1)
	if room < max(count, 1) {
		return false
	}
	f.edits = append(f.edits, slices.Repeat(body, cmp.Or(count, room)-1)...)
	return true
}

// cutFormat takes the first format from a line in capitals and without blanks.
// It accepts only one that never runs out of fields for numbers.
func cutFormat(line string) (f fortranFormat, rest string, ok bool) {
	type group struct{ start, repeats int }
	open := []group{{0, 1}}
	if _, rest, ok = strings.Cut(line, "("); !ok {
		return f, rest, false
	}
	for len(open) > 0 {
		var item formatItem
		if item, rest, ok = cutItem(rest); !ok {
			return f, rest, false
		}
		repeated := group{len(f.edits), item.repeats}
		switch item.name {
		case ",":
			continue
		case "(":
			if open = append(open, repeated); len(open) == 2 {
				f.reversion = len(f.edits)
			}
			continue
		case ")":
			repeated, open = open[len(open)-1], open[:len(open)-1]
		default:
			f.edits = append(f.edits, item.edit)
		}
		if !f.repeat(repeated.start, repeated.repeats) {
			return f, rest, false
		}
	}
	return f, rest, slices.ContainsFunc(f.edits[f.reversion:], edit.isField)
}
