package files

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/text"
)

// Text spells the parts of a file that is a head, a line an entry, and a tail, so
// that they can be made apart.
type Text struct {
	Header
	head func(*Text) []byte
	// padding is how many modes of extent 1 the file adds, to make a matrix.
	padding int
	// array says that the format can list a dense tensor's values without indices, and
	// bare that this file does.
	array, bare bool
	// shapeless says that only the entries tell the shape.
	shapeless bool
}

// TextOf returns the spelling of a .mtx, .ttx or .tns file. A fill other than zero is recorded.
func TextOf(path string, h Header) (*Text, error) {
	f, err := outputFormat(path)
	if err != nil {
		return nil, err
	}
	if f.lines == nil {
		return nil, fmt.Errorf("%s: a %s file is not a list of lines", path, f.name)
	}
	h.Fill = cmp.Or(h.Fill, scalar.Zero(h.Type))
	return f.lines(h), nil
}

// Head returns what comes before the entries. It needs their Count.
func (x *Text) Head() []byte { return x.head(x) }

// AppendEntries appends a line for each entry.
func (x *Text) AppendEntries(lines []byte, e *storage.Entries) []byte {
	return text.AppendEntries(lines, x.padded(e))
}

func (x *Text) padded(e *storage.Entries) *storage.Entries {
	if x.padding == 0 {
		return e
	}
	padded := &storage.Entries{Coords: e.Coords[:len(e.Coords):len(e.Coords)], Values: e.Values}
	for zeros := storage.ArrayOf(make([]int32, e.Len())); len(padded.Coords) < len(e.Coords)+x.padding; {
		padded.Coords = append(padded.Coords, zeros)
	}
	return padded
}

// Tail returns what comes after entries whose coordinates stay below reach. A file
// without a shape keeps it by a fill at the far corner, unless they get that far.
func (x *Text) Tail(reach []int64) []byte {
	var line []byte
	short := false
	for mode, extent := range x.Dims {
		if !x.shapeless || extent == 0 {
			return nil
		}
		line, short = fmt.Appendf(line, "%d ", extent), short || reach[mode] < extent
	}
	if !short {
		return nil
	}
	return append(x.Fill.Append(line), '\n')
}

// reach follows how far entries get in each mode, for several workers at once.
type reach struct {
	sync.Mutex
	dims []int64
}

func (r *reach) note(e *storage.Entries) {
	for mode, crd := range e.Coords {
		_, greatest := crd.Bounds()
		r.Lock()
		r.dims[mode] = max(r.dims[mode], greatest+1)
		r.Unlock()
	}
}

func writeLines(s *sink, t *storage.Tensor) (err error) {
	x := s.format.lines(s.header(t))
	if x.bare = x.array && t.Format.IsDense() && t.Order() > 0; x.bare {
		if t, err = t.As(s.env, columnMajor(t.Order())); err != nil {
			return err
		}
	}
	r := reach{dims: make([]int64, t.Order())}
	start := func() func(begin, end int) *storage.Entries {
		var room scratch
		return func(begin, end int) *storage.Entries {
			if x.bare {
				return &storage.Entries{Values: t.Values.Slice(begin, end)}
			}
			e := room.entries(t, begin, end)
			if x.shapeless {
				r.note(e)
			}
			return x.padded(e)
		}
	}
	return s.toFile(func(w io.Writer) error {
		if _, err := w.Write(x.Head()); err != nil {
			return err
		}
		if err := text.WriteEntries(w, s.env.Threads, t.Values.Len(), start); err != nil {
			return err
		}
		_, err := w.Write(x.Tail(r.dims))
		return err
	})
}

// lineStream writes lines as they come. Where the head has to state their count,
// they wait in a spool until that is known.
type lineStream struct {
	*Text
	threads int
	out     *Output
	spool   *os.File
	reach   reach
}

func streamLines(s *sink, h Header, _ storage.Format) (_ stream, err error) {
	h.Count = 0
	l := &lineStream{Text: s.format.lines(h), threads: s.env.Threads, reach: reach{dims: make([]int64, len(h.Dims))}}
	if l.out, err = create(s.ctx, s.path, s.options.Output); err != nil {
		return nil, err
	}
	switch {
	case l.shapeless:
		_, err = l.out.Write(l.Head())
	case l.out.temporary != "":
		l.spool, err = createSpool(filepath.Dir(l.out.temporary))
	default:
		l.spool, err = createSpool("")
	}
	if err != nil {
		l.discard()
	}
	return l, err
}

func (l *lineStream) write(batch *storage.Entries) error {
	var w io.Writer = l.out
	if l.spool != nil {
		w = l.spool
	}
	l.reach.note(batch)
	l.Count += int64(batch.Len())
	return cmp.Or(l.out.ctx.Err(), text.WriteEntries(w, l.threads, batch.Len(), func() func(int, int) *storage.Entries {
		return func(begin, end int) *storage.Entries { return l.padded(batch.Slice(begin, end)) }
	}))
}

func (l *lineStream) commit() error {
	if l.spool != nil {
		whole := io.MultiReader(bytes.NewReader(l.Head()), io.NewSectionReader(l.spool, 0, math.MaxInt64))
		if _, err := io.Copy(l.out, whole); err != nil {
			return err
		}
	}
	if _, err := l.out.Write(l.Tail(l.reach.dims)); err != nil {
		return err
	}
	return l.out.Commit()
}

func (l *lineStream) discard() {
	if l.out.Discard(); l.spool != nil {
		l.spool.Close()
	}
}
