package userop

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/taco-go/taco/internal/lang/tree"
)

// The limits on one source, and on a function in it.
const (
	maxBytes      = 64 << 10
	maxTokens     = 4096
	maxNesting    = 64
	maxParameters = 16
)

// source is the text that a user gave.
type source string

func (s source) errorf(offset int, format string, args ...any) error {
	offset = min(max(offset, 0), len(s))
	message := fmt.Sprintf(format, args...)
	if strings.Contains(strings.TrimSpace(string(s)), "\n") {
		message = fmt.Sprintf("line %d: %s", 1+strings.Count(string(s[:offset]), "\n"), message)
	}
	return tree.Errorf(string(s), offset, "%s", message)
}

// lexeme matches white space or a comment, in its one group, or else a token. Of C's
// tokens of several characters, it tells apart only those that the scan cares for.
var lexeme = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:([\s\v\x{feff}]+|//[^\n]*|/\*.*?\*/)|\.?\d(?:[eEpP][-+]|[\w.])*|\w+|/\*|--|->|<:|<%|%:|%>|:>|\?\?|.)`)
})

const (
	noPointers = "pointers"
	noArrays   = "arrays"
)

// outside lists what an operator may not use, each with the tokens that give it away.
var outside = sync.OnceValue(func() map[string]string {
	features := map[string]string{}
	for feature, tokens := range map[string]string{
		"the preprocessor; math.h, stdint.h and stdbool.h need no #include": `# %: \`,
		noPointers:                        "-> restrict",
		noArrays:                          "[ ] <: :>",
		"strings or characters":           `" '`,
		"structs, unions or enums":        "struct union enum .",
		"complex numbers":                 "_Complex _Imaginary",
		"goto; write it with loops":       "goto",
		"digraphs or trigraphs":           "<% %> ??",
		"types of its own":                "typedef typeof",
		"anything defined somewhere else": "extern",
	} {
		for token := range strings.FieldsSeq(tokens) {
			features[token] = feature
		}
	}
	for word := range strings.FieldsSeq("asm auto sizeof volatile") {
		features[word] = word
	}
	return features
})

// scan enforces the limits, since the parser's stack cannot overflow gracefully, and
// refuses every token that no operator needs. It returns the text on one line, with
// comments blanked, so that a column is an offset.
func scan(s source) (string, error) {
	if len(s) > maxBytes {
		return "", s.errorf(maxBytes, "the source of an operator is longer than %d KiB", maxBytes>>10)
	}
	scanned := []byte(strings.Repeat(" ", len(s)))
	var open brackets
	previous, tokens := "", 0
	for offset, rest := 0, string(s); rest != ""; offset = len(s) - len(rest) {
		match := lexeme().FindStringSubmatch(rest)
		token := match[0]
		if rest = rest[len(token):]; match[1] != "" {
			continue
		}
		if tokens++; tokens > maxTokens {
			return "", s.errorf(offset, "the source of an operator has more than %d tokens", maxTokens)
		}
		if complaint := objection(previous, token) + open.follow(token, offset); complaint != "" {
			return "", s.errorf(offset, "%s", complaint)
		}
		copy(scanned[offset:], token)
		previous = token
	}
	if len(open) > 0 {
		last := open[len(open)-1]
		return "", s.errorf(last.offset, "syntax error: this %s is never closed", last.token)
	}
	return string(scanned), nil
}

// objection says what is wrong with a token, if anything is.
func objection(previous, token string) string {
	switch first := token[0]; {
	case outside()[token] != "":
		return mayNotUse(outside()[token])
	case token == "*" && (isTypeWord(previous) || previous == "const"):
		return mayNotUse(noPointers)
	case token == "/*":
		return "syntax error: this comment is never closed"
	case first == '_' && len(token) > 1 && token != "_Bool" && (token[1] == '_' || 'A' <= token[1] && token[1] <= 'Z'):
		return mayNotUse(token + ", since C reserves such names")
	case first < ' ' || first > '~' || strings.ContainsAny(token, "$@`"):
		return fmt.Sprintf("syntax error: unexpected %q", token)
	}
	return ""
}

func mayNotUse(feature string) string { return "an operator may not use " + feature }

// brackets is a stack of the brackets that are open.
type brackets []struct {
	token  string
	offset int
}

// follow takes note of a token, and says what is wrong with it as a bracket, if anything is.
func (b *brackets) follow(token string, offset int) string {
	switch depth := len(*b); token {
	case "(", "{":
		if *b = append(*b, brackets{{token, offset}}...); depth == maxNesting {
			return fmt.Sprintf("brackets are nested more than %d deep", maxNesting)
		}
	case ")", "}":
		if depth == 0 || ((*b)[depth-1].token == "(") != (token == ")") {
			return "syntax error: unexpected " + token
		}
		*b = (*b)[:depth-1]
	}
	return ""
}
