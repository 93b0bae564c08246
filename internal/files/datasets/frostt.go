package datasets

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"slices"
)

// frosttTensors holds what FROSTT (Smith et al., frostt.io) publishes of each
// tensor. The collection has no index that a program could read.
var frosttTensors = []struct {
	folder, name string
	entries      int64
	dims         []int64
}{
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
}

// Frostt returns FROSTT's tensors. A tensor's group is its folder on the server.
func Frostt() []Set {
	var sets []Set
	for _, t := range frosttTensors {
		sets = append(sets, Set{Name: "frostt:" + t.name, Group: t.folder, Dims: slices.Clone(t.dims), Entries: t.entries})
	}
	return sets
}

func (Store) frosttCatalogue(context.Context) ([]Set, error) { return Frostt(), nil }

func (s Store) fetchFrostt(ctx context.Context, name string) (string, error) {
	set, err := chooseOne(Frostt(), name)
	if err != nil {
		return "", err
	}
	file := set.local() + ".tns.gz"
	return s.fetch(ctx, resource{
		server: cmp.Or(os.Getenv("TACO_FROSTT_URL"), "https://s3.us-east-2.amazonaws.com/frostt/frostt_data"),
		remote: path.Join(set.Group, file),
		local:  path.Join("frostt", file),
		check:  gzipped(func(io.Reader) error { return nil }),
	})
}
