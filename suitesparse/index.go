package suitesparse

import (
	"context"
	"strings"

	"github.com/taco-go/taco/internal/files/datasets"
)

const prefix = "suitesparse:"

// Matrix is what the collection's index says of one matrix.
type Matrix struct {
	Name          string // with its group, as in "HB/west0067"
	Kind          string // such as "structural problem"
	Rows, Columns int
	Entries       int // with explicit zeros, and both triangles of a symmetric matrix
}

// Index lists the collection's matrices in the order of their ids, which start
// at 1. The first call downloads the index, as [Fetch] does a matrix.
func Index(ctx context.Context) ([]Matrix, error) {
	sets, err := datasets.Store{}.Expand(ctx, prefix+"*")
	var matrices []Matrix
	for _, s := range sets {
		matrices = append(matrices, Matrix{strings.TrimPrefix(s.Name, prefix), s.Kind, int(s.Dims[0]), int(s.Dims[1]), int(s.Entries)})
	}
	return matrices, err
}

// Fetch returns the path of the bundle that holds a matrix such as "HB/west0067".
// Unless the folder TACO_DATA_DIR has it, it is downloaded from the collection's
// site, or from TACO_SUITESPARSE_URL if that is set.
func Fetch(ctx context.Context, name string) (string, error) {
	return datasets.Store{}.Locate(ctx, prefix+name)
}
