package testgen

// update returns a statement whose result is its own operand, and changes only in part.
// It may shorten an index, and so must come before any other statement.
func (g *generator) update(name string) assignment {
	free := g.some(indexNames, 1, pick(g, 1, 1, 2))
	to, from := free[0], pick(g, without(indexNames, free)...)
	square := g.chance(30)
	if square {
		extent := min(g.Extents[to], g.Extents[from])
		g.Extents[to], g.Extents[from] = extent, extent
	}
	old, left := g.oldValue(name, g.dims(free), 65), g.plains(free)
	// A step of a search through a graph: the frontier at one end of each edge changes the result at the other.
	behind := append([]string{from}, free[1:]...)
	frontier, edges := g.access(behind, nil), g.access(g.some([]string{from, to}, 2, 2), nil)
	if square {
		frontier = read(old, g.plains(behind))
	}
	switch self := read(old, left); {
	case !square && g.chance(65):
		return g.localUpdate(old, free)
	case g.chance(65):
		step := g.implicitly(free, func() expression { return g.times(frontier, edges) })
		return g.assigned(old, left, pick(g, addAssign, addAssign, subtractAssign), step)
	default:
		step := g.reducedOver(minimum, []string{from}, g.plus(frontier, edges))
		return g.assigned(old, left, assign, g.commuted(g.min, self, step))
	}
}

// localUpdate changes a result where another operand says so, or at one coordinate of a mode.
func (g *generator) localUpdate(old *dense, free []string) assignment {
	left := g.plains(free)
	self, change := read(old, left), g.access(free, nil)
	switch g.IntN(5) {
	case 0:
		return g.assigned(old, left, pick(g, addAssign, addAssign, subtractAssign, multiplyAssign, minAssign, maxAssign), change)
	case 1:
		return g.assigned(old, left, assign, where(change, pick(g, constant(2), g.leaf(free)), self))
	case 2:
		return g.assigned(old, left, assign, g.commuted(pick(g, g.min, g.max, g.plus), self, change))
	case 3:
		return g.assigned(old, left, addAssign, change)
	}
	mode := g.IntN(len(left))
	left[mode] = g.computed(constant(float64(g.Int64N(old.dims[mode]))))
	return g.assigned(old, left, pick(g, assign, assign, addAssign), g.literal(0, 1, 1, 2))
}
