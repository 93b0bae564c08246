package storage

import (
	"fmt"

	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/scalar"
)

// Pack builds a tensor from the entries, summing repeats. It takes their arrays
// for its own: e must not be used again.
func (e *Entries) Pack(env Env, format Format, fill scalar.Value) (*Tensor, error) {
	t, err := e.pack(env, format, fill.Convert(e.Values.Type))
	if err != nil {
		return nil, fmt.Errorf("storing a %s tensor in format %s: %w", Shape(e.Dims), format, err)
	}
	return t, nil
}

func (e *Entries) pack(env Env, format Format, fill scalar.Value) (*Tensor, error) {
	if err := e.Sort(env, format.Modes()); err != nil {
		return nil, err
	}
	p := packer{Entries: e, env: env, tensor: &Tensor{Dims: e.Dims, Format: format, Levels: make([]Level, len(e.Dims)), Fill: fill}}
	if err := p.sumRepeats(); err != nil {
		return nil, err
	}
	defer memory.Free(env.Budget, p.branches)
	var err error
	if p.positions, err = memory.Make[int64](env.Budget, int64(e.Len())); err != nil {
		return nil, err
	}
	defer memory.Free(env.Budget, p.positions)
	for level := range format.Order() {
		if err := p.level(level); err != nil {
			return nil, err
		}
	}
	return p.tensor, p.values()
}

// packer builds a tensor from sorted entries, a level at a time.
type packer struct {
	*Entries
	env       Env
	tensor    *Tensor
	branches  []uint8 // the first level at which each entry leaves the path of the one before
	positions []int64 // of each entry's node in the level last built
}

func (p *packer) sumRepeats() (err error) {
	if p.branches, err = memory.Make[uint8](p.env.Budget, int64(p.Len())); err != nil {
		return err
	}
	modes, kept := p.tensor.Format.Modes(), min(1, p.Len())
	for n := 1; n < p.Len(); n++ {
		level := p.firstDifference(modes, n)
		if level == len(modes) {
			p.Values.Set(kept-1, scalar.Add.Eval(p.Values.At(kept-1), p.Values.At(n)))
			continue
		}
		if kept < n {
			p.move(kept, n)
		}
		p.branches[kept] = uint8(level)
		kept++
	}
	p.Truncate(kept)
	p.branches = p.branches[:kept]
	return nil
}

func (p *packer) level(level int) (err error) {
	t, coords := p.tensor, p.Coords[p.tensor.Format.Mode(level)]
	if t.Format.Kind(level).Locates() {
		for n, extent := 0, t.Extent(level); n < len(p.positions); n++ {
			p.positions[n] = p.positions[n]*extent + coords.Int(n)
		}
		return nil
	}
	nodes := t.Positions(level - 1)
	if t.Format.Kind(level).HasPos() {
		if nodes, err = p.compress(level); err != nil {
			return err
		}
	}
	crd := &t.Levels[level].Crd
	if width := CoordinateType(t.Extent(level)); nodes == int64(p.Len()) && coords.Type == width {
		*crd = coords
	} else if err = crd.Resize(p.env.Budget, width, nodes); err == nil {
		for n, position := range p.positions {
			crd.SetInt(int(position), coords.Int(n))
		}
	}
	return err
}

// compress numbers the nodes of a level, and returns how many there are.
func (p *packer) compress(level int) (nodes int64, err error) {
	pos, err := memory.Make[int64](p.env.Budget, memory.Sum(p.tensor.Positions(level-1), 1))
	if err != nil {
		return 0, err
	}
	// A level with repeats has a node for each node of the singleton that ends its run.
	last := level
	for p.tensor.Format.Kind(last).Repeats() {
		last++
	}
	for n, parent := range p.positions {
		if int(p.branches[n]) <= last {
			pos[parent+1]++
			nodes++
		}
		p.positions[n] = nodes - 1
	}
	for n := 1; n < len(pos); n++ {
		pos[n] += pos[n-1]
	}
	p.tensor.Levels[level].Pos = pos
	return nodes, nil
}

func (p *packer) values() error {
	t := p.tensor
	count := t.Positions(t.Order() - 1)
	if count == int64(p.Len()) {
		t.Values = p.Values
		return nil
	}
	if err := t.Values.Resize(p.env.Budget, p.Values.Type, count); err != nil {
		return err
	}
	t.Values.Fill(t.Fill)
	for n, position := range p.positions {
		t.Values.Set(int(position), p.Values.At(n))
	}
	return nil
}
