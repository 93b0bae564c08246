package testgen

import (
	"fmt"
	"slices"
	"strings"
)

// action is a statement or a loop, and what it does to the variables.
type action struct {
	text string
	run  func()
}

// variable is a tensor that actions change.
type variable struct {
	*dense
	free  []string
	given bool // it is an operand, so its assignments must read it
}

func sequence(actions ...action) action {
	var texts []string
	for _, a := range actions {
		texts = append(texts, a.text)
	}
	return action{strings.Join(texts, "; "), func() {
		for _, a := range actions {
			a.run()
		}
	}}
}

// write gives the variable an expression's values at those coordinates that chosen allows, all at once.
func (v variable) write(e expression, chosen func(at point) bool) {
	values := map[int64]float64{}
	for coords := range coordinates(v.dims) {
		var at point
		for mode, name := range v.free {
			at[slot(name)] = coords[mode]
		}
		if chosen(at) {
			values[v.offset(coords)] = e.value(at)
		} else {
			values[v.offset(coords)] = v.at(coords)
		}
	}
	v.at = func(coords []int64) float64 { return values[v.offset(coords)] }
}

func (v variable) set(operator string, right, value expression) action {
	return action{fmt.Sprint(subscripted(v.name, v.free), " ", operator, " ", right.text), func() { v.write(value, func(point) bool { return true }) }}
}

// declare returns a variable that any later part of the program may read, and the statements that give it its first value.
func (g *generator) declare(name string, free []string, given bool) (v variable, start []action) {
	if v = (variable{&dense{name: name, dims: g.dims(free)}, free, given}); given {
		v.dense = g.oldValue(name, v.dims, 50)
	} else {
		first := g.general(free, g.IntN(2))
		start = append(start, v.set("=", first, first))
	}
	g.tensors = append(g.tensors, v.dense)
	return v, start
}

// change returns an assignment to a variable, which may read another.
func (g *generator) change(v, other variable) action {
	right, self := g.general(v.free, g.IntN(3)), read(v.dense, g.plains(v.free))
	if source := read(other.dense, g.plains(other.free)); g.chance(60) {
		if summed := without(other.free, v.free); len(summed) > 0 {
			source = g.reducedOver(pick(g, summation, minimum), summed, g.times(source, g.leaf(slices.Concat(summed, v.free))))
		}
		right = pick(g, g.plus, g.times, g.max)(source, right)
	}
	switch {
	case !v.given && g.chance(50):
		return v.set("=", right, right)
	case g.chance(30):
		return v.set("min=", right, g.min(self, right))
	case g.chance(40):
		chosen := where(g.condition(v.free, 0), right, self)
		return v.set("=", chosen, chosen)
	}
	return v.set("+=", right, g.plus(self, right))
}

// looped returns a loop that ends by assigning to its result, and what comes before it.
func (g *generator) looped(name string) assignment {
	other, start := g.declare(name+"b", g.some(indexNames, 0, 2), false)
	result, more := g.declare(name, g.some(indexNames, pick(g, 0, 1, 1), 2), g.chance(40))
	whole := sequence(slices.Concat(start, more, []action{g.loop(result, other, 1)})...)
	whole.run()
	return assignment{whole.text, result.free, result.dense}
}

func (g *generator) loop(result, other variable, depth int) action {
	var body []action
	for range g.IntN(3) {
		body = append(body, pick(g, g.change(other, result), g.change(other, other), g.change(result, other)))
	}
	switch {
	case depth > 0 && g.chance(25):
		body = append(body, g.loop(result, other, depth-1))
	case g.chance(40): // through a name that only the body knows
		temporary, start := g.declare(fmt.Sprint(result.name, "t", depth), g.some(indexNames, 0, 2), false)
		body = append(append(body, start...), g.change(result, temporary))
		g.tensors[slices.Index(g.tensors, temporary.dense)] = &dense{dims: []int64{-1}} // which no access fits
	default:
		body = append(body, g.change(result, pick(g, result, other)))
	}
	block, count := sequence(body...), pick(g, 0, 1, 2, 3, 3)
	if g.chance(50) {
		return action{fmt.Sprintf("repeat %d { %s }", count, block.text), func() {
			for range count {
				block.run()
			}
		}}
	}
	counter, goesOn := fmt.Sprint(result.name, "n", depth), pick(g, constant(1), g.condition(nil, 1))
	return action{fmt.Sprintf("%[1]s = 0; while %[1]s < %d && %s { %[1]s += 1; %[4]s }", counter, count, goesOn.text, block.text), func() {
		for n := 0; n < count && goesOn.value(point{}) != 0; n++ {
			block.run()
		}
	}}
}

// recurrence returns one that reads its own result: a neighbouring slice, or every slice. It may
// shorten an index, and so must come before any other statement.
func (g *generator) recurrence(name string) assignment {
	free := g.some(indexNames, 1, pick(g, 1, 2, 3))
	mode, across := g.IntN(len(free)), pick(g, without(indexNames, free)...)
	along, down := free[mode], g.chance(40)
	g.Extents[along] = min(g.Extents[along], 9)
	g.Extents[across] = g.Extents[along]
	v := variable{&dense{name: name, dims: g.dims(free), at: func([]int64) float64 { return 0 }}, free, g.chance(50)}
	if v.given {
		c := g.contents(v.dims)
		c.fill = 0
		v.dense = g.newOperand(name, v.dims, c)
	}
	g.tensors, g.Formats[name] = append(g.tensors, v.dense), strings.Repeat("d", len(free))
	at := g.plains(free)
	var earlier expression
	if g.chance(40) {
		at[mode] = g.computed(g.plus(coordinate(along), g.literal(-2, -1, -1, 1)))
		earlier = read(v.dense, at)
	} else {
		at[mode] = g.plain(across)
		term := g.times(g.access(g.some([]string{along, across}, 2, 2), nil), read(v.dense, at))
		if side := pick(g, comparisons[:6]...); g.chance(60) {
			term = where(g.combine(side.format, side.holds, coordinate(across), coordinate(along)), term, constant(0))
		}
		earlier = g.reducedOver(pick(g, summation, summation, maximum), []string{across}, term)
	}
	body := pick(g, g.plus, g.minus, g.max)(g.general(free, g.IntN(3)), earlier)
	for step := range v.dims[mode] {
		slice := map[bool]int64{false: step, true: v.dims[mode] - 1 - step}[down]
		v.write(body, func(at point) bool { return at[slot(along)] == slice })
	}
	heading := "for " + along + map[bool]string{true: " down"}[down]
	return assignment{heading + ": " + v.set("=", body, body).text, free, v.dense}
}
