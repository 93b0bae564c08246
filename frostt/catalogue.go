package frostt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/taco-go/taco/internal/files/datasets"
)

const collection = "frostt"

// Names such as frostt:nell-2 serve wherever a file does.
func init() {
	list := func(context.Context, datasets.Store) ([]datasets.Set, error) { return sets(), nil }
	datasets.Register(collection, datasets.Collection{List: list, Fetch: download})
}

// The collection lies on two servers. The second has the folders in newerFolders, whose
// files are tar archives despite their names.
const (
	firstServer = "https://s3.us-east-2.amazonaws.com/frostt/frostt_data"
	newerServer = "https://frostt-tensors.s3.us-east-2.amazonaws.com"
)

var newerFolders = []string{"1998DARPA", "FB-M", "LANL2"}

// tensor is what FROSTT says of one file.
type tensor struct {
	folder, name string
	entries      int64
	dims         []int64
}

// published lists the tensors, since the collection has no index that a program could read.
// A tensor's place is a name for it too, so new ones go last.
var published = []tensor{
	{"amazon", "amazon-reviews", 1_741_809_018, []int64{4_821_207, 1_774_269, 1_805_187}},
	{"chicago-crime/comm", "chicago-crime-comm", 5_330_673, []int64{6_186, 24, 77, 32}},
	{"delicious", "delicious-4d", 140_126_181, []int64{532_924, 17_262_471, 2_480_308, 1_443}},
	{"enron", "enron", 54_202_099, []int64{6_066, 5_699, 244_268, 1_176}},
	{"flickr", "flickr-4d", 112_890_310, []int64{319_686, 28_153_045, 1_607_191, 731}},
	{"lbnl-network", "lbnl-network", 1_698_825, []int64{1_605, 4_198, 1_631, 4_209, 868_131}},
	{"nell", "nell-1", 143_599_552, []int64{2_902_330, 2_143_368, 25_495_389}},
	{"nell", "nell-2", 76_879_419, []int64{12_092, 9_184, 28_818}},
	{"nips", "nips", 3_101_609, []int64{2_482, 2_862, 14_036, 17}},
	{"patents", "patents", 3_596_640_708, []int64{46, 239_172, 239_172}},
	{"reddit-2015", "reddit-2015", 4_687_474_081, []int64{8_211_298, 176_962, 8_116_559}},
	{"uber-pickups", "uber", 3_309_490, []int64{183, 24, 1_140, 1_717}},
	{"vast-2015-mc1", "vast-2015-mc1-5d", 26_021_945, []int64{165_427, 11_374, 2, 100, 89}},
	{"1998DARPA", "1998darpa", 28_436_033, []int64{22_476, 22_476, 23_776_223}},
	{"FB-M", "fb-m", 99_546_551, []int64{23_344_784, 23_344_784, 166}},
	{"LANL2", "lanl2", 69_082_467, []int64{3_761, 11_154, 8_711, 75_147, 9}},
	{"chicago-crime/geo", "chicago-crime-geo", 6_327_013, []int64{6_185, 24, 380, 395, 32}},
	// These lack the last modes of a tensor above. FROSTT gives only that one's count, which bounds theirs.
	{"delicious", "delicious-3d", 140_126_181, []int64{532_924, 17_262_471, 2_480_308}},
	{"flickr", "flickr-3d", 112_890_310, []int64{319_686, 28_153_045, 1_607_191}},
	{"vast-2015-mc1", "vast-2015-mc1-3d", 26_021_945, []int64{165_427, 11_374, 2}},
	matmul(2, 2, 2), matmul(3, 3, 3), matmul(4, 3, 2), matmul(4, 4, 3), matmul(4, 4, 4), matmul(5, 5, 5), matmul(6, 3, 3),
}

// matmul describes the tensor that multiplies an m×k matrix by a k×n one.
func matmul(m, k, n int64) tensor {
	return tensor{"matrix-multiplication", fmt.Sprintf("matmul_%d-%d-%d", m, k, n), m * k * n, []int64{m * k, k * n, m * n}}
}

// DataSet is what FROSTT publishes of one tensor.
type DataSet struct {
	Name    string // such as "nell-2"
	Shape   []int
	Entries int // for a name that ends in "-3d", an upper bound
}

// Catalogue lists the tensors that [Fetch] knows. It uses no network.
func Catalogue() []DataSet {
	var catalogue []DataSet
	for _, t := range published {
		set := DataSet{Name: t.name, Entries: int(t.entries)}
		for _, extent := range t.dims {
			set.Shape = append(set.Shape, int(extent))
		}
		catalogue = append(catalogue, set)
	}
	return catalogue
}

// Fetch returns the path of a tensor's .tns.gz file, which [Read] takes even where it is a
// tar archive. Unless the folder TACO_DATA_DIR has it, it is downloaded from FROSTT's
// servers, or from TACO_FROSTT_URL if that is set.
func Fetch(ctx context.Context, name string) (string, error) {
	return datasets.Store{}.Locate(ctx, collection+":"+name)
}

// sets describes the tensors for selecting among them. A tensor's group is its folder on the server.
func sets() []datasets.Set {
	var all []datasets.Set
	for _, t := range published {
		all = append(all, datasets.Set{Name: collection + ":" + t.name, Group: t.folder, Dims: slices.Clone(t.dims), Entries: t.entries})
	}
	return all
}

func serverOf(folder string) string {
	if slices.Contains(newerFolders, folder) {
		return newerServer
	}
	return firstServer
}

func download(ctx context.Context, store datasets.Store, name string) (string, error) {
	set, err := datasets.ChooseOne(sets(), name)
	if err != nil {
		return "", err
	}
	file := set.Local() + ".tns.gz"
	return store.Download(ctx, datasets.Resource{
		Server: cmp.Or(os.Getenv("TACO_FROSTT_URL"), serverOf(set.Group)),
		Remote: path.Join(set.Group, file),
		Local:  path.Join(collection, file),
		Check:  datasets.Gzipped(func(io.Reader) error { return nil }),
	})
}
