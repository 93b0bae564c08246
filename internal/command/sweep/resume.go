package sweep

import (
	"fmt"
	"slices"
)

// Kept holds the rows that a table had when it was opened.
type Kept []Record

// isOf reports whether a row is labelled as one of a case, whatever its program's text and its settings were.
func (r Record) isOf(c Case) bool {
	for column, cell := range labels("", c) {
		if column != "name" && r[column] != cell {
			return false
		}
	}
	return true
}

// Replacing returns a test for the rows that the runs will make anew.
func Replacing(runs []Run, cases []Case) func(Record) bool {
	byName := map[string][]int{}
	for _, run := range runs {
		byName[asText(run.Name)] = append(byName[asText(run.Name)], run.Case)
	}
	return func(r Record) bool {
		return slices.ContainsFunc(byName[r["name"]], func(n int) bool { return r.isOf(cases[n]) })
	}
}

// trusts reports whether a row from before there were fingerprints may be one of the case's.
// There were no named programs or variables then either.
func (c Case) trusts(r Record) bool { return r["fingerprint"] == "" && c.String() == "" }

// Remaining returns the runs that have no row with their case's fingerprint.
func (k Kept) Remaining(runs []Run, cases []Case, warn func(string)) (todo []Run) {
	type identity struct{ name, fingerprint string }
	done, others, current := map[identity]bool{}, map[string][]Record{}, map[string]bool{}
	for _, c := range cases {
		current[c.Fingerprint] = true
	}
	for _, r := range k {
		if done[identity{r["name"], r["fingerprint"]}] = true; !current[r["fingerprint"]] {
			others[r["name"]] = append(others[r["name"]], r)
		}
	}
	var trusted, foreign int
	for _, run := range runs {
		switch name, c := asText(run.Name), cases[run.Case]; {
		case done[identity{name, c.Fingerprint}]:
		case slices.ContainsFunc(others[name], c.trusts):
			trusted++
		case slices.ContainsFunc(others[name], func(r Record) bool { return r.isOf(c) }):
			todo, foreign = append(todo, run), foreign+1
		default:
			todo = append(todo, run)
		}
	}
	if trusted > 0 {
		warn(fmt.Sprintf("files whose rows do not say which program made them, and are taken for done: %d", trusted))
	}
	if foreign > 0 {
		warn(fmt.Sprintf("rows that are of another program or other settings, and are run again: %d; those rows stay, and the new ones have another fingerprint", foreign))
	}
	return todo
}
