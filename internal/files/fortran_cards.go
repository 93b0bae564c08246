package files

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
)

// cards reads what one of Fortran's READ statements would: a known count of fields,
// starting on a new line.
type cards struct {
	lines  *text.Reader
	format fortranFormat
	what   string
	left   int64
	real   bool // the numbers are not integers, so they may have an implied point
	// warn is nil where a zero would be refused, so that nothing can be misread as one.
	warn func(message string)

	at        int // the next edit
	modes     editModes
	afterLine bool           // a slash has ended the last line, so another is due
	loose     bool           // a line has not kept to the format
	fields    []fortranField // of the present line
	taken     int
}

// next returns a number as C would spell it.
func (c *cards) next() (string, error) {
	for c.taken == len(c.fields) {
		line, err := c.lines.Line()
		if errors.Is(err, io.EOF) {
			err = c.lines.Errorf("expected %d more %s, found the end of the file", c.left, c.what)
		}
		if err != nil {
			return "", err
		}
		if err := c.readLine(string(line)); err != nil {
			return "", err
		}
	}
	field := c.fields[c.taken]
	c.taken, c.left = c.taken+1, c.left-1
	number, implied := field.number()
	if implied {
		c.remark("a number without a decimal point gets the one that its format implies, as in Fortran")
	} else if isBlank(field.text) {
		c.remark("a blank or missing field is read as 0, as in Fortran")
	}
	return number, nil
}

func (c *cards) remark(message string) {
	if c.warn != nil {
		c.warn(message)
	}
}

// finish passes the lines that slashes after the last field skip.
func (c *cards) finish() error {
	for c.afterLine {
		if _, err := c.lines.Line(); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		c.cut("")
	}
	return nil
}

// readLine sets the fields. An empty line has none, since editors and scripts leave
// such lines far more often than a program writes a whole line of zeros as nothing.
func (c *cards) readLine(line string) error {
	at, modes := c.at, c.modes
	end, aligned := c.cut(line)
	switch {
	case len(c.fields) == 0:
	case isBlank(line) && (c.warn == nil || len(line) < end):
		c.at, c.modes, c.fields = at, modes, c.fields[:0]
		c.remark("an empty line is skipped, where Fortran would read zeros")
	case c.hasStrayCommas(line, end):
		return c.lines.Errorf("expected %s with no decimal comma, found %s", c.what, text.Quote(strings.Fields(line)...))
	case c.loose || !aligned && len(line) != end:
		c.takeWords(line, end)
	}
	return nil
}

// hasStrayCommas reports whether a line has too many commas for them to lie between its fields.
func (c *cards) hasStrayCommas(line string, end int) bool {
	return !c.modes.decimalComma && strings.Contains(line[:min(end, len(line))], ",") &&
		strings.Count(strings.TrimRight(line, ", \t"), ",") >= len(c.fields)
}

// cut follows the format through one line. It returns the last column that a field
// takes, and whether the line has each field's last character in that field's last column.
func (c *cards) cut(line string) (end int, aligned bool) {
	c.fields, c.taken, c.afterLine, aligned = c.fields[:0], 0, false, true
	for column := 0; !c.afterLine; c.at++ {
		if c.at == len(c.format.edits) {
			c.at = c.format.reversion
			break
		}
		e := c.format.edits[c.at]
		if int64(len(c.fields)) == c.left && (e.isField() || e.name == ":") {
			break
		}
		if !e.isField() {
			column = c.control(e, column)
			continue
		}
		field := c.field(e, line[min(column, len(line)):min(column+e.number, len(line))])
		column += e.number
		end = max(end, column)
		if before, _, found := strings.Cut(field.text, ","); found && !c.modes.decimalComma {
			field.text, column = before, column-e.number+len(before)+1 // a comma ends a field early
		} else if column > len(line) || line[column-1] <= ' ' {
			aligned = false
		}
		c.fields = append(c.fields, field)
	}
	return end, aligned && (end >= len(line) || line[end] <= ' ')
}

// control obeys an edit that reads no field, and returns the column that it leads to.
func (c *cards) control(e edit, column int) int {
	switch e.name {
	case "X", "TR":
		return column + e.number
	case "TL":
		return max(column-e.number, 0)
	case "T":
		return max(e.number-1, 0)
	case "/":
		c.afterLine = true
	case "P":
		c.modes.scale = e.number
	case "BN", "BZ":
		c.modes.blankZero = e.name == "BZ"
	case "DC", "DP":
		c.modes.decimalComma = e.name == "DC"
	}
	return column
}

func (c *cards) field(e edit, text string) fortranField {
	f := fortranField{text, e.decimals, c.modes}
	if !c.real || e.name == "I" {
		f.decimals = 0
	}
	if e.name == "I" {
		f.scale = 0
	}
	return f
}

// takeWords reads a line from a writer that keeps to the count of fields but not to
// their widths, as SciPy's does. Blanks part such numbers, and no point is implied in them.
func (c *cards) takeWords(line string, end int) {
	words := strings.Fields(line)
	isText := func(word string) bool {
		number, _ := fortranField{text: word}.number()
		return strings.Contains(word, ",") || !text.IsNumber(number)
	}
	if len(words) != len(c.fields) || slices.ContainsFunc(words, isText) {
		return
	}
	if last := len(words) - 1; end == titleWidth && len(line) == lineWidth && len(words[last]) > lineWidth-end {
		// The last eight columns of a card may number it.
		if c.areFields(append(words[:last:last], words[last][:len(words[last])-(lineWidth-end)])) {
			return
		}
	}
	if c.loose = c.loose || !c.areFields(words); c.loose {
		for n, word := range words {
			c.fields[n].text, c.fields[n].decimals = word, 0
		}
	}
}

func (c *cards) areFields(words []string) bool {
	return slices.EqualFunc(c.fields, words, func(f fortranField, word string) bool { return strings.TrimSpace(f.text) == word })
}
