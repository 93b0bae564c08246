package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// readCards returns the numbers that a format finds in some lines, or an error, and the last warning.
func readCards(format, lines string, count int) (got, warning string) {
	parsed, _, ok := cutFormat(format)
	if !ok {
		return "refused", ""
	}
	c := cards{lines: text.NewReader("t", strings.NewReader(lines)), format: parsed, what: "numbers", left: int64(count), real: true}
	c.warn = func(message string) { warning = message }
	var numbers []string
	for range count {
		field, err := c.next()
		if err != nil {
			return err.Error(), warning
		}
		v, err := text.Number(field, scalar.Float64)
		if err != nil {
			return err.Error(), warning
		}
		numbers = append(numbers, fmt.Sprint(v.Float()))
	}
	return strings.Join(numbers, " "), warning
}

// The numbers wanted are those that gfortran reads.
func TestFortranFields(t *testing.T) {
	for _, test := range []struct{ format, lines, want string }{
		{"(2F8.3)", "   12345    -250", "12.345 -0.25"},
		{"(2F8.3)", "12345   -250", "12.345 -0.25"},
		{"(3E8.3)", "    15E1    15+1   1.5E1", "0.15 0.15 15"},
		{"(2P,3F8.3)", "   12345   123E1     1.5", "0.12345 1.23 0.015"},
		{"(-1PF4.1,0PF4.1)", " 1.5 1.5", "15 1.5"},
		{"(F4.1,1P,F4.1)", " 1.5 1.5\n 1.5", "1.5 0.15 0.15"},
		{"(1P,2I4.3)", "  12  13", "12 13"},
		{"(4D8.1)", "   1.5Q2  1.5q 2 1.5-101 1.5d+ 1", "150 150 1.5e-101 15"},
		{"(G8.2,ES8.2,EN8.2E2)", "     150     150     150", "1.5 1.5 1.5"},
		{"(5F3.0)", "  +  .   .E1  7", "0 0 0 0 7"},
		{"(3F4.1)", " 1.5\n 2.5", "1.5 0 0 2.5"},
		{"(2F4.1)", "        \n 2.5", "0 0 2.5"},
		{"(2F6.0)", " 1 2 3 - 1.5", "123 -1.5"},
		{"(2F4.1)", " 1 2    ", "1.2 0"},
		{"(BZ,2F4.0,BN,F4.0)", "1 2  3  1 2 ", "1020 300 12"},
		{"(BZ,2F6.0)", "1.5E1 12", "1.5e+10 12"},
		{"(BZ,3F9.0)", "Inf      -Infinity  NaN(ab)", "+Inf -Inf NaN"},
		{"(2(1X,F3.1))", "x1.5x2.5\n93.5", "1.5 2.5 3.5"},
		{"(T5,F2.0,TL4,F2.0,TR2,F1.0)", "1234567", "56 34 7"},
		{"(F1.0,2(F2.0,2(X,F1.0)))", "122 3 455 6 7\n88 9", "1 22 3 4 55 6 7 88 9"},
		{"(F1.0,(F2.0),F3.0)", "122333\n44555", "1 22 333 44 555"},
		{"(F2.0/F3.0,2/)", "11\n222\nnote\nnote\n33", "11 222 33"},
		{"(SP,*(F2.0,:))", "1234", "12 34"},
		{"(3F8.2)", "1.5,25,-3.", "1.5 0.25 -3"},
		{"(DC,2F4.1)", " 1,5 2,5", "1.5 2.5"},
		{"(2F4.1)", " 1.5-2.5   17", "1.5 -2.5"},
		{"(2E36.3)", fmt.Sprintf("%36s%36s00000017", "1.5E+00", "2.5E+00"), "1.5 2.5"},
	} {
		if got, _ := readCards(test.format, test.lines, len(strings.Fields(test.want))); got != test.want {
			t.Errorf("%s of %q: got %s, want %s", test.format, test.lines, got, test.want)
		}
	}
}

func TestCardsThatFortranWouldMisread(t *testing.T) {
	for _, test := range []struct{ format, lines, want, warning string }{
		{"(3E9.1)", " 1.5E+00-2.5E+00 3.5E+00", `expected a number, found "1.5E+00-"`, ""},
		{"(3E9.1)", " 1.5E+00 2.5E+00 3.5E+00", "1.5 2.5 3.5", ""},
		{"(3F3.1)", " 1.5 2.5 3.5", "1.5 2.5 3.5", ""},
		{"(2F8.3)", "1 2\n3", "1 2 3", ""},
		{"(2F4.1)", " 1.5 2.5\n\n 3.5", "1.5 2.5 3.5", "an empty line is skipped"},
		{"(3F4.1)", " 1.5 2.5", "1.5 2.5 0", "a blank or missing field"},
		{"(3F4.1)", " 1.5 2.5  35", "1.5 2.5 3.5", "without a decimal point"},
		{"(3F4.1)", " 1,5 2,5 3,5", `t:1: expected numbers with no decimal comma, found "1,5 2,5 3,5"`, ""},
		{"(3F4.1)", "1.5E 2.5 3.5", `expected a number, found "1.5E"`, ""},
		{"(3F4.1)", "**** 2.5 3.5", `expected a number, found "****"`, ""},
	} {
		got, warning := readCards(test.format, test.lines, 3)
		if got != test.want || !strings.Contains(warning, test.warning) || test.warning == "" && warning != "" {
			t.Errorf("%s of %q: got %s and %q, want %s and %q", test.format, test.lines, got, warning, test.want, test.warning)
		}
	}
}

func TestFormatsRefused(t *testing.T) {
	for _, format := range []string{"", "()", "(3X)", "(I2,(1X))", "(2I0)", "(2I4", "(3A8)", "(4Z8)", "(RU,F4.1)", "(999(999(999I1)))"} {
		if _, _, ok := cutFormat(format); ok {
			t.Errorf("%q was accepted", format)
		}
	}
}

func TestBoeingSectionsStartAfterSlashes(t *testing.T) {
	content := boeing("IUA 2 2 2 0", "(3I2/) (BZ,2(1X,I1),:,/) (2G4.1)", " 1 2 3\nnote\n|1|2\n  12   7\n")
	got, err := load(t, storage.NewEnv(16<<20, 2), save(t, t.TempDir(), "a.rb", content), ReadOptions{Type: scalar.Int64})
	checkOutcome(t, got, err, "2×2 int64: 0,0=12 1,1=7")
}

func TestBoeingFromTheFirstRelease(t *testing.T) {
	for name, want := range map[string]string{
		"real.rb":    "2×3 float64: 0,0=100 0,1=-1.7976931348623157e+308 0,2=-inf 1,0=5e-324 1,1=nan 1,2=inf",
		"integer.rb": "2×2 int64: 0,0=9223372036854775807 1,1=-10",
		"complex.rb": "1×2 complex128: 0,1=1 -0.1",
	} {
		options := ReadOptions{Warn: func(message string) { t.Error(message) }}
		if name == "integer.rb" {
			options.Type = scalar.Int64
		}
		got, err := load(t, storage.NewEnv(16<<20, 2), "testdata/"+name, options)
		checkOutcome(t, got, err, want)
	}
}
