// Package describe measures a tensor's structure and draws it.
//
// Every figure comes from one primitive: with the entries sorted by a list of
// modes, the runs that agree in its first k modes are the nodes of level k. So the
// size of a format is known without building it, and nothing is allocated by an extent.
package describe

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Summary is what is known of a tensor's structure.
type Summary struct {
	Dims    []int64
	Fill    scalar.Value
	Entries int64 // stored ones; of a dense tensor, those that differ from the fill
	AtFill  int64 // the entries that equal the fill
	Modes   []Mode
	Sizes   []Size
	// Candidates are what the format auto weighs, with its choice first.
	Candidates []storage.Candidate
}

// Mode describes the fibers along one mode: the entries that agree in every other.
type Mode struct {
	Used              int64 // coordinates that some entry has
	Fibers            int64 // that are not empty
	Shortest, Longest int64
}

// Size is the memory that the tensor takes in a format.
type Size struct {
	Name   string
	Format storage.Format
	Bytes  int64
}

// Entries lists what a description counts as t's entries.
func Entries(env storage.Env, t *storage.Tensor) (*storage.Entries, error) {
	e, err := t.Entries(env)
	if err == nil && t.Format.IsDense() {
		e.Drop(t.Fill)
	}
	return e, err
}

// Summarize measures entries without repeats. It reorders them.
func Summarize(ctx context.Context, env storage.Env, e *storage.Entries, fill scalar.Value) (*Summary, error) {
	order := len(e.Dims)
	s := &Summary{Dims: e.Dims, Fill: fill, Entries: int64(e.Len()), Modes: make([]Mode, order), Sizes: commonFormats(order)}
	for n := range e.Len() {
		if e.Values.At(n).Same(fill) {
			s.AtFill++
		}
	}
	// Each rotation of the modes puts one first and one last. The next rotation
	// backwards needs a sort by its first mode alone, since sorting is stable.
	modes := storage.Uniform(storage.Dense, order).Modes()
	for range order {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := e.Sort(env, modes); err != nil {
			return nil, err
		}
		s.measure(e, modes)
		modes = slices.Concat(modes[order-1:], modes[:order-1])
	}
	return s, nil
}

// measure records what entries sorted by modes reveal.
func (s *Summary) measure(e *storage.Entries, modes []int) {
	last := len(modes) - 1
	nodes, along := make([]int64, len(modes)), &s.Modes[modes[last]]
	for n, start := 0, 0; n <= e.Len() && e.Len() > 0; n++ {
		level := 0
		for 0 < n && n < e.Len() && level < last && e.Coords[modes[level]].Int(n) == e.Coords[modes[level]].Int(n-1) {
			level++
		}
		if n == e.Len() || n > 0 && level < last {
			along.addFiber(int64(n - start))
			start = n
		}
		for ; n < e.Len() && level <= last; level++ {
			nodes[level]++
		}
	}
	s.Modes[modes[0]].Used = nodes[0]
	for n, size := range s.Sizes {
		if slices.Equal(size.Format.Modes(), modes) {
			s.Sizes[n].Bytes = s.bytesIn(size.Format, nodes)
		}
	}
}

func (m *Mode) addFiber(length int64) {
	if m.Fibers++; m.Fibers == 1 {
		m.Shortest = length
	}
	m.Shortest, m.Longest = min(m.Shortest, length), max(m.Longest, length)
}

// bytesIn returns the size of a format whose levels would have so many nodes if all were compressed.
func (s *Summary) bytesIn(format storage.Format, nodes []int64) int64 {
	counts := slices.Clone(nodes)
	for level := range counts {
		if format.Kind(level).Repeats() {
			counts[level] = s.Entries
		}
	}
	return format.Bytes(s.Dims, s.Fill.Type, counts)
}

func commonFormats(order int) []Size {
	names := []string{"dense", "coo", "csf"}
	switch order {
	case 0:
		return nil
	case 1:
		names = []string{"dense", "csf"}
	case 2:
		names = []string{"dense", "coo", "csr", "csc", "dcsr", "dcsc"}
	}
	var sizes []Size
	for _, name := range names {
		format, _ := storage.ParseFormat(name, order) // each suits the order
		sizes = append(sizes, Size{Name: name, Format: format})
	}
	return sizes
}

// density returns the share of all coordinates that have an entry.
func (s *Summary) density() float64 {
	density := float64(s.Entries)
	for _, extent := range s.Dims {
		density /= math.Max(float64(extent), 1)
	}
	return density
}

// String lays the summary out for people.
func (s *Summary) String() string {
	var text strings.Builder
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "shape\t%s\ntype\t%v\nfill\t%v\nentries\t%d", storage.Shape(s.Dims), s.Fill.Type, s.Fill, s.Entries)
	if s.AtFill > 0 {
		fmt.Fprintf(out, ", of which %d equal the fill", s.AtFill)
	}
	fmt.Fprintf(out, "\ndensity\t%.3g\n", s.density())
	if len(s.Dims) > 0 {
		fmt.Fprintln(out, "\nmode\textent\tused\tfibers\tshortest\tmean\tlongest")
		for n, m := range s.Modes {
			mean := float64(s.Entries) / float64(max(m.Fibers, 1))
			fmt.Fprintf(out, "%d\t%d\t%d\t%d\t%d\t%.1f\t%d\n", n, s.Dims[n], m.Used, m.Fibers, m.Shortest, mean, m.Longest)
		}
		fmt.Fprintln(out, "\nformat\tlevels\tsize")
		for _, size := range s.Sizes {
			fmt.Fprintf(out, "%s\t%v\t%s\n", size.Name, size.Format, memory.Size(size.Bytes))
		}
	}
	for n, c := range s.Candidates {
		if n == 0 {
			fmt.Fprintf(out, "\nauto weighs\tabout\n%v\t%s, and chooses it\n", c.Format, memory.Size(c.Bytes))
		} else {
			fmt.Fprintf(out, "%v\t%s\n", c.Format, memory.Size(c.Bytes))
		}
	}
	out.Flush()
	return text.String()
}
