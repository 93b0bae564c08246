package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/taco-go/taco/internal/command/chart"
)

// point is a run's time against its entries.
type point struct {
	chart.Point
	Case
}

// Figure plots time against entries for the rows of the cases, with a series for each case. In a sweep
// without files a variable may set the size: its values then make one series, which is drawn as a line.
func Figure(rows []Record, cases []Case, hasFiles bool) chart.Figure {
	points, left := pointsOf(rows, cases)
	f := chart.Figure{X: "stored entries", Y: "time (ms)", Lines: !hasFiles}
	if left > 0 {
		f.Note = fmt.Sprintf("%d of %d runs are not shown: they are not ok, or have no entries", left, left+len(points))
	}
	size := -1
	if !hasFiles {
		size = sizeVariable(points)
	}
	members := map[string][]chart.Point{}
	for _, p := range points {
		label := p.without(size).String()
		members[label] = append(members[label], p.Point)
	}
	for _, c := range byProgram(cases) {
		c = c.without(size)
		if label := c.String(); members[label] != nil {
			f.Series = append(f.Series, c.series(members[label]))
			delete(members, label)
		}
	}
	return f
}

// pointsOf also counts the cases' rows that have no place on logarithmic axes.
func pointsOf(rows []Record, cases []Case) (points []point, left int) {
	byFingerprint := map[string]Case{}
	for _, c := range cases {
		byFingerprint[c.Fingerprint] = c
	}
	for _, r := range rows {
		c, ours := byFingerprint[r["fingerprint"]]
		if !ours && !cases[0].trusts(r) {
			continue
		}
		entries, _ := strconv.ParseFloat(r["entries_in"], 64) // what is no number counts as 0
		time, _ := strconv.ParseFloat(r["run_ms"], 64)
		if p := (chart.Point{X: entries, Y: time}); Status(r["status"]) == OK && p.Fits() {
			points = append(points, point{p, c})
		} else {
			left++
		}
	}
	return points, left
}

// sizeVariable returns the place of the first variable whose values are numbers and change the entries, or -1.
func sizeVariable(points []point) int {
	for n := 0; len(points) > 0 && n < len(points[0].Bindings); n++ {
		numeric, changes, entries := true, false, map[string]float64{}
		for _, p := range points {
			_, err := strconv.ParseFloat(p.Bindings[n].Value, 64)
			others := p.without(n).String()
			numeric, changes = numeric && err == nil, changes || cmp.Or(entries[others], p.X) != p.X
			entries[others] = p.X
		}
		if numeric && changes {
			return n
		}
	}
	return -1
}

// without leaves out the nth variable, or none for -1.
func (c Case) without(n int) Case {
	if n >= 0 {
		c.Bindings = slices.Delete(slices.Clone(c.Bindings), n, n+1)
	}
	return c
}

// byProgram brings each program's cases together.
func byProgram(cases []Case) []Case {
	places := map[string]int{}
	for n, c := range slices.Backward(cases) {
		places[c.Program] = n
	}
	return slices.SortedStableFunc(slices.Values(cases), func(a, b Case) int { return places[a.Program] - places[b.Program] })
}

// series groups a case by its program, or else by its first variable.
func (c Case) series(points []chart.Point) chart.Series {
	s := chart.Series{Label: c.String(), Group: c.Program, Points: points}
	if c.Program == "" && len(c.Bindings) > 0 {
		s.Group = c.Bindings[0].Value
	}
	return s
}
