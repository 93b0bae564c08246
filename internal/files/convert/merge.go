package convert

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Merge writes the tensor that pieces hold between them. It uses the first for scratch
// files of its own, and leaves the pieces whole.
func Merge(ctx context.Context, pieces []string, output string, o Options) (*Result, error) {
	debug.FreeOSMemory() // what gathering held must not add to what merging does
	labels, rest := o.budgets()
	m := &merger{Options: o, labels: labels}
	for _, piece := range pieces {
		if err := m.load(piece); err != nil {
			return nil, err
		}
	}
	if len(m.parts) == 0 {
		return nil, errors.New("every part is empty")
	}
	slices.SortFunc(m.parts, func(a, b loaded) int { return a.Number - b.Number })
	if m.Table.Nodes != nil {
		if err := m.keys.Tie(m.Table.Nodes); err != nil {
			return nil, err
		}
	}
	if err := m.keys.Settle(m.revisit(ctx), o.Warn); err != nil {
		return nil, err
	}
	h, err := m.header()
	if err != nil {
		return nil, err
	}
	format, err := m.format(h)
	if err != nil {
		return nil, err
	}
	// Sorting has what the labels left, and the writer the rest.
	s := &sorter{env: storage.NewEnv(max(labels.Left(), rest), o.Threads), scratch: pieces[0], dims: h.Dims, modes: format.Modes(), values: h.Type}
	entries := o.Combine.combined(s.sorted(ctx, m.entries(ctx, h, format), h.Count), len(h.Dims), h.Type, o.Warn)
	result, err := m.write(ctx, storage.NewEnv(rest, o.Threads), output, h, format, entries)
	if err != nil {
		return nil, err
	}
	result.Repeats = m.read - result.Entries
	return result, nil
}

// merger holds the pieces of one tensor.
type merger struct {
	Options
	labels  *memory.Budget
	keys    table.Keys
	parts   []loaded
	read    int64 // entries passed on for sorting
	rounded bool  // an integer has lost digits to another part's floats
}

// loaded is a part of some piece.
type loaded struct {
	spooled
	piece string
	codes [][]int64 // by mode, the merged code of each of the piece's texts
}

func (m *merger) load(piece string) error {
	file, err := os.Open(filepath.Join(piece, manifestName))
	if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	var saved manifest
	if err := gob.NewDecoder(in).Decode(&saved); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	if len(saved.Parts) == 0 {
		return nil
	}
	if len(m.parts) == 0 {
		m.keys = table.NewKeys(saved.Order, m.labels)
	} else if err := sameOrder(m.parts[0].Path, len(m.keys), saved.Parts[0].Path, saved.Order); err != nil {
		return err
	}
	codes := make([][]int64, saved.Order)
	for mode := range codes {
		if codes[mode], err = m.keys[mode].Merge(in); err != nil {
			return err
		}
	}
	for _, part := range saved.Parts {
		m.parts = append(m.parts, loaded{part, piece, codes})
	}
	return nil
}

// coded streams a part's entries with the merged codes of their keys.
func (p loaded) coded(ctx context.Context) stream {
	return func(emit func(*storage.Entries) error) error {
		return readSpool(p.file(p.piece), len(p.Coded), p.Type)(func(batch *storage.Entries) error {
			for mode, array := range batch.Coords {
				coords := storage.View[int64](array)
				for n, code := range coords {
					if !p.Coded[mode] {
						coords[n] += p.Shift
					} else if code < 0 {
						coords[n] = p.codes[mode][^code]
					}
				}
			}
			return cmp.Or(context.Cause(ctx), emit(batch))
		})
	}
}

func (m *merger) revisit(ctx context.Context) stream {
	return func(emit func(*storage.Entries) error) error {
		for _, part := range m.parts {
			if err := part.coded(ctx)(emit); err != nil {
				return err
			}
		}
		return nil
	}
}

// entries streams all parts' entries with their final coordinates and type. What a
// dense part lists of the fill is no entry, unless the output is dense too.
func (m *merger) entries(ctx context.Context, h files.Header, format storage.Format) stream {
	return func(emit func(*storage.Entries) error) error {
		for _, part := range m.parts {
			err := part.coded(ctx)(func(batch *storage.Entries) (err error) {
				for mode, coords := range batch.Coords {
					if part.Coded[mode] {
						m.keys[mode].Decode(storage.View[int64](coords))
					}
				}
				m.watchPromotion(part.Path, batch.Values, h.Type)
				if batch.Values, err = batch.Values.Converted(memory.NewBudget(0), h.Type); err != nil {
					return fmt.Errorf("%s: %w", part.Path, err)
				}
				if part.Dense && !format.IsDense() {
					batch.Drop(h.Fill)
				}
				m.read += int64(batch.Len())
				return emit(batch)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// watchPromotion warns of the first integer that is rounded since another part has floats.
func (m *merger) watchPromotion(path string, values storage.Array, to scalar.Type) {
	if !values.Type.IsInteger() || !to.IsInexact() || m.Combine.average {
		return
	}
	for n := 0; n < values.Len() && !m.rounded; n++ {
		if m.rounded = !text.Survives(values.At(n)); m.rounded {
			m.warn(path + ": " + text.RoundingWarning(values.At(n).String()))
		}
	}
}

// header describes the tensor that holds every part. Its Count includes repeats.
func (m *merger) header() (h files.Header, err error) {
	h.Type, h.Dense = m.parts[0].Type, true
	for _, part := range m.parts {
		h.Type, h.Dense, h.Count = scalar.Promote(h.Type, part.Type), h.Dense && part.Dense, h.Count+part.Count
	}
	if m.Combine.average && !h.Type.IsInexact() {
		if m.Type != 0 {
			return h, fmt.Errorf("a mean cannot have the type %v", m.Type)
		}
		h.Type = scalar.Float64
	}
	if h.Fill, err = m.fill(h.Type); err != nil {
		return h, err
	}
	h.Dims, err = m.dims()
	return h, err
}

func (m *merger) fill(t scalar.Type) (scalar.Value, error) {
	fill := m.Fill
	for n := 0; m.Fill.Type == 0 && n < len(m.parts); n++ {
		own, err := scalar.Parse(m.parts[n].Fill)
		if err != nil {
			return own, err
		}
		if n > 0 && !own.Convert(scalar.Complex128).Same(fill.Convert(scalar.Complex128)) {
			return own, fmt.Errorf("%s has the fill %v, but %s has %v; choose one with -fill", m.parts[n-1].Path, fill, m.parts[n].Path, own)
		}
		fill = own
	}
	fill, err := storage.Fit(fill, t)
	if err != nil {
		return fill, fmt.Errorf("the fill: %w", err)
	}
	return fill, nil
}

func (m *merger) dims() ([]int64, error) {
	dims, err := m.keys.Dims(nil)
	if err != nil {
		return nil, err
	}
	for _, part := range m.parts {
		for mode, keys := range m.keys {
			switch {
			case keys.Labelled && !part.Coded[mode]:
				return nil, fmt.Errorf("mode %d has labels, but %s is missing", mode, files.LabelFile(part.Path, mode))
			case !keys.Labelled && mode < len(part.Dims):
				dims[mode] = max(dims[mode], part.Dims[mode])
			}
		}
	}
	m.widen(dims)
	if m.Dims == nil {
		return dims, nil
	}
	fits := len(m.Dims) == len(dims)
	for mode := 0; fits && mode < len(dims); mode++ {
		fits = m.Dims[mode] == dims[mode] || m.Dims[mode] > dims[mode] && !m.keys[mode].Labelled
	}
	if !fits {
		return nil, fmt.Errorf("the shape %s does not suit the inputs, whose own is %s", storage.Shape(m.Dims), storage.Shape(dims))
	}
	return m.Dims, nil
}

// widen gives the modes that hold one set of nodes one extent.
func (m *merger) widen(dims []int64) {
	for _, part := range m.parts {
		if !slices.ContainsFunc(m.keys, func(keys *table.Mode) bool { return keys.Labelled }) {
			part.Graph.Widen(dims)
		}
	}
	for mode, keys := range m.keys {
		for other, with := range m.keys {
			if keys.Group != 0 && keys.Group == with.Group {
				dims[mode] = max(dims[mode], dims[other])
			}
		}
	}
}

func (m *merger) format(h files.Header) (storage.Format, error) {
	if m.Format != "" {
		if format, err := storage.ParseFormat(m.Format, len(h.Dims)); err != nil || !format.IsAuto() { // which is written plain anyway
			return format, err
		}
	}
	if h.Dense && memory.Product(h.Dims...) <= h.Count {
		return storage.Uniform(storage.Dense, len(h.Dims)), nil
	}
	return storage.Usual(h.Dims, h.Count), nil
}
