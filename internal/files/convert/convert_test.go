package convert

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/storage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

// randomParts writes parts named for their numbers, with so many lines each, in that order.
func randomParts(t *testing.T, extension string, count, lines int, line func(*rand.Rand) string) []Part {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var paths []string
	for n := range count {
		var text strings.Builder
		for range lines {
			text.WriteString(line(random) + "\n")
		}
		paths = append(paths, filepath.Join(dir, fmt.Sprint("day_", n+7, extension)))
		check(t, os.WriteFile(paths[n], []byte(text.String()), 0o666))
	}
	slices.Sort(paths) // as a shell does
	return Parts(paths)
}

func TestSortingOnDiskAgreesWithAMap(t *testing.T) {
	all := map[[3]int64][]float64{}
	parts := randomParts(t, ".tns", 5, 3000, func(r *rand.Rand) string {
		c, value := [3]int64{r.Int64N(30) << 35, r.Int64N(20), r.Int64N(20)}, r.NormFloat64()
		all[c] = append(all[c], value)
		return fmt.Sprint(c[0]+1, c[1]+1, c[2]+1, value)
	})
	sum := func(values []float64) (total float64) {
		for _, value := range values {
			total += value
		}
		return total
	}
	for _, test := range []struct {
		combine, format string
		memory          int64
		want            func([]float64) float64
	}{
		{"sum", "", 0, sum},
		{"sum", "", 40 << 10, sum}, // runs are merged in pairs, in several passes
		{"last", "coo", 200 << 10, func(values []float64) float64 { return values[len(values)-1] }},
		{"first", "dss:2,0,1", 100 << 10, func(values []float64) float64 { return values[0] }},
		{"max", "ssd", 100 << 10, slices.Max[[]float64]},
		{"mean", "", 100 << 10, func(values []float64) float64 { return sum(values) / float64(len(values)) }},
	} {
		dir, env := t.TempDir(), storage.NewEnv(0, 0)
		output := filepath.Join(dir, "out.bspnpy")
		result, err := Run(t.Context(), parts, output, Options{Combine: combiners[test.combine], Format: test.format, Memory: test.memory})
		check(t, err)
		if want := int64(len(all)); result.Entries != want || result.Repeats != 15000-want {
			t.Errorf("%s: the result is %+v, want %d entries", test.combine, result, want)
		}
		data, err := files.Read(t.Context(), env, output, files.ReadOptions{})
		check(t, err)
		got, err := data.Pack(env, files.PackOptions{})
		check(t, err)
		for c, values := range all {
			if value := got.At(c[:]).Float(); value != test.want(values) {
				t.Fatalf("%s: the value at %v is %v, from %v", test.combine, c, value, values)
			}
		}
		if left, _ := os.ReadDir(dir); len(left) != 1 {
			t.Errorf("the folder holds %v", left)
		}
	}
}

func TestSharingPartsChangesNothing(t *testing.T) {
	counts := map[string]int{}
	parts := randomParts(t, ".tsv", 4, 3000, func(r *rand.Rand) string {
		line := fmt.Sprintf("%08x\t%d", 0x10000000+r.IntN(300), 1+r.IntN(9))
		counts[line]++
		return line
	})
	want := "i\tj\tvalue\n"
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		want += fmt.Sprintf("%s\t%d\n", line, counts[line])
	}
	o := Options{Table: table.Options{Modes: []string{"1", "2"}}, Memory: 100 << 10}
	for _, shares := range [][][]Part{{parts}, {parts[2:], nil, parts[:1], parts[1:2]}} {
		var pieces []string
		for n, share := range shares {
			if pieces = append(pieces, t.TempDir()); isComplete(pieces[n]) {
				t.Error("an empty folder passes for a piece")
			}
			check(t, Gather(t.Context(), share, pieces[n], o))
		}
		output := filepath.Join(t.TempDir(), "out.tsv")
		_, err := Merge(t.Context(), pieces, output, o)
		check(t, err)
		if got := readText(t, output); got != want {
			t.Errorf("from %d pieces, the output starts\n%.200s\nwant\n%.200s", len(pieces), got, want)
		}
	}
}

func TestInterruptionLeavesTheOldOutput(t *testing.T) {
	parts := randomParts(t, ".csv", 2, 100, func(r *rand.Rand) string { return fmt.Sprintf("k%d,%d,1", r.IntN(50), r.IntN(3)) })
	dir := t.TempDir()
	output := filepath.Join(dir, "out.tns")
	check(t, os.WriteFile(output, []byte("old"), 0o666))
	// The warning of an index 0 comes once every part has been read.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Run(ctx, parts, output, Options{Warn: func(string) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 || readText(t, output) != "old" {
		t.Errorf("the folder holds %v", left)
	}
}

func TestAForgottenOutputCostsNoPart(t *testing.T) {
	parts := randomParts(t, ".tns", 3, 1, func(*rand.Rand) string { return "1 1 1" })
	parts, last := parts[:2], parts[2].Path
	_, alone := Run(t.Context(), parts, last, Options{})
	_, sharded := RunShard(t.Context(), parts, last, sweep.Shard{Count: 1}, "", Options{})
	for _, err := range []error{alone, sharded} {
		if !strings.Contains(fmt.Sprint(err), "looks like one more part") {
			t.Errorf("got %v", err)
		}
	}
	if got := readText(t, last); got != "1 1 1\n" {
		t.Errorf("the last part now holds %q", got)
	}
}

func TestLabelsAsSpreadsheetsSaveThem(t *testing.T) {
	for name, labels := range map[string]string{
		"as written":   "user\n\"\"\nann\nJosé\n",
		"marked":       "\ufeffuser\r\n\r\nann\r\nJose\u0301\r\n\r\n",
		"Windows-1252": "user\r\n\r\nann\r\nJos\xe9",
		"UTF-16":       "\xff\xfeu\x00s\x00e\x00r\x00\n\x00\n\x00a\x00n\x00n\x00\n\x00J\x00o\x00s\x00\xe9\x00",
	} {
		dir := t.TempDir()
		input, output := filepath.Join(dir, "a.ttx"), filepath.Join(dir, "a.csv")
		check(t, os.WriteFile(input, []byte("%%MatrixMarket tensor coordinate real general\n3 3\n1 7\n2 8\n3 9\n"), 0o666))
		check(t, os.WriteFile(files.LabelFile(input, 0), []byte(labels), 0o666))
		_, err := Run(t.Context(), Parts([]string{input}), output, Options{})
		check(t, err)
		if got, want := readText(t, output), "user,value\n\"\",7\nann,8\nJosé,9\n"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
