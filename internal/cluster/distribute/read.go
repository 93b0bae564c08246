package distribute

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Data is what files.Data is to one process: a file's content, not yet in its final format.
type Data struct {
	Dims []int64
	Open bool // the file states no shape, so that Dims are only lower bounds
	// Labels holds each mode's labels, as in files.Header.
	Labels []table.Labels
	// Pack returns the tensor. Every rank must call it, once.
	Pack func(files.PackOptions) (*Tensor, error)
}

// presence is what the first rank finds at a path.
type presence struct{ Stream, Small bool }

// Read reads a file that every rank can see, or a stream that the first one can. Each
// rank reads a small file whole, and of any other only about its share.
func (r *Rank) Read(ctx context.Context, path string, options files.ReadOptions) (*Data, error) {
	data, err := r.read(ctx, path, options)
	if err == nil {
		data.Pack = r.plainly(data.Pack)
	}
	return data, err
}

func (r *Rank) read(ctx context.Context, path string, options files.ReadOptions) (*Data, error) {
	info, err := os.Stat(path)
	found := presence{Stream: files.IsStream(path), Small: err != nil || info.Mode().IsRegular() && info.Size() < r.Large}
	if found, err = ranks.FromFirst(r.Group, found); err != nil {
		return nil, err
	}
	switch {
	case found.Stream:
		return r.readList(ctx, path, files.ScanOptions{ReadOptions: options}, r.Group.Rank == 0)
	case found.Small:
		return r.readWhole(ctx, path, options)
	}
	if s, ok := openSlabs(r.env(), path); ok && len(s.dims) > 0 && *cmp.Or(options.Order, new(len(s.dims))) == len(s.dims) {
		s.elem = cmp.Or(options.Type, s.elem)
		return &Data{Dims: s.dims, Pack: func(options files.PackOptions) (*Tensor, error) { return r.packSlabs(s, options) }}, nil
	}
	if options.Order != nil && *options.Order == 0 {
		return r.readWhole(ctx, path, options)
	}
	share := files.ScanOptions{ReadOptions: options, Share: r.Group.Rank, Shares: r.Group.Size, OnePass: true}
	data, err := r.readList(ctx, path, share, true)
	if err == nil && options.Order != nil && len(data.Dims) == 2 && *options.Order == 1 {
		// Only a first pass can show that a matrix without a header is a column.
		share.OnePass = false
		return r.readList(ctx, path, share, true)
	}
	return data, err
}

func (r *Rank) readWhole(ctx context.Context, path string, options files.ReadOptions) (*Data, error) {
	env := r.env()
	data, err := files.Read(ctx, env, path, options)
	if err != nil {
		return nil, err
	}
	return &Data{data.Dims, data.Open, data.Labels, func(options files.PackOptions) (*Tensor, error) {
		whole, err := data.Pack(env, options)
		if err != nil {
			return nil, err
		}
		return Replicated(whole), nil
	}}, nil
}

// listing is what a rank has learnt from its share of a file.
type listing struct {
	Dims                  []int64
	Open, Dense           bool
	Graph                 files.Graph
	Fill                  storage.Array // nil if the rank has read nothing
	Listed, Length, Shift int64
}

// readList reads a share of a file's entries on each rank that reads at all.
func (r *Rank) readList(ctx context.Context, path string, options files.ScanOptions, reads bool) (*Data, error) {
	env := r.env()
	var scanner *files.Scanner
	var entries *storage.Entries
	var mine listing
	var labels []table.Labels
	if reads {
		var err error
		if scanner, err = files.Scan(ctx, env, path, options); err != nil {
			return nil, err
		}
		defer scanner.Close()
		if entries, err = scanner.Collect(); err != nil {
			return nil, err
		}
		mine = listing{scanner.Dims, scanner.Open, scanner.Dense, scanner.Graph, arrayOf(scanner.Fill), scanner.Listed, int64(entries.Len()), 0}
		if labels = scanner.Labels; options.OnePass {
			mine.Shift = scanner.Shift
		}
	}
	all, err := ranks.Gather(r.Group, mine)
	if err == nil && files.IsStream(path) { // every rank reads any other table whole
		labels, err = ranks.FromFirst(r.Group, labels)
	}
	if err != nil {
		return nil, err
	}
	whole := merged(all)
	if reads {
		err = cmp.Or(scanner.CheckListed(whole.Listed), countFromZero(env, path, entries, whole))
	} else {
		entries, err = storage.NewEntries(env.Budget, whole.Dims, whole.Fill.Type, 0)
	}
	return &Data{whole.Dims, whole.Open, labels, func(options files.PackOptions) (*Tensor, error) { return r.packList(env, entries, whole, options) }}, err
}

// merged returns the listing of a whole file. If any share counts from 0, they all do.
func merged(shares []listing) listing {
	whole := shares[0]
	whole.Dims, whole.Listed, whole.Length = slices.Clone(whole.Dims), 0, 0
	for _, share := range shares {
		whole.Listed, whole.Length, whole.Shift = whole.Listed+share.Listed, whole.Length+share.Length, max(whole.Shift, share.Shift)
	}
	for _, share := range shares {
		for mode := 0; whole.Open && mode < len(share.Dims); mode++ {
			whole.Dims[mode] = max(whole.Dims[mode], share.Dims[mode]-share.Shift+whole.Shift)
		}
	}
	whole.Graph.Widen(whole.Dims)
	return whole
}

// countFromZero shifts a share's coordinates as the whole file calls for.
func countFromZero(env storage.Env, path string, e *storage.Entries, whole listing) (err error) {
	for mode := 0; whole.Shift != 0 && err == nil && mode < len(e.Coords); mode++ {
		if _, last := e.Coords[mode].Bounds(); e.Len() > 0 && last+whole.Shift >= whole.Dims[mode] {
			return fmt.Errorf("%s: the indices run from 0 to %d, but column %d has the extent %d; they must count either from 0 or from 1", path, last+1, mode+1, whole.Dims[mode])
		}
		e.Coords[mode], err = asWidth(env.Budget, e.Coords[mode], storage.CoordinateType(whole.Dims[mode]), whole.Shift)
	}
	return err
}

func fillOf(own scalar.Value, elem scalar.Type, options files.PackOptions) (scalar.Value, error) {
	fill, err := storage.Fit(cmp.Or(options.Fill, own), elem)
	if err != nil {
		return fill, fmt.Errorf("the fill: %w", err)
	}
	return fill, nil
}

func (r *Rank) packList(env storage.Env, e *storage.Entries, whole listing, options files.PackOptions) (*Tensor, error) {
	fill, err := fillOf(whole.Fill.At(0), whole.Fill.Type, options)
	if err != nil {
		return nil, err
	}
	options.Renumber(e)
	if e.Dims = options.Dims; e.Dims == nil {
		e.Dims = whole.Dims
	}
	format := storage.Usual(e.Dims, whole.Length)
	if whole.Dense {
		format = storage.Uniform(storage.Dense, len(e.Dims))
	}
	if format = *cmp.Or(options.Format, &format); whole.Dense && !format.IsDense() {
		e.Drop(fill)
	}
	if len(e.Dims) == 0 {
		return r.packScalar(env, e, fill)
	}
	spans, err := r.spread(env, e, format.Mode(0))
	if err != nil {
		return nil, err
	}
	slab, err := e.Pack(env, format, fill)
	if err != nil {
		return nil, err
	}
	return r.distributed(slab, format.Mode(0), spans)
}

// spread exchanges the ranks' entries, so that each has those of a slab, and returns the slabs' spans.
func (r *Rank) spread(env storage.Env, e *storage.Entries, mode int) ([]span, error) {
	spans, err := r.balance(r.sample(span{0, int64(e.Len())}, e.Coords[mode].Int), e.Dims[mode], nil)
	if err != nil {
		return nil, err
	}
	return spans, r.route(env, e, mode, spans)
}

// packScalar returns the scalar that the first rank has read from a stream.
func (r *Rank) packScalar(env storage.Env, e *storage.Entries, fill scalar.Value) (*Tensor, error) {
	t, err := e.Pack(env, storage.Format{}, fill)
	if err != nil {
		return nil, err
	}
	value, err := ranks.FromFirst(r.Group, t.Values)
	copy(t.Values.Bytes, value.Bytes)
	return Replicated(t), err
}
