package contraction

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func never() bool { return false }

// dense returns the problem of dense factors, each given by its variables. The last few variables are free.
func dense(extents []float64, free int, factors ...[]int) *Problem {
	p := &Problem{Extents: extents, Summed: 1<<(len(extents)-free) - 1}
	for n, vars := range factors {
		f := Factor{Entries: 1}
		for _, v := range vars {
			f.Vars, f.Entries = f.Vars|1<<v, f.Entries*extents[v]
		}
		for v := range f.Vars.All() {
			f.Modes = append(f.Modes, Mode{extents[v], f.Entries / extents[v], Label(n, v)})
		}
		p.Factors = append(p.Factors, f)
	}
	return p
}

func randomProblem(r *rand.Rand, vars int) *Problem {
	extents, factors := make([]float64, vars), [][]int{}
	for v := range extents {
		extents[v] = math.Exp2(float64(1 + r.IntN(8)))
		factors = append(factors, slices.Compact(slices.Sorted(slices.Values([]int{v, r.IntN(vars), r.IntN(vars)}))))
	}
	return dense(extents, 1, factors...)
}

func cheapest(p *Problem, order Order, from int) float64 {
	if from == len(order) {
		return p.Cost(order)
	}
	least := math.Inf(1)
	for n := from; n < len(order); n++ {
		order[from], order[n] = order[n], order[from]
		least = min(least, cheapest(p, order, from+1))
		order[from], order[n] = order[n], order[from]
	}
	return least
}

func TestTheSearchFindsTheCheapestOrder(t *testing.T) {
	r, greedyLost := rand.New(rand.NewPCG(1, 1)), 0
	for range 100 {
		p := randomProblem(r, 6)
		best, found := cheapest(p, slices.Collect(p.Summed.All()), 0), p.Cost(p.Search(math.MaxInt32, never))
		if found > best*(1+1e-12) {
			t.Errorf("the search gives %g, but an order costs %g: %+v", found, best, p)
		}
		if p.Cost(p.Search(0, never)) > best*(1+1e-12) {
			greedyLost++
		}
	}
	if greedyLost == 0 {
		t.Error("the greedy orders were always the best, so the search was not tried")
	}
}

func TestAShortSearchOnlyImproves(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20 {
		p := randomProblem(r, 14)
		greedy, good := p.Cost(p.Search(0, never)), p.Search(100_000, never)
		for _, budget := range []int{1, 30, 1000} {
			if cost := p.Cost(p.Search(budget, never)); cost > greedy*(1+1e-12) {
				t.Errorf("a budget of %d gives %g, and none gives %g", budget, cost, greedy)
			}
		}
		if cost := p.Cost(p.Search(0, never, good)); cost > p.Cost(good)*(1+1e-12) {
			t.Errorf("an order of %g was given, but one of %g was returned", p.Cost(good), cost)
		}
	}
}

func TestEachFactorJoinsOneStep(t *testing.T) {
	// y(2) = x(0) * A(0,1) * B(1,2) * z(2)
	p := dense([]float64{10, 10, 10}, 1, []int{0}, []int{0, 1}, []int{1, 2}, []int{2})
	root := p.Tree(p.Search(100, never))
	outer := root.Steps[0]
	inner := outer.Steps[0]
	if !slices.Equal(root.Factors, []int{3}) || !slices.Equal(outer.Factors, []int{2}) || !slices.Equal(inner.Factors, []int{0, 1}) || inner.Summed != 1 || outer.Summed != 2 {
		t.Errorf("the steps are %+v, %+v and %+v", root, outer, inner)
	}
}

func TestTheCoverOfATriangle(t *testing.T) {
	var c Cover
	c.Add(0b011, 100)
	c.Add(0b110, 100)
	if points, _ := c.Bound(); points != 1e4 {
		t.Errorf("a path has at most %g points", points)
	}
	c.Add(0b101, 100)
	if points, covered := c.Bound(); points != 1e3 || covered != 0b111 {
		t.Errorf("a triangle has at most %g points over %b", points, covered)
	}
}
