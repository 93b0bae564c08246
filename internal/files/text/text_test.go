package text

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// checkDecimal reports whether the quick parser took the number, and fails if it was wrong to.
func checkDecimal(t *testing.T, number string) bool {
	got, end, ok := powersOfTen().decimal(charsOf([]byte(number + "\n" + strings.Repeat("1", padding))[:len(number)+1]), 0)
	if !ok {
		return false
	}
	if want, err := strconv.ParseFloat(number[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q gives %v, want %v (%v)", number[:end], got, want, err)
	}
	return true
}

func TestDecimalsAgreeWithStrconv(t *testing.T) {
	const trials = 100_000
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		x := math.Float64frombits(random.Uint64())
		if checkDecimal(t, strconv.FormatFloat(x, 'g', -1, 64)) {
			taken++
		}
		checkDecimal(t, strconv.FormatFloat(random.NormFloat64(), 'f', random.IntN(24), 64))
		checkDecimal(t, fmt.Sprintf("%de%d", random.Uint64()>>random.IntN(64), random.IntN(700)-350))
		checkDecimal(t, fmt.Sprint(1<<53+random.Uint64N(1<<56))) // many of these are ties
	}
	if taken < trials*99/100 {
		t.Errorf("only %d of %d shortest spellings were taken", taken, trials)
	}
}

func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"0", "-0.0", "1.", ".5", "1e", "9007199254740993", "1.7976931348623159e308", "4.9e-324", "0.000000000000000000000123", "18446744073709551616"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, number string) { checkDecimal(t, number) })
}

// FuzzQuickParser asks that any line that the quick parser takes means the same to the careful one.
func FuzzQuickParser(f *testing.F) {
	for _, seed := range []string{"1 2 -3.5e-1", " 123456789\t2  4 ", "1 2", "1 2 3 4", "1 2 0.12345678901234567", "0 1 1", "18446744073709551617 1 1"} {
		f.Add(seed, uint8(1))
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(4))
	}
	f.Fuzz(func(t *testing.T, text string, shape uint8) {
		line, _ := cutLine([]byte(text))
		layout := Layout{Least: 1, Greatest: []int64{1 << 40, 9}, Numbers: int(shape & 1), Before: int(shape >> 1 & 1), After: int(shape >> 2 & 1), Type: scalar.Float64}
		quick := &parser{Layout: layout, style: style{delimiter: ' '}, powers: powersOfTen()}
		careful := *quick
		quick.grow()
		careful.grow()
		block := slices.Concat(line, []byte("\n"+strings.Repeat("1", padding)))[:len(line)+1]
		if quick.plainLines(charsOf(block), 0, len(block), 1); quick.count == 0 {
			return
		}
		if err := careful.anyLine(string(line)); err != nil || !reflect.DeepEqual(quick.batch(), careful.batch()) {
			t.Errorf("%q gives %v, and carefully %v, %v", line, quick.batch(), careful.batch(), err)
		}
	})
}

func TestIndicesAreSpelledAsStrconvDoes(t *testing.T) {
	for index := uint64(1); index < 1<<62; index += 1 + index/5000 {
		if got := string(appendIndex([]byte("x"), index)); got != fmt.Sprint("x", index) {
			t.Fatalf("%d is spelled %q", index, got)
		}
	}
}

func TestNumbersAreExactOrRefused(t *testing.T) {
	for _, c := range []struct {
		field string
		t     scalar.Type
		want  string // empty for a refusal
	}{
		{"9007199254740993", scalar.Int64, "9007199254740993"},
		{"9007199254740993.0", scalar.Int64, "9007199254740993"},
		{"9007199254740993.5", scalar.Int64, ""},
		{"18446744073709551615", scalar.Uint64, "18446744073709551615"},
		{"18446744073709551616", scalar.Uint64, ""},
		{"9223372036854775808", scalar.Int64, ""},
		{"-9223372036854775809", scalar.Int64, ""},
		{"1.2e2", scalar.Int8, "120"},
		{"128", scalar.Int8, ""},
		{"-1", scalar.Uint8, ""},
		{"2.5", scalar.Int32, ""},
		{"nan", scalar.Int32, ""},
		{"1.5D+02", scalar.Float64, "150"},
		{"-Infinity", scalar.Float64, "-inf"},
		{"-nan", scalar.Float64, "nan"},
		{"1.00000005960464477539062501", scalar.Float32, "1.0000001"},
		{"TRUE", scalar.Bool, "true"},
		{"1.5x", scalar.Float64, ""},
	} {
		v, err := Number(c.field, c.t)
		if (err != nil) != (c.want == "") || err == nil && v.String() != c.want {
			t.Errorf("%s as %v gives %v, %v; want %q", c.field, c.t, v, err, c.want)
		}
	}
}

func TestFields(t *testing.T) {
	for line, want := range map[string]string{
		" 1\t2  3.5 ":     "1|2|3.5",
		"1, 2, 3.5":       "1|2|3.5",
		"1,2,3.5,,":       "1|2|3.5",
		"1,,3":            "1||3",
		"1;2;3,5":         "1|2|3,5",
		"1 2 3,5":         "1|2|3,5",
		`"1","2","3,5"`:   "1|2|3,5",
		`"1 2 3"`:         "1|2|3",
		"1 2 3 # a, b":    "1|2|3",
		"1\u00a0\u22122":  "1|-2",
		`"% a, comment",`: "",
		";;;":             "",
	} {
		if got := strings.Join(Fields(line), "|"); got != want {
			t.Errorf("%q has the fields %q, want %q", line, got, want)
		}
	}
}

// longText lists the entries 1 to count, with a comment now and then.
func longText(count int, end string) string {
	var text strings.Builder
	for n := 1; n <= count; n++ {
		if fmt.Fprintf(&text, "%d %d.5%s", n, n, end); n%1000 == 0 {
			text.WriteString("% note" + end)
		}
	}
	return text.String()
}

func scanIndices(r *Reader) (indices []int64, err error) {
	layout := Layout{Least: 1, Greatest: []int64{1 << 40}, Numbers: 1, Type: scalar.Float64, Most: -1}
	err = r.Scan(storage.NewEnv(0, 3), layout, func(e *storage.Entries) error {
		for n, index := range storage.View[int64](e.Coords[0]) {
			if indices = append(indices, index); e.Values.At(n).Float() != float64(index)+1.5 {
				return fmt.Errorf("entry %d has the value %v", index, e.Values.At(n))
			}
		}
		return nil
	})
	return indices, err
}

func TestBlocksAndSharesKeepOrderAndLineNumbers(t *testing.T) {
	const count = 60_000
	for _, end := range []string{"\n", "\r\n", "\r"} {
		text := longText(count, end)
		whole, err := scanIndices(NewReader("f", iotest.HalfReader(strings.NewReader(text))))
		if err != nil || len(whole) != count || !slices.IsSorted(whole) {
			t.Fatalf("%q: %d entries, %v", end, len(whole), err)
		}
		text += "1 x" + end
		var joined []int64
		const shares = 7
		for k := range shares {
			r := NewReader("f", strings.NewReader(text))
			r.Share(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), k, shares)
			part, err := scanIndices(r)
			if k == shares-1 && !strings.HasPrefix(fmt.Sprint(err), "f:60061: ") || k < shares-1 && err != nil {
				t.Errorf("%q, share %d: %v", end, k, err)
			}
			joined = append(joined, part...)
		}
		if len(joined) < count*5/7 || !slices.Equal(joined, whole[:len(joined)]) {
			t.Errorf("%q: the shares do not join up", end)
		}
	}
}

// BenchmarkParse reports the time for a line of each usual spelling, on one thread.
func BenchmarkParse(b *testing.B) {
	const lines = 100_000 // more than a branch predictor learns
	for _, c := range []struct{ name, value string }{{"shortest", " %v"}, {"scientific", " %.16e"}, {"fixed", " %.4f"}, {"whole", " %.0f"}, {"pattern", ""}} {
		b.Run(c.name, func(b *testing.B) {
			layout := Layout{Least: 1, Greatest: []int64{1e6, 1e6}, Numbers: strings.Count(c.value, " "), Type: scalar.Float64}
			var block []byte
			for n, random := 0, rand.New(rand.NewPCG(1, 2)); n < lines; n++ {
				if block = fmt.Append(block, n/10+1, 1+random.IntN(1e6)); layout.Numbers > 0 {
					block = fmt.Appendf(block, c.value, 3*random.NormFloat64())
				}
				block = append(block, '\n')
			}
			p, block := &parser{Layout: layout, style: style{delimiter: ' '}, powers: powersOfTen()}, slices.Grow(block, padding)
			p.parse(block, -1) // which makes room
			for b.Loop() {
				if p.parse(block, -1); p.count != lines {
					b.Fatal(p.err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
		})
	}
}
