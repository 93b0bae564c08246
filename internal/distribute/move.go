package distribute

import (
	"cmp"
	"slices"
	"sort"

	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/ranks"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// This file moves entries between ranks.

// slab returns this rank's slab of t, where each rank wants its own one of spans. The
// spans may overlap. If they are as good a home for t as its present one, t moves there.
func (r *Rank) slab(t *Tensor, mode int, spans []span) (slab *storage.Tensor, err error) {
	mine := spans[r.Group.Rank]
	switch {
	case len(t.dims) == 0, mode == t.mode && slices.Equal(spans, t.spans):
		return t.local, nil
	case t.spans == nil:
		return cut(r.env(), t.local, mode, mine)
	case mode == t.mode && t.reload != nil:
		slab, err = t.reload(mine)
	case mode != t.mode || mode != t.local.Format.Mode(0):
		slab, err = r.moveEntries(t, mode, spans)
	default:
		slab, err = r.moveSlabs(t, spans)
	}
	switch {
	case err != nil:
	case allWhole(spans, t.dims[mode]):
		*t = *Replicated(slab)
	case mode == t.mode && tile(spans, t.dims[mode]):
		t.local, t.spans = slab, spans
	}
	return slab, err
}

func allWhole(spans []span, extent int64) bool {
	return !slices.ContainsFunc(spans, func(s span) bool { return s.length() < extent })
}

// moveSlabs moves the bounds between slabs of the first level, which needs no sorting.
func (r *Rank) moveSlabs(t *Tensor, spans []span) (slab *storage.Tensor, err error) {
	env, held := r.env(), t.spans[r.Group.Rank]
	pieces := make([]*storage.Tensor, len(spans))
	for rank, wanted := range spans {
		// Its own piece, if only an empty one, leaves each rank with something to join.
		if common := wanted.within(held); common.length() > 0 || rank == r.Group.Rank {
			if pieces[rank], err = cut(env, t.local, t.mode, common.from(held.begin)); err != nil {
				return nil, err
			}
		}
	}
	if pieces, err = r.exchange(env.Budget, pieces, t.local.Format); err != nil {
		return nil, err
	}
	return concatenate(env.Budget, pieces)
}

// parcel describes a tensor that is about to be sent.
type parcel struct {
	Sent            bool
	Dims, Positions []int64
	Fill            storage.Array
}

// exchange sends pieces[rank], if it is not nil, to each rank, and returns those that
// come here, in their senders' order.
func (r *Rank) exchange(budget *memory.Budget, pieces []*storage.Tensor, format storage.Format) ([]*storage.Tensor, error) {
	var send, receive []ranks.Message
	parcels := make([]parcel, len(pieces))
	for rank, piece := range pieces {
		if piece == nil || rank == r.Group.Rank {
			continue
		}
		piece, err := narrowed(budget, piece)
		if err != nil {
			return nil, err
		}
		parcels[rank] = parcel{true, piece.Dims, positionsOf(piece), arrayOf(piece.Fill)}
		send = append(send, messages(rank, piece)...)
	}
	parcels, err := ranks.Deal(r.Group, parcels)
	if err != nil {
		return nil, err
	}
	var received []*storage.Tensor
	for rank, p := range parcels {
		if rank == r.Group.Rank && pieces[rank] != nil {
			received = append(received, pieces[rank])
		} else if p.Sent {
			piece, err := allocate(budget, p.Dims, format, p.Fill.At(0), p.Positions)
			if err != nil {
				return nil, err
			}
			received, receive = append(received, piece), append(receive, messages(rank, piece)...)
		}
	}
	return received, r.Group.Transfer(send, receive)
}

func arrayOf(v scalar.Value) storage.Array {
	a := storage.Array{Type: v.Type, Bytes: storage.ArrayOf(make([]complex128, 1)).Bytes[:v.Type.Size()]}
	a.Set(0, v)
	return a
}

func messages(peer int, t *storage.Tensor) []ranks.Message {
	list := []ranks.Message{{Peer: peer, Bytes: t.Values.Bytes}}
	for _, level := range t.Levels {
		list = append(list, ranks.Message{Peer: peer, Bytes: storage.ArrayOf(level.Pos).Bytes}, ranks.Message{Peer: peer, Bytes: level.Crd.Bytes})
	}
	return list
}

// allocate returns a tensor with room for so many positions in each level.
func allocate(budget *memory.Budget, dims []int64, format storage.Format, fill scalar.Value, positions []int64) (t *storage.Tensor, err error) {
	t = &storage.Tensor{Dims: dims, Format: format, Levels: make([]storage.Level, len(dims)), Fill: fill}
	parents := int64(1)
	for level, count := range positions {
		if format.Kind(level).HasPos() {
			if t.Levels[level].Pos, err = memory.Make[int64](budget, parents+1); err != nil {
				return nil, err
			}
		}
		if parents = count; !format.Kind(level).Locates() {
			if t.Levels[level].Crd, err = storage.NewArray(budget, storage.CoordinateType(t.Extent(level)), count); err != nil {
				return nil, err
			}
		}
	}
	t.Values, err = storage.NewArray(budget, fill.Type, parents)
	return t, err
}

// narrowed returns t with coordinates of the widths that allocate gives.
func narrowed(budget *memory.Budget, t *storage.Tensor) (_ *storage.Tensor, err error) {
	t = t.Share()
	for level := range t.Levels {
		if crd := &t.Levels[level].Crd; err == nil && !t.Format.Kind(level).Locates() {
			*crd, err = asWidth(budget, *crd, storage.CoordinateType(t.Extent(level)), 0)
		}
	}
	return t, err
}

// asWidth returns shifted coordinates in a width. It may change them in place.
func asWidth(budget *memory.Budget, crd storage.Array, width scalar.Type, shift int64) (result storage.Array, err error) {
	if result = crd; crd.Type != width {
		result, err = storage.NewArray(budget, width, int64(crd.Len()))
	}
	if err == nil && (crd.Type != width || shift != 0) {
		copyShifted(result, crd, shift)
	}
	return result, err
}

// moveEntries makes slabs of any mode, by way of a list of entries.
func (r *Rank) moveEntries(t *Tensor, mode int, spans []span) (*storage.Tensor, error) {
	env := r.env()
	entries, err := t.local.Entries(env)
	if err != nil {
		return nil, err
	}
	crd := &entries.Coords[t.mode]
	if *crd, err = asWidth(env.Budget, *crd, storage.CoordinateType(t.dims[t.mode]), r.origin(t, t.mode)); err != nil {
		return nil, err
	}
	entries.Dims = t.dims
	if err := r.route(env, entries, mode, spans); err != nil {
		return nil, err
	}
	return entries.Pack(env, t.local.Format, t.local.Fill)
}

// route sends each entry to the ranks whose spans hold it, and leaves in e those of
// this rank's slab, in their senders' order. It moves one array at a time, to save memory.
func (r *Rank) route(env storage.Env, e *storage.Entries, mode int, spans []span) error {
	order, counts, err := byDestination(env.Budget, e.Coords[mode], spans)
	if err != nil {
		return err
	}
	defer memory.Free(env.Budget, order)
	arriving, err := r.Group.Swap(counts)
	if err != nil {
		return err
	}
	for n, a := range e.Arrays() {
		if n < len(e.Dims) {
			if *a, err = asWidth(env.Budget, *a, storage.CoordinateType(e.Dims[n]), 0); err != nil {
				return err
			}
		}
		if err := r.routeArray(env, a, order, counts, arriving); err != nil {
			return err
		}
	}
	mine := spans[r.Group.Rank]
	e.Dims = slices.Clone(e.Dims)
	e.Dims[mode] = mine.length()
	e.Coords[mode], err = asWidth(env.Budget, e.Coords[mode], storage.CoordinateType(mine.length()), -mine.begin)
	return err
}

func (r *Rank) routeArray(env storage.Env, a *storage.Array, order, leaving, arriving []int64) error {
	sorted, err := a.Picked(env, order)
	if err != nil {
		return err
	}
	defer memory.Free(env.Budget, sorted.Bytes)
	memory.Free(env.Budget, a.Bytes)
	if err := a.Resize(env.Budget, a.Type, total(arriving)); err != nil {
		return err
	}
	return r.Group.Transfer(runs(sorted, leaving), runs(*a, arriving))
}

// runs cuts an array into a message for each rank.
func runs(a storage.Array, counts []int64) []ranks.Message {
	list, begin := make([]ranks.Message, len(counts)), 0
	for rank, count := range counts {
		list[rank] = ranks.Message{Peer: rank, Bytes: a.Slice(begin, begin+int(count)).Bytes}
		begin += int(count)
	}
	return list
}

func total(counts []int64) (sum int64) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

// byDestination lists the places of coordinates by the ranks whose spans hold them,
// and counts those of each rank. No span may lie strictly inside another.
func byDestination(budget *memory.Budget, crd storage.Array, spans []span) (order, counts []int64, err error) {
	var ascending []int
	for rank, s := range spans {
		if s.length() > 0 {
			ascending = append(ascending, rank)
		}
	}
	slices.SortFunc(ascending, func(a, b int) int {
		return cmp.Or(cmp.Compare(spans[a].begin, spans[b].begin), cmp.Compare(spans[a].end, spans[b].end))
	})
	each := func(visit func(place, rank int)) {
		for place := range crd.Len() {
			c := crd.Int(place)
			at := sort.Search(len(ascending), func(n int) bool { return spans[ascending[n]].end > c })
			for ; at < len(ascending) && spans[ascending[at]].begin <= c; at++ {
				visit(place, ascending[at])
			}
		}
	}
	counts = make([]int64, len(spans))
	each(func(_, rank int) { counts[rank]++ })
	if order, err = memory.Make[int64](budget, total(counts)); err != nil {
		return nil, nil, err
	}
	next := make([]int64, len(spans))
	for rank := 1; rank < len(next); rank++ {
		next[rank] = next[rank-1] + counts[rank-1]
	}
	each(func(place, rank int) {
		order[next[rank]] = int64(place)
		next[rank]++
	})
	return order, counts, nil
}
