package notation

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/taco-go/taco/internal/lang/tree"
)

// This file tells loops from the tensors that have their names. Braces are also TACO's
// brackets, as in A_{i,j}, but only those of a block hold an assignment. So repeat and while are
// keywords just where such braces follow them, and the grammar gets marks in place of all four.

// The marks. No program may hold them itself.
const (
	markOpen byte = iota + 1
	markShut
	markRepeat
	markWhile
)

var (
	keyword   = regexp.MustCompile(`^\s*(repeat|while)(?:[^\pL\pN_]|$)`)
	assigning = regexp.MustCompile(`(?:^|[^=<>!])=(?:[^=]|$)`)
	keywords  = map[string]byte{"repeat": markRepeat, "while": markWhile}
	unmarked  = strings.NewReplacer(string(markOpen), ";", string(markShut), "}", string(markRepeat), "=", string(markWhile), "=")
)

// markBlocks puts the marks into a text that has no comments.
func markBlocks(source string, text []byte) error {
	var open []int
	for offset, c := range text {
		switch {
		case c <= markWhile:
			text[offset] = '$'
		case c == '{':
			open = append(open, offset)
		case c == '}' && len(open) > 0:
			if begin := open[len(open)-1]; assigning.Match(text[begin:offset]) {
				text[begin], text[offset] = markOpen, markShut
			}
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 && assigning.Match(text[open[0]:]) && keyword.Match(text[headingOf(text, open[0]):]) {
		return tree.Errorf(source, open[0], "this { is never closed")
	}
	return nil
}

// headingOf returns where the line or the statement starts that holds an offset.
func headingOf(text []byte, offset int) int {
	return bytes.LastIndexAny(text[:offset], ";\n"+string([]byte{markOpen, markShut})) + 1
}

// markKeyword marks the word at the start of a block's heading.
func markKeyword(source string, text []byte, heading, brace int) error {
	match := keyword.FindSubmatchIndex(text[heading:brace])
	if match == nil {
		return tree.Errorf(source, brace, "a block must follow repeat N or while CONDITION, on the same line")
	}
	word := text[heading+match[2] : heading+match[3]]
	copy(word, append([]byte{keywords[string(word)]}, "     "...))
	return nil
}
