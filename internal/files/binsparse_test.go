package files

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
)

// binsparseArchive returns a .npz with a descriptor in Unicode, and then names and arrays by turns.
func binsparseArchive(descriptor string, members ...string) string {
	runes := []rune(descriptor)
	units, _ := binary.Append(nil, binary.LittleEndian, runes)
	text := rawArray(fmt.Sprint("<U", len(runes)), "'fortran_order': False, 'shape': ()", string(units))
	return zipOf(append(members, "binsparse", text)...)
}

// swizzled returns Finch's swizzle(A, 3, 1, 2) of a 2×3×4 tensor A with a 7 in its far corner.
func swizzled(key, transpose, kind string) string {
	levels := fmt.Sprintf(`%s:{"transpose":%s,"level":{%q:"sparse","rank":3,"level":{%[3]q:"element"}}}`, key, transpose, kind)
	return binsparseArchive(`{"binsparse":{"version":"0.1","shape":[4,2,3],"data_types":{"values":"int8"},`+levels+`}}`,
		"indices_0", vector[int64](3), "indices_1", vector[int64](2), "indices_2", vector[int64](1), "values", vector[int8](7))
}

func pair(descriptor string) string {
	return binsparseArchive(descriptor, "values", vector(3.0, 4))
}

const (
	pairFields   = `"format":"DVEC","shape":[2],"data_types":{"values":"float64"}`
	pairWant     = "2 float64: 0=3 1=4"
	swizzledWant = "4×2×3 int8: 3,1,2=7"
)

var binsparseSamples = []sample{
	{name: "patch.npz", content: pair(`{"binsparse":{"version":"0.1.0",` + pairFields + `},"note":"•"}`), want: pairWant},
	{name: "bare.npz", content: pair(`{"version":0.1,"structure":"general",` + pairFields + `}`), want: pairWant},
	{name: "later.npz", content: pair(`{"version":"0.2",` + pairFields + `}`), want: `!binsparse.npy: expected version 0.1, found "0.2"`},
	{name: "null.npz", content: pair(`null`), want: "!expected a descriptor"},
	{name: "count.npz", content: pair(`{"version":"0.1","number_of_stored_values":3,` + pairFields + `}`), want: "!states 3 stored values"},
	{name: "spec.npz", content: swizzled(`"format":"custom","attrs":{},"custom"`, "[0,2,1]", "level_desc"), want: swizzledWant},
	{name: "finch.npz", content: swizzled(`"tensor"`, "[1,0,2]", "level_kind"), want: swizzledWant},
	{name: "attrs.npz", content: swizzled(`"attrs":{},"custom"`, "[1,0,2]", "level_desc"), want: swizzledWant},
	{name: "twice.npz", content: swizzled(`"tensor"`, "[1,1,7]", "level_kind"), want: "!binsparse.npy"},
}

func TestBinsparseInArchives(t *testing.T) {
	samples := slices.Clone(binsparseSamples)
	for n, folder := range folders {
		if last := len(folder) - 1; folder[last] != "!memory" {
			content := binsparseArchive(`{"binsparse":{"version":"0.1",`+folder[0]+`}}`, slices.Clone(folder[1:last])...)
			samples = append(samples, sample{name: fmt.Sprint(n, ".npz"), content: content, want: folder[last]})
		}
	}
	checkSamples(t, samples)
}

func FuzzBinsparseArchive(f *testing.F) {
	for _, folder := range folders {
		f.Add(`{"version":"0.1",`+folder[0]+`}`, vector[int64](0, 1, 1), vector[int32](1), folder[slices.Index(folder, "values")+1])
	}
	f.Add(`{"version":"0.1","shape":[2,2],"data_types":{"values":"int8"},"tensor":{"transpose":[1,0],"level":{"level_kind":"sparse","rank":2,"level":{"level_kind":"element"}}}}`,
		"", vector[int32](1), vector[int8](1))
	f.Fuzz(func(t *testing.T, descriptor, bounds, indices, values string) {
		content := binsparseArchive(descriptor, "pointers_to_1", bounds, "indices_0", indices, "indices_1", indices, "values", values, "fill_value", values)
		checkAnyInput(t, "-.npz", content, ownTypeAndOrder)
	})
}
