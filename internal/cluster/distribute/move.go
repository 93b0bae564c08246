package distribute

import (
	"runtime/debug"
	"slices"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file moves entries between ranks.

// worthReturning is the size of a slab whose garbage is worth a collection.
const worthReturning = 16 << 20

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
		whole := Replicated(slab)
		whole.structured, whole.suits = t.structured, t.suits
		*t = *whole
	case mode == t.mode && tile(spans, t.dims[mode]):
		t.local, t.spans = slab, spans
	}
	if t.bytes() >= float64(worthReturning*r.Group.Size) {
		debug.FreeOSMemory() // the collector would let the next step's memory pile up on what the move has left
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
	return storage.Concatenate(env.Budget, pieces)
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
			piece, err := storage.Allocate(budget, p.Dims, format, p.Fill.At(0), p.Positions)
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
		list = append(list, ranks.Message{Peer: peer, Bytes: level.Pos.Bytes}, ranks.Message{Peer: peer, Bytes: level.Crd.Bytes})
	}
	return list
}

// narrowed returns t with positions and coordinates of the widths that storage.Allocate gives.
func narrowed(budget *memory.Budget, t *storage.Tensor) (_ *storage.Tensor, err error) {
	t = t.Share()
	for level := range t.Levels {
		if crd := &t.Levels[level].Crd; err == nil && t.Format.Kind(level).HasCrd() {
			*crd, err = asWidth(budget, *crd, storage.CoordinateType(t.Extent(level)), 0)
		}
		if pos := &t.Levels[level].Pos; err == nil && t.Format.Kind(level).HasPos() {
			*pos, err = asWidth(budget, *pos, storage.PositionType(t.Positions(level)), 0)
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
		result.CopyShifted(crd, shift)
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
