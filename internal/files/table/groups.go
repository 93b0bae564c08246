package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/run/memory"
)

// This file gives one numbering to columns that hold the same things, as those of a graph's nodes do.

// Tie makes one group of the modes with these names, or numbers from 1, or with none of the first two.
// The keys must not be settled yet.
func (k Keys) Tie(names []string) error {
	if len(names) == 0 && len(k) >= 2 {
		k[0].Group, k[1].Group = 1, 1
		return nil
	}
	var known []string
	for _, m := range k {
		known = append(known, m.Name)
	}
	for _, name := range names {
		mode := slices.IndexFunc(known, func(other string) bool { return strings.EqualFold(other, name) })
		if n, err := strconv.Atoi(name); mode < 0 && err == nil && n >= 1 && n <= len(k) {
			mode = n - 1
		}
		if mode < 0 {
			return fmt.Errorf("column %s is to hold nodes, but it is not a mode%s", name, suggest.Hint(name, known))
		}
		k[mode].Group = 1
	}
	if len(names) < 2 {
		return fmt.Errorf("nodes need two modes or more; the tensor has %d, and %d are named", len(k), len(names))
	}
	return nil
}

// group returns the modes that share a mode's numbering, itself among them.
func (k Keys) group(mode int) Keys {
	return slices.DeleteFunc(slices.Clone(k), func(m *Mode) bool { return m != k[mode] && (m.Group == 0 || m.Group != k[mode].Group) })
}

// numbering returns the mode that holds a settled mode's labels.
func (m *Mode) numbering() *Mode { return cmp.Or(m.shared, m) }

// number gives coordinates to a group's labels, unless they have them.
func number(group Keys, o Options) error {
	first := group[0]
	switch {
	case !first.Labelled || first.shared != nil:
		return nil
	case len(group) == 1:
		return first.sortLabels(o)
	}
	var lists []Labels
	for _, m := range group {
		lists = append(lists, m.texts.texts)
		memory.Free(m.budget, m.coordinates)
	}
	all := &Mode{Name: first.Name, budget: first.budget}
	places, err := all.unite(lists, o)
	for n := 0; err == nil && n < len(group); n++ {
		group[n].shared, group[n].coordinates = all, places[n]
	}
	return err
}

// Labels is a list of a mode's labels.
type Labels = texts

// Labels returns a settled mode's labels in order, if it has any.
func (m *Mode) Labels() (labels Labels) {
	for coordinate := range m.numbering().sorted {
		labels.add(m.Label(int64(coordinate)))
	}
	return labels
}

// Unite numbers several lists' labels together. It returns the place of each label, and the number of places.
func Unite(budget *memory.Budget, name string, lists []Labels) (places [][]int64, count int64, err error) {
	all := &Mode{Name: name, budget: budget}
	places, err = all.unite(lists, Options{})
	return places, int64(len(all.sorted)), err
}

// unite settles an empty mode with the lists' labels, and returns their coordinates.
func (m *Mode) unite(lists []Labels, o Options) (places [][]int64, err error) {
	places = make([][]int64, len(lists))
	for list, labels := range lists {
		if places[list], err = memory.Make[int64](m.budget, int64(labels.Len())); err != nil {
			return nil, m.outgrown(err)
		}
		for n := range places[list] {
			if places[list][n], err = m.intern(labels.At(n)); err != nil {
				return nil, err
			}
		}
	}
	if err := m.sortLabels(o); err != nil {
		return nil, err
	}
	for _, codes := range places {
		for n, code := range codes {
			codes[n] = m.coordinates[^code]
		}
	}
	return places, nil
}

// reviewOverlap warns of the first two modes that have a label in common, but not a numbering.
func (k Keys) reviewOverlap(o Options) {
	for mode, m := range k {
		for other := mode + 1; other < len(k) && o.Warn != nil; other++ {
			if label := overlap(m.numbering(), k[other].numbering()); label != nil {
				o.warnf("%s and %s both have the label %.40q, but are numbered apart; taco-go convert -nodes=%s,%s gives them one numbering, as does a program that runs one index over both",
					k.title(mode), k.title(other), label, m.Name, k[other].Name)
				return
			}
		}
	}
}

// overlap returns a label that two modes have, unless they have all in common, and so agree.
// A sample keeps the work small where many columns have many labels.
func overlap(a, b *Mode) []byte {
	const sampled = 10_000
	if len(a.sorted) > len(b.sorted) {
		a, b = b, a
	}
	has := func(n int) bool { return *b.texts.slot(a.texts.At(n)) != 0 }
	for n := 0; a != b && n < len(a.sorted); n += len(a.sorted)/sampled + 1 {
		if len(a.texts.At(n)) == 0 || !has(n) {
			continue
		}
		same := len(a.sorted) == len(b.sorted)
		for n := 0; same && n < len(a.sorted); n++ {
			same = has(n)
		}
		if same {
			return nil
		}
		return a.texts.At(n)
	}
	return nil
}
