package table

import (
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestIndexAsPandasWritesIt(t *testing.T) {
	for want, o := range map[string]Options{
		"4×2×3: 0,1,2=30 3,0,2=50": {},
		"2×4: 1,0=30 0,3=50":       {Modes: []string{"4", "user"}, Value: []string{"2"}},
	} {
		if got := showParquet(parquetSample("grouped"), o); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDataFrameIndex(t *testing.T) {
	const (
		named   = `{"kind": "range", "name": "id", "start": 9, "stop": 2, "step": -4}`
		unnamed = `{"kind": "range", "name": null, "start": 0, "stop": 2, "step": 1}`
	)
	// The nth column holds n in the first row, and n+1 in the second.
	for _, test := range []struct {
		columns, index string
		order          *int
		want           string
	}{
		{"a b c", `"c", "b"`, nil, "4×3: 2,1=1 3,2=2"},
		{"a b c", `"c"`, new(2), "4×2: 2,0=2 3,1=3"},
		{"a b", `"a", "b"`, nil, "2×3: 0,1=1 1,2=1"},
		{"a b", `"dropped"`, nil, "2: 0=2 1=3"},
		{"count value", `"value"`, nil, "3: 1=1 2=2"},
		{"a i j", `"j", "i"`, nil, "3×4: 1,2=1 2,3=2"},
		{"a i j t", `"i", "j", "t"`, nil, "3×4×5: 1,2,3=1 2,3,4=2"},
		{"a", named, nil, "9: 8=1 4=2"},
		{"a", strings.Replace(named, `"id"`, "7", 1), nil, "9: 8=1 4=2"},
		{"a b", named, nil, "9×2: 8,0=2 4,1=3"},
		{"a b", named, new(1), "2: 0=2 1=3 ! t.parquet: the index id is left out, since the other columns give the tensor its 1 modes"},
		{"id value", named, nil, "2: 0=2 1=3"},
		{"i j value", named, nil, "2×3: 0,1=3 1,2=4 ! the columns from id on are left out; taco-go convert -modes chooses others"},
		{"i j value", named, new(3), "9×2×3: 8,0,1=3 4,1,2=4"},
		{"a b", strings.Replace(named, "-4", "-1", 1), nil, "2: 0=2 1=3 ! t.parquet: the index id is left out, since it was saved for 7 rows and there are 2"},
		{"a", unnamed, nil, "2: 0=1 1=2"},
		{"a", unnamed, new(0), "scalar: =1 =2"},
		{"a b", unnamed, nil, "2: 0=2 1=3"},
		{"imag real", unnamed, nil, "2: 0=complex(2,1) 1=complex(3,2)"},
		{"__index_level_0__ a", `"__index_level_0__"`, nil, "2: 0=2 1=3"},
		{"__index_level_0__ a b", `"__index_level_0__"`, nil, "3: 1=3 2=4"},
		{"a b", "{", nil, "2: 0=2 1=3 ! t.parquet: pandas' metadata is damaged"},
	} {
		columns, rows := parquet.Group{}, make([][]parquet.Value, 2)
		for n, name := range strings.Fields(test.columns) {
			columns[name] = parquet.Int(64)
			rows[0], rows[1] = append(rows[0], parquet.ValueOf(n+1)), append(rows[1], parquet.ValueOf(n+2))
		}
		got := showParquet(parquetOf(t, columns, `{"index_columns": [`+test.index+`]}`, rows...), Options{Order: test.order})
		if got, _, _ = strings.Cut(got, ", so an index"); got != test.want {
			t.Errorf("%s with the index %s:\n got %s\nwant %s", test.columns, test.index, got, test.want)
		}
	}
}
