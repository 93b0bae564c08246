package testgen

import (
	"math"
	"slices"
	"strings"
)

// largestResult bounds the coordinates of a result, all of which are evaluated and checked.
const largestResult = 4096

// assigner is an assignment's operator. It reduces the values that land on one
// coordinate, and then merges that with the earlier value there.
type assigner struct {
	spellings []string
	reducer
	merge func(earlier, landed float64) float64
}

var (
	assign         = assigner{[]string{"="}, summation, func(_, landed float64) float64 { return landed }}
	addAssign      = assigner{[]string{"+=", "+=", "sum="}, summation, add}
	subtractAssign = assigner{[]string{"-="}, summation, subtract}
	multiplyAssign = assigner{[]string{"*=", "*=", "prod="}, product, multiply}
	divideAssign   = assigner{[]string{"/="}, product, divide}
	minAssign      = assigner{[]string{"min=", "min=", "minimum="}, minimum, math.Min}
	maxAssign      = assigner{[]string{"max=", "max=", "maximum="}, maximum, math.Max}
)

func (a assigner) is(other assigner) bool { return a.spellings[0] == other.spellings[0] }

// scatterOrUpdate returns a statement of the family Scatters.
func (g *generator) scatterOrUpdate(name string) assignment {
	if g.earlier == nil && g.chance(25) {
		return g.update(name)
	}
	return g.scatter(name)
}

func (g *generator) scatter(name string) assignment {
	operator := pick(g, assign, assign, assign, addAssign, addAssign, subtractAssign, multiplyAssign, minAssign, maxAssign)
	if g.last && g.chance(10) {
		operator = divideAssign
	}
	startsInfinite := math.IsInf(operator.identity, 0)
	hasOld := g.chance(50) || startsInfinite && !g.last
	left := g.leftSide(operator, hasOld)
	if volume(extents(left)) > largestResult {
		g.oversized, left = true, nil
	}
	old := &dense{name: name, dims: extents(left), at: func([]int64) float64 { return operator.identity }}
	sources := []*dense{g.earlier}
	if hasOld {
		old = g.oldValue(name, g.widened(left), 30)
		sources = append(sources, pick(g, old, nil, nil))
	}
	body := g.rightSide(operator, indicesOf(left), sources)
	if startsInfinite && !hasOld {
		// An integer would start at its type's limit. A product, unlike a cast, leaves implicit sums where they are.
		body = g.times(cast("float64", constant(1)), grouped(body))
	}
	return g.assigned(old, left, operator, body)
}

func grouped(a expression) expression { return expression{"(" + a.text + ")", a.value} }

func volume(dims []int64) float64 {
	size := 1.0
	for _, extent := range dims {
		size *= float64(max(extent, 1))
	}
	return size
}

func indicesOf(left []index) []string { return indicesIn(strings.Join(texts(left), ",")) }

// leftSide returns subscripts that each have the least extent that holds them. No name
// stands alone in two modes, since a diagonal has rules of its own.
func (g *generator) leftSide(operator assigner, hasOld bool) (left []index) {
	scope := g.some(indexNames, 1, 3)
	if g.chance(80) {
		for _, formula := range g.pattern(scope) {
			left = append(left, g.computed(formula))
		}
	} else if operator.is(assign) { // plain indices alone would replace the whole earlier value
		left = append(left, g.computed(g.literal(0, 1, 2)))
	}
	for _, name := range g.some(indexNames, 0, 3-max(len(left), 1)) {
		left = slices.Insert(left, g.IntN(len(left)+1), g.companion(name, scope, hasOld))
	}
	return left
}

// companion returns one more subscript for a left side, most often a plain index.
func (g *generator) companion(name string, scope []string, hasOld bool) index {
	switch {
	case hasOld && g.chance(25):
		return g.window(name, g.Int64N(3), 1+g.Int64N(2), g.Int64N(3))
	case g.chance(12):
		return g.computed(g.literal(0, 1, 2))
	case g.chance(15):
		return g.computed(g.picked(g.some(scope, 1, 1), subscripts))
	}
	return g.plain(name)
}

// widened returns a shape that holds a left side, with room to spare where no plain index or window forbids it.
func (g *generator) widened(left []index) []int64 {
	dims := extents(left)
	for mode, x := range left {
		if !x.isPlain() && !strings.Contains(x.text, ":") {
			dims[mode] += g.Int64N(3)
		}
	}
	return dims
}

// oldValue adds the operand that a result starts from. The result often keeps its format, as an update in place needs.
func (g *generator) oldValue(name string, dims []int64, percentDense int) *dense {
	c := g.contents(dims)
	c.full = g.chance(percentDense)
	old := g.newOperand(name, dims, c)
	if len(dims) > 0 && g.chance(70) {
		g.Formats[name] = g.Operands[name].Format.String()
	}
	return old
}

// rightSide returns a number that reads each of the sources that is not nil.
func (g *generator) rightSide(operator assigner, free []string, sources []*dense) expression {
	if operator.is(divideAssign) {
		return g.divisor(free, sources)
	}
	body := g.scatteredValue(free)
	for _, t := range sources {
		if t != nil {
			body = g.commuted(pick(g, g.plus, g.minus, g.times), g.readAnywhere(t, free), grouped(body))
		}
	}
	return body
}

func (g *generator) scatteredValue(free []string) expression {
	switch g.IntN(8) {
	case 0:
		return g.literal(1, 1, 2, -1)
	case 1, 2:
		return g.access(g.some(free, len(free), len(free)), nil)
	case 3, 4, 5:
		return g.sumOfProducts(free)
	case 6:
		return g.related(free, 1)
	}
	return g.general(free, pick(g, 1, 2))
}

// divisor returns 1 or 2 with either sign, by which division is exact.
func (g *generator) divisor(free []string, sources []*dense) expression {
	names := g.some(free, 1, 3)
	c := g.contents(nil)
	c.fill, c.values = pick(g, 1.0, 1, 1, -1, 2), []float64{-2, -1, 1, 2}
	body := read(g.nextOperand(g.dims(names), c), g.plains(names))
	for _, t := range sources {
		if t != nil {
			body = where(g.readAnywhere(t, free), g.literal(c.values...), body)
		}
	}
	return body
}

func (g *generator) plains(names []string) (indices []index) {
	for _, name := range names {
		indices = append(indices, g.plain(name))
	}
	return indices
}

// assigned evaluates a statement, which acts once for each combination of the indices on its left.
func (g *generator) assigned(old *dense, left []index, operator assigner, body expression) assignment {
	free, landed := indicesOf(left), map[int64][]float64{}
	for at := range g.points(free) {
		coords := make([]int64, len(left))
		for mode, x := range left {
			coords[mode] = x.value(at)
		}
		if !slices.ContainsFunc(coords, func(x int64) bool { return x < 0 }) {
			landed[old.offset(coords)] = append(landed[old.offset(coords)], body.value(at))
		}
	}
	result := &dense{name: old.name, dims: old.dims, at: func(coords []int64) float64 {
		if values, ok := landed[old.offset(coords)]; ok {
			return g.exact(operator.merge(old.at(coords), g.fold(operator.reducer, values)))
		}
		return old.at(coords)
	}}
	text := subscripted(old.name, texts(left)) + " " + pick(g, operator.spellings...) + " " + body.text
	g.oversized = g.oversized || len(text) > longestText
	return assignment{text, free, result}
}
