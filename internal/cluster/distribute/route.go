package distribute

import (
	"cmp"
	"slices"
	"sort"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// routing says where a rank's entries go. Those that stay are not copied, so a file
// that is nearly sorted costs little more memory than its entries.
type routing struct {
	*Rank
	stays    []bool  // by place
	leaving  []int64 // places, by the rank that they go to
	sent     []int64 // how many go to each rank, this one included
	received []int64
}

// route sends each entry to the ranks whose spans hold it, and leaves in e those of
// this rank's slab, in their senders' order. It moves one array at a time.
func (r *Rank) route(env storage.Env, e *storage.Entries, mode int, spans []span) (err error) {
	plan := routing{Rank: r}
	if err := plan.address(env.Budget, e.Coords[mode], spans); err != nil {
		return err
	}
	defer memory.Discard(env.Budget, plan.stays)
	defer memory.Discard(env.Budget, plan.leaving)
	if plan.received, err = r.Group.Swap(plan.sent); err != nil {
		return err
	}
	for n, a := range e.Arrays() {
		if n < len(e.Dims) {
			if *a, err = asWidth(env.Budget, *a, storage.CoordinateType(e.Dims[n]), 0); err != nil {
				return err
			}
		}
		if err := plan.move(env, a); err != nil {
			return err
		}
	}
	mine := spans[r.Group.Rank]
	e.Dims = slices.Clone(e.Dims)
	e.Dims[mode] = mine.length()
	e.Coords[mode], err = asWidth(env.Budget, e.Coords[mode], storage.CoordinateType(mine.length()), -mine.begin)
	return err
}

// address finds the ranks whose spans hold each coordinate. No span may lie strictly inside another.
func (r *routing) address(budget *memory.Budget, crd storage.Array, spans []span) (err error) {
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
		first, last := 0, int64(-1)
		for place := range crd.Len() {
			c := crd.Int(place)
			if c != last {
				first, last = sort.Search(len(ascending), func(n int) bool { return spans[ascending[n]].end > c }), c
			}
			for at := first; at < len(ascending) && spans[ascending[at]].begin <= c; at++ {
				visit(place, ascending[at])
			}
		}
	}
	me := r.Group.Rank
	if r.stays, err = memory.Make[bool](budget, int64(crd.Len())); err != nil {
		return err
	}
	r.sent = make([]int64, len(spans))
	each(func(place, rank int) {
		r.sent[rank]++
		r.stays[place] = r.stays[place] || rank == me
	})
	if r.leaving, err = memory.Make[int64](budget, total(r.sent)-r.sent[me]); err != nil {
		return err
	}
	next := make([]int64, len(spans))
	for rank := 1; rank < len(next); rank++ {
		if next[rank] = next[rank-1]; rank-1 != me {
			next[rank] += r.sent[rank-1]
		}
	}
	each(func(place, rank int) {
		if rank != me {
			r.leaving[next[rank]] = int64(place)
			next[rank]++
		}
	})
	return nil
}

// move exchanges the elements of one array.
func (r *routing) move(env storage.Env, a *storage.Array) (err error) {
	outgoing, err := a.Picked(env, r.leaving)
	if err != nil {
		return err
	}
	defer memory.Discard(env.Budget, outgoing.Bytes)
	me, size := r.Group.Rank, a.Type.Size()
	kept := r.compact(a.Bytes, size)
	memory.Discard(env.Budget, a.Bytes[len(kept):])
	if length := int(total(r.received)) * size; length > cap(kept) {
		a.Bytes, err = memory.Grow(env.Budget, kept, int64(length))
	} else {
		a.Bytes, err = kept[:length], env.Budget.Reserve(int64(length-len(kept)))
	}
	if err != nil {
		return err
	}
	copy(a.Bytes[int(total(r.received[:me]))*size:], a.Bytes[:len(kept)])
	others := slices.Clone(r.sent)
	others[me] = 0
	return r.Group.Transfer(runs(outgoing, others), slices.Delete(runs(*a, r.received), me, me+1))
}

// compact moves the elements that stay to the front, and returns them.
func (r *routing) compact(elements []byte, size int) []byte {
	kept := 0
	for begin, end := 0, 0; begin < len(r.stays); begin = end + 1 {
		end = begin
		for end < len(r.stays) && r.stays[end] {
			end++
		}
		kept += copy(elements[kept:], elements[begin*size:end*size])
	}
	return elements[:kept]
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
