package scalar_test

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
)

func TestConvertAndFits(t *testing.T) {
	for _, c := range []struct {
		from string
		to   scalar.Type
		want string
		fits bool
	}{
		{"nan", scalar.Int32, "0", false},
		{"inf", scalar.Int8, "127", false},
		{"-1.0", scalar.Uint8, "0", false},
		{"-2.9", scalar.Int64, "-2", false},
		{"9223372036854775808.0", scalar.Int64, "9223372036854775807", false},
		{"-9223372036854775808.0", scalar.Int64, "-9223372036854775808", true},
		{"255.0", scalar.Uint8, "255", true},
		{"300", scalar.Uint8, "44", false},
		{"-1", scalar.Uint64, "18446744073709551615", false},
		{"18446744073709551615", scalar.Int64, "-1", false},
		{"2", scalar.Bool, "true", false},
		{"1+2i", scalar.Float64, "1", false},
		{"0.1", scalar.Float32, "0.1", true},
	} {
		v, _ := scalar.Parse(c.from)
		if got := v.Convert(c.to); got.String() != c.want || v.Fits(c.to) != c.fits {
			t.Errorf("%s as %v is %v and fits: %t; want %s and %t", c.from, c.to, got, v.Fits(c.to), c.want, c.fits)
		}
	}
}

func TestValuesSurviveMemoryAndText(t *testing.T) {
	for _, elem := range scalar.Types() {
		for _, v := range edges(elem, true) {
			place := unsafe.Pointer(new(complex128))
			if v.Store(place); !scalar.Load(elem, place).Same(v) {
				t.Errorf("the %v %v is loaded as %v", elem, v, scalar.Load(elem, place))
			}
			text, _, _ := strings.Cut(string(v.Append(nil)), " ")
			if back := value(t, elem.Real(), text); !back.Same(v.Convert(elem.Real())) {
				t.Errorf("the %v %v is read back as %v", elem, v, back)
			}
		}
	}
}

func TestNamesAreDistinct(t *testing.T) {
	for _, op := range scalar.Builtins() {
		for _, name := range op.Names() {
			if scalar.Lookup(name) != op {
				t.Errorf("two built-ins are called %s", name)
			}
		}
	}
	if _, err := scalar.ParseType("flaot32"); err == nil || !strings.Contains(err.Error(), "did you mean float32?") {
		t.Errorf("a misspelt type gives %v", err)
	}
}
