package notation

import (
	"strings"
	"unicode/utf8"

	"github.com/taco-go/taco/internal/lang/tree"
)

// The limits on a program's text.
const (
	maxBytes     = 64 << 10
	maxNesting   = 64
	maxOperators = 512 // operators and brackets in one statement
)

// continuers are the characters after which a statement goes on past a line's end.
const continuers = "+-*/<>=!&|,"

// scan enforces the limits. It returns the text with comments blanked and with ';'
// for each line end that parts statements, so every offset stays as it was.
func scan(text string) (string, error) {
	if len(text) > maxBytes {
		return "", tree.Errorf(text, maxBytes, "the program is longer than %d KiB", maxBytes>>10)
	}
	if !utf8.ValidString(text) {
		valid := strings.ToValidUTF8(text, "\ufffd")
		return "", tree.Errorf(valid, strings.Index(valid, "\ufffd"), "the program is not valid UTF-8")
	}
	scanned := []byte(text)
	if mark := "\ufeff"; strings.HasPrefix(text, mark) {
		copy(scanned, strings.Repeat(" ", len(mark)))
	}
	inComment := false
	for offset, c := range scanned {
		if inComment = c != '\n' && (inComment || c == '#'); inComment {
			scanned[offset] = ' '
		}
	}
	if err := markBlocks(text, scanned); err != nil {
		return "", err
	}
	err := partStatements(text, scanned)
	return string(scanned), err
}

// partStatements turns line ends into ';' where they part statements, and marks the keyword of each block.
func partStatements(text string, scanned []byte) (err error) {
	depth, blocks, operators, start, last := 0, 0, 0, 0, byte(';')
	for offset, c := range scanned {
		switch {
		case c == '\n' && depth == 0 && strings.IndexByte(continuers+":", last) < 0, c == ';':
			c, operators, start = ';', 0, offset+1
		case c == markOpen:
			err = markKeyword(text, scanned, start, offset)
			blocks, operators, start = blocks+1, 0, offset+1
		case c == markShut:
			blocks, start = blocks-1, offset+1
		case strings.IndexByte("([{", c) >= 0:
			depth++
			operators++
		case strings.IndexByte(")]}", c) >= 0:
			depth = max(depth-1, 0)
		case c != ',' && strings.IndexByte(continuers, c) >= 0:
			operators++
		}
		if scanned[offset] = c; c > ' ' || c <= markShut {
			last = c
		}
		switch {
		case err != nil:
			return err
		case depth+blocks > maxNesting:
			return tree.Errorf(text, offset, "brackets are nested more than %d deep", maxNesting)
		case operators > maxOperators:
			return tree.Errorf(text, offset, "a statement has more than %d operators and brackets; split it", maxOperators)
		}
	}
	return nil
}
