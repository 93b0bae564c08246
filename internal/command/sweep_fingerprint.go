package command

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// definingFlags lists the flags that, with -op, make a sweep another experiment. The others
// say only which files it takes, where results go, or what it may use of the machine.
var definingFlags = []string{"f", "t", "d", "fill", "i", "g", "seed", "prop", "s", "setup", "skip-pass"}

// fingerprintOf hashes what a sweep computes, however its arguments are ordered and its
// programs spaced. Tables keep it, so the same command line must give the same in every version.
func (s *sweeper) fingerprintOf(programs []string, flags []given) string {
	unspaced := strings.NewReplacer(" ", "", "\t", "")
	var all []given
	for _, program := range programs {
		all = append(all, given{"program", unspaced.Replace(strings.TrimSpace(program))})
	}
	slices.SortFunc(all, func(a, b given) int { return strings.Compare(a.value, b.value) })
	for _, source := range s.operators { // and not their files' names
		all = append(all, given{"op", source})
	}
	for _, g := range flags {
		if slices.Contains(definingFlags, g.name) {
			all = append(all, g)
		}
	}
	slices.SortStableFunc(all, func(a, b given) int { return strings.Compare(a.subject(), b.subject()) })
	key := []byte(s.operand)
	for _, g := range all {
		key = fmt.Appendf(key, " %s=%q", g.name, g.value)
	}
	return fmt.Sprintf("0x%.8x", sha256.Sum256(key))
}
