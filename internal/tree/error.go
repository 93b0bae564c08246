// Package tree declares the type behind taco.ProgramError and notation.Error. Its import
// path is part of that type's identity, which releases keep; the rest is in internal/lang/tree.
package tree

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Error is a mistake at a place in a program's text.
type Error struct {
	Source  string
	Offset  int // in bytes
	Message string
}

// Error shows the message, then the line with a caret under the place.
func (e *Error) Error() string {
	const context = 60
	before := e.Source[strings.LastIndexByte(e.Source[:e.Offset], '\n')+1 : e.Offset]
	after, _, _ := strings.Cut(e.Source[e.Offset:], "\n")
	if runes := []rune(before); len(runes) > context {
		before = "…" + string(runes[len(runes)-context:])
	}
	if runes := []rune(after); len(runes) > context {
		after = string(runes[:context]) + "…"
	}
	line := strings.ReplaceAll(before+after, "\t", " ")
	return fmt.Sprintf("%s\n  %s\n  %s^", e.Message, line, strings.Repeat(" ", utf8.RuneCountInString(before)))
}
