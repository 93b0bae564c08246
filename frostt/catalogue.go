package frostt

import (
	"context"
	"strings"

	"github.com/taco-go/taco/internal/files/datasets"
)

const prefix = "frostt:"

// DataSet is what FROSTT publishes of one tensor.
type DataSet struct {
	Name    string // such as "nell-2"
	Shape   []int
	Entries int
}

// Catalogue lists the tensors that [Fetch] knows. It uses no network.
func Catalogue() []DataSet {
	var catalogue []DataSet
	for _, s := range datasets.Frostt() {
		set := DataSet{Name: strings.TrimPrefix(s.Name, prefix), Entries: int(s.Entries)}
		for _, extent := range s.Dims {
			set.Shape = append(set.Shape, int(extent))
		}
		catalogue = append(catalogue, set)
	}
	return catalogue
}

// Fetch returns the path of a tensor's .tns.gz file. Unless the folder TACO_DATA_DIR
// has it, it is downloaded from FROSTT's server, or from TACO_FROSTT_URL if that is set.
func Fetch(ctx context.Context, name string) (string, error) {
	return datasets.Store{}.Locate(ctx, prefix+name)
}
