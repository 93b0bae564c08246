package files

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

const gridWant = "2×3 float64: 0,0=0.5 0,1=0 0,2=2 1,0=-1 1,1=4 1,2=5"

var asGrid = ReadOptions{Table: table.Options{Grid: new(true)}}

var grids = []sample{
	{name: "plain.csv", content: "0.5,0,2\n-1,4,5\n", want: gridWant},
	{name: "german.csv", content: "\ufeff0,5;0;2;\r\n-1;4;5;\r\n;;;\r\n", want: gridWant},
	{name: "savetxt.csv", content: "# x y z\n5e-01 0 2\n-1 4 5\n", want: gridWant},
	{name: "pandas.csv", content: ",0,1,2\n0,0.5,0,2\n1,-1,4,5\n", want: gridWant},
	{name: "r.csv", content: "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0.5,0,2\n\"2\",-1,4,5\n", want: gridWant},
	{name: "r.tsv", content: "V1\tV2\tV3\n1\t0.5\t0\t2\n2\t-1\t4\t5\n", want: gridWant},
	{name: "genes.csv", content: "gene,c1,c2,c3\nzz,0.5,0,2\nyy,-1,4,5\n", want: gridWant},
	{name: "years.csv", content: "land,2019,2020,2021\nzz,0.5,0,2\nyy,-1,4,5\n", want: gridWant, warning: "taken for names"},
	{name: "measures.csv", content: "length,width,mass\n0.5,0,2\n-1,4,5\n", want: gridWant, warning: "-grid=false"},
	{name: "title.csv", content: "Results,,\n\n0.5,0,2\n-1,4,5\n", want: gridWant, warning: "title.csv:3: the numbers start here"},
	{name: "holes.csv", content: "0.5,,2\n-1,4,5\n", want: gridWant, warning: "holes.csv:1: a cell is empty"},
	{name: "numbered.csv", content: "0,1,2\n0.5,0,2\n-1,4,5\n", options: ReadOptions{Table: table.Options{Header: new(true)}}, want: gridWant},
	{name: "asked.txt", content: "0.5 0 2\n-1 4 5\n", options: asGrid, want: gridWant},
	{name: "row.csv", content: "0.5,2,3\n", options: ReadOptions{Order: new(1)}, want: "3 float64: 0=0.5 1=2 2=3"},
	{name: "wide.csv", content: "0,1,1,0\n", options: ReadOptions{Order: new(2), Type: scalar.Int8}, want: "1×4 int8: 0,0=0 0,1=1 0,2=1 0,3=0", warning: "read as a grid"},
	{name: "either.csv", content: "1,2,3\n2,1,4\n", options: asMatrix, want: "2×2 float64: 0,1=3 1,0=4", warning: "read as a list"},
	{name: "list.csv", content: "1,2,3\n2,1,4\n", options: ReadOptions{Table: table.Options{Grid: new(false)}}, want: "2×2 float64: 0,1=3 1,0=4"},
	{name: "grid.csv", content: "1,2\n2,1\n", options: asGrid, want: "2×2 float64: 0,0=1 0,1=2 1,0=2 1,1=1"},
	{name: "named.csv", content: "i,j,k,value\n1,1,1,5\n", options: asMatrix, want: "1×1×1 float64: 0,0,0=5"},
	{name: "typo.csv", content: "i,j,value\n1.5,1,5\n", want: "!where an index is expected"},
	{name: "ragged.csv", content: "0.5,1,2\n0.5,1\n0.5,1,2\n", options: asGrid, want: "!ragged.csv:2: expected 3 cells"},
	{name: "gap.csv", content: "1,2,3,4\n1,NA,3,4\n4,3,2,1\n", options: asMatrix, want: `!gap.csv:2: column 2: expected a number, found "NA"`},
	{name: "savetxt.txt", content: "0.5 0 2\n", want: "!convert -grid"},
	{name: "word.csv", content: "0.5,1\n2,x\n", options: asGrid, want: `!word.csv:2: column 2: expected a number, found "x"`},
}

func TestGrids(t *testing.T) { checkSamples(t, grids) }

func TestGridWiderThanTheSample(t *testing.T) {
	const width = 40_000
	row := strings.Repeat("0.25,", width-1)
	got, err := load(t, storage.NewEnv(0, 1), save(t, t.TempDir(), "a.csv", row+"1\n"+row+"7\n"), ReadOptions{})
	if err != nil || got.Dims[1] != width || got.At([]int64{1, width - 1}).Float() != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzGrid(f *testing.F) { fuzzText(f, "-.csv", grids) }

func parquetOf[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestFoldersOfParquetParts(t *testing.T) {
	type visit struct {
		User   string
		Clicks int64
	}
	type turned struct {
		Clicks float64
		User   string
	}
	type other struct{ Day, Clicks int64 }
	ann, bob := parquetOf(t, []visit{{"ann", 1}}), parquetOf(t, []visit{{"bob", 2}, {"ann", 4}})
	for want, members := range map[string][]string{
		"2 int64: 0=5 1=2":                   {"part-0.parquet", ann, "part-1", bob, "_SUCCESS", "", ".part-0.parquet.crc", "x", "_temporary/a.parquet", ann, "README", "text"},
		"10×2 int64: 1,0=1 9,0=4 9,1=2":      {"day=2/a.parquet", ann, "day=10/a.parquet", bob, "day=__HIVE_DEFAULT_PARTITION__/a.parquet", ann},
		"1 float64: 0=1.5":                   {"a.parquet", ann, "b.parquet", parquetOf(t, []turned{{0.5, "ann"}}), "c.parquet", ""},
		"!has the columns User, Clicks, but": {"a.parquet", ann, "b.parquet", parquetOf(t, []other{{1, 1}})},
		"!b.parquet: expected the footer":    {"a.parquet", ann, "b.parquet", bob[:40]},
		"!holds Parquet files or":            {"notes.txt", "text"},
	} {
		folder := t.TempDir()
		for n := 0; n < len(members); n += 2 {
			if err := os.MkdirAll(filepath.Join(folder, filepath.Dir(members[n])), 0o777); err != nil {
				t.Fatal(err)
			}
			save(t, folder, members[n], members[n+1])
		}
		got, err := load(t, storage.NewEnv(16<<20, 2), folder, ReadOptions{})
		checkOutcome(t, got, err, want)
	}
}

func TestHighlyCompressedPage(t *testing.T) {
	rows := make([]struct{ Key, Value int64 }, 200_000)
	for n := range rows {
		rows[n].Key, rows[n].Value = 1, 1
	}
	path := save(t, t.TempDir(), "a.parquet", parquetOf(t, rows, parquet.Compression(&parquet.Brotli), parquet.PageBufferSize(1<<30)))
	got, err := load(t, storage.NewEnv(0, 1), path, ReadOptions{})
	checkOutcome(t, got, err, "1 int64: 0=200000")
	got, err = load(t, storage.NewEnv(1<<20, 1), path, ReadOptions{})
	checkOutcome(t, got, err, "!a page of each column: not enough memory")
}

// The library is shown a few row groups at a time.
func TestManyRowGroups(t *testing.T) {
	rows := make([]struct{ Key, Value int64 }, 2001)
	for n := range rows {
		rows[n].Key, rows[n].Value = int64(n/1000+1), int64(n)
	}
	path := save(t, t.TempDir(), "a.parquet", parquetOf(t, rows, parquet.MaxRowsPerRowGroup(3)))
	got, err := load(t, storage.NewEnv(0, 1), path, ReadOptions{})
	checkOutcome(t, got, err, "3 int64: 0=499500 1=1499500 2=2000")
}
