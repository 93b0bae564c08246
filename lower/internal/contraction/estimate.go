package contraction

import (
	"math"
	"slices"
)

// This file estimates joins. A join is walked a factor at a time, and each multiplies the
// points so far by its degree along a variable that is bound already. Degrees are
// averages over entries, so a hub counts for as much as it weighs. A factor that only
// filters the points saves no work, since each must be tried, but it leaves fewer entries.

// What a step costs, in rough nanoseconds.
const (
	costPoint      = 1.0
	costTiledPoint = 0.1 // in place of that, in a large product of dense matrices
	costScatter    = 0.3 // more for a point whose sum is not kept in a register
	costWorkspace  = 1.5 // more for a point of a sparse result
	costEntry      = 3.0 // to write an entry of a sparse result, and to read it again
	costElement    = 0.6 // the same for a dense one
	costTransposed = 4.0 // for each entry of a factor whose levels are in the wrong order
)

// vast is more than can ever be computed, and keeps every estimate finite.
const vast = 1e150

// join is the factors of one step.
type join struct {
	factors  []*Factor
	vars     Vars
	distinct [64]float64 // by variable: the values that every factor has
}

func (j *join) reset() { j.factors, j.vars = j.factors[:0], 0 }

func (j *join) add(f *Factor) {
	for v := range f.Vars.All() {
		if distinct := f.mode(v).Distinct; j.vars>>v&1 == 0 || distinct < j.distinct[v] {
			j.distinct[v] = distinct
		}
	}
	j.factors, j.vars = append(j.factors, f), j.vars|f.Vars
}

func (j *join) combinations(vars Vars) float64 {
	product := 1.0
	for v := range vars.All() {
		product = min(product*j.distinct[v], vast)
	}
	return product
}

// fanOut returns how many values of wanted a factor has for one of bound.
func (j *join) fanOut(f *Factor, wanted, bound Vars) float64 {
	most := min(j.combinations(f.Vars&wanted), f.Entries)
	for v := range (f.Vars & bound).All() {
		most = min(most, f.mode(v).Degree)
	}
	return most
}

// points returns how many values vars take for one value of given. It walks from each
// of the first few sparse factors, and goes on by the least fan-out.
func (j *join) points(vars, given Vars) float64 {
	const mostStarts = 4
	best, starts := j.combinations(vars&^given), 0
	for _, next := range j.factors {
		if !next.Sparse || next.Vars&vars&^given == 0 {
			continue
		}
		points, bound := j.fanOut(next, vars&^given, given), given|next.Vars&vars
		for wanted := vars &^ bound; wanted != 0 && points < best; wanted &^= next.Vars {
			least := math.Inf(1)
			for _, f := range j.factors {
				if f.Vars&wanted == 0 {
					continue
				}
				if fanOut := j.fanOut(f, wanted, bound); fanOut <= least {
					least, next = fanOut, f
				}
			}
			points, bound = points*least, bound|next.Vars&vars
		}
		if best, starts = min(best, points), starts+1; starts == mostStarts {
			break
		}
	}
	return min(best, vast)
}

// cycleBound bounds a join whose factors form cycles, where degrees alone would take a hub to meet itself.
func (j *join) cycleBound() float64 {
	var cover Cover
	for _, f := range j.factors {
		if f.Sparse {
			cover.Add(f.Vars, f.Entries)
		}
	}
	points, covered := cover.Bound()
	return points * j.combinations(j.vars&^covered)
}

// size returns the points of the whole join, and the entries that are left once it is summed.
func (j *join) size(summed Vars) (points, entries float64) {
	if points = j.points(j.vars, 0); len(j.factors) > 2 {
		points = min(points, j.cycleBound())
	}
	// Real graphs have far more cycles than chance would give them, so chance is trusted only so far.
	const mostFiltered = 16
	return points, min(max(min(points, j.byChance()), points/mostFiltered), j.points(j.vars&^summed, 0))
}

// byChance returns the points of the whole join if the factors' patterns are independent,
// apart from their hubs, which are taken to meet.
func (j *join) byChance() float64 {
	var seen, shared Vars
	var domain [64]float64
	for _, f := range j.factors {
		for v := range f.Vars.All() {
			domain[v] = max(domain[v], f.mode(v).Distinct, 1)
		}
		seen, shared = seen|f.Vars, shared|seen&f.Vars
	}
	points, seen := 1.0, Vars(0)
	for _, f := range j.factors {
		entries := f.Entries
		for v := range (f.Vars & shared).All() {
			entries = max(entries, f.mode(v).Degree*f.mode(v).Distinct)
		}
		for v := range (f.Vars & seen).All() {
			entries /= domain[v]
		}
		points, seen = min(points*entries, vast), seen|f.Vars
	}
	return points
}

// cost returns that of the step which sums the join.
func (j *join) cost(summed Vars, extents []float64) float64 {
	points, entries := j.size(summed)
	volume := 1.0
	for v := range (j.vars &^ summed).All() {
		volume = min(volume*extents[v], vast)
	}
	dense, sparse := costElement*volume, costEntry*entries+costWorkspace*points
	// If the sum's loop must come first, values are scattered, or the factors are stored anew.
	var discordant float64
	for _, f := range j.factors {
		if f.Leading&summed != 0 && len(f.Modes) > 1 && f.Vars&^summed != 0 {
			discordant += f.Entries
		} else if f.Leading&^summed != 0 {
			discordant = math.Inf(-1) // that factor leads, and the others follow it
		}
	}
	if discordant > 0 {
		dense, sparse = dense+costScatter*points, sparse+costTransposed*discordant
	}
	if j.isTiled(summed, points) {
		return min(costTiledPoint*points+dense, vast)
	}
	return min(costPoint*points+min(dense, sparse), vast)
}

// LeastTiled is the fewest terms of a dense product that are worth tiles.
const LeastTiled = 1 << 22

// isTiled reports whether the join is of two factors with no gaps, each of whose elements is used many times over.
func (j *join) isTiled(summed Vars, points float64) bool {
	const leastUses = 8
	return len(j.factors) == 2 && points >= LeastTiled && j.combinations(summed) >= leastUses && !slices.ContainsFunc(j.factors, func(f *Factor) bool {
		return f.Sparse && f.Leading != 0 || 2*f.Entries < j.combinations(f.Vars) || leastUses*f.Entries > points
	})
}

// result describes the sum of the join. shape is equal for steps that compute the same.
func (j *join) result(summed Vars) (result Factor, shape uint64) {
	labels := func(f *Factor, vars Vars) (sum uint64) {
		for v := range (f.Vars & vars).All() {
			sum += f.mode(v).Label
		}
		return sum
	}
	result.Vars = j.vars &^ summed
	_, result.Entries = j.size(summed)
	for _, f := range j.factors {
		result.Sparse, shape = result.Sparse || f.Sparse, shape+mix(labels(f, summed)+mix(labels(f, f.Vars)))
	}
	for v := range result.Vars.All() {
		mode := Mode{Distinct: min(j.distinct[v], result.Entries), Degree: min(j.points(j.vars, 1<<v), j.points(result.Vars, 1<<v), result.Entries)}
		for _, f := range j.factors {
			if f.Vars>>v&1 != 0 {
				mode.Label += mix(shape + f.mode(v).Label + mix(labels(f, summed)))
			}
		}
		result.Modes = append(result.Modes, mode)
	}
	return result, shape
}

// Label returns a label for one mode of a tensor, given any number that stands for the tensor.
func Label(tensor, mode int) uint64 { return mix(mix(uint64(tensor)) + uint64(mode)) }

func mix(x uint64) uint64 {
	x = (x + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return x ^ x>>29
}
