package testgen

import (
	"fmt"
	"slices"
)

// chain returns a few statements that read one another's results. Most have the same first index, and few name a format.
func (g *generator) chain(name string) assignment {
	var made []variable
	var actions []action
	count := 2 + g.IntN(3)
	for n := range count {
		free := g.some(indexNames, pick(g, 0, 1, 1, 2, 2, 2), 2)
		if len(free) > 0 && g.chance(80) {
			free = append([]string{"i"}, without(free[1:], []string{"i"})...)
		}
		body := g.general(free, g.IntN(3))
		for reads := min(n, 1+g.IntN(2)); reads > 0; reads-- {
			other := made[max(n-reads, g.IntN(n))]
			source := read(other.dense, g.plains(other.free))
			if summed := without(other.free, free); len(summed) > 0 {
				source = g.reducedOver(pick(g, summation, summation, maximum), summed, g.times(source, g.leaf(slices.Concat(summed, free))))
			}
			body = pick(g, g.plus, g.times, g.max)(source, body)
		}
		v := variable{dense: &dense{name: name, dims: g.dims(free)}, free: free}
		if n < count-1 {
			if v.name = fmt.Sprint(name, "c", n); len(free) > 0 && g.chance(35) {
				g.Formats[v.name] = g.format(len(free)).String()
			}
		}
		made, actions = append(made, v), append(actions, v.set("=", body, body))
	}
	whole, last := sequence(actions...), made[count-1]
	if whole.run(); g.chance(25) {
		whole.text = "repeat 2 { " + whole.text + " }"
	}
	return assignment{whole.text, last.free, last.dense}
}
