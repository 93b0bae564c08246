package files

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/taco-go/taco/internal/testkit/testenv" // for its seeds

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// fatal is what testing and rapid have in common.
type fatal interface {
	Helper()
	Fatal(...any)
}

func must(t fatal, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func drawValue(t *rapid.T, elem scalar.Type) scalar.Value {
	if !elem.IsInexact() {
		return scalar.OfInt(elem, rapid.Int64().Draw(t, "integer"))
	}
	part := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, 3}))
	return scalar.OfComplex(elem, complex(part.Draw(t, "real"), part.Draw(t, "imaginary")))
}

func drawTensor(t *rapid.T) *storage.Tensor {
	env, elem := storage.NewEnv(0, 1), rapid.SampledFrom(scalar.Types()).Draw(t, "type")
	dims := rapid.SliceOfN(rapid.Int64Range(0, 4), 0, 3).Draw(t, "dims")
	letters := rapid.SampledFrom([][]string{{""}, {"d", "s"}, {"dd", "ds", "sd", "ss", "uq"}, {"ddd", "dss", "sds", "ucq", "uqd", "duq", "sss"}}[len(dims)]).Draw(t, "levels")
	format := storage.NewFormat(letters, rapid.Permutation([]int{0, 1, 2}[:len(dims)]).Draw(t, "modes")...)
	count := rapid.IntRange(0, 8).Draw(t, "count")
	if slices.Contains(dims, 0) {
		count = 0
	}
	e, _ := storage.NewEntries(env.Budget, dims, elem, int64(count))
	for n := range count {
		for mode, extent := range dims {
			e.Coords[mode].SetInt(n, rapid.Int64Range(0, extent-1).Draw(t, "coordinate"))
		}
		e.Values.Set(n, drawValue(t, elem))
	}
	fill := scalar.Zero(elem)
	if rapid.Bool().Draw(t, "has a fill") {
		fill = scalar.OfFloat(elem, rapid.SampledFrom([]float64{1, 0.1, math.Inf(-1), math.NaN()}).Draw(t, "fill"))
	}
	tensor, err := e.Pack(env, format, fill)
	must(t, err)
	return tensor
}

// everyElement spells a tensor's shape, type and dense values. A zero's sign is kept
// only where it is stored, so it is left out.
func everyElement(t *storage.Tensor) string {
	dense, _ := t.Convert(storage.NewEnv(0, 1), storage.Uniform(storage.Dense, t.Order()))
	dense.Fill = scalar.Zero(t.Type())
	return strings.NewReplacer("=-0 ", "=0 ", " -0 ", " 0 ").Replace(spell(dense) + " ")
}

func writeInBatches(path string, t *storage.Tensor, length int, options WriteOptions) error {
	env := storage.NewEnv(0, 2)
	w, err := NewWriter(context.Background(), env, path, Header{Dims: t.Dims, Type: t.Type(), Fill: t.Fill}, t.Format, options)
	if err != nil {
		return err
	}
	defer w.Discard()
	e, _ := t.Entries(env)
	if length%2 == 0 && !t.Fill.IsNaN() {
		e.Drop(t.Fill) // so that dense levels have gaps to pad
	}
	for begin := 0; begin < e.Len(); begin += length {
		if err := w.Write(e.Slice(begin, min(begin+length, e.Len()))); err != nil {
			return err
		}
	}
	return w.Commit()
}

// scanned joins all the shares of a file.
func scanned(path string, options ScanOptions) (*storage.Tensor, error) {
	env := storage.NewEnv(0, 2)
	var all *collector
	var listed int64
	for ; ; options.Share++ {
		s, err := Scan(context.Background(), env, path, options)
		if err != nil {
			return nil, err
		}
		if all == nil {
			all = &collector{budget: env.Budget, Entries: emptyEntries(s.Dims, s.Type)}
		}
		err = s.Each(all.add)
		s.Close()
		if listed += s.Listed; err != nil || options.Share+1 >= options.Shares {
			if err = errors.Join(err, s.CheckListed(listed)); err != nil {
				return nil, err
			}
			return all.finish().Pack(env, storage.COO(len(s.Dims)), s.Fill)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for _, name := range []string{"t.mtx", "t.ttx", "t.tns", "t.rb", "t.npy", "t.npz", "t.bspnpy", "t.h5", "T.TNS.GZ", "t.npz.zst"} {
		t.Run(name, func(t *testing.T) {
			if name == "t.h5" {
				needHDF5(t)
			}
			path, env := filepath.Join(t.TempDir(), name), func() storage.Env { return storage.NewEnv(0, 2) }
			rapid.Check(t, func(r *rapid.T) {
				want, options := drawTensor(r), WriteOptions{RecordFill: rapid.Bool().Draw(r, "record")}
				if name == "t.rb" && want.Order() > 2 {
					r.Skip()
				}
				if length := rapid.IntRange(0, 3).Draw(r, "batch"); length > 0 {
					must(r, writeInBatches(path, want, length, options))
				} else {
					must(r, Write(t.Context(), env(), path, want, options))
				}
				read, err := load(t, env(), path, ReadOptions{Type: want.Type()})
				must(r, err)
				joined, err := scanned(path, ScanOptions{ReadOptions: ReadOptions{Type: want.Type()}, Shares: rapid.IntRange(1, 3).Draw(r, "shares")})
				must(r, err)
				for _, got := range []*storage.Tensor{read, joined} {
					if got, want := everyElement(got), everyElement(want); got != want {
						r.Fatalf("got  %s\nwant %s", got, want)
					}
				}
			})
		})
	}
}

// largeMatrix takes several blocks of text, and arrays long enough to be mapped.
func largeMatrix(t *testing.T, count int) *storage.Tensor {
	env, random := storage.NewEnv(0, 2), rand.New(rand.NewPCG(5, 6))
	e, _ := storage.NewEntries(env.Budget, []int64{40_000, 1 << 33}, scalar.Float64, int64(count))
	for n := range count {
		e.Coords[0].SetInt(n, random.Int64N(e.Dims[0]))
		e.Coords[1].SetInt(n, random.Int64N(e.Dims[1]))
		e.Values.Set(n, scalar.Of([]float64{random.NormFloat64(), 0, math.Copysign(0, -1), 1e-310}[random.IntN(40)%37%4]))
	}
	e.Coords[0].SetInt(0, e.Dims[0]-1)
	e.Coords[1].SetInt(0, e.Dims[1]-1)
	matrix, err := e.Pack(env, storage.NewFormat("ds"), scalar.Zero(scalar.Float64))
	must(t, err)
	return matrix
}

func sameBits(a, b *storage.Tensor) bool {
	x, _ := a.Entries(storage.NewEnv(0, 2))
	y, _ := b.Entries(storage.NewEnv(0, 2))
	return slices.Equal(a.Dims, b.Dims) && slices.EqualFunc(x.Arrays(), y.Arrays(), func(p, q *storage.Array) bool { return bytes.Equal(p.Bytes, q.Bytes) })
}

func TestLargeFilesKeepEveryBit(t *testing.T) {
	for name, count := range map[string]int{"a.mtx": 80_000, "a.tns.zst": 80_000, "a.npz": 80_000, "a.bspnpy": 550_000} {
		want, path := largeMatrix(t, count), filepath.Join(t.TempDir(), name)
		must(t, Write(t.Context(), storage.NewEnv(0, 3), path, want, WriteOptions{}))
		read, err := load(t, storage.NewEnv(0, 3), path, ReadOptions{})
		must(t, err)
		joined, err := scanned(path, ScanOptions{Shares: 2})
		must(t, err)
		if !sameBits(read, want) || !sameBits(joined, want) {
			t.Errorf("%s changed", name)
		}
	}
}

func TestAMappingLastsAsLongAsAnySliceOfIt(t *testing.T) {
	path, values := filepath.Join(t.TempDir(), "a.bspnpy"), make([]float64, 1<<20)
	values[1<<19] = 7
	must(t, Write(t.Context(), storage.NewEnv(0, 1), path, storage.NewDense([]int64{1 << 20}, storage.NewFormat("d"), storage.ArrayOf(values)), WriteOptions{}))
	mapped := func() bool {
		maps, err := os.ReadFile("/proc/self/maps")
		if err != nil {
			t.Skip("the system does not list mappings")
		}
		return bytes.Contains(maps, []byte(path))
	}
	tensor, err := load(t, storage.NewEnv(1<<20, 1), path, ReadOptions{})
	must(t, err)
	middle := storage.View[float64](tensor.Values)[1<<19:]
	runtime.GC()
	runtime.GC()
	if !mapped() || middle[0] != 7 {
		t.Fatal("the values are not mapped, or no longer")
	}
	for n := 0; mapped(); n++ {
		if runtime.GC(); n == 1000 {
			t.Fatal("the mapping outlives its last slice")
		}
	}
}

func TestTextMeansTheSameToOtherTools(t *testing.T) {
	source := market("vector coordinate real general", "% taco-go: fill=inf\n3 1\n2 0.1\n")
	for _, c := range []struct {
		path   string
		record bool
		want   string
	}{
		{"-", false, "1 inf\n2 0.1\n3 inf\n"},
		{"-", true, "# taco-go: fill=inf\n2 0.1\n3 inf\n"},
		{"-.ttx", true, market("tensor coordinate real general", "% taco-go: fill=inf\n3 1\n2 0.1\n")},
		{"-.mtx", false, market("matrix array real general", "% taco-go: order=1\n3 1\ninf\n0.1\ninf\n")},
	} {
		tensor, err := Decode(strings.NewReader(source), "")
		must(t, err)
		var out strings.Builder
		must(t, Write(t.Context(), storage.NewEnv(0, 1), c.path, tensor, WriteOptions{RecordFill: c.record, Output: &out}))
		if out.String() != c.want {
			t.Errorf("%s is %q, want %q", c.path, out.String(), c.want)
		}
	}
}

func TestTheFarCornerIsOneStoredFill(t *testing.T) {
	for _, extension := range []string{".tns", ".csv"} {
		tensor, err := Decode(strings.NewReader(market("matrix coordinate real general", "3 4 1\n1 2 5\n")), "")
		must(t, err)
		for range 2 { // the second trip adds nothing
			var file bytes.Buffer
			must(t, Encode(&file, extension, tensor))
			tensor, err = Decode(&file, extension)
			checkOutcome(t, tensor, err, "3×4 float64: 0,1=5 2,3=0")
		}
	}
}

func TestAFailedWriteLeavesWhatWasThere(t *testing.T) {
	vast, err := Decode(strings.NewReader("# taco-go: fill=1\n3000000000 3000000000 2\n"), "")
	must(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx        context.Context
		name, want string
	}{
		{t.Context(), "old.tns", "taco.RecordFill"},
		{t.Context(), "old.npy", "memory"},
		{t.Context(), "old.mtz", ".mtx"},
		{t.Context(), "old.tns.bz2", ".gz"},
		{t.Context(), "old.bspnpy", "something other than a tensor"},
		{cancelled, "old.npz", context.Canceled.Error()},
	} {
		folder := t.TempDir()
		path := save(t, folder, c.name, "old")
		checkOutcome(t, nil, Write(c.ctx, storage.NewEnv(0, 1), path, vast, WriteOptions{}), "!"+c.want)
		checkOutcome(t, nil, Write(cancelled, storage.NewEnv(0, 1), filepath.Join(folder, "new.bspnpy"), vast, WriteOptions{}), "!"+context.Canceled.Error())
		content, _ := os.ReadFile(path)
		if members, _ := os.ReadDir(folder); len(members) != 1 || string(content) != "old" {
			t.Errorf("%s: the folder holds %v, and the file %q", c.name, members, content)
		}
	}
}

func TestScansGiveWhatReadsDo(t *testing.T) {
	folder := t.TempDir()
	for _, s := range samples {
		if s.name == "skew.mtx" { // both triangles, which only Read can check
			continue
		}
		path := save(t, folder, s.name, s.content)
		got, err := scanned(path, ScanOptions{ReadOptions: s.options, Shares: 2})
		want, refusal := load(t, storage.NewEnv(0, 1), path, s.options)
		if refusal != nil {
			_, err = scanned(path, ScanOptions{ReadOptions: s.options})
		}
		if (err != nil) != (refusal != nil) {
			t.Errorf("%s: scanning gives %v, and reading %v", s.name, err, refusal)
		} else if err == nil && spell(got) != spell(want) && everyElement(got) != everyElement(want) {
			t.Errorf("%s: scanning gives %s, and reading %s", s.name, spell(got), spell(want))
		}
	}
}
