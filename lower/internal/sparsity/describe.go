package sparsity

import (
	"strings"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
)

// Describe puts a support into words.
func Describe(s Support) string {
	s = s.Keeping(func(f Fact) bool { return f.Kind != Visited })
	switch {
	case s.IsAlways():
		return "every coordinate"
	case s.IsNever():
		return "nothing"
	}
	joined := func(word string) func(...string) string {
		return func(terms ...string) string { return "(" + strings.Join(terms, word) + ")" }
	}
	text := formula.Fold(s, func(f Fact) string {
		access := *f.Node
		access.Kind = tree.Access
		switch f.Kind {
		case Present:
			return access.String() + " is stored"
		case IsFalse:
			return f.Node.String() + " is false"
		}
		return f.Node.String() + " is true"
	}, joined(" and "), joined(" or "))
	if s.Connective != formula.Atomic {
		text = text[1 : len(text)-1]
	}
	return "only where " + text
}
