package command

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// definingFlags lists the flags that make a sweep another experiment. The others
// say only which files it takes, where results go, or what it may use of the machine.
var definingFlags = []string{"f", "t", "d", "fill", "i", "value", "grid", "g", "seed", "op", "prop", "s", "setup", "skip-pass", "expect", "rtol", "atol"}

// fingerprint hashes what a case computes and how its rows are labelled, however its arguments are ordered
// and its programs spaced. Tables keep it, so the same command line must give the same in every version.
func (t *trial) fingerprint() string {
	unspaced := strings.NewReplacer(" ", "", "\t", "")
	var all []given
	for _, program := range t.Texts {
		all = append(all, given{"program", unspaced.Replace(strings.TrimSpace(program))})
	}
	for _, b := range t.Case.Bindings {
		all = append(all, given{"vary", b.Name + ":" + b.Value})
	}
	slices.SortFunc(all, func(a, b given) int { return strings.Compare(a.value, b.value) })
	if t.Case.Program != "" {
		all = append(all, given{"name", t.Case.Program})
	}
	for _, g := range flagsGiven(t.flags(), t.Args) { // -op has its source there, and not its file's name
		if slices.Contains(definingFlags, g.name) {
			all = append(all, g)
		}
	}
	slices.SortStableFunc(all, func(a, b given) int { return strings.Compare(a.subject(), b.subject()) })
	key := []byte(t.Operand)
	for _, g := range all {
		key = fmt.Appendf(key, " %s=%q", g.name, g.value)
	}
	return fmt.Sprintf("0x%.8x", sha256.Sum256(key))
}
