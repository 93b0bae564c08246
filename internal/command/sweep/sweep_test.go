package sweep

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func names(items []Item) (all []string) {
	for _, item := range items {
		all = append(all, item.Name)
	}
	return all
}

func TestNames(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"a.mtx.gz", "b.tar.gz", "c.bspnpy/values.npy", "d.mtx", "d.tns", "p.parquet/0.parquet", "v1.2.rb", "x/e.mtx", "y/e.mtx", ".git/f", "t.csv"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		must(os.Create(path)).Close()
	}
	if err := os.Symlink("..", "x/loop"); err != nil {
		t.Fatal(err)
	}
	items := append(must(Find(".")), must(Find("*.gz"))...)
	got := names(Distinguish(Without(items, []string{"t.csv"})))
	if want := []string{"a", "b", "c", "d.mtx", "d.tns", "p", "v1.2", "x/e.mtx", "y/e.mtx"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := names(must(Find("p.parquet"))); !slices.Equal(got, []string{"0"}) {
		t.Errorf("a folder of parts that is swept has %q", got)
	}
}

func TestShardsAreDisjointAndEven(t *testing.T) {
	var items, all []Item
	for n := range 100 {
		items = append(items, Item{Name: fmt.Sprint(n), Size: int64(n * n % 97)})
	}
	var loads []int64
	for k := range 7 {
		mine := must(ParseShard(fmt.Sprintf("%d/7", k))).Of(items)
		if !slices.Equal(mine, LargestFirst(mine)) {
			t.Errorf("share %d is not in order of size", k)
		}
		all, loads = append(all, mine...), append(loads, 0)
		for _, item := range mine {
			loads[k] += item.Size
		}
	}
	if !slices.Equal(LargestFirst(all), LargestFirst(items)) || slices.Max(loads)-slices.Min(loads) > 5 {
		t.Errorf("%d of %d items were shared, with loads %v", len(all), len(items), loads)
	}
}

// A kill may leave any prefix of a table.
func TestResumeFromEveryPrefix(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.csv")
	items := []Item{{Name: "plain"}, {Name: "=1+1"}, {Name: "'=1+1"}, {Name: "two\nlines, \"quoted\""}}
	cases := []Case{{Fingerprint: "0x1"}}
	finish := func() []byte {
		table, kept, err := Open(path, Heading(nil), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer table.Close()
		for _, run := range kept.Remaining(Runs(items, 1), cases, func(warning string) { t.Error(warning) }) {
			if err := table.Append(Row{Name: run.Name, Case: cases[0], Status: Failed, Error: "-1 is\nbad, \"very\""}); err != nil {
				t.Fatal(err)
			}
		}
		return must(os.ReadFile(path))
	}
	whole := finish()
	if rows := must(csv.NewReader(strings.NewReader(string(whole))).ReadAll()); rows[2][0] != "'=1+1" || rows[2][10] != `'-1 is bad, "very"` {
		t.Errorf("a spreadsheet would evaluate %q", rows[2])
	}
	for size := range len(whole) + 1 {
		if err := os.Truncate(path, int64(size)); err != nil {
			t.Fatal(err)
		}
		if got := finish(); !slices.Equal(got, whole) {
			t.Fatalf("resuming %q gave %q", whole[:size], got)
		}
	}
}

func TestChecksum(t *testing.T) {
	env := storage.NewEnv(0, 1)
	dense := func(values ...float64) *storage.Tensor {
		array := must(storage.NewArray(env.Budget, scalar.Float64, 4))
		for n, value := range values {
			array.Set(n, scalar.Of(value))
		}
		return storage.NewDense([]int64{2, 2}, storage.Uniform(storage.Dense, 2), array)
	}
	want := Checksum(dense(1, 0, 2, math.NaN()))
	for _, format := range []string{"csr", "csc", "coo"} {
		same := must(dense(1, math.Copysign(0, -1), 2, -math.NaN()).Convert(env, must(storage.ParseFormat(format, 2))))
		if Checksum(same) != want {
			t.Errorf("the checksum differs in %s", format)
		}
	}
	for _, other := range []*storage.Tensor{dense(2, 0, 1, math.NaN()), dense(1, 2, 0, math.NaN()), dense(1, 0, 2, 0)} {
		if Checksum(other) == want {
			t.Errorf("%v has the same checksum", other)
		}
	}
}

func TestProgress(t *testing.T) {
	var screen strings.Builder
	p := NewProgress(&screen)
	if p.Show("a"); screen.Len() > 0 {
		t.Errorf("drew %q where there is no terminal", screen.String())
	}
	p.width, p.Total = 60, 2
	p.Counts[Failed]++
	p.Show("b\x1b")
	fmt.Fprintln(p, "warning")
	if want := "\r[############            ] 1/2, 1 failed, 0s  b\\x1b\x1b[K\r\x1b[Kwarning\n"; screen.String() != want {
		t.Errorf("drew %q, want %q", screen.String(), want)
	}
}
