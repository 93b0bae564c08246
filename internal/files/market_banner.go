package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file reads the head of a Matrix Market file: its banner and its size line.

const bannerExample = "%%MatrixMarket matrix coordinate real general"

// bannerStart finds a banner, which blank lines and comments may precede.
var bannerStart = regexp.MustCompile(`(?i)^(?:[\s\x{a0},;"]*[%#][^\r\n]*[\r\n])*?[\s\x{a0},;"]*%+ ?MatrixMarket`)

func isMarket(head []byte) bool { return bannerStart.Match(head) }

// fields maps each word for the values to the numbers in one, and to their type if they are integers.
var fields = map[string]struct {
	numbers int
	integer scalar.Type
}{
	"real": {1, 0}, "double": {1, 0}, "float": {1, 0}, "complex": {2, 0}, "pattern": {0, 0},
	"integer": {1, scalar.Int64}, "unsigned-integer": {1, scalar.Uint64},
}

// bannerWords lists what each word after %%MatrixMarket may be.
var bannerWords = [...][]string{
	{"matrix", "vector", "tensor"},
	{"coordinate", "array"},
	{"real", "double", "float", "integer", "unsigned-integer", "complex", "pattern"},
	{"general", string(symmetric), string(skew), string(hermitian)},
}

type banner struct {
	field    string
	array    bool
	symmetry symmetry
	guessed  bool // the file has none
}

func parseBanner(line string) (banner, error) {
	_, rest, _ := strings.Cut(strings.ToLower(line), "matrixmarket")
	words := strings.FieldsFunc(rest, isSeparator)
	for n, allowed := range bannerWords {
		if n >= len(words) || !slices.Contains(allowed, words[n]) {
			found := words[min(n, len(words)):min(n+1, len(words))]
			return banner{}, fmt.Errorf("expected one of %s in the banner, found %s", strings.Join(allowed, ", "), text.Quote(found...))
		}
	}
	b := banner{array: words[1] == "array", field: words[2]}
	if words[3] != "general" {
		b.symmetry = symmetry(words[3])
	}
	if b.array && b.field == "pattern" {
		return b, errors.New("an array lists values, so it cannot be a pattern")
	}
	return b, nil
}

// likeBanner matches a comment that was meant for a banner.
var likeBanner = regexp.MustCompile(`(?i)^%.*\b(matrix|vector|tensor)\W+(coordinate|array)\b`)

// readBanner reads up to the size line. Where there is no banner, the first lines stand in for it.
func readBanner(s *Source, lines *text.Reader) (b banner, n notes, err error) {
	seen := false
	notesFault := n.listen(lines, func(comment string) {
		switch {
		case seen:
		case isMarket([]byte(comment)):
			if b, err = parseBanner(comment); err != nil {
				err = lines.Errorf("%w", err)
			}
			seen = true
		case err == nil && likeBanner.MatchString(comment):
			err = lines.Errorf("expected a banner such as %q, found %s", bannerExample, text.Quote(comment))
		}
	})
	rows, _ := lines.Peek(2)
	if lines.OnComment = nil; seen || err != nil {
		return b, n, cmp.Or(err, notesFault())
	}
	if b, seen = guessBanner(rows); seen {
		s.warn("there is no banner, so the first line is taken for the size, and the matrix for a general one")
		return b, n, notesFault()
	}
	first, err := lines.Next()
	if err != nil && !errors.Is(err, io.EOF) {
		return b, n, err
	}
	return b, n, lines.Errorf("expected a banner such as %q before the data, found %s", bannerExample, text.Quote(first...))
}

// guessBanner describes a matrix by the widths of its size line and its first entry.
func guessBanner(rows [][]string) (b banner, ok bool) {
	if len(rows) == 0 || !text.IsNumber(rows[0][0]) {
		return b, false
	}
	b = banner{field: "real", guessed: true}
	switch entry := len(rows[len(rows)-1]); {
	case len(rows[0]) == 2 && entry == 1:
		b.array = true
	case entry == 2:
		b.field = "pattern"
	case entry == 1:
		return b, false
	}
	return b, true
}

// readSizes reads the size line. doubt is for errors that would follow if that were an entry.
func readSizes(lines *text.Reader, b banner) (sizes []int64, doubt string, err error) {
	what := map[bool]string{false: "the extents and the count of entries", true: "the extents"}[b.array]
	rows, _ := lines.Peek(2)
	if len(rows) == 0 || slices.ContainsFunc(rows[0], func(field string) bool { return !text.IsNumber(field) }) {
		_, err = wholeNumbers(lines, -1, "the size line, with "+what)
		return nil, "", cmp.Or(err, lines.Errorf("expected the size line, with %s", what))
	}
	_, _ = lines.Next() // Peek has read it
	sizes, whole := text.Wholes(rows[0])
	entry := len(rows[len(rows)-1])
	alike := len(rows[0]) == entry
	// A matrix's entry is as wide as its size line only if the value is one number.
	impossible := !b.array && len(rows) > 1 && entry != 3 && (b.guessed || entry == 2+fields[b.field].numbers)
	switch {
	case alike && (!whole && !strings.HasPrefix(rows[0][0], "-") || impossible):
		return nil, "", lines.Errorf("the size line is missing: expected %s, found what looks like an entry, %s", what, text.Quote(rows[0]...))
	case !whole || b.guessed && !b.array && len(sizes) != 3:
		return nil, "", lines.Errorf("expected %s, found %s", what, text.Quote(rows[0]...))
	case alike && len(rows) > 1:
		doubt = fmt.Sprintf("; if line %d is an entry, the size line is missing", lines.LineNumber())
	}
	return sizes, doubt, nil
}
