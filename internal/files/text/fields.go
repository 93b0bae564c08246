package text

import (
	"fmt"
	"strings"
	"unicode"
)

// plain undoes what word processors do to a line, and drops marks that cannot be seen.
func plain(r rune) rune {
	switch {
	case r == '\ufeff' || r == '\u200b' || r == '\x1a':
		return -1
	case r == '\u2212':
		return '-'
	case r != '\t' && unicode.IsSpace(r):
		return ' '
	}
	return r
}

// Fields splits a line at blanks, commas or semicolons, whichever it is laid out
// with. It drops quotes, a comment that starts with % or #, and empty fields at the end.
func Fields(line string) []string {
	line = withoutComment(strings.Map(plain, line))
	fields := split(line, delimiter(line))
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	// A spreadsheet may have held the whole line in one cell.
	if len(fields) == 1 && strings.ContainsAny(fields[0], " \t") && len(fields[0]) < len(line) {
		return split(fields[0], delimiter(fields[0]))
	}
	return fields
}

func withoutComment(line string) string {
	for n, c := range []byte(line) {
		if (c == '#' || c == '%') && (n == 0 || strings.IndexByte(" \t,;\"", line[n-1]) >= 0) {
			return strings.TrimSpace(line[:n])
		}
	}
	return strings.TrimSpace(line)
}

// delimiter returns what parts a line's fields. Where blanks part any two, a comma
// is no delimiter: it lies within a number.
func delimiter(line string) byte {
	if strings.Contains(line, ";") {
		return ';'
	}
	if !strings.Contains(line, ",") {
		return ' '
	}
	for _, field := range split(strings.TrimRight(line, ", \t"), ',') {
		if strings.ContainsAny(field, " \t") && !strings.Contains(line, ", ") && !strings.HasSuffix(line, ",") {
			return ' '
		}
	}
	return ','
}

func split(line string, delimiter byte) (fields []string) {
	start, quoted := 0, false
	for n := 0; n <= len(line); n++ {
		if n < len(line) && line[n] == '"' {
			quoted = !quoted
		}
		if n == len(line) || !quoted && (line[n] == delimiter || delimiter == ' ' && line[n] == '\t') {
			if field := line[start:n]; field != "" || delimiter != ' ' {
				fields = append(fields, strings.Trim(field, " \t\""))
			}
			start = n + 1
		}
	}
	return fields
}

// Quote shows in an error what was found.
func Quote(fields ...string) string {
	const longest = 60
	switch found := strings.Join(fields, " "); {
	case found == "":
		return "nothing"
	case len(found) > longest:
		return fmt.Sprintf("%q…", found[:longest])
	default:
		return fmt.Sprintf("%q", found)
	}
}
