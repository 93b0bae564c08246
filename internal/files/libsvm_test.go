package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

const (
	svmRows = "+1 1:0.5 3:2\n0\n-1 2:1e1 \n"
	svmWant = "3×3 float64: 0,0=0.5 0,2=2 2,1=10"
)

var libsvmSamples = []sample{
	{name: "a.libsvm", content: svmRows, want: svmWant},
	{name: "a9a", content: gzipped("# made by hand\n\n" + strings.TrimSpace(svmRows) + " # 4:1"), want: svmWant},
	{name: "windows.txt", content: utf16Of("\ufeff"+strings.ReplaceAll(svmRows, "\n", "\r\n"), 0), want: svmWant},
	{name: "mac.svm", content: strings.NewReplacer("\n", "\r", " ", "\t").Replace(svmRows), want: svmWant},
	{name: "sheet.svm", content: "1,\"1:0.5\",3:2\n0,,\n-1,2:10,\n", want: svmWant},
	{name: "german.svm", content: "1;1:0,5;3:2\n0;;\n-1;2:10;\n", want: svmWant},
	{name: "title.txt", content: "Training set\n" + svmRows, want: svmWant, warning: "Training set"},
	{name: "ranks.svm", content: "3 qid:7 3:2 1:0.5\n1,2,4\n 2:4 2:6\n", want: svmWant},
	{name: "labels.svm", content: svmRows, options: ReadOptions{Order: new(1), Type: scalar.Int8}, want: "3 int8: 0=1 1=0 2=-1"},
	{name: "zero.svm", content: "1 2:3\n1 0:4\n", want: "2×3 float64: 0,2=3 1,0=4", warning: "count from 0"},
	{name: "wide.svm", content: "1 2147483648:3\n", want: "1×2147483648 float64: 0,2147483647=3"},
	{name: "rounded.svm", content: "1 1:9007199254740993\n", want: "1×1 float64: 0,0=9.007199254740992e+15", warning: "rounded.svm:1: the integer"},
	{name: "long.svm", content: "1" + strings.Repeat(" 2:1.0000", 150_000) + "\n1 1:1\n", want: "2×2 float64: 0,1=150000 1,0=1"},
	{name: "lists.svm", content: "1,2 1:1\n", options: ReadOptions{Order: new(1)}, want: "!lists.svm:1: expected one label"},
	{name: "bare.svm", content: "1 1:1\n1 2:1 3\n", want: `!bare.svm:2: expected a feature such as 3:0.5, found "3"`},
	{name: "joined.svm", content: "1 1:1.52:3\n", want: "!joined.svm:1: expected a number"},
	{name: "valueless.svm", content: "1 1: 2:3\n", want: "!valueless.svm:1: expected a number"},
	{name: "columns.svm", content: "1 2 3\n", want: "!columns.svm:1: expected a label"},
	{name: "failed.svm", content: "#N/A,1:2\n1,1:1\n", want: "!failed.svm:1: expected a label, found a spreadsheet's error, #N/A"},
	{name: "word.svm", content: "about 1,1:2,2:2\n1,1:1\n", want: "!word.svm:1: expected a label"},
	{name: "empty.svm", want: "!no rows"},
}

func TestLIBSVM(t *testing.T) { checkSamples(t, libsvmSamples) }

func TestLIBSVMIsScannedWithinTheBudget(t *testing.T) {
	const rows = 100_000
	var file strings.Builder
	for row := range rows {
		fmt.Fprintf(&file, "1 %d:%d 200000:1\n", rows-1-row, row)
	}
	s, err := Scan(t.Context(), storage.NewEnv(1<<20, 2), save(t, t.TempDir(), "a.svm", file.String()), ScanOptions{})
	must(t, err)
	defer s.Close()
	must(t, s.Each(func(batch *storage.Entries) error {
		for n := range batch.Len() {
			row, column := batch.Coords[0].Int(n), batch.Coords[1].Int(n)
			if value := batch.Values.At(n).Float(); column != 200000 && (column != rows-1-row || value != float64(row)) {
				return fmt.Errorf("found %v at (%d,%d)", value, row, column)
			}
		}
		return nil
	}))
	if shape := storage.Shape(s.Dims); shape != "100000×200001" || s.Listed != 2*rows {
		t.Errorf("scanned %d entries of a %s matrix", s.Listed, shape)
	}
}

func FuzzLIBSVM(f *testing.F) { fuzzSamples(f, libsvmSamples, ".svm", ".libsvm") }
