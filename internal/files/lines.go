package files

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// listing spells the parts of a file that is a head, a line an entry, and a tail, so
// that they can be made apart.
type listing struct {
	Header
	spellHead func(*listing) []byte
	// padding is how many modes of extent 1 the file adds, to make a matrix.
	padding int
	// array says that the format can list a dense tensor's values without indices, and
	// bare that this file does.
	array, bare bool
	// triangle says that the entries stand for their mirror images too, and pattern that they have no values.
	triangle, pattern bool
	// shapeless says that only the entries tell the shape.
	shapeless bool
}

// head returns what comes before the entries. It needs their Count.
func (x *listing) head() []byte { return x.spellHead(x) }

func (x *listing) padded(e *storage.Entries) *storage.Entries {
	if x.padding == 0 {
		return e
	}
	padded := &storage.Entries{Coords: e.Coords[:len(e.Coords):len(e.Coords)], Values: e.Values}
	for zeros := storage.ArrayOf(make([]int32, e.Len())); len(padded.Coords) < len(e.Coords)+x.padding; {
		padded.Coords = append(padded.Coords, zeros)
	}
	return padded
}

// tail returns what comes after entries whose coordinates stay below reach. A file
// without a shape keeps it by a fill at the far corner, unless they get that far.
func (x *listing) tail(reach []int64) []byte {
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

// writeSlab writes the lines of a tensor whose first level counts from origin. It returns
// how far they reach in each mode, if tail needs to know.
func (x *listing) writeSlab(w io.Writer, threads int, slab *storage.Tensor, origin int64) ([]int64, error) {
	r := reach{dims: make([]int64, slab.Order())}
	return r.dims, text.WriteEntries(w, threads, slab.Values.Len(), func() func(begin, end int) *storage.Entries {
		var room scratch
		return func(begin, end int) *storage.Entries {
			if x.bare {
				return &storage.Entries{Values: slab.Values.Slice(begin, end)}
			}
			e := room.entries(slab, begin, end)
			if origin != 0 {
				shift(e.Coords[slab.Format.Mode(0)], origin)
			}
			if x.shapeless {
				r.note(e)
			}
			if x.pattern {
				e.Values = storage.Array{}
			}
			return x.padded(e)
		}
	})
}

func writeLines(s *sink, t *storage.Tensor) (err error) {
	triangle, pattern := t.Format.Structure().Symmetric.IsSet(), t.Format.IsPattern() && t.Values.AllOnes() && t.Type().Kind() != scalar.Complex
	if triangle {
		t, err = t.Triangle(s.env)
	} else {
		t, err = t.Expanded(s.env)
	}
	if err != nil {
		return err
	}
	x := s.format.lines(s.header(t))
	x.triangle, x.pattern = triangle, pattern
	if x.bare = x.array && t.Format.IsDense() && t.Order() > 0; x.bare {
		if t, err = t.As(s.env, columnMajor(t.Order())); err != nil {
			return err
		}
	}
	return s.toFile(func(w io.Writer) error {
		if _, err := w.Write(x.head()); err != nil {
			return err
		}
		reached, err := x.writeSlab(w, s.env.Threads, t, 0)
		if err == nil {
			_, err = w.Write(x.tail(reached))
		}
		return err
	})
}

// lineStream writes lines as they come. Where the head has to state their count,
// they wait in a spool until that is known.
type lineStream struct {
	*listing
	threads int
	out     *Output
	spool   *os.File
	reach   reach
}

func streamLines(s *sink, h Header, _ storage.Format) (_ stream, err error) {
	h.Count = 0
	l := &lineStream{listing: s.format.lines(h), threads: s.env.Threads, reach: reach{dims: make([]int64, len(h.Dims))}}
	if l.out, err = create(s.ctx, s.path, s.options.Output); err != nil {
		return nil, err
	}
	if l.shapeless {
		_, err = l.out.Write(l.head())
	} else {
		l.spool, err = Spool(l.out.temporary)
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
		whole := io.MultiReader(bytes.NewReader(l.head()), io.NewSectionReader(l.spool, 0, math.MaxInt64))
		if _, err := io.Copy(l.out, whole); err != nil {
			return err
		}
	}
	if _, err := l.out.Write(l.tail(l.reach.dims)); err != nil {
		return err
	}
	return l.out.Commit()
}

func (l *lineStream) discard() {
	if l.out.Discard(); l.spool != nil {
		l.spool.Close()
	}
}
