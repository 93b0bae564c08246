package frostt

import (
	"context"
	"strings"

	"github.com/taco-go/taco/internal/datasets"
)

const prefix = "frostt:"

// DataSet is what FROSTT publishes of one tensor.
type DataSet struct {
	Name    string // such as "nell-2"
	Dims    []int64
	Entries int64
}

// Catalogue lists the tensors that [Fetch] knows. It uses no network.
func Catalogue() []DataSet {
	var catalogue []DataSet
	for _, s := range datasets.Frostt() {
		catalogue = append(catalogue, DataSet{strings.TrimPrefix(s.Name, prefix), s.Dims, s.Entries})
	}
	return catalogue
}

// Fetch returns the path of a tensor's .tns.gz file. Unless the folder TACO_DATA_DIR
// has it, it is downloaded from FROSTT's server, or from TACO_FROSTT_URL if that is set.
func Fetch(ctx context.Context, name string) (string, error) {
	return datasets.Store{}.Locate(ctx, prefix+name)
}
