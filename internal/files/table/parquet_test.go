package table

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

type sale struct {
	Shop   *string   `parquet:"shop,dict"`
	Day    int32     `parquet:"day,date"`
	At     time.Time `parquet:"at,timestamp(millisecond)"`
	Till   float64   `parquet:"till"`
	ID     [2]byte   `parquet:"id"`
	Price  int64     `parquet:"price,decimal(2:10)"`
	Count  int8      `parquet:"count"`
	Extras []int32   `parquet:"extras"`
}

func sales(t testing.TB) []byte {
	var file bytes.Buffer
	err := parquet.Write(&file, []sale{
		{new("west"), 19754, time.Unix(90, 5e8), 2, [2]byte{0xab, 1}, -1250, 100, nil},
		{nil, 19724, time.Unix(0, 0), 1, [2]byte{0, 2}, 5, -3, []int32{1, 2}},
		{new("east"), 19724, time.Unix(0, 0), 1, [2]byte{0, 2}, 199, 7, nil},
	}, parquet.MaxRowsPerRowGroup(2), parquet.Compression(&parquet.Snappy))
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func openParquet(file []byte, o Options) (*Table, error) {
	return OpenParquet("t.parquet", bytes.NewReader(file), int64(len(file)), memory.NewBudget(1<<24), o)
}

func TestParquetColumns(t *testing.T) {
	for _, test := range []struct{ modes, value, want string }{
		{"shop day", "price", "2×2: 1(west),1(2024-02-01)=-12.5 0(east),0(2024-01-02)=1.99"},
		{"till id", "count", "2×2: 1,1(ab01)=100 0,0(0002)=-3 0,0(0002)=7"},
		{"3", "", "2: 1(1970-01-01T00:01:30.5)=1 0(1970-01-01T00:00:00)=1 0(1970-01-01T00:00:00)=1"},
		{"day", "shop", `t.parquet: row 1: column shop: expected a number, found "west"`},
		{"extras", "", "t.parquet: column extras: it holds lists; choose other columns with taco-go convert -modes and -value"},
	} {
		if got := show(openParquet(sales(t), Options{Modes: strings.Fields(test.modes), Value: strings.Fields(test.value)})); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.modes, got, test.want)
		}
	}
}

func TestEveryTypeReadsBack(t *testing.T) {
	for _, elem := range scalar.Types() {
		h, value := Heading{Dims: []int64{1 << 40, 3}, Fill: scalar.One(elem)}, scalar.Greatest(elem)
		if elem.IsInexact() {
			value = scalar.OfComplex(elem, complex(0.1, -1e-30))
		}
		var text, binary bytes.Buffer
		for _, w := range []Writer{NewTSVWriter(&text, h), NewParquetWriter(&binary, h)} {
			if err := w.Write([]int64{5, 0}, value); err != nil || w.Close() != nil {
				t.Fatal(err)
			}
		}
		want := "1099511627776×3: 5,0=" + value.String()
		table, err := openParquet(binary.Bytes(), Options{})
		if got := show(table, err); got != want || table.Type != elem || table.Fill.Convert(elem) != h.Fill {
			t.Errorf("%v in Parquet: got %s, want %s", elem, got, want)
		}
		want += " 1099511627775,2=" + h.Fill.String()
		table, err = OpenText("t.tsv", &text, Options{Type: elem})
		if got := show(table, err); got != want || table.Fill.Convert(elem) != h.Fill {
			t.Errorf("%v in text: got %s, want %s", elem, got, want)
		}
	}
}

func TestModesReadBackInTheirOrder(t *testing.T) {
	for _, names := range [][2]string{{"j", "i"}, {"Col", "Row"}, {"j", "day"}, {"__index_level_0__", "day"}} {
		h := Heading{Dims: []int64{2, 3}, Fill: scalar.Zero(scalar.Float64), Keys: Keys{{Name: names[0]}, {Name: names[1]}}}
		var text, binary bytes.Buffer
		for _, w := range []Writer{NewCSVWriter(&text, h), NewParquetWriter(&binary, h)} {
			if err := w.Write([]int64{1, 2}, scalar.Of(5.0)); err != nil || w.Close() != nil {
				t.Fatal(err)
			}
		}
		for _, got := range []string{show(OpenText("t.csv", &text, Options{})), show(openParquet(binary.Bytes(), Options{}))} {
			if want := "2×3: 1,2=5"; got != want {
				t.Errorf("%v: got %s, want %s", names, got, want)
			}
		}
	}
}

func TestSpeltValuesKeepEveryBit(t *testing.T) {
	type row struct {
		I     int64
		Value string
	}
	nan := scalar.Of(math.Float64frombits(0x7ff8 << 48)) // as C and NumPy make it
	for cell, want := range map[string]scalar.Value{
		"7.038531e-26":         scalar.Of(float32(7.038531e-26)), // whose nearest float64 is a tie
		"9007199254740993":     scalar.Of(int64(9007199254740993)),
		"9007199254740993.00":  scalar.Of(int64(9007199254740993)),
		"18446744073709551615": scalar.Of(uint64(math.MaxUint64)),
		"nan":                  nan,
		"-nan":                 nan,
		"TRUE":                 scalar.Of(int8(1)),
	} {
		var file bytes.Buffer
		if err := parquet.Write(&file, []row{{1, cell}}); err != nil {
			t.Fatal(err)
		}
		o := Options{Type: want.Type}
		for _, table := range []*Table{testenv.Must(openParquet(file.Bytes(), o)), testenv.Must(OpenText("t.csv", strings.NewReader("1,"+cell), o))} {
			e, _, err := table.load(t.Context(), memory.NewBudget(1<<24))
			if err != nil {
				t.Fatal(err)
			}
			if got := e.Values.At(0); got != want {
				t.Errorf("%s: %s is %v, want the bits of %v", table.rows.place(), cell, got, want)
			}
		}
	}
}

func FuzzParquet(f *testing.F) {
	var own bytes.Buffer
	w := NewParquetWriter(&own, Heading{Dims: []int64{4, 4}, Fill: scalar.Zero(scalar.Complex64)})
	if err := w.Write([]int64{1, 2}, scalar.One(scalar.Complex64)); err != nil || w.Close() != nil {
		f.Fatal(err)
	}
	f.Add(own.Bytes(), false)
	f.Add(sales(f), true)
	f.Add(parquetSample("types"), true)
	f.Add(parquetSample("grouped"), false)
	f.Fuzz(func(_ *testing.T, file []byte, choose bool) {
		var o Options
		if choose {
			o = Options{Modes: []string{"1", "2", "3", "4", "5"}, Value: []string{"6"}}
		}
		show(openParquet(file, o))
	})
}
