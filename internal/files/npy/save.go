package npy

import (
	"archive/zip"
	"io"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// member is an array to be saved, in pieces that are converted to one type on the way.
type member struct {
	name   string
	header Header
	pieces []storage.Array
}

func vector(name string, a storage.Array) member {
	return member{name, NewHeader(a.Type, int64(a.Len())), []storage.Array{a}}
}

func single(name string, v scalar.Value) member {
	a := storage.Array{Type: v.Type, Bytes: storage.ArrayOf(make([]complex128, 1)).Bytes[:v.Type.Size()]}
	a.Set(0, v)
	return member{name, NewHeader(v.Type), []storage.Array{a}}
}

// WriteArchive writes t as a .npz file that pydata/sparse opens. If the fill is
// zero, the archive has the members that SciPy looks for too.
func WriteArchive(env storage.Env, w io.Writer, t *storage.Tensor) (err error) {
	if t, err = t.As(env, archiveFormat(t)); err != nil {
		return err
	}
	layout, members := indexMembers(t)
	members = append(members, vector("shape", storage.ArrayOf(t.Dims)), vector("data", t.Values), single("fill_value", t.Fill))
	if t.Fill.IsZero() {
		name := member{"format", Header{kind: 'S', width: len(layout)}, []storage.Array{storage.ArrayOf([]byte(layout))}}
		members = append(members, name, single("_is_array", scalar.OfBool(true)))
	}
	archive := zip.NewWriter(w)
	for _, m := range members {
		if err := m.write(archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

func archiveFormat(t *storage.Tensor) storage.Format {
	if t.Order() == 2 && t.Fill.IsZero() {
		if t.Format.Letters() == "ds" {
			return t.Format
		}
		if usual := storage.Usual(t.Dims, t.Stored()); usual.Letters() == "ds" {
			return usual
		}
	}
	return storage.COO(t.Order())
}

func indexMembers(t *storage.Tensor) (layout string, members []member) {
	if t.Format.Letters() == "ds" {
		mode := t.Format.Mode(0)
		return []string{"csr", "csc"}[mode], []member{
			vector("indptr", storage.ArrayOf(t.Levels[1].Pos)),
			vector("indices", t.Levels[1].Crd),
			vector("compressed_axes", storage.ArrayOf([]int64{int64(mode)})),
		}
	}
	coords := member{name: "coords", header: NewHeader(scalar.Int64, int64(t.Order()), t.Stored())}
	for _, level := range t.Levels {
		coords.pieces = append(coords.pieces, level.Crd)
	}
	return "coo", []member{coords}
}

func (m member) write(archive *zip.Writer) error {
	w, err := archive.CreateHeader(&zip.FileHeader{Name: m.name + ".npy", Method: zip.Store})
	if err != nil {
		return err
	}
	if _, err := w.Write(m.header.Bytes()); err != nil {
		return err
	}
	for _, piece := range m.pieces {
		if piece.Type == scalar.Int32 && m.header.width == 8 {
			err = writeWidened(w, storage.View[int32](piece))
		} else {
			_, err = w.Write(piece.Bytes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeWidened(w io.Writer, narrow []int32) error {
	const chunkLength = 1 << 15
	buffer := storage.ArrayOf(make([]int64, min(len(narrow), chunkLength)))
	for chunk := range slices.Chunk(narrow, chunkLength) {
		wide := buffer.Slice(0, len(chunk))
		wide.CopyIndices(storage.ArrayOf(chunk))
		if _, err := w.Write(wide.Bytes); err != nil {
			return err
		}
	}
	return nil
}
