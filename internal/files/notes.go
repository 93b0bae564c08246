package files

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// notesMark starts the notes within a comment. No other program's comment has it by chance.
const notesMark = "taco-go:"

// notes are what a text format has no place for, kept in a comment before the entries.
type notes struct {
	fill    scalar.Value
	order   *int    // of a vector or a scalar that is written as a matrix
	shape   []int64 // where no entry can show it
	complex bool
}

// String returns nothing if there is nothing to say.
func (n notes) String() string {
	var words []string
	if z := n.fill.Complex(); imag(z) != 0 {
		words = append(words, "fill="+strings.Trim(strconv.FormatComplex(z, 'g', -1, 128), "()"))
	} else if n.fill.Bool() {
		words = append(words, "fill="+string(n.fill.Convert(n.fill.Type.Real()).Append(nil)))
	}
	if n.order != nil {
		words = append(words, fmt.Sprint("order=", *n.order))
	}
	if n.shape != nil {
		words = append(words, "shape="+strings.ReplaceAll(storage.Shape(n.shape), "×", "x"))
	}
	if n.complex {
		words = append(words, "values=complex")
	}
	if len(words) == 0 {
		return ""
	}
	return notesMark + " " + strings.Join(words, " ")
}

// comment returns the notes as a line, if there are any.
func (n notes) comment(leader string) []byte {
	if n.String() == "" {
		return nil
	}
	return []byte(leader + " " + n.String() + "\n")
}

// read takes the notes from a comment that has some.
func (n *notes) read(comment string) (err error) {
	rest, marked := strings.CutPrefix(strings.TrimLeft(comment, "%#\",; \t"), notesMark)
	for _, word := range strings.FieldsFunc(rest, isSeparator) {
		name, value, _ := strings.Cut(word, "=")
		numbers, ok := text.Wholes(strings.Split(value, "x"))
		switch {
		case !marked:
			return nil
		case name == "fill":
			n.fill, err = parseFill(value)
		case name == "order" && ok && numbers[0] <= 2:
			n.order = new(int(numbers[0]))
		case name == "shape" && ok:
			n.shape, err = numbers, storage.CheckDims(numbers)
		case word == "values=complex":
			n.complex = true
		case name == "order" || name == "shape":
			err = fmt.Errorf("expected small whole numbers, found %s", text.Quote(value))
		}
		if err != nil {
			return fmt.Errorf("the %s in the comment: %w", name, err)
		}
	}
	return nil
}

func parseFill(value string) (scalar.Value, error) {
	if strings.EqualFold(value, "nan") {
		return text.Number(value, scalar.Float64)
	}
	return scalar.Parse(value)
}

func isSeparator(r rune) bool { return strings.ContainsRune(",;\"", r) || unicode.IsSpace(r) }

// listen makes n take the notes from the comments that lines passes. The function that
// it returns tells of the first fault in them.
func (n *notes) listen(lines *text.Reader, also func(comment string)) func() error {
	var fault error
	lines.OnComment = func(comment string) {
		if err := n.read(comment); err != nil && fault == nil {
			fault = lines.Errorf("%w", err)
		}
		if also != nil {
			also(comment)
		}
	}
	return func() error { return fault }
}
