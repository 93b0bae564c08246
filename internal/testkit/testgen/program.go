package testgen

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// point gives each index a value.
type point [4]int64

func slot(index string) int { return int(index[0] - 'i') }

// expression is a text and its meaning.
type expression struct {
	text  string
	value func(point) float64
}

var (
	indexNames = []string{"i", "j", "k", "l"}
	word       = regexp.MustCompile(`\w+`)
)

func (g *generator) program() {
	g.types = pick(g, []scalar.Type{scalar.Float64}, []scalar.Type{scalar.Float64}, []scalar.Type{scalar.Float32},
		[]scalar.Type{scalar.Int64}, []scalar.Type{scalar.Int32, scalar.Float32, scalar.Float64, scalar.Int64})
	if g.family == Algebra && g.chance(8) {
		g.types = []scalar.Type{scalar.Complex128, scalar.Float64}
	}
	if g.family == Vast {
		g.stretch = 1 << 38
	}
	sizes := map[string]int64{}
	for _, name := range indexNames {
		sizes[name] = pick(g, int64(1), 2, 3, 3, 4, 4, 5)
	}
	// Some extents are long enough for blocks of vectors, and some are empty.
	if g.family != Vast && g.chance(15) {
		sizes[pick(g, indexNames...)] = pick(g, int64(9), 13, 37, 70)
	} else if g.family == Algebra && g.chance(3) {
		sizes[pick(g, indexNames...)] = 0
	}
	g.Extents = sizes
	var statements []string
	count := pick(g, 1, 1, 1, 2)
	if g.family == Recurrences || g.family == Chains {
		count = 1
	}
	for n := range count {
		g.last = n == count-1
		statements = append(statements, g.statement(fmt.Sprint("R", n)))
	}
	g.Program, g.Extents = strings.Join(statements, "; "), map[string]int64{}
	// Parts that were drawn but not chosen may have left operands behind.
	for _, name := range indexNames {
		if mentions(g.Program, name) {
			g.Extents[name] = sizes[name] * g.stretch
		}
	}
	maps.DeleteFunc(g.Operands, func(name string, _ *storage.Tensor) bool { return !mentions(g.Program, name) })
	maps.DeleteFunc(g.Formats, func(name, _ string) bool { return !mentions(g.Program, name) })
}

func (g *generator) some(names []string, least, most int) []string {
	names = slices.Clone(names)
	g.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
	return names[:min(least+g.IntN(most-least+1), len(names))]
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

func indicesIn(text string) []string {
	return slices.DeleteFunc(slices.Clone(indexNames), func(name string) bool { return !mentions(text, name) })
}

func (g *generator) dims(indices []string) []int64 {
	dims := make([]int64, len(indices))
	for mode, name := range indices {
		dims[mode] = g.Extents[name]
	}
	return dims
}

func subscripted(name string, indices []string) string {
	if len(indices) == 0 {
		return name
	}
	return name + "(" + strings.Join(indices, ",") + ")"
}

// assignment is a statement and its meaning.
type assignment struct {
	text   string
	free   []string // the indices on the left
	result *dense
}

// elementwise returns a statement that writes each coordinate of its result at most once.
func (g *generator) elementwise(name string) assignment {
	free := g.some(indexNames, pick(g, 0, 1, 1, 1), 3)
	var body expression
	switch g.family {
	case Algebra:
		body = g.sumOfProducts(free)
	case Arrays:
		body = g.general(free, pick(g, 1, 2, 2, 3))
	case Vast:
		body = g.join(free)
	case Along:
		body = g.alongAnIndex(free, 1)
	case Relations:
		body = g.relational(free)
	}
	left, assign, result := g.target(name, free, body)
	return assignment{left + " " + assign + " " + body.text, free, result}
}

func (g *generator) statement(name string) string {
	draw := g.elementwise
	switch g.family {
	case Scatters:
		draw = g.scatterOrUpdate
	case Loops:
		draw = g.looped
	case Recurrences:
		draw = g.recurrence
	case Chains:
		draw = g.chain
	}
	s := draw(name)
	result := s.result
	if g.Formats[name] == "" && len(result.dims) > 0 && g.chance(85) {
		g.Formats[name] = g.format(len(result.dims)).String()
	}
	// Evaluating now both remembers the values and finds any that is too large.
	values, evaluate := map[int64]float64{}, result.at
	for coords := range coordinates(result.dims) {
		values[result.offset(coords)] = evaluate(coords)
	}
	result.at = func(coords []int64) float64 { return values[result.offset(coords)] }
	g.Result, g.want, g.Free = name, result, s.free
	g.Summed = without(indicesIn(s.text), s.free)
	g.earlier = result
	return s.text
}

// target chooses the left side: plain, or accumulating, or a diagonal, or a window.
func (g *generator) target(name string, free []string, body expression) (left, assign string, result *dense) {
	indices, assign := slices.Clone(free), "="
	if g.family == Arrays && len(free) > 0 && len(free) < 3 && g.chance(8) {
		indices = append(indices, pick(g, free...))
	}
	result = &dense{name: name, dims: g.dims(indices)}
	spelt, lo, step := slices.Clone(indices), int64(0), int64(1)
	windowed := g.family == Arrays && len(free) > 0 && g.chance(8)
	if windowed {
		lo, step = g.Int64N(3), 1+g.Int64N(2)
		x := g.window(indices[0], lo, step, g.Int64N(3))
		spelt[0], result.dims[0] = x.text, x.extent
	}
	old := &dense{at: func([]int64) float64 { return 0 }}
	if g.chance(10) {
		assign = "+="
	}
	if windowed || assign == "+=" {
		old = g.newOperand(name, result.dims, g.contents(result.dims))
	} else if g.family == Arrays && len(indices) == len(free) && g.chance(8) {
		g.Fills[name] = g.Int64N(2)
	}
	result.at = func(coords []int64) float64 {
		before := old.at(coords)
		at := point{}
		for mode, index := range indices {
			x := coords[mode]
			if mode == 0 {
				if x = (x - lo) / step; x < 0 || lo+step*x != coords[0] || x >= g.Extents[index] {
					return before
				}
			}
			if slices.Index(indices, index) < mode && at[slot(index)] != x {
				return before
			}
			at[slot(index)] = x
		}
		if assign == "+=" {
			return g.exact(before + body.value(at))
		}
		return body.value(at)
	}
	return subscripted(name, spelt), assign, result
}
