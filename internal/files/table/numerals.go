package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// numerals reads numbers as spreadsheets write them.
type numerals struct {
	decimal byte // '.' or ',', or 0 if nothing has shown which
}

// Under each decimal mark, the numbers whose thousands are marked.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?$`),
}

var typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")

// parse reads a cell for a tensor of type t, and returns the zero Value for an empty one.
// The result may have another type, but has lost nothing that t would keep.
func (n numerals) parse(cell []byte, t scalar.Type) (scalar.Value, error) {
	if len(cell) == 0 {
		return scalar.Value{}, nil
	}
	bits := 64
	if t.Real() == scalar.Float32 {
		bits = 32 // going through a float64 would round twice
	}
	// Most cells are plain, and need none of the patterns below.
	if !slices.ContainsFunc(cell, func(c byte) bool { return c == '_' || c|0x20 == 'x' || c == '.' && n.decimal == ',' }) {
		if x, err := strconv.ParseFloat(string(cell), bits); err == nil && !math.IsNaN(x) && (t.IsInexact() || math.Abs(x) < 1<<53) {
			return scalar.OfFloat(scalar.Float64, x), nil
		}
	}
	written := string(cell)
	if n.decimal != 0 {
		return parseWith(n.decimal, written, t)
	}
	point, pointErr := parseWith('.', written, t)
	if !strings.Contains(written, ",") {
		return point, pointErr
	}
	// Only a number that has no other reading can do without being told.
	if _, commaErr := parseWith(',', written, t); commaErr == nil {
		return point, fmt.Errorf("the comma in %.40q could mark decimals or thousands; say which mark the decimals have with taco-go convert -decimal=comma or -decimal=point", written)
	}
	return point, pointErr
}

// ungroup returns a cell in plain characters, and without its thousands marks if it is a number with some.
func ungroup(decimal byte, cell string) (plain string, marked bool) {
	if plain = typography.Replace(width.Narrow.String(cell)); !grouped[decimal].MatchString(plain) {
		return plain, false
	}
	return strings.Map(func(c rune) rune {
		if c != rune(decimal) && strings.ContainsRune(",. '", c) {
			return -1
		}
		return c
	}, plain), true
}

// index returns a key without the thousands marks that a spreadsheet gave it.
func (n numerals) index(key []byte) []byte {
	if n.decimal == 0 || len(key) < len("1,000") || key[0]-'1' > 8 || !slices.ContainsFunc(key, func(c byte) bool { return c-'0' > 9 }) {
		return key
	}
	if plain, marked := ungroup(n.decimal, string(key)); marked {
		return []byte(plain)
	}
	return key
}

func parseWith(decimal byte, cell string, t scalar.Type) (scalar.Value, error) {
	plain, _ := ungroup(decimal, cell)
	if decimal == ',' && strings.Contains(plain, ".") {
		return scalar.Value{}, fmt.Errorf("expected a number with a decimal comma, as others here have, found %.40q", cell)
	}
	// What is a number only to Go or to Fortran, as 1_0, 0x1p0 and 1d5 are, is a key here.
	if plain = strings.Replace(plain, string(decimal), ".", 1); strings.ContainsAny(plain, "_xXdD,") || !text.IsNumber(plain) {
		return scalar.Value{}, fmt.Errorf("expected a number, found %.40q", cell)
	}
	return text.Number(plain, t.Real())
}

// decimalMark returns the mark that the first telling number in the columns has, or 0.
func decimalMark(rows [][]string, columns []int) byte {
	for _, row := range rows {
		for _, column := range columns {
			if column >= len(row) {
				continue
			}
			_, pointErr := parseWith('.', row[column], scalar.Float64)
			_, commaErr := parseWith(',', row[column], scalar.Float64)
			switch {
			case pointErr == nil && commaErr != nil:
				return '.'
			case pointErr != nil && commaErr == nil:
				return ','
			}
		}
	}
	return 0
}

func looksNumeric(cell string) bool {
	if _, err := strconv.ParseFloat(cell, 64); err == nil && !strings.ContainsAny(cell, "_xX") {
		return true
	}
	_, pointErr := parseWith('.', cell, scalar.Float64)
	_, commaErr := parseWith(',', cell, scalar.Float64)
	return pointErr == nil || commaErr == nil
}
