package datasets

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// selection is a parsed pattern: a name with wildcards, then filters after commas.
type selection struct {
	name    string
	filters []func(Set) bool
}

func isPattern(text string) bool { return strings.ContainsAny(text, "*?[,=") }

var filters = map[string]func(value string) (func(Set) bool, error){
	"entries": entriesFilter,
	"group": func(value string) (func(Set) bool, error) {
		return func(s Set) bool { return like(value, s.Group) }, nil
	},
	"kind": func(value string) (func(Set) bool, error) {
		return func(s Set) bool { return strings.Contains(strings.ToLower(s.Kind), strings.ToLower(value)) }, nil
	},
}

func parseSelection(text string) (selection, error) {
	s := selection{name: "*"}
	for n, term := range strings.Split(text, ",") {
		key, value, isFilter := strings.Cut(term, "=")
		if n == 0 && !isFilter {
			if _, err := path.Match(term, ""); err != nil {
				return s, err
			}
			s.name = term
			continue
		}
		if !isFilter || filters[key] == nil {
			return s, fmt.Errorf("expected entries=LEAST..MOST, kind=WORDS or group=NAME, found %q", term)
		}
		filter, err := filters[key](value)
		if err != nil {
			return s, err
		}
		s.filters = append(s.filters, filter)
	}
	return s, nil
}

func entriesFilter(value string) (func(Set) bool, error) {
	low, high, isRange := strings.Cut(value, "..")
	least, lowErr := strconv.ParseFloat(cmp.Or(low, "0"), 64)
	most, highErr := strconv.ParseFloat(cmp.Or(high, "inf"), 64)
	if !isRange || lowErr != nil || highErr != nil || math.IsNaN(least+most) {
		return nil, fmt.Errorf("expected a range of entries such as 1000..1e6, ..1e6 or 1000.., found %q", value)
	}
	return func(s Set) bool { return least <= float64(s.Entries) && float64(s.Entries) <= most }, nil
}

// matches reports whether the set with the given number in its collection is selected.
func (s selection) matches(set Set, number int) bool {
	named := s.name == strconv.Itoa(number) || slices.ContainsFunc(set.spellings(), func(name string) bool { return like(s.name, name) })
	return named && !slices.ContainsFunc(s.filters, func(passes func(Set) bool) bool { return !passes(set) })
}

// like matches a name against wildcards, in any letter case.
func like(pattern, name string) bool {
	ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // a malformed pattern matches nothing
	return ok
}
