package files

import (
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// checkAnyInput asks that a file is refused or gives a valid tensor, within a small
// budget, and that scanning it is as safe.
func checkAnyInput(t *testing.T, path, content string, choice uint8) {
	options := ReadOptions{Type: scalar.Type(choice % 16 % uint8(scalar.Index)), Input: strings.NewReader(content)}
	if order := int(choice / 16); order < 4 {
		options.Order = &order
	}
	tensor, err := load(t, storage.NewEnv(16<<20, 2), path, options)
	if err == nil {
		if err := tensor.Validate(); err != nil {
			t.Fatal(err)
		}
	}
	options.Input = strings.NewReader(content)
	s, err := Scan(t.Context(), storage.NewEnv(16<<20, 2), path, ScanOptions{ReadOptions: options})
	if err != nil || s.Count > 1<<20 {
		return
	}
	defer s.Close()
	_ = s.Each(func(batch *storage.Entries) error {
		if err := batch.Check(); err != nil {
			t.Fatal(err)
		}
		return nil
	})
}

const ownTypeAndOrder = 0xf0

func fuzzFormat(f *testing.F, wanted ...string) { fuzzSamples(f, samples, wanted...) }

// fuzzSamples starts from the samples that have one of the extensions.
func fuzzSamples(f *testing.F, samples []sample, wanted ...string) {
	for _, s := range samples {
		if extension, _ := extensions(s.name); slices.Contains(wanted, extension) {
			f.Add(s.content, uint8(ownTypeAndOrder))
			f.Add(s.content, uint8(0x10|scalar.Int32))
		}
	}
	f.Fuzz(func(t *testing.T, content string, choice uint8) { checkAnyInput(t, "-"+wanted[0], content, choice) })
}

func FuzzMarket(f *testing.F)  { fuzzFormat(f, ".mtx", ".ttx") }
func FuzzTNS(f *testing.F)     { fuzzFormat(f, ".tns") }
func FuzzBoeing(f *testing.F)  { fuzzFormat(f, ".rb", ".rua", ".pse") }
func FuzzBundle(f *testing.F)  { fuzzFormat(f, ".tar") }
func FuzzArray(f *testing.F)   { fuzzFormat(f, ".npy") }
func FuzzArchive(f *testing.F) { fuzzFormat(f, ".npz") }

// FuzzArchiveMembers gets past the checksums, which stop nearly every change to a whole archive.
func FuzzArchiveMembers(f *testing.F) {
	for _, layout := range []string{"csr", "csc", "coo", "bsr", "dia"} {
		for _, data := range []string{vector(1.0), shaped([]int64{1, 1}, 1.0), shaped([]int64{1, 2, 2}, 1.0, 2, 3, 4)} {
			f.Add(layout, vector[int64](2, 2), vector[int8](0, 1, 1), vector[int8](0), data)
		}
	}
	f.Fuzz(func(t *testing.T, layout, shape, bounds, indices, data string) {
		members := []string{"shape", shape, "indptr", bounds, "data", data}
		for _, name := range []string{"indices", "row", "col", "offsets", "compressed_axes"} {
			members = append(members, name, indices)
		}
		if layout != "" {
			members = append(members, "format", rawArray("|S3", "'fortran_order': False, 'shape': ()", layout))
		}
		checkAnyInput(t, "-.npz", zipOf(members...), ownTypeAndOrder)
	})
}

func FuzzBinsparse(f *testing.F) {
	for _, folder := range folders {
		values := folder[slices.Index(folder, "values")+1]
		f.Add(folder[0], vector[int64](0, 1, 1), vector[int32](1), values)
	}
	f.Fuzz(func(t *testing.T, descriptor, bounds, indices, values string) {
		folder := []string{descriptor, "pointers_to_1", bounds, "indices_0", indices, "indices_1", indices, "values", values, "fill_value", values}
		checkAnyInput(t, saveFolder(t, folder), "", ownTypeAndOrder)
	})
}
