package taco_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// ring returns a symmetric 6×6 matrix whose entries all have one value.
func ring(format string, value float64) *taco.Tensor {
	b := formats.NewBuilder[float64](6, 6)
	for i := range 6 {
		b.Add(value, i, (i+1)%6)
		b.Add(value, (i+1)%6, i)
	}
	return testenv.Must(b.Build(format))
}

func TestAFileKeepsItsStructure(t *testing.T) {
	for _, c := range []struct{ format, name, holder, holds string }{
		{"symmetric", "a.mtx", "", "real symmetric\n6 6 6\n"},
		{"symmetric+bsr(2,2)", "a.mtx", "", "real symmetric"},
		{"pattern", "a.mtx", "", "pattern general\n6 6 12\n1 2\n"},
		{"symmetric+pattern", "a.mtx", "", "pattern symmetric"},
		{"bsr(3,2)", "a.npz", "", "bsr"},
		{"dia", "a.npz", "", "offsets.npy"},
		{"bsr(4,4)", "a.npz", "", "csr"},
		{"pattern", "a.bspnpy", "binsparse.json", "iso[float64]"},
		{"symmetric+pattern", "a.bspnpy", "binsparse.json", "symmetric_lower"},
		{"relative+narrow(8)", "a.bspnpy", "binsparse.json", "CSR"},
		{"symmetric+dia", "a.tns", "", "6 1 1"},
		{"pattern+narrow(8)", "a.rb", "", "RUA"},
		{"symmetric", "a.csv", "", "1,6,1"},
	} {
		path, a := filepath.Join(t.TempDir(), c.name), ring(c.format, 1)
		if err := taco.Write(path, a); err != nil {
			t.Fatal(err)
		}
		if text := string(testenv.Must(os.ReadFile(filepath.Join(path, c.holder)))); !strings.Contains(text, c.holds) {
			t.Errorf("%s as %s lacks %q:\n%q", c.format, c.name, c.holds, text)
		}
		same, usual := testenv.Must(taco.Read(path, taco.ReadFormat(c.format))), testenv.Must(taco.Read(path))
		if !formats.Equal(same, a) || same.Format() != a.Format() || same.Stored() != a.Stored() {
			t.Errorf("%s as %s comes back as %v", c.format, c.name, same)
		}
		if !formats.Equal(usual, a) || strings.Trim(usual.Format(), "ds:1,0") != "" {
			t.Errorf("%s as %s, with no format, is %v", c.format, c.name, usual)
		}
	}
}

func TestTheLibraryTakesFormatsWithParts(t *testing.T) {
	plain := ring("csr", 2)
	for _, format := range []string{"symmetric", "pattern", "bsr(4,2)", "dia+nofill", "symmetric+relative+block(2,1)+narrow(8)", "auto"} {
		a := ring(format, 2)
		var row float64
		a.DoRowNonZero(0, func(_, j int, value float64) { row += float64(j) * value })
		for name, other := range map[string]*taco.Tensor{
			"itself": a, "a clone": testenv.Must(a.Clone()), "its transpose": testenv.Must(a.Transpose()), "as float32": testenv.Must(a.AsType(formats.Float32)),
			"in CSC": testenv.Must(a.Convert("csc")), "from dense": testenv.Must(testenv.Must(plain.Convert("dense")).Convert(format)),
		} {
			if !formats.Equal(other, plain) || row != 12 {
				t.Errorf("%s, %s: %v, and the first row gives %v", format, name, other, row)
			}
		}
		if filled := testenv.Must(formats.WithFill(a, 9.0)); filled.Stored() != a.Stored() || filled.At(0, 1) != 2 {
			t.Errorf("%s with a fill is %v", format, filled)
		}
		err := formats.Set(a, 5.0, 1, 0)
		if (err != nil) != (format == "pattern") || (a.At(0, 1) == 5) != strings.Contains(format, "symmetric") {
			t.Errorf("%s after Set is %v: %v", format, a, err)
		}
	}
}
