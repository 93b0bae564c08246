package codegen

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/taco-go/taco/internal/lang/scalar"
)

const keywords = `alignas alignof asm auto bool break case char complex const constexpr continue default do double else
enum errno extern false float for goto i386 if imaginary inline int linux long math_errhandling nullptr register restrict
return short signed sizeof static static_assert stderr stdin stdout struct switch thread_local true typedef typeof union
unix unsigned void volatile while I`

// reserved holds the keywords, the macros in lower case, and the library functions
// that the code may call.
var reserved = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(keywords) {
		words[word] = true
	}
	for _, op := range scalar.Builtins() {
		for _, t := range scalar.Types() {
			if !op.Selects() && op.Defined(t.Kind()) {
				words[op.Spell(t).Function] = true
			}
		}
	}
	return words
})

// The names that may be a macro or a type of the C library, and those that belong to
// the implementation or to the file's helpers whatever their endings.
var (
	mayCollide = regexp.MustCompile(`^([A-Z][A-Z0-9]*_[A-Z0-9_]*[A-Z0-9]|[A-Z]{3}[A-Z0-9]*|M_[A-Z0-9_]+[fl][0-9x]*|[LP]_(tmp|cterm|cuser)[a-z]*|(u?int[0-9]+|uintptr|size)_t)$`)
	notOurs    = regexp.MustCompile(`^([0-9_]|taco_)`)
)

var greek = strings.Fields(`alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho
varsigma sigma tau upsilon phi chi psi omega`)

// identifier makes a user's name safe in C.
func identifier(name string) string {
	var spelt strings.Builder
	for _, r := range name {
		switch {
		case r == '_', '0' <= r && r <= '9', 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z':
			spelt.WriteRune(r)
		case 'α' <= r && r <= 'ω':
			spelt.WriteString(greek[r-'α'])
		default:
			fmt.Fprintf(&spelt, "u%04x", r)
		}
	}
	switch name = spelt.String(); {
	case notOurs.MatchString(name):
		return "my_" + name
	case reserved()[name], mayCollide.MatchString(name):
		return name + "_"
	}
	return name
}

// unused returns name, with a number added if it is taken.
func unused(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = fmt.Sprint(name, "_", n)
	}
	return candidate
}
