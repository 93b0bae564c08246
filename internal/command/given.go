package command

import (
	"fmt"
	"slices"
	"strings"
)

// given is a flag as a command line has it.
type given struct{ name, value string }

// flagsGiven lists the flags of a command line that has been parsed once.
func flagsGiven(table []flag, args []string) (all []given) {
	table = slices.Clone(table)
	for n, f := range table {
		table[n].set = func(value string) error {
			all = append(all, given{f.name, value})
			return nil
		}
	}
	_, _ = parseFlags(table, args) // the first parse has reported any mistake
	return all
}

// subject returns what a flag settles, which a later flag may settle again: for one such
// as -i=A:FILE its name with the tensor's, and otherwise its name.
func (g given) subject() string {
	if tensor, _, _ := strings.Cut(g.value, ":"); slices.Contains([]string{"f", "t", "d", "fill", "i", "g", "value", "grid"}, g.name) {
		return g.name + " " + tensor
	}
	return g.name
}

// singlePaths lists the flags that take one path, so that a second replaces the first.
var singlePaths = []string{"i", "O", "write-time", "write-compute", "write-assembly", "write-source", "csv", "spy"}

// warnOfDroppedPaths tells of each file that is named, and is neither read nor written.
func (c console) warnOfDroppedPaths(flags []given) {
	earlier := map[string]string{}
	for _, g := range flags {
		if old, ok := earlier[g.subject()]; ok && old != g.value && slices.Contains(singlePaths, g.name) {
			c.warn(fmt.Sprintf("-%s=%s has no effect, since -%[1]s=%[3]s follows", g.name, old, g.value))
		}
		earlier[g.subject()] = g.value
	}
}
