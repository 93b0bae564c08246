package files

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/files/hdf5"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func needHDF5(t testing.TB) {
	if err := hdf5.Available(); err != nil {
		t.Skip(err)
	}
}

// hdf5Samples are named by a file that testdata/hdf5/make.py wrote, and a member of it.
var hdf5Samples = []sample{
	{name: "anndata", want: "2×3 float32: 0,0=1 0,2=2 1,1=3"},
	{name: "anndata/layers/counts", want: "2×3 int64: 0,0=1 0,2=2 1,1=3"},
	{name: "anndata/raw.X/", options: ReadOptions{Type: scalar.Int8}, want: "2×3 int8: 0,0=1 0,2=2 1,1=3"},
	{name: "anndata/obsm/X_pca", want: "2×2 float64: 0,0=1 0,1=2 1,0=3 1,1=4"},
	{name: "anndata/obs/_index", want: "!/obs/_index: expected numbers"},
	{name: "anndata/layer/counts", want: `!no member "layer/counts"; add one of these to the file's name: /X /raw.X /layers/counts /obsm/X_pca`},
	{name: "cellranger", want: "2×2 int32: 0,0=6 1,0=5"},
	{name: "binsparse", want: "2×2 bool: 0,1=1 1,0=1"},
	{name: "binsparse/b", want: "3 complex64 fill 3 0: 2=1 2"},
	{name: "assorted", want: "!expected one tensor; add one of these to the file's name: /square"},
	{name: "assorted/types/bool", want: "2 bool: 0=1 1=0"},
	{name: "assorted/types/bits", want: "2 bool: 0=0 1=1"},
	{name: "assorted/types/half", want: "1 float32: 0=1.5"},
	{name: "assorted/types/complex", want: "1 complex64: 0=1 2"},
	{name: "assorted/types/scalar", want: "scalar uint16: =7"},
	{name: "assorted/types/none", want: "0×2 float64:"},
	{name: "assorted/one", want: "2×3 int64: 0,0=1 0,2=2 1,1=3"},
	{name: "assorted/square", want: "2×2 int64: 0,1=4", warning: "read as CSR"},
	{name: "assorted/loop", want: "!it holds no"},
	{name: "assorted/bad/outside", want: "!outside the extent"},
	{name: "assorted/bad/short", want: "!/bad/short/data: expected 3 values"},
	{name: "assorted/bad/shapeless", want: "!/bad/shapeless/shape"},
	{name: "assorted/bad/record", want: "!expected numbers"},
	{name: "assorted/bad/vast", want: "!memory"},
	{name: "assorted/bad/filtered", want: "!no plug-in for the filter"},
	{name: "assorted/bad/external", want: "!lies in other files"},
	{name: "assorted/bad/virtual", want: "!lies in other files"},
	{name: "assorted/bad/link", want: "!a link to another file"},
}

func hdf5File(name string) string {
	packed := testenv.Must(os.ReadFile(filepath.Join("testdata", "hdf5", name+".h5.gz")))
	return string(testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(bytes.NewReader(packed))))))
}

func TestHDF5FromOtherWriters(t *testing.T) {
	needHDF5(t)
	folder := t.TempDir()
	for _, s := range hdf5Samples {
		file, _, _ := strings.Cut(s.name, "/")
		save(t, folder, file, hdf5File(file))
		t.Run(s.name, func(t *testing.T) { checkSample(t, folder+"/"+s.name, s) })
	}
	whole := hdf5File("cellranger")
	checkSamples(t, []sample{
		{name: "packed.h5.gz", content: gzipped(whole), want: "2×2 int32: 0,0=6 1,0=5"},
		{name: "cut.h5", content: whole[:len(whole)/2], want: "!truncated"},
		{name: "text.h5ad", content: "1 1 1\n", want: "!does not open as an HDF5 file"},
	})
}

func TestHDF5CompressedWithLZF(t *testing.T) {
	needHDF5(t)
	got, err := load(t, storage.NewEnv(0, 1), filepath.Join("testdata", "hdf5", "anndata.h5.gz", "obsp", "near"), ReadOptions{})
	if err == nil {
		got, err = got.As(storage.NewEnv(0, 1), storage.COO(2))
	}
	checkOutcome(t, got, err, "2×400 float64: 0,0=1 1,1=1")
}

func TestOnlyHDF5HasMembers(t *testing.T) {
	_, err := load(t, storage.NewEnv(0, 1), save(t, t.TempDir(), "a.mtx", real3)+"/X", ReadOptions{})
	checkOutcome(t, nil, err, "!a.mtx/X: not a directory")
}

func TestHDF5IsScannedWithinTheBudgetByManyAtOnce(t *testing.T) {
	needHDF5(t)
	const entries = 10 * batchLength
	env, path := storage.NewEnv(0, 1), filepath.Join(t.TempDir(), "a.h5")
	e := testenv.Must(storage.NewEntries(env.Budget, []int64{entries, 7}, scalar.Int64, entries))
	for n := range entries {
		e.Coords[0].SetInt(n, int64(n))
		e.Coords[1].SetInt(n, int64(n%7))
		e.Values.SetInt(n, int64(n))
	}
	must(t, Write(t.Context(), env, path, testenv.Must(e.Pack(env, storage.COO(2), scalar.Zero(scalar.Int64))), WriteOptions{}))
	var readers sync.WaitGroup
	for _, member := range []string{"", "/values", ""} {
		readers.Go(func() {
			s, err := Scan(t.Context(), storage.NewEnv(1<<20, 1), path+member, ScanOptions{})
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			right := 0
			err = s.Each(func(batch *storage.Entries) error {
				for n := range batch.Len() {
					if batch.Coords[0].Int(n) == int64(right) && batch.Values.Int(n) == int64(right) {
						right++
					}
				}
				return nil
			})
			if err != nil || right != entries {
				t.Errorf("%d of %d entries are right in %q: %v", right, entries, member, err)
			}
		})
	}
	readers.Wait()
}

// FuzzHDF5 varies what a sound file holds. The bytes around that are for libhdf5 to parse.
func FuzzHDF5(f *testing.F) {
	needHDF5(f)
	for _, folder := range folders {
		f.Add(binsparse.Key, `{"version":"0.1",`+folder[0]+`}`, []byte{2, 2}, []byte{0, 1, 1}, []byte{1}, []byte{7})
	}
	f.Add(annDataKind, "csc_matrix", []byte{2, 1}, []byte{0, 2}, []byte{1, 0}, []byte{7, 8})
	path := filepath.Join(f.TempDir(), "a.h5")
	f.Fuzz(func(t *testing.T, attribute, text string, shape, bounds, indices, values []byte) {
		var vectors []hdf5.Vector
		for names, elements := range map[string][]byte{"shape": shape, "indptr pointers_to_1": bounds, "indices indices_0 indices_1": indices, "data values fill_value": values} {
			for name := range strings.FieldsSeq(names) {
				vectors = append(vectors, hdf5.Vector{Name: name, Elements: storage.Array{Type: scalar.Int8, Bytes: elements}})
			}
		}
		if hdf5.Write(path, attribute, text, vectors) == nil {
			checkAnyInput(t, path, "", ownTypeAndOrder)
		}
	})
}
