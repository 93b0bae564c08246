package contraction

import "math"

// Cover gives the bound of Atserias, Grohe and Marx on a join, for one fractional cover
// of its variables: m entries make at most m^1.5 triangles, however they are spread.
type Cover struct {
	edges [16]struct {
		vars    Vars
		entries float64
	}
	count       int
	once, twice Vars
}

// Add notes that the join's variables include those of a factor with so many entries.
// The bound holds whichever factors are left out, so only a few are kept.
func (c *Cover) Add(vars Vars, entries float64) {
	if vars&(vars-1) != 0 && c.count < len(c.edges) {
		c.edges[c.count].vars, c.edges[c.count].entries = vars, entries
		c.count, c.once, c.twice = c.count+1, c.once|vars, c.twice|c.once&vars
	}
}

// Bound returns the most points that the join has over the variables that are covered.
func (c *Cover) Bound() (points float64, covered Vars) {
	points = 1
	for _, edge := range c.edges[:c.count] {
		if edge.vars.within(c.twice) {
			edge.entries = math.Sqrt(edge.entries)
		}
		points = min(points*edge.entries, vast)
	}
	return points, c.once
}
