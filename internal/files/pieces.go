package files

import (
	"context"
	"io"
	"path/filepath"

	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file serves processes that each write a piece of one file.

// Pieces spells a file as a head, a piece for each slab of a tensor's first level, and a
// tail. Each is compressed by itself, since gzip and zstd streams may be concatenated.
type Pieces struct {
	Format storage.Format // that the slabs must have

	sink  *sink
	lines *listing // nil for a .npy file
	head  []byte
}

// NewPieces returns the spelling that Write would give a tensor of order 1 or more, or
// nil if the file's format is no such sequence.
func NewPieces(ctx context.Context, env storage.Env, path string, h Header, layout storage.Format, options WriteOptions) (*Pieces, error) {
	s, err := newSink(ctx, env, path, options)
	if err != nil {
		return nil, err
	}
	p, order := &Pieces{Format: layout, sink: s}, len(h.Dims)
	if s.format == byExtension(".npy") {
		array := npy.NewHeader(h.Type, h.Dims...)
		array.Fortran = layout != array.Format() && layout == columnMajor(order)
		p.Format, p.head = array.Format(), array.Bytes()
		return p, nil
	}
	if s.format.lines == nil {
		return nil, nil
	}
	if s.listsFill(h.Fill) {
		if all := memory.Product(h.Dims...); h.Count < all {
			p.Format, h.Count, err = storage.Uniform(storage.Dense, order), all, s.checkListing(h.Dims, h.Fill)
		}
		h.Fill = scalar.Zero(h.Type)
	}
	p.lines = s.format.lines(h)
	if p.lines.bare = p.lines.array && p.Format.IsDense(); p.lines.bare {
		p.Format = columnMajor(order)
	}
	p.head = p.lines.head()
	return p, WriteError(path, err)
}

// Create starts the file. Bytes written to it are not compressed again. It also returns
// the path at which other processes may write into it, or "" if it is a stream.
func (p *Pieces) Create() (out *Output, temporary string, err error) {
	if out, err = create(p.sink.ctx, p.sink.path, p.sink.options.Output); err != nil {
		return nil, "", err
	}
	if out.writer, out.compressor = out.buffer, nil; out.temporary != "" {
		temporary, err = filepath.Abs(out.temporary)
	}
	return out, temporary, err
}

// Offset returns where a piece starts in the file, given the entries before it, or
// false if that is not known until the earlier pieces are spelled.
func (p *Pieces) Offset(before int64, t scalar.Type) (int64, bool) {
	_, compression := extensions(p.sink.path)
	return int64(len(p.head)) + before*int64(t.Size()), p.lines == nil && compression == ""
}

// WriteHead writes what comes before the first piece.
func (p *Pieces) WriteHead(w io.Writer) error { return p.writeBytes(w, p.head) }

// WriteTail writes what comes after pieces that reach so far in each mode.
func (p *Pieces) WriteTail(w io.Writer, reach []int64) error {
	if p.lines == nil {
		return nil
	}
	return p.writeBytes(w, p.lines.tail(reach))
}

// WriteSlab writes the piece for a slab whose first level counts from origin, and
// returns how far it reaches in each mode.
func (p *Pieces) WriteSlab(w io.Writer, slab *storage.Tensor, origin int64) (reached []int64, err error) {
	if p.lines == nil {
		return make([]int64, slab.Order()), p.writeBytes(w, slab.Values.Bytes)
	}
	err = p.compressed(w, func(w io.Writer) (err error) {
		reached, err = p.lines.writeSlab(w, p.sink.env.Threads, slab, origin)
		return err
	})
	return reached, err
}

func (p *Pieces) writeBytes(w io.Writer, bytes []byte) error {
	return p.compressed(w, func(w io.Writer) error {
		_, err := w.Write(bytes)
		return err
	})
}

func (p *Pieces) compressed(w io.Writer, write func(io.Writer) error) error {
	_, compression := extensions(p.sink.path)
	if compression == "" {
		return write(w)
	}
	compressor, err := codecFor(compression).compress(w)
	if err != nil {
		return err
	}
	if err := write(compressor); err != nil {
		return err
	}
	return compressor.Close()
}
