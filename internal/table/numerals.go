package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/taco-go/taco/internal/scalar"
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

// parse returns the zero Value for an empty cell. With exact, an integer keeps all its digits.
func (n numerals) parse(cell []byte, exact bool) (scalar.Value, error) {
	if len(cell) == 0 {
		return scalar.Value{}, nil
	}
	if !slices.ContainsFunc(cell, func(c byte) bool { return c == '_' || c|0x20 == 'x' || c == '.' && n.decimal == ',' }) {
		if x, err := strconv.ParseFloat(string(cell), 64); err == nil && (!exact || math.Abs(x) < 1<<53) {
			return scalar.OfFloat(scalar.Float64, x), nil
		}
	}
	text := string(cell)
	if n.decimal != 0 {
		return parseWith(n.decimal, text, exact)
	}
	point, pointErr := parseWith('.', text, exact)
	if !strings.Contains(text, ",") {
		return point, pointErr
	}
	// Only a number that has no other reading can do without being told.
	if _, commaErr := parseWith(',', text, exact); commaErr == nil {
		return point, fmt.Errorf("the comma in %.40q could mark decimals or thousands; say which mark the decimals have with convert -decimal=comma or -decimal=point", text)
	}
	return point, pointErr
}

var bools = map[string]int64{"true": 1, "false": 0}

// ungroup returns a cell in plain characters, and without its thousands marks if it is a number with some.
func ungroup(decimal byte, cell string) (text string, marked bool) {
	if text = typography.Replace(width.Narrow.String(cell)); !grouped[decimal].MatchString(text) {
		return text, false
	}
	return strings.Map(func(c rune) rune {
		if c != rune(decimal) && strings.ContainsRune(",. '", c) {
			return -1
		}
		return c
	}, text), true
}

// index returns a key without the thousands marks that a spreadsheet gave it.
func (n numerals) index(key []byte) []byte {
	if n.decimal == 0 || len(key) < len("1,000") || key[0]-'1' > 8 || !slices.ContainsFunc(key, func(c byte) bool { return c-'0' > 9 }) {
		return key
	}
	if text, marked := ungroup(n.decimal, string(key)); marked {
		return []byte(text)
	}
	return key
}

func parseWith(decimal byte, cell string, exact bool) (scalar.Value, error) {
	text, _ := ungroup(decimal, cell)
	if decimal == ',' && strings.Contains(text, ".") {
		return scalar.Value{}, fmt.Errorf("expected a number with a decimal comma, as others here have, found %.40q", cell)
	}
	text = strings.Replace(text, string(decimal), ".", 1)
	if b, ok := bools[strings.ToLower(text)]; ok {
		return scalar.Of(b), nil
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(text, "_xX") {
		return scalar.Value{}, fmt.Errorf("expected a number, found %.40q", cell)
	}
	if exact {
		return scalar.Parse(text)
	}
	return scalar.Of(x), nil
}

// decimalMark returns the mark that the first telling number in the columns has, or 0.
func decimalMark(rows [][]string, columns []int) byte {
	for _, row := range rows {
		for _, column := range columns {
			if column >= len(row) {
				continue
			}
			_, pointErr := parseWith('.', row[column], false)
			_, commaErr := parseWith(',', row[column], false)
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
	_, pointErr := parseWith('.', cell, false)
	_, commaErr := parseWith(',', cell, false)
	return pointErr == nil || commaErr == nil
}
