package convert

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// manifestName is the file that describes a piece. It appears last, so a piece that has it is whole.
const manifestName = "manifest"

// manifest starts that file, and each mode's keys follow.
type manifest struct {
	Order int
	Parts []spooled
}

// spooled describes a part whose entries lie in a piece.
type spooled struct {
	Part
	Count int64
	Type  scalar.Type
	Fill  string // as scalar.Parse reads it
	Dense bool
	Graph files.Graph
	Dims  []int64 // if the part states them
	// Coded says for each mode that the spool holds codes of keys. Otherwise it holds
	// coordinates, to which Shift is yet to be added.
	Coded []bool
	Shift int64
}

func (p spooled) file(piece string) string {
	return filepath.Join(piece, "part-"+strconv.Itoa(p.Number))
}

// isComplete reports whether a folder holds a piece that Gather has finished.
func isComplete(piece string) bool {
	_, err := os.Stat(filepath.Join(piece, manifestName))
	return err == nil
}

// Gather reads parts, which may be any subset of all or none, into an existing folder.
func Gather(ctx context.Context, parts []Part, piece string, o Options) error {
	// Below this, a reader spends its time on fetching blocks.
	const readerMemory = 4 << 20
	labels, rest := o.budgets()
	threads := storage.NewEnv(0, o.Threads).Threads
	workers := max(1, min(threads, len(parts), int(rest/readerMemory)))
	g := &gatherer{Options: o, labels: labels, piece: piece, several: len(parts) != 1 || parts[0].Number > 0}
	done := make([]spooled, len(parts))
	// The other readers stop as soon as one fails, and the cause keeps the first error.
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	_ = parallel.Tasks(workers, len(parts), func(_, n int) (err error) {
		if done[n], err = g.read(ctx, storage.NewEnv(max(readerMemory, rest/int64(workers)), max(1, threads/workers)), parts[n]); err != nil {
			fail(err)
		}
		return err
	})
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return g.save(ctx, slices.DeleteFunc(done, func(p spooled) bool { return p.Type == 0 }))
}

// gatherer holds what the readers of one piece share.
type gatherer struct {
	Options
	labels  *memory.Budget
	piece   string
	several bool

	mutex sync.Mutex
	first string // the part that set the number of modes
	keys  table.Keys
}

// keysFor returns the shared keys to a part that has so many modes.
func (g *gatherer) keysFor(part Part, order int) (table.Keys, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.first == "" {
		g.first, g.keys = part.Path, table.NewKeys(order, g.labels)
	}
	return g.keys, sameOrder(g.first, len(g.keys), part.Path, order)
}

func sameOrder(first string, order int, other string, otherOrder int) error {
	if order != otherOrder {
		return fmt.Errorf("%s has %d modes, but %s has %d", first, order, other, otherOrder)
	}
	return nil
}

// read spools one part. It returns the zero spooled for one that it leaves out.
func (g *gatherer) read(ctx context.Context, env storage.Env, part Part) (spooled, error) {
	if info, err := os.Stat(part.Path); g.several && err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		g.warn(part.Path + ": the part is empty")
		return spooled{}, nil
	}
	source, err := g.open(ctx, env, part)
	if err != nil {
		return spooled{}, err
	}
	defer source.Close()
	if source.IsTable() {
		return g.readTable(ctx, source, part)
	}
	return g.readTensor(ctx, env, source, part)
}

func (g *gatherer) open(ctx context.Context, env storage.Env, part Part) (*files.Source, error) {
	if part.source != nil {
		return part.source, nil
	}
	return files.OpenSource(ctx, env, part.Path, g.readOptions())
}

func (o Options) warn(message string) {
	if o.Warn != nil {
		o.Warn(message)
	}
}

func (g *gatherer) readTable(ctx context.Context, source *files.Source, part Part) (p spooled, err error) {
	t, err := source.Table(g.labels) // text needs no memory, and Parquet's pages can be large
	if err != nil {
		return p, err
	}
	keys, err := g.keysFor(part, t.Order())
	if err != nil {
		return p, err
	}
	p = spooled{Part: part, Type: t.Type, Fill: table.Spell(cmp.Or(t.Fill, scalar.Zero(t.Type))), Dense: t.IsGrid(), Dims: t.Dims, Coded: slices.Repeat([]bool{true}, len(keys))}
	p.Count, err = writeSpool(p.file(g.piece), func(emit func(*storage.Entries) error) error { return t.Read(ctx, keys, emit) })
	return p, err
}

func (g *gatherer) readTensor(ctx context.Context, env storage.Env, source *files.Source, part Part) (p spooled, err error) {
	scanner, err := source.ScanOnce()
	if err != nil {
		return p, err
	}
	keys, err := g.keysFor(part, len(scanner.Dims))
	if err != nil {
		return p, err
	}
	labels, err := readLabels(ctx, env, part.Path, scanner.Header, keys)
	if err != nil {
		return p, err
	}
	p = spooled{Part: part, Type: scanner.Type, Fill: table.Spell(scanner.Fill), Dense: scanner.Dense, Graph: scanner.Graph}
	for mode := range keys {
		p.Coded = append(p.Coded, scanner.Open || labels[mode] != nil)
	}
	wide := newBatch(len(keys), scanner.Type)
	p.Count, err = writeSpool(p.file(g.piece), func(emit func(*storage.Entries) error) error {
		return scanner.Each(func(e *storage.Entries) error {
			return batches(e, wide)(func(batch *storage.Entries) error {
				return cmp.Or(encode(part.Path, batch, keys, labels, scanner.Open), emit(batch))
			})
		})
	})
	for _, codes := range labels {
		memory.Free(g.labels, codes[:cap(codes)])
	}
	if !scanner.Open {
		p.Dims, p.Shift = scanner.Dims, scanner.Shift
	}
	return p, err
}

// encode replaces coordinates with the codes of their labels. In a file without a shape,
// the others become the indices as written, since a 0 in one part decides for all.
func encode(path string, batch *storage.Entries, keys table.Keys, labels [][]int64, open bool) error {
	for mode, array := range batch.Coords {
		coords := storage.View[int64](array)
		switch codes := labels[mode]; {
		case codes != nil:
			for n, coordinate := range coords {
				if coordinate < 0 || coordinate >= int64(len(codes)) {
					return fmt.Errorf("%s has no label for the index %d", files.LabelFile(path, mode), coordinate+1)
				}
				coords[n] = codes[coordinate]
			}
		case open:
			for n := range coords {
				coords[n]++
			}
			keys[mode].See(coords)
		}
	}
	return nil
}

func (g *gatherer) save(ctx context.Context, parts []spooled) error {
	file, err := files.Create(ctx, filepath.Join(g.piece, manifestName))
	if err != nil {
		return err
	}
	defer file.Discard()
	out := bufio.NewWriter(file)
	if err := gob.NewEncoder(out).Encode(manifest{len(g.keys), parts}); err != nil {
		return err
	}
	for _, m := range g.keys {
		if err := m.Save(out); err != nil {
			return err
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.Commit()
}
