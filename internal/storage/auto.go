package storage

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file chooses a format from the data alone. A product with a vector takes about as long as its
// matrix takes to read, so the choice goes by bytes, which a fixed sample of the entries tells.
// Only formats that keep the pattern as it is are considered.

// Candidate is a format that could hold a tensor.
type Candidate struct {
	Format Format
	Bytes  int64 // that it would take, as far as the sample tells

	cost float64 // in bytes, with a penalty for what is slower to walk
}

// What the choice goes by.
const (
	leastForAuto  = 1 << 16 // entries, below which a kernel of its own would not be repaid
	uncachedFrom  = 1 << 19 // entries, below which fewer bytes are no help unless they take fewer instructions too
	sampledBlocks = 256     // rows of blocks, at most
	sampledShare  = 64      // of the entries, at most
	mappedPenalty = 1.25    // for the programs that will have to convert it
	paddingBytes  = 8       // for each value of a block that must be told from padding
	scatterBytes  = 14      // for each block of a triangle, which adds to a second row
	privateBytes  = 24      // for each row of a triangle, since threads have results of their own
)

// The blocks and the runs of diagonals that are tried.
var (
	blockSides     = []int{2, 3, 4, 5, 6, 7, 8}
	diagonalLength = []int{8, 32}
)

// Candidates lists the formats that auto weighs for a plain sparse tensor. The first is its choice.
func (t *Tensor) Candidates(env Env) ([]Candidate, error) { return t.candidates(env, true) }

// candidates may leave out those that cannot be chosen, unless all are wanted.
func (t *Tensor) candidates(env Env, all bool) ([]Candidate, error) {
	t, err := t.As(env, Usual(t.Dims, t.Stored()))
	if err != nil {
		return nil, err
	}
	s := survey{Tensor: t, uniform: t.Stored() > 0 && t.Values.isUniform()}
	s.add(Structure{}, float64(t.Stored()))
	if t.Format == NewFormat("ds") && t.Stored() > 0 && max(t.Dims[0], t.Dims[1]) <= math.MaxInt32 {
		if err := s.addMatrices(env, all || t.Stored() >= uncachedFrom); err != nil {
			return nil, err
		}
	}
	if t.Stored() >= leastForAuto {
		slices.SortStableFunc(s.candidates, func(a, b Candidate) int { return cmp.Compare(a.cost, b.cost) })
	}
	return s.candidates, nil
}

// survey is what is known of a tensor in its usual format.
type survey struct {
	*Tensor
	uniform    bool // its values are all the same
	holdsFill  bool // some entry equals the fill, and so could not be told from padding
	candidates []Candidate
}

// add lists a structure whose last level would have so many nodes, and that as a pattern too.
func (s *survey) add(structure Structure, nodes float64) {
	format, last := s.Format.With(structure), s.Order()-1
	bytes := float64(s.Bytes()) - float64(s.Stored())*float64(s.Type().Size()+s.Levels[last].Crd.Type.Size())
	if s.Order() == 2 {
		bytes /= float64(structure.Block(0))
	}
	bytes += nodes * float64(format.CoordinateType(last, s.Dims).Size())
	if structure.Pattern {
		bytes += float64(s.Type().Size())
	} else {
		bytes += nodes * float64(structure.BlockValues()) * float64(s.Type().Size())
	}
	cost := bytes
	if structure.Symmetric.IsSet() {
		cost += scatterBytes*nodes + privateBytes*float64(s.Dims[0])
	}
	if structure.NoFill && !structure.Relative.IsSet() { // along a diagonal, vectors do that
		cost += paddingBytes * nodes * float64(structure.BlockValues())
	}
	if format.IsMapped() {
		cost *= mappedPenalty
	}
	if s.Stored() < uncachedFrom && (structure.Symmetric.IsSet() || structure.Narrow != 0) {
		cost = math.Inf(1)
	}
	s.candidates = append(s.candidates, Candidate{format, int64(bytes), cost})
	if s.uniform && !structure.Pattern && !structure.NoFill {
		structure.Pattern = true
		s.add(structure, nodes)
	}
}

func (s *survey) addMatrices(env Env, withTriangles bool) error {
	if s.Dims[1] <= math.MaxInt16 {
		s.add(Structure{Narrow: 16}, float64(s.Stored()))
	}
	if s.hasEmptyFiber() {
		return nil
	}
	s.holdsFill = s.Values.contains(s.Fill)
	triangles := []Structure{{}}
	if withTriangles && !s.IsScattered(1) { // or else each mirror image would miss the cache
		symmetric, err := s.isSymmetric(env)
		if err != nil {
			return err
		}
		if symmetric {
			triangles = append(triangles, Structure{Symmetric: Pair{0, 1}})
			s.addSampled(triangles[1])
		}
	}
	for _, structure := range triangles {
		for _, side := range blockSides {
			s.addSampled(structure.WithBlocks(side, side))
		}
		for _, length := range diagonalLength {
			structure.Relative = Pair{1, 0}
			s.addSampled(structure.WithBlocks(length, 1))
		}
	}
	return nil
}

// hasEmptyFiber reports whether a row or a column has no entry. A plain nest may take a factor out of that
// fiber's sum, and so meet a NaN that a walk does not.
func (s *survey) hasEmptyFiber() bool {
	for row := range s.Dims[0] {
		if begin, end := s.Children(1, row, row+1); begin == end {
			return true
		}
	}
	if s.Dims[1] > s.Stored() {
		return true
	}
	used := make([]bool, s.Dims[1])
	for _, column := range View[int32](s.Levels[1].Crd) {
		used[column] = true
	}
	return slices.Contains(used, false)
}

// isSymmetric tries a sample of the entries first, since most matrices fail at once.
func (s *survey) isSymmetric(env Env) (bool, error) {
	if s.Dims[0] != s.Dims[1] {
		return false, nil
	}
	for n := range sampledBlocks {
		position, row := s.sample(n)
		if image, stored := s.Find([]int64{s.Levels[1].Crd.Int(position), row}); !stored || s.Values.At(image) != s.Values.At(position) {
			return false, nil
		}
	}
	return s.equalsMirrorImage(env, Pair{0, 1})
}

// sample returns the nth of a sequence of entries that spreads evenly, and falls in with no mesh's period.
func (s *survey) sample(n int) (position int, row int64) {
	_, share := math.Modf(float64(n+1) * math.Phi)
	position = int(share * float64(s.Stored()))
	return position, int64(s.Levels[1].Pos.fiberOf(int64(position)))
}

// addSampled lists a structure of blocks, unless padding would be needed and could not be told from entries.
func (s *survey) addSampled(structure Structure) {
	const longest = 1 << 10 // entries in a row, beyond which only that many are looked at
	height, width, crd := structure.Block(0), structure.Block(1), s.Levels[1].Crd
	var nodesPerEntry float64
	var blocks []int64
	samples := int(min(sampledBlocks, s.Dims[0]/(sampledShare*height)+4))
	for n := range samples {
		_, row := s.sample(n)
		first, seen := row-row%height, 0
		blocks = blocks[:0]
		for row := first; row < min(first+height, s.Dims[0]); row++ {
			begin, end := s.Children(1, row, row+1)
			for p := begin; p < min(end, begin+longest/width*width); p++ {
				column := crd.Int(int(p))
				if seen++; structure.Symmetric.IsSet() && column >= first+height {
					continue
				}
				if structure.Relative.IsSet() {
					column -= row
				}
				if !structure.Symmetric.IsSet() || !structure.Relative.IsSet() || column <= 0 {
					blocks = append(blocks, floorDivide(column, width))
				}
			}
		}
		slices.Sort(blocks)
		kept, nodes := len(blocks), len(slices.Compact(blocks))
		structure.NoFill = structure.NoFill || int64(kept) < int64(nodes)*height*width
		nodesPerEntry += float64(nodes) / float64(seen) / float64(samples)
	}
	const mostPadding = 2 // values for each entry, beyond which it is no candidate at all
	if (!structure.NoFill || !s.holdsFill) && nodesPerEntry*float64(height*width) <= mostPadding {
		s.add(structure, nodesPerEntry*float64(s.Stored()))
	}
}

// contains reports whether some element equals v.
func (a Array) contains(v scalar.Value) bool {
	switch {
	case a.Type == scalar.Float64 && !v.IsNaN():
		return slices.Contains(View[float64](a), v.Float())
	case a.Type == scalar.Float32 && !v.IsNaN():
		return slices.Contains(View[float32](a), float32(v.Float()))
	}
	for n := range a.Len() {
		if a.At(n).Same(v) {
			return true
		}
	}
	return false
}

// automatic stores a plain sparse tensor in the format that suits it. If the arrays are its to keep, it may.
func (t *Tensor) automatic(env Env, keeps bool) (*Tensor, error) {
	usual, err := t.As(env, Usual(t.Dims, t.Stored()))
	if err != nil {
		return nil, err
	}
	chosen, err := usual.chosen(env, keeps || usual != t)
	if errors.Is(err, memory.ErrExhausted) || err == nil && chosen == nil {
		if chosen, err = usual, nil; !keeps && usual == t {
			chosen, err = t.Clone(env.Budget)
		}
	}
	if err == nil {
		chosen.Auto = true
	}
	return chosen, err
}

// chosen returns t in the first of its candidates, or nil if that is plain or turns out to be no good.
func (t *Tensor) chosen(env Env, keeps bool) (*Tensor, error) {
	if t.Stored() < leastForAuto {
		return nil, nil
	}
	trial := Env{memory.NewBudget(max(env.Budget.Left(), 1)), env.Threads} // so that giving up leaves nothing reserved
	candidates, err := t.candidates(trial, false)
	if err != nil || candidates[0].Format.IsPlain() {
		return nil, err
	}
	format, s := candidates[0].Format, candidates[0].Format.Structure()
	chosen, err := t.encoded(trial, format, keeps && !format.IsMapped())
	if errors.Is(err, memory.ErrExhausted) {
		return nil, err
	}
	switch suits := err == nil && chosen.Bytes() < t.Bytes(); {
	case !suits: // the sample missed an entry that the format refuses, or much padding
		return nil, nil
	case chosen.Stored() == t.Stored():
	case t.Values.contains(t.Fill):
		return nil, nil
	default:
		s.NoFill = true
		chosen = chosen.Restructured(env, s)
	}
	if keeps {
		env.Budget.Release(t.Bytes())
	}
	return chosen, env.Budget.Reserve(chosen.Bytes())
}
