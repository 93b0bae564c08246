package lower_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// This file holds the planner against the best way to split a random sum of products by
// hand. That way is found from the true patterns, by code that shares nothing with it.

// network is a random sum of products. Its variables are numbered.
type network struct {
	extents  []int64
	factors  [][]int // the variables of each
	free     []int
	operands map[string]*storage.Tensor
}

func randomNetwork(seed uint64) *network {
	r := rand.New(rand.NewPCG(seed, 13))
	w := &network{operands: map[string]*storage.Tensor{}}
	for number := range 3 + int(seed%10) {
		var vars []int
		for mode := range []int{1, 2, 2, 2, 2, 3}[r.IntN(6)] {
			v := len(w.extents)
			if v > 0 && (mode == 0 || r.IntN(5) == 0) {
				v = max(r.IntN(v), r.IntN(v)) // long chains are likelier than stars
			}
			if v == len(w.extents) {
				w.extents = append(w.extents, []int64{6, 40, 300, 1000, 1000}[r.IntN(5)])
			}
			if !slices.Contains(vars, v) {
				vars = append(vars, v)
			}
		}
		r.Shuffle(len(vars), func(a, b int) { vars[a], vars[b] = vars[b], vars[a] })
		w.factors, w.operands[fmt.Sprint("T", number)] = append(w.factors, vars), w.randomTensor(r, vars)
	}
	w.free = r.Perm(len(w.extents))[:min(r.IntN(3), len(w.extents))]
	return w
}

// randomTensor returns a dense tensor, or a sparse one whose entries are spread evenly or with hubs.
func (w *network) randomTensor(r *rand.Rand, vars []int) *storage.Tensor {
	var dims []int64
	for _, v := range vars {
		dims = append(dims, w.extents[v])
	}
	volume := memory.Product(dims...)
	if volume <= 12_000 && r.IntN(2) == 0 {
		return full(dims...)
	}
	count, skew := min(slices.Max(dims)*[]int64{1, 2, 4, 10}[r.IntN(4)], volume/2), []float64{1, 1, 3}[r.IntN(3)]
	format := "csf"
	if len(dims) == 2 {
		format = []string{"csr", "csr", "csc", "dcsr"}[r.IntN(4)]
	}
	return tensorOf(format, dims, int(count), func(_ int, coords []int64) {
		for mode, extent := range dims {
			coords[mode] = int64(math.Pow(r.Float64(), skew) * float64(extent))
		}
	})
}

func spell(name string, vars []int) string {
	var indices []string
	for _, v := range vars {
		indices = append(indices, fmt.Sprint("i", v))
	}
	if len(vars) == 0 {
		return name
	}
	return name + "(" + strings.Join(indices, ",") + ")"
}

func (w *network) String() string {
	var factors []string
	for number, vars := range w.factors {
		factors = append(factors, spell(fmt.Sprint("T", number), vars))
	}
	return spell("R", w.free) + " = " + strings.Join(factors, " * ")
}

// tuple is the coordinates of an entry, in ten bits each.
type tuple uint64

const mostModes = 6

// split is a way to contract some of the factors, two at a time.
type split struct {
	factors     uint  // as a set
	vars        []int // that are left
	cost        int   // its products and the entries that it stores
	left, right *split
	entries     []tuple
}

// project returns a function that keeps some of a split's coordinates, and puts them in the order of vars.
func (s *split) project(vars []int) func(tuple) tuple {
	var moves [][2]int
	for to, v := range vars {
		if from := slices.Index(s.vars, v); from >= 0 {
			moves = append(moves, [2]int{10 * from, 10 * to})
		}
	}
	return func(t tuple) (projected tuple) {
		for _, move := range moves {
			projected |= t >> move[0] & 1023 << move[1]
		}
		return projected
	}
}

// needed returns those of vars that the result or another factor has.
func (w *network) needed(factors uint, vars []int) (kept []int) {
	for _, v := range vars {
		used := slices.Contains(w.free, v)
		for number, others := range w.factors {
			used = used || factors>>number&1 == 0 && slices.Contains(others, v)
		}
		if used && !slices.Contains(kept, v) {
			kept = append(kept, v)
		}
	}
	return kept
}

func distinct(entries []tuple) []tuple {
	slices.Sort(entries)
	return slices.Compact(entries)
}

func (w *network) leaf(number int) *split {
	whole := &split{vars: w.factors[number]}
	s := &split{factors: 1 << number, vars: w.needed(1<<number, whole.vars)}
	project := whole.project(s.vars)
	for coords := range w.operands[fmt.Sprint("T", number)].All() {
		var t tuple
		for mode, x := range coords {
			t |= tuple(x) << (10 * mode)
		}
		s.entries = append(s.entries, project(t))
	}
	s.entries = distinct(s.entries)
	return s
}

// keys returns the coordinates of each of a split's entries that it shares with another.
func (s *split) keys(other *split) []tuple {
	shared := slices.DeleteFunc(slices.Clone(s.vars), func(v int) bool { return !slices.Contains(other.vars, v) })
	slices.Sort(shared)
	project, keys := s.project(shared), make([]tuple, len(s.entries))
	for n, t := range s.entries {
		keys[n] = project(t)
	}
	return keys
}

// products returns how many a contraction of two splits takes.
func products(a, b *split) (count int) {
	matches := map[tuple]int{}
	for _, key := range b.keys(a) {
		matches[key]++
	}
	for _, key := range a.keys(b) {
		count += matches[key]
	}
	return count
}

// contract works out the entries of a split from those of its halves.
func (s *split) contract() {
	fromLeft, fromRight, matches := s.left.project(s.vars), s.right.project(s.vars), map[tuple][]tuple{}
	for n, key := range s.right.keys(s.left) {
		matches[key] = append(matches[key], fromRight(s.right.entries[n]))
	}
	for n, key := range s.left.keys(s.right) {
		for _, other := range matches[key] {
			s.entries = append(s.entries, fromLeft(s.left.entries[n])|other)
		}
	}
	s.entries = distinct(s.entries)
	s.cost += len(s.entries)
}

// bestSplit tries every split of every connected set of factors. It returns nil if all cost more than most.
func (w *network) bestSplit(most int) *split {
	best := make([]*split, 1<<len(w.factors))
	for number := range w.factors {
		best[1<<number] = w.leaf(number)
	}
	for set := range best {
		for part, bound := (set-1)&set, most; part > set&^part; part = (part - 1) & set {
			a, b := best[part], best[set&^part]
			if a == nil || b == nil || a.cost+b.cost > bound || !slices.ContainsFunc(a.vars, func(v int) bool { return slices.Contains(b.vars, v) }) {
				continue
			}
			s := &split{uint(set), w.needed(uint(set), slices.Concat(a.vars, b.vars)), a.cost + b.cost + products(a, b), a, b, nil}
			if s.cost <= bound && len(s.vars) <= mostModes {
				best[set], bound = s, s.cost-1
			}
		}
		if best[set] != nil && best[set].left != nil {
			best[set].contract()
		}
	}
	return best[len(best)-1]
}

// diesOut reports whether a split is left with next to no entries on its way. All that
// follows then costs nothing, by a chance that no statistics could foretell.
func (s *split) diesOut() bool {
	return len(s.vars) > 0 && len(s.entries) < 3 || s.left != nil && (s.left.diesOut() || s.right.diesOut())
}

// statements spells a split as a program, and returns the access to its result.
func (w *network) statements(s *split, program *[]string) string {
	if s.left == nil {
		number := bits.TrailingZeros(s.factors)
		return spell(fmt.Sprint("T", number), w.factors[number])
	}
	product, result := w.statements(s.left, program)+" * "+w.statements(s.right, program), spell(fmt.Sprint("S", s.factors), s.vars)
	if s.factors == 1<<len(w.factors)-1 {
		result = spell("R", w.free)
	}
	*program = append(*program, result+" = "+product)
	return result
}

func TestPlansAreNearTheBestSplit(t *testing.T) {
	const largest, tolerance = 200_000, 4 // the interpreter is slow
	tried := 0
	for seed := uint64(0); tried < testenv.Count(10, 200); seed++ {
		w := randomNetwork(seed)
		best := w.bestSplit(largest)
		if best == nil || best.diesOut() {
			continue
		}
		tried++
		var program []string
		w.statements(best, &program)
		operand := func(name string) *storage.Tensor { return w.operands[name] }
		byHand := run(t, strings.Join(program, "; "), math.MaxInt64, operand)
		planned := run(t, w.String(), tolerance*byHand.iterations, operand)
		t.Logf("seed %d: %d factors, %d iterations, %.2f of the best split's", seed, len(w.factors), planned.iterations, float64(planned.iterations)/float64(byHand.iterations))
		switch {
		case byHand.err != nil:
			t.Fatalf("seed %d: %v\n%s", seed, byHand.err, byHand.explanation)
		case planned.err != nil:
			t.Errorf("seed %d, extents %v: %v within %d times %d iterations\n%s\nThe best split:\n%s", seed, w.extents, planned.err, tolerance, byHand.iterations, planned.explanation, byHand.explanation)
		case !agree(planned.result, byHand.result):
			t.Errorf("seed %d: the results differ\n%s", seed, planned.explanation)
		}
	}
}
