// Package suggest finds the name that a user probably meant.
//
// Names are compared without regard to case, by the number of slips of the hand that
// part them. A longer name is allowed more of those, so that a short one is not matched
// with whatever else is short.
package suggest

import "strings"

// Hint returns "; did you mean X?" for the candidate nearest to name, or ""
// when none is near enough to be a typo.
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates, min(len(name)/2, 3)); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// Nearest returns the candidate that is fewest slips from name, or "" if each is more
// than most away. Among equals it prefers one that name starts with.
func Nearest(name string, candidates []string, most int) string {
	best, least := "", most+1
	for _, candidate := range candidates {
		if max(len(name)-len(candidate), len(candidate)-len(name)) > most {
			continue
		}
		if d := slips(strings.ToLower(name), strings.ToLower(candidate)); d < least || d == least && best != "" && strings.HasPrefix(name, candidate) {
			best, least = candidate, d
		}
	}
	return best
}

// slips counts the insertions, deletions, replacements and swaps of neighbours that
// turn a into b. Each row holds that count from one start of a to every start of b.
func slips(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(old[j], old[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
