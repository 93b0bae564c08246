package storage

import (
	"iter"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// This file takes entries into a structured format and out of it, a batch at a time, through the parts.

// batch is some entries on their way.
type batch struct {
	coords    [][]int64 // by mode, and last each one's offset in its block
	positions []int64   // in values
	values    Array
	places    []int64 // room for a list of the entries
}

func (b *batch) offsets() []int64 { return b.coords[len(b.coords)-1] }

// reset makes it so many entries at coordinate 0, from a position on.
func (b *batch) reset(order, first, count int) {
	if b.coords == nil {
		b.coords = make([][]int64, order+1)
	}
	for mode := range b.coords {
		b.coords[mode] = append(b.coords[mode][:0], make([]int64, count)...)
	}
	b.positions = append(b.positions[:0], make([]int64, count)...)
	countFrom(first, b.positions)
}

// keep removes the entries of which wanted does not hold.
func (b *batch) keep(wanted func(n int) bool) {
	b.places = b.places[:0]
	for n := range b.positions {
		if wanted(n) {
			b.places = append(b.places, int64(n))
		}
	}
	if len(b.places) < len(b.positions) {
		b.positions = picked(b.positions[:0], b.positions, b.places)
		for mode, coords := range b.coords {
			b.coords[mode] = picked(coords[:0], coords, b.places)
		}
	}
}

// picked appends the elements of from at some places.
func picked(to, from, places []int64) []int64 {
	start := len(to)
	to = slices.Grow(to, len(places))[:start+len(places)]
	for n, place := range places {
		to[start+n] = from[place]
	}
	return to
}

// store copies the batch into a list of its length. Values of type scalar.Index are positions.
func (b *batch) store(e *Entries) {
	for mode, coords := range e.Coords {
		coords.CopyIndices(ArrayOf(b.coords[mode]))
	}
	if e.Values.Type == scalar.Index {
		copy(View[int64](e.Values), b.positions)
	} else {
		e.Values.Gather(b.values, b.positions)
	}
}

// ownParts returns the parts that a format has, in their order.
func (f Format) ownParts() []part {
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool {
		_, has := p.numbers(f.Structure(), f.Order())
		return !has
	})
}

// Extent returns how many coordinates a level has in a tensor of some shape: those of its mode, or of its mode's
// blocks. A relative level has as many again below 0.
func (f Format) Extent(level int, dims []int64) int64 {
	mode := f.Mode(level)
	if f.IsPlain() {
		return dims[mode]
	}
	s, extent := f.Structure(), dims[mode]
	if s.Relative.IsSet() && s.Relative[0] == mode {
		extent = max(extent, dims[s.Relative[1]])
	}
	return (extent + s.Block(mode) - 1) / s.Block(mode)
}

// slots returns how many values the levels have room for, whether or not each is an entry.
func (t *Tensor) slots() int {
	return int(t.Positions(t.Order()-1) * t.Format.Structure().BlockValues())
}

// load sets b to the entries among so many slots from first on.
func (t *Tensor) load(b *batch, own []part, first, count int) {
	b.reset(t.Order(), first, count)
	b.values = t.Values
	b.places = append(b.places[:0], b.positions...)
	nodes, size := b.places, t.Format.Structure().BlockValues()
	for n, node, offset := 0, int64(first)/size, int64(first)%size; size > 1 && n < count; n++ {
		nodes[n], b.offsets()[n] = node, offset
		if offset++; offset == size {
			node, offset = node+1, 0
		}
	}
	for level := range slices.Backward(t.Levels) {
		t.layout(level).climb(t, level, nodes, b.coords[t.Format.Mode(level)])
	}
	if t.Format.IsPattern() {
		clear(b.positions)
	}
	for _, p := range slices.Backward(own) {
		if p.decode != nil {
			p.decode(t, b)
		}
	}
	for mode := 0; t.Format.IsMapped() && mode < t.Order(); mode++ {
		coords, extent := b.coords[mode], uint64(t.Dims[mode])
		if slices.ContainsFunc(coords, func(c int64) bool { return uint64(c) >= extent }) {
			b.keep(func(n int) bool { return uint64(coords[n]) < extent })
		}
	}
}

// batches yields the entries among a range of t's slots. It reuses the batch.
func (t *Tensor) batches(begin, end int) iter.Seq[*batch] {
	return func(yield func(*batch) bool) {
		b, own := new(batch), t.Format.ownParts()
		for first := begin; first < end; first += blockLength {
			if t.load(b, own, first, min(blockLength, end-first)); !yield(b) {
				return
			}
		}
	}
}

// allStructured is All for a format that is not plain.
func (t *Tensor) allStructured(yield func([]int64, int) bool) {
	coords := make([]int64, t.Order())
	for b := range t.batches(0, t.slots()) {
		for n, position := range b.positions {
			for mode := range coords {
				coords[mode] = b.coords[mode][n]
			}
			if !yield(coords, int(position)) {
				return
			}
		}
	}
}

// census is what a structured tensor's levels do not tell at once.
type census struct {
	entries   int64
	bandwidth int64
}

// Bandwidth returns how far from its diagonal a matrix in a mapped format has room for values.
func (t *Tensor) Bandwidth() int64 { return t.census.bandwidth }

// countEntries takes the census.
func (t *Tensor) countEntries(threads int) {
	if t.census = (census{entries: int64(t.slots())}); !t.Format.IsMapped() {
		return
	}
	counts := make([]int64, parallel.Parts(threads, t.slots()))
	parallel.Ranges(len(counts), t.slots(), func(part, begin, end int) {
		for b := range t.batches(begin, end) {
			counts[part] += int64(len(b.positions))
		}
	})
	t.census.entries = 0
	for _, count := range counts {
		t.census.entries += count
	}
	if t.Order() == 2 {
		t.census.bandwidth = t.findBandwidth()
	}
}

func (t *Tensor) findBandwidth() (bandwidth int64) {
	s, blocks := t.Format.Structure(), &Tensor{Dims: make([]int64, 2), Format: t.Format.Plain(), Levels: t.Levels}
	if s.Relative.IsSet() {
		for n, crd := 0, t.Levels[t.Format.LevelOf(s.Relative[0])].Crd; n < crd.Len(); n++ {
			bandwidth = max(bandwidth, (max(crd.Int(n), -crd.Int(n))+1)*s.Block(s.Relative[0]))
		}
		return bandwidth
	}
	for level := range t.Levels {
		blocks.Dims[t.Format.Mode(level)] = t.Extent(level)
	}
	for coords := range blocks.Range(0, int(t.Positions(1))) {
		apart := coords[0]*s.Block(0) - coords[1]*s.Block(1)
		bandwidth = max(bandwidth, apart+s.Block(0), s.Block(1)-apart)
	}
	return bandwidth
}

// list returns t's entries, once change has turned each batch into entries of some shape. With
// scalar.Index for a type, each has the position of its value in place of that.
func (t *Tensor) list(env Env, dims []int64, elem scalar.Type, change func(*batch)) (*Entries, error) {
	room := t.Stored()
	if s := t.Format.Structure(); s.NoFill { // whose values may have been changed
		room = t.Restructured(env, s).Stored()
	}
	e, err := NewEntries(env.Budget, slices.Clone(dims), elem, room)
	if err != nil {
		return nil, err
	}
	// A range of a plain tensor's entries gives no more than it has, so each can be listed in its own place.
	ends := make([][2]int, 1)
	if t.Format.IsPlain() {
		ends = make([][2]int, parallel.Parts(env.Threads, t.slots()))
	}
	parallel.Ranges(len(ends), t.slots(), func(part, begin, end int) {
		ends[part] = [2]int{begin, begin}
		for b := range t.batches(begin, end) {
			if change != nil {
				change(b)
			}
			b.store(e.Slice(ends[part][1], ends[part][1]+len(b.positions)))
			ends[part][1] += len(b.positions)
		}
	})
	count := 0
	for _, part := range ends {
		for _, a := range e.Arrays() {
			a.move(int64(count), int64(part[0]), int64(part[1]-part[0]))
		}
		count += part[1] - part[0]
	}
	for _, a := range e.Arrays() {
		memory.Discard(env.Budget, a.Slice(count, a.Len()).Bytes)
	}
	e.Truncate(count)
	return e, nil
}

// keepsCoordinates reports whether the format's levels hold each entry that they keep at its own coordinates, and no padding.
func (f Format) keepsCoordinates() bool {
	s := f.Structure()
	return !s.Relative.IsSet() && s.blocks == "" && !s.Auto && f.Kind(f.Order()-1).HasCrd()
}

// structured stores a plain sparse tensor in a format that is not. If the arrays are its to keep, it may.
func (t *Tensor) structured(env Env, c Conversion, keeps bool) (*Tensor, error) {
	if c.Format.IsAuto() {
		return t.automatic(env, keeps)
	}
	if p := c.Format.Structure().Symmetric; p.IsSet() {
		if err := t.checkSymmetric(env, p, c.Computed); err != nil {
			return nil, err
		}
	}
	return t.encoded(env, c.Format, keeps && !c.Format.Structure().Symmetric.IsSet())
}

// encoded does that with no check. With keeps, t has no entry that a symmetric format leaves out.
func (t *Tensor) encoded(env Env, format Format, keeps bool) (*Tensor, error) {
	result, own := &Tensor{Dims: slices.Clone(t.Dims), Format: format, Levels: slices.Clone(t.Levels), Values: t.Values, Fill: t.Fill}, format.ownParts()
	if keeps && t.Format == format.Plain() && format.keepsCoordinates() && !format.Structure().NoFill {
		result.ReadOnly = t.ReadOnly
	} else {
		dims := append(slices.Clone(t.Dims), format.Structure().BlockValues())
		for level := range result.Levels {
			dims[format.Mode(level)] = result.Extent(level)
		}
		e, err := t.list(env, dims, t.Type(), func(b *batch) {
			for _, p := range own {
				if p.encode != nil {
					p.encode(result, b)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		packed, err := e.pack(env, NewFormat(format.Letters()+string(Dense), append(format.Modes(), t.Order())...), t.Fill)
		if err != nil {
			return nil, err
		}
		result.Levels, result.Values = packed.Levels[:t.Order()], packed.Values
	}
	for _, p := range own {
		if p.compact != nil {
			if err := p.compact(env, result); err != nil {
				return nil, err
			}
		}
	}
	result.countEntries(env.Threads)
	return result, nil
}

// Restructured returns a tensor over t's arrays that reads them with another structure.
func (t *Tensor) Restructured(env Env, s Structure) *Tensor {
	other := t.Share()
	other.Format = t.Format.With(s)
	other.countEntries(env.Threads)
	return other
}

// Expanded returns t if its format is plain, and else a copy in a plain one with the same entries.
func (t *Tensor) Expanded(env Env) (*Tensor, error) {
	if t.Format.IsMapped() {
		return t.As(env, Usual(t.Dims, t.Stored()))
	}
	if t.Format.IsPlain() {
		return t, nil
	}
	expanded := new(Tensor)
	return expanded, t.ConvertInto(env, expanded, Conversion{Format: t.Format.Plain()})
}

// findMapped is Find for a mapped format.
func (t *Tensor) findMapped(coords []int64) (position int, stored bool) {
	s := t.Format.Structure()
	var room [4]int64
	own, offset := append(room[:0], coords[:t.Order()]...), int64(0)
	if p := s.Symmetric; own[p[0]] < own[p[1]] {
		own[p[0]], own[p[1]] = own[p[1]], own[p[0]]
	}
	if p := s.Relative; p.IsSet() {
		own[p[0]] -= own[p[1]]
	}
	for level := range own {
		mode := t.Format.Mode(level)
		coordinate := own[mode]
		own[mode] = floorDivide(coordinate, s.Block(mode))
		offset = offset*s.Block(mode) + coordinate - own[mode]*s.Block(mode)
	}
	node, stored := t.findNode(own)
	position = node*int(s.BlockValues()) + int(offset)
	return position, stored && (!s.NoFill || !t.Values.At(position).Same(t.Fill))
}

// IsWalkedInStrips reports whether a mapped format ends in a dense level of a mode that is not split.
// A nest that walks it takes a strip of that mode at a time, so that its other operands stay in the cache.
func (f Format) IsWalkedInStrips() bool {
	last := f.Order() - 1
	return f.Kind(last).Full() && f.Structure().Block(f.Mode(last)) == 1
}

// WalkedModes returns the modes of a mapped format in the order of the loops that walk it.
func (f Format) WalkedModes() []int {
	modes := f.Modes()
	if last := len(modes) - 1; f.IsWalkedInStrips() {
		return append(modes[last:], modes[:last]...)
	}
	return modes
}
