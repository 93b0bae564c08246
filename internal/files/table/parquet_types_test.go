package table

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// showParquet spells a table, and then its warnings other than that of an index 0.
func showParquet(file []byte, o Options) string {
	warnings := ""
	o.Warn = func(message string) {
		if !strings.Contains(message, "has an index 0") {
			warnings += " ! " + message
		}
	}
	shown := show(openParquet(file, o))
	return shown + warnings
}

func parquetSample(name string) []byte {
	return testenv.Must(os.ReadFile("testdata/" + name + ".parquet"))
}

func TestParquetTypes(t *testing.T) {
	for _, test := range []struct{ file, column, asKey, asValue string }{
		{"", "bool", "2: 1=1 0=1", "=1 =0"},
		{"", "int8", "0(-128)=1 1(5)=1", "=-128 =5"},
		{"", "uint32", "4294967294=1 4=1", "=4294967295 =5"},
		{"", "uint64", "1(18446744073709551615)=1 0(5)=1", "=18446744073709551615 =5"},
		{"", "half", "1(2)=1 0(-0.000000059604645)=1", "=2 =-5.9604645e-08"},
		{"", "float", "123456792=1 0=1", "=-0"},
		{"", "double", "1(0.5)=1 0(0.25)=1", "=0.5 =0.25"},
		{"", "decimal", "1(1.00000000000000000001)=1 0(1.00000000000000000000)=1", "=1 =1"},
		{"", "date", "1(1970-01-02)=1 0(-0221-09-04)=1", "=1 =-800000 ! t.parquet: column date holds dates, so each value is read as days since 1970"},
		{"", "time_ms", "1(00:00:00.5)=1 0(00:00:00.25)=1", "=500 =250 ! t.parquet: column time_ms holds times of day, so each value is read as milliseconds since midnight"},
		{"", "time_ns", "1(01:00:00)=1 0(00:00:00.000000001)=1", "nanoseconds since midnight"},
		{"", "stamp_us", "1(1969-12-31T23:59:59.5)=1 0(1969-12-31T23:59:59.25)=1", "microseconds since 1970"},
		{"", "stamp_ns", "1(1970-01-01T00:00:00.00000002)=1 0(1970-01-01T00:00:00.000000003)=1", "=20 =3 !"},
		{"", "text", "0(1,5)=1 1(2)=1", "=1.5 =2"},
		{"", "category", "1(b)=1 0(a)=1", `expected a number, found "b"`},
		{"", "json", "0(2)=1 1([])=1", `expected a number, found "[]"`},
		{"", "binary", "1(0x00ff)=1 0(a)=1", `expected a number, found "0x00ff"`},
		{"", "fixed", "2: 1(12)=1 0(10)=1", "it holds binary strings, which are not numbers"},
		{"", "uuid", "1(00000000000000000000000000000010)=1", "it holds UUIDs, which are not numbers"},
		{"", "null", "the key in column null is empty; rows left out for that: 2", "the value in column null is empty; rows left out for that: 2"},
		{"", "struct.x", "2: 1=1 !", "=2 !"},
		{"", "list.list.element", "it holds lists", "it holds lists"},
		{"", "map.key_value.key", "it holds maps", "it holds maps"},
		{"int96", "at", "0(1500-01-01T00:00:00.005)=1", "it holds INT96 timestamps, which are not numbers"},
		{"grouped", "wait", "3: 2=1 2=1", `=3 =3 ! t.parquet: column wait holds durations, so each value is read as a count of "s"`},
	} {
		file := parquetSample(cmp.Or(test.file, "types"))
		if got := showParquet(file, Options{Modes: []string{test.column}}); !strings.Contains(got, test.asKey) {
			t.Errorf("%s as a key:\n got %s\nwant %s", test.column, got, test.asKey)
		}
		if got := showParquet(file, Options{Modes: []string{}, Value: []string{test.column}, Decimal: ','}); !strings.Contains(got, test.asValue) {
			t.Errorf("%s as a value:\n got %s\nwant %s", test.column, got, test.asValue)
		}
	}
}

// parquetOf writes rows of cells for required columns, which are in the order of their names.
func parquetOf(t *testing.T, columns parquet.Group, pandas string, rows ...[]parquet.Value) []byte {
	var file bytes.Buffer
	w := parquet.NewWriter(&file, parquet.NewSchema("t", columns))
	if pandas != "" {
		w.SetKeyValueMetadata("pandas", pandas)
	}
	for _, row := range rows {
		for column := range row {
			row[column] = row[column].Level(0, 0, column)
		}
		testenv.Must(w.WriteRows([]parquet.Row{row}))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestParquetTypesThatArrowDoesNotWrite(t *testing.T) {
	cell := parquet.ByteArrayValue([]byte("12"))
	interval := parquet.FixedLenByteArrayValue([]byte{1, 0, 0, 0, 2, 0, 0, 0, 0xed, 3, 0, 0})
	for _, test := range []struct {
		node           parquet.Node
		row            []parquet.Value
		asKey, asValue string
	}{
		{parquet.Enum(), []parquet.Value{cell}, "12: 11=1", "=12"},
		{parquet.BSON(), []parquet.Value{cell}, "0(3132)=1", "it holds BSON documents"},
		{parquet.Geometry(""), []parquet.Value{cell}, "0(3132)=1", "it holds geometries"},
		{parquet.IntervalNode(), []parquet.Value{interval}, "0(P1M2DT1.005S)=1", "it holds intervals"},
		{parquet.Variant(), []parquet.Value{cell, cell}, "it holds variants", "it holds variants"},
		{parquet.Time(parquet.Millisecond), []parquet.Value{parquet.Int32Value(1000 * secondsADay)}, "0(24:00:00)=1", "=86400000"},
	} {
		file := parquetOf(t, parquet.Group{"c": test.node}, "", test.row)
		asKey, asValue := showParquet(file, Options{Modes: []string{"1"}}), showParquet(file, Options{Modes: []string{}, Value: []string{"1"}})
		if !strings.Contains(asKey, test.asKey) || !strings.Contains(asValue, test.asValue) {
			t.Errorf("%v: got %s and %s, want %s and %s", test.node.Type(), asKey, asValue, test.asKey, test.asValue)
		}
	}
}

func TestComplexPartsOfTwoTypes(t *testing.T) {
	for parts, want := range map[string]scalar.Type{"double float": scalar.Complex128, "uint32 uint32": scalar.Complex128, "half float": scalar.Complex64} {
		if got := testenv.Must(openParquet(parquetSample("types"), Options{Modes: []string{}, Value: strings.Fields(parts)})).Type; got != want {
			t.Errorf("%s: got %v, want %v", parts, got, want)
		}
	}
}

func TestFloat16(t *testing.T) {
	for bits, want := range map[uint16]float64{0: 0, 0x03ff: 1023. / (1 << 24), 0x0400: 1. / (1 << 14), 0x3c01: 1 + 1./1024, 0x7bff: 65504, 0xfc00: math.Inf(-1), 0x7e00: math.NaN()} {
		if got := float16(bits); cmp.Compare(got, want) != 0 {
			t.Errorf("%#x is %v, want %v", bits, got, want)
		}
	}
}

func TestMomentsAreInTheOrderOfTime(t *testing.T) {
	for _, want := range [][]string{
		{"-0200-01-01", "-0100-01-01", "2024-01-31", "10000-01-01"},
		{"", "09:00", "09:00:00.05", "09:00:00.125", "09:00:00.5", "10:00:00"},
		{"2024-01-31T00:00:00Z", "2024-01-31T00:00:00.25Z", "2024-01-31T00:00:00.5Z"},
		{"2024-01-31 00:00:00-05:00", "2024-01-31 00:00:00.25-05:00", "2024-01-31 00:00:00.5-05:00"},
	} {
		var labels texts
		for _, label := range want {
			labels.add([]byte(label))
		}
		got, compare := slices.Clone(want), labels.ordering()
		slices.Reverse(got)
		if slices.SortFunc(got, func(a, b string) int { return compare([]byte(a), []byte(b)) }); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
