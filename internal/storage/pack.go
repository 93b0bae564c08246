package storage

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// blockLength is how many entries a loop over levels takes at a time, so that what
// one level leaves for the next stays in the first-level cache.
const blockLength = 1024

// Pack builds a tensor from the entries, summing repeats. It takes their arrays
// for its own, and overwrites or discards them: e must not be used again.
func (e *Entries) Pack(env Env, format Format, fill scalar.Value) (*Tensor, error) {
	return e.packFor(env, Conversion{Format: format}, fill)
}

func (e *Entries) packFor(env Env, c Conversion, fill scalar.Value) (*Tensor, error) {
	levels := c.Format.Plain()
	if !c.Format.IsPlain() && !c.Format.keepsCoordinates() {
		levels = Usual(e.Dims, int64(e.Len()))
	}
	t, err := e.pack(env, levels, fill.Convert(e.Values.Type))
	if err == nil && !c.Format.IsPlain() {
		t, err = t.structured(env, c, true)
	}
	return t, storing(e.Dims, c.Format, err)
}

// Empty returns a tensor with no entries, of fill's type.
func Empty(env Env, dims []int64, format Format, fill scalar.Value) (*Tensor, error) {
	none := &Entries{Dims: dims, Coords: make([]Array, len(dims)), Values: Array{Type: fill.Type}}
	return none.Pack(env, format, fill)
}

// storing says what an error, if there is one, comes from.
func storing(dims []int64, format Format, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("storing a %s tensor in format %s: %w", Shape(dims), format, err)
}

func (e *Entries) pack(env Env, format Format, fill scalar.Value) (_ *Tensor, err error) {
	if err := e.Sort(env, format.Modes()); err != nil {
		return nil, err
	}
	p := packer{Entries: e, env: env, tensor: &Tensor{Dims: e.Dims, Format: format, Levels: make([]Level, len(e.Dims)), Fill: fill}}
	if p.branches, err = memory.Make[uint8](env.Budget, int64(e.Len())+1); err != nil {
		return nil, err
	}
	defer memory.Discard(env.Budget, p.branches)
	if p.findBranches(); p.nodes(len(p.before)-1, format.Order()-1) < int64(e.Len()) {
		p.watchSums()
		p.sumRepeats()
		p.findBranches()
	}
	if err := p.allocate(); err != nil {
		return nil, err
	}
	parallel.Ranges(len(p.before)-1, e.Len(), p.build)
	p.finish()
	return p.tensor, nil
}

// packer builds a tensor from sorted entries. Once it has counted each level's
// nodes, every part of the entries knows where its own go, and needs no other.
type packer struct {
	*Entries
	env    Env
	tensor *Tensor
	// branches holds the first level at which each entry leaves the path of the one
	// before, and a zero for the end. A repeat has the tensor's order.
	branches []uint8
	// before counts, by level, the branches in the parts before each part, and last in all.
	before [][MaxOrder + 1]int64
	// adopted has a bit for each level that keeps the entries' own coordinates.
	adopted uint64
}

func (p *packer) findBranches() {
	modes, parts := p.tensor.Format.Modes(), parallel.Parts(p.env.Threads, p.Len())
	p.before = make([][MaxOrder + 1]int64, parts+1)
	parallel.Ranges(parts, p.Len(), func(part, begin, end int) {
		var counts [MaxOrder + 1]int64
		for begin = max(begin, 1); begin < end; begin += blockLength {
			block := p.branches[begin:min(begin+blockLength, end)]
			for n := range block {
				block[n] = uint8(len(modes))
			}
			for level, mode := range slices.Backward(modes) {
				if crd := p.Coords[mode].Slice(begin-1, begin+len(block)); crd.Type == scalar.Int32 {
					markChanges(block, View[int32](crd), uint8(level))
				} else {
					markChanges(block, View[int64](crd), uint8(level))
				}
			}
			for level := range modes {
				counts[level] += int64(bytes.Count(block, []byte{byte(level)}))
			}
		}
		p.before[part+1] = counts
	})
	p.branches[p.Len()] = 0
	p.before[1][0] += int64(min(p.Len(), 1)) // the first entry branches at the root
	for part := 1; part < parts; part++ {
		for level, count := range p.before[part] {
			p.before[part+1][level] += count
		}
	}
}

func markChanges[C Coordinate](branches []uint8, coords []C, level uint8) {
	before, after := coords[:len(branches)], coords[1:][:len(branches)] // so that the loop checks no bounds
	for n := range branches {
		branch := uint32(branches[n]) // a word, which the compiler selects without jumping
		if after[n] != before[n] {
			branch = uint32(level)
		}
		branches[n] = uint8(branch)
	}
}

// deepest returns the last level at which a branch makes a node of this one. A
// level with repeats has a node for each node of the singleton that ends its run.
func (p *packer) deepest(level int) int {
	for level >= 0 && p.tensor.Format.Kind(level).Repeats() {
		level++
	}
	return max(level, 0)
}

// nodes returns how many of a level's nodes hold the entries before a part.
func (p *packer) nodes(part, level int) (count int64) {
	for _, branches := range p.before[part][:p.deepest(level)+1] {
		count += branches
	}
	return count
}

func (p *packer) sumRepeats() {
	repeat, branches := uint8(p.tensor.Order()), p.branches[:p.Len()]
	first, kept := 0, 1
	for n := 1; n < len(branches); n++ {
		if branches[n] == repeat {
			p.Values.Set(first, scalar.Add.Eval(p.Values.At(first), p.Values.At(n)))
		} else {
			first, kept = n, kept+1
		}
	}
	arrays := p.Arrays()
	_ = parallel.Tasks(len(p.before)-1, len(arrays), func(_, n int) error {
		bySize(arrays[n].Type, squeeze[uint8], squeeze[uint16], squeeze[uint32], squeeze[uint64], squeeze[complex128])(*arrays[n], branches, repeat)
		return nil
	})
	p.Truncate(kept)
}

// squeeze closes up the elements that are not repeats.
func squeeze[T any](a Array, branches []uint8, repeat uint8) {
	elements, kept := View[T](a), 1
	for n := 1; n < len(branches); n++ {
		if elements[kept] = elements[n]; branches[n] != repeat {
			kept++
		}
	}
}

func (p *packer) allocate() (err error) {
	t := p.tensor
	for level := range t.Levels {
		l, kind := &t.Levels[level], t.Format.Kind(level)
		if !kind.HasCrd() {
			continue
		}
		nodes, coords := p.nodes(len(p.before)-1, level), p.Coords[t.Format.Mode(level)]
		if kind.HasPos() {
			if l.Pos, err = NewArray(p.env.Budget, PositionType(nodes), memory.Sum(t.Positions(level-1), 1)); err != nil {
				return err
			}
		}
		if width := CoordinateType(t.Extent(level)); nodes == int64(p.Len()) && coords.Type == width {
			l.Crd, p.adopted = coords, p.adopted|1<<level
		} else if l.Crd, err = NewArray(p.env.Budget, width, nodes); err != nil {
			return err
		}
	}
	if count := t.Positions(t.Order() - 1); count == int64(p.Len()) {
		t.Values = p.Values
	} else if t.Values, err = NewArray(p.env.Budget, p.Values.Type, count); err == nil && t.Fill != scalar.Zero(t.Type()) {
		t.Values.Fill(t.Fill)
	}
	return err
}

func (p *packer) adopts(level int) bool { return p.adopted>>level&1 != 0 }

// block is a run of sorted entries, on its way down the levels.
type block struct {
	branches  []uint8 // with one more, for the entry that follows
	positions []int64
	coords    []int64 // in the present level
}

// build writes what the entries [begin, end) add to each level.
func (p *packer) build(part, begin, end int) {
	t := p.tensor
	var nodes [MaxOrder]int64
	for level := range t.Levels {
		nodes[level] = p.nodes(part, level)
	}
	room := make([]int64, 2*min(blockLength, end-begin))
	for ; begin < end; begin += blockLength {
		length := min(blockLength, end-begin)
		b := block{p.branches[begin:][:length+1], room[:length], room[length:][:length]}
		clear(b.positions)
		for level := range t.Levels {
			ArrayOf(b.coords).CopyIndices(p.Coords[t.Format.Mode(level)].Slice(begin, begin+length))
			nodes[level] = t.layout(level).pack(p, level, nodes[level], b)
		}
		if t.Values.Len() != p.Len() {
			bySize(t.Type(), spread[uint8], spread[uint16], spread[uint32], spread[uint64], spread[complex128])(t.Values, p.Values.Slice(begin, begin+length), b.positions)
		}
	}
}

func spread[T any](to, from Array, positions []int64) {
	dst, src := View[T](to), View[T](from)
	for n, position := range positions {
		dst[position] = src[n]
	}
}

// finish gives the empty fibers their bounds, and drops the arrays that the tensor has no use for.
func (p *packer) finish() {
	t := p.tensor
	for level, l := range t.Levels {
		switch l.Pos.Type {
		case scalar.Int32:
			closeFibers(View[int32](l.Pos), l.Crd.Len())
		case scalar.Int64:
			closeFibers(View[int64](l.Pos), l.Crd.Len())
		}
		if !p.adopts(level) {
			memory.Discard(p.env.Budget, p.Coords[t.Format.Mode(level)].Bytes)
		}
	}
	if t.Values.Len() != p.Len() {
		memory.Discard(p.env.Budget, p.Values.Bytes)
	}
}

// closeFibers gives each bound that was left at zero the one before it.
func closeFibers[P Coordinate](pos []P, nodes int) {
	var bound P
	pos[len(pos)-1] = P(nodes)
	for n, written := range pos {
		bound = max(bound, written)
		pos[n] = bound
	}
}
