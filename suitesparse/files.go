// Package suitesparse finds and fetches the matrices of the SuiteSparse Matrix
// Collection, and reads and writes its formats on streams: Matrix Market,
// Rutherford-Boeing, and the bundles in which it serves them.
//
// For a file with a name, and for a choice of format or type, see taco.Read.
package suitesparse

import (
	"io"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/files"
)

// Read reads Matrix Market, Rutherford-Boeing or Harwell-Boeing text, or a bundle
// that holds it, compressed or not. A symmetric matrix gets both triangles, and the
// values are float64 or complex128.
func Read(r io.Reader) (*formats.Tensor, error) {
	t, err := files.Decode(r, ".mtx")
	if err != nil {
		return nil, err
	}
	return opaque.Seal[formats.Tensor](t), nil
}

// WriteMatrixMarket writes a tensor as Matrix Market text. If the fill is not zero,
// that lists every entry.
func WriteMatrixMarket(w io.Writer, t *formats.Tensor) error {
	return files.Encode(w, ".mtx", opaque.Open(t))
}

// WriteRutherfordBoeing is like [WriteMatrixMarket], for a tensor of at most two modes.
func WriteRutherfordBoeing(w io.Writer, t *formats.Tensor) error {
	return files.Encode(w, ".rb", opaque.Open(t))
}
