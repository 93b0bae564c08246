package files

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// mostListed is how many entries a text file may be given for the sake of a fill:
// some gigabytes of lines.
const mostListed = 1 << 28

// WriteOptions says how to write a file.
type WriteOptions struct {
	// RecordFill lets a text file record a fill other than zero in a comment, instead
	// of listing every entry that has it.
	RecordFill bool
	Output     io.Writer  // what "-" writes to; nil for standard output
	Keys       table.Keys // if not nil, the names and labels that a table's columns get
}

// sink is a file that is about to be written.
type sink struct {
	ctx     context.Context
	env     storage.Env
	path    string
	format  *format
	options WriteOptions
}

func newSink(ctx context.Context, env storage.Env, path string, options WriteOptions) (*sink, error) {
	f, err := outputFormat(path)
	return &sink{ctx, env, path, f, options}, err
}

// toFile gives the file whatever write writes, or leaves it as it was.
func (s *sink) toFile(write func(io.Writer) error) error {
	out, err := create(s.ctx, s.path, s.options.Output)
	if err != nil {
		return err
	}
	defer out.Discard()
	if err := write(out); err != nil {
		return err
	}
	return out.Commit()
}

// listsFill reports whether entries with this fill must be written like any others.
func (s *sink) listsFill(fill scalar.Value) bool {
	return s.format.text && fill.Bool() && !s.options.RecordFill
}

// header describes t as the file will.
func (s *sink) header(t *storage.Tensor) Header {
	h := Header{Dims: t.Dims, Type: t.Type(), Fill: t.Fill, Count: t.Stored()}
	if s.listsFill(t.Fill) {
		h.Fill = scalar.Zero(t.Type())
	}
	return h
}

// Write writes t in the format that path's extension names. To standard output, "-"
// writes a .tns file, and a name such as "-.mtx" another format.
func Write(ctx context.Context, env storage.Env, path string, t *storage.Tensor, options WriteOptions) error {
	s, err := newSink(ctx, env, path, options)
	if err != nil {
		return err
	}
	return WriteError(path, s.write(t))
}

func (s *sink) write(t *storage.Tensor) (err error) {
	if t, err = t.Packed(s.env.Budget); err != nil {
		return err
	}
	if t.Auto || s.format.holds == nil || !s.format.holds(t) || s.listsFill(t.Fill) {
		if t, err = t.Expanded(s.env); err != nil {
			return err
		}
	}
	if all := memory.Product(t.Dims...); s.listsFill(t.Fill) && t.Stored() < all {
		if err := s.checkListing(t.Dims, t.Fill); err != nil {
			return err
		}
		if t, err = t.As(s.env, storage.Uniform(storage.Dense, t.Order())); err != nil {
			return fmt.Errorf("%w; %s", err, fillRemedy)
		}
	}
	return s.format.write(s, t)
}

const fillRemedy = "ask for the fill with taco.RecordFill to record it in a comment, or write .npz or .bspnpy"

func (s *sink) checkListing(dims []int64, fill scalar.Value) error {
	if s.listsFill(fill) && memory.Product(dims...) > mostListed {
		return fmt.Errorf("the fill is %v, so a text file would have to list every entry of a %s tensor; %s", fill, storage.Shape(dims), fillRemedy)
	}
	return nil
}

// stream is a file that takes its entries in batches.
type stream interface {
	write(*storage.Entries) error
	commit() error
	discard()
}

// Writer writes a tensor whose entries come in batches. It holds none of them if the
// format allows: .bspnpy, .mtx, .ttx and .tns do, unless a fill has to be listed or the format has parts.
type Writer struct {
	stream stream
	path   string
	t      scalar.Type
}

// NewWriter starts a file for a tensor with the header's Dims, Type and Fill. The
// entries must come in the order of the storage format, which a .bspnpy keeps.
func NewWriter(ctx context.Context, env storage.Env, path string, h Header, layout storage.Format, options WriteOptions) (*Writer, error) {
	s, err := newSink(ctx, env, path, options)
	if err != nil {
		return nil, err
	}
	h.Fill = cmp.Or(h.Fill, scalar.Zero(h.Type)).Convert(h.Type)
	w := &Writer{path: path, t: h.Type}
	if s.format.stream != nil && !s.listsFill(h.Fill) && layout.IsPlain() && len(h.Dims) > 0 {
		w.stream, err = s.format.stream(s, h, layout)
	} else if err = s.checkListing(h.Dims, h.Fill); err == nil {
		w.stream = &heldStream{s, &collector{budget: env.Budget, Entries: emptyEntries(h.Dims, h.Type)}, layout, h.Fill}
	}
	if err != nil {
		return nil, WriteError(path, err)
	}
	return w, nil
}

// Write adds entries that follow the earlier ones, without repeats. It keeps nothing of them.
func (w *Writer) Write(batch *storage.Entries) error {
	if batch.Values.Type != w.t {
		return WriteError(w.path, fmt.Errorf("expected values of type %v, found %v", w.t, batch.Values.Type))
	}
	return WriteError(w.path, w.stream.write(batch))
}

// Holds reports whether w must keep all of the tensor until Commit.
func (w *Writer) Holds() bool {
	_, held := w.stream.(*heldStream)
	return held
}

// WriteSlab writes the entries of a slab whose first level counts from origin.
func (w *Writer) WriteSlab(slab *storage.Tensor, origin int64) error {
	return new(scratch).scan(slab, func(batch *storage.Entries) error {
		shift(batch.Coords[slab.Format.Mode(0)], origin)
		return w.Write(batch)
	})
}

// Commit completes the file and gives it its name.
func (w *Writer) Commit() error {
	defer w.Discard()
	return WriteError(w.path, w.stream.commit())
}

// Discard removes what was written, unless it was committed.
func (w *Writer) Discard() { w.stream.discard() }

// heldStream gathers a tensor for a format that can only write a whole one.
type heldStream struct {
	sink    *sink
	entries *collector
	layout  storage.Format
	fill    scalar.Value
}

func (h *heldStream) write(batch *storage.Entries) error { return h.entries.add(batch) }
func (*heldStream) discard()                             {}

func (h *heldStream) commit() error {
	t, err := h.entries.finish().Pack(h.sink.env, h.layout, h.fill)
	if err != nil {
		return err
	}
	return h.sink.write(t)
}
