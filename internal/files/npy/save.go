package npy

import (
	"archive/zip"
	"io"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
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

// pointers returns the positions of a matrix's rows or columns, which a file has in 64 bits.
func pointers(t *storage.Tensor) member {
	pos := t.Levels[1].Pos
	return member{"indptr", NewHeader(scalar.Int64, int64(pos.Len())), []storage.Array{pos}}
}

func single(name string, v scalar.Value) member {
	a := storage.Array{Type: v.Type, Bytes: storage.ArrayOf(make([]complex128, 1)).Bytes[:v.Type.Size()]}
	a.Set(0, v)
	return member{name, NewHeader(v.Type), []storage.Array{a}}
}

// WriteArchive writes t as a .npz file that pydata/sparse opens. If the fill is
// zero, the archive has the members that SciPy looks for too.
func WriteArchive(env storage.Env, w io.Writer, t *storage.Tensor) (err error) {
	layout, members, err := layOut(env, t)
	if err != nil {
		return err
	}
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

// Holds reports whether t is one of SciPy's bsr and dia matrices, which is written as such for SciPy alone.
func Holds(t *storage.Tensor) bool {
	if t.Order() != 2 || !t.Fill.IsZero() {
		return false
	}
	s := t.Format.Structure()
	height, width := s.Block(0), s.Block(1)
	return t.Format == storage.Diagonals() || !t.Format.IsPlain() && t.Dims[0]%height == 0 && t.Dims[1]%width == 0 &&
		t.Format == storage.NewFormat("ds").With(storage.Structure{}.WithBlocks(int(height), int(width)))
}

// layOut returns the name of the layout in which t is written, and its arrays.
func layOut(env storage.Env, t *storage.Tensor) (layout string, members []member, err error) {
	shape := vector("shape", storage.ArrayOf(t.Dims))
	switch s := t.Format.Structure(); {
	case Holds(t) && s.Relative.IsSet():
		data, err := byColumns(env, t)
		return "dia", []member{vector("offsets", t.Levels[0].Crd), shape, data}, err
	case Holds(t):
		data := member{"data", NewHeader(t.Type(), t.Positions(1), s.Block(0), s.Block(1)), []storage.Array{t.Values}}
		return "bsr", []member{pointers(t), vector("indices", t.Levels[1].Crd), shape, data}, nil
	}
	if t, err = t.As(env, archiveFormat(t)); err != nil {
		return "", nil, err
	}
	layout, members = indexMembers(t)
	return layout, append(members, shape, vector("data", t.Values), single("fill_value", t.Fill)), nil
}

// byColumns returns the values of a matrix in format dia, with each diagonal's placed by their columns.
func byColumns(env storage.Env, t *storage.Tensor) (member, error) {
	rows, columns, offsets := t.Dims[0], t.Dims[1], t.Levels[0].Crd
	data, err := storage.NewArray(env.Budget, t.Type(), memory.Product(int64(offsets.Len()), columns))
	for n := int64(0); err == nil && n < int64(offsets.Len()); n++ {
		offset := offsets.Int(int(n))
		lo, hi := max(offset, 0), min(columns, rows+offset)
		copy(data.Slice(int(n*columns+lo), int(n*columns+hi)).Bytes, t.Values.Slice(int(n*rows+lo-offset), t.Values.Len()).Bytes)
	}
	return member{"data", NewHeader(t.Type(), int64(offsets.Len()), columns), []storage.Array{data}}, err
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
			pointers(t),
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
