package notation

import (
	"cmp"
	"regexp"
	"strings"
)

const threeStops = "any number of indices is written with three full stops, as in A(...,k)"

// habits holds what people bring from other languages, each with the notation's own way.
var habits = map[string]string{
	"^":   "a power is written **, and exclusive or is bitwise_xor(a, b)",
	"%":   "a remainder is written mod(a, b)",
	"@":   "a product of matrices is written with its indices, as in A(i,k) * B(k,j)",
	"&":   "write && or bitwise_and(a, b), and assign with all= or bitwise_and=",
	"|":   "write || or bitwise_or(a, b), and assign with any= or bitwise_or=",
	"~":   "write ! or invert(a)",
	"and": "write &&",
	"or":  "write ||",
	"?":   "a choice is written where(condition, a, b)",
	"if":  "a choice is written where(condition, a, b)",
	":":   "a whole mode is an index, and a part of one is a window, as in A(i,j[2:7])",
	"…":   threeStops,
	"..":  threeStops,
	"'":   "a transpose swaps the indices, as in A(j,i)",
}

var nextWord = regexp.MustCompile(`^(?s:[-*/]=|\.\.\.?|[\pL\pN_]{1,40}|.)`)

// complaint says what is wrong at an offset in the user's terms, not the grammar's.
func complaint(text string, offset int) string {
	before := strings.TrimSpace(text[:offset])
	statement := before[strings.LastIndexByte(before, ';')+1:]
	found := nextWord.FindString(strings.TrimSpace(text[offset:]))
	if found == "" || found == ";" {
		return "the statement ends too soon; " + expected(statement, found)
	}
	return "unexpected " + found + "; " + cmp.Or(habits[found], expected(statement, found))
}

// expected says what could have followed the start of a statement.
func expected(statement, found string) string {
	switch open := strings.Count(statement, "(") > strings.Count(statement, ")"); {
	case statement != "" && strings.ContainsAny(statement[len(statement)-1:], continuers+"(["):
		return "an operand should come here"
	case open:
		return "an operator, a comma or ) should come here"
	case found == ")":
		return "no bracket is open"
	case !strings.Contains(statement, "="):
		return "a statement looks like y(i) = A(i,j) * x(j)"
	}
	return "an operator should come here"
}
