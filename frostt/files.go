// Package frostt lists and fetches the tensors of FROSTT, the Formidable Repository
// of Open Sparse Tensors and Tools, and reads and writes its .tns format on streams.
//
// For a file with a name, and for a choice of format or type, see taco.Read.
package frostt

import (
	"io"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/files"
)

// Read reads .tns text, compressed or not, as a sparse tensor. Unless a header
// states the shape, each extent is the greatest index in its mode.
func Read(r io.Reader) (*formats.Tensor, error) {
	t, err := files.Decode(r, ".tns")
	if err != nil {
		return nil, err
	}
	return opaque.Seal[formats.Tensor](t), nil
}

// Write writes a line for each stored entry, or for every entry if the fill is not
// zero. Where those would not show the shape, a zero at the far corner follows.
func Write(w io.Writer, t *formats.Tensor) error { return files.Encode(w, ".tns", opaque.Open(t)) }
