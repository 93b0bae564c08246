package codegen

import "strings"

const lineWidth = 100

// wrapped lays out a list in brackets after head, on as few lines as it fits.
func wrapped(head string, items []string) string {
	if len(items) == 0 {
		return head + "(void)"
	}
	if text := head + "(" + strings.Join(items, ", ") + ")"; len(text) < lineWidth {
		return text
	}
	lines := []string{head + "("}
	for n, item := range items {
		if n == 0 || len(lines[len(lines)-1])+len(item)+2 > lineWidth {
			lines = append(lines, "   ")
		}
		lines[len(lines)-1] += " " + item + ","
	}
	return strings.TrimSuffix(strings.Join(lines, "\n"), ",") + ")"
}

// folded breaks a long statement after commas and operators, in as few brackets as it can.
func folded(line string) string {
	code := strings.TrimLeft(line, " ")
	if strings.HasPrefix(code, "#") || strings.Contains(code, "//") {
		return line
	}
	margin := line[:len(line)-len(code)] + "    "
	var done strings.Builder
	for len(line) > lineWidth {
		at := bestBreak(line, len(margin))
		if at < 0 {
			break
		}
		done.WriteString(line[:at] + "\n")
		line = margin + line[at+1:]
	}
	return done.String() + line
}

// bestBreak returns the place of the space at which to break a line, or -1. It is the
// last of those that fit and part the loosest operators, unless that leaves a stub.
func bestBreak(line string, margin int) int {
	const perBracket, stub = primary + 1, 24
	best, loosest, depth := -1, 0, 0
	for at := margin; at < len(line) && (at <= lineWidth || best < 0); at++ {
		switch line[at] {
		case '(', '[', '{':
			depth += perBracket
		case ')', ']', '}':
			depth -= perBracket
		case ' ':
			word := line[strings.LastIndexByte(line[:at], ' ')+1 : at]
			precedence, breaks := precedences[word]
			breaks = breaks && line[at+1] != ')' || word == "?" || word == ":" || strings.HasSuffix(word, ",") || strings.HasSuffix(word, ";")
			if breaks && at > margin+stub && (best < 0 || depth+precedence <= loosest) {
				best, loosest = at, depth+precedence
			}
		}
	}
	return best
}

// commented turns text into line comments. A line must not end in a backslash or
// its trigraph, which would swallow the next.
func commented(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.NewReplacer("\\", "/", "??/", "?/", "\r", " ").Replace(line)
		out.WriteString(strings.TrimRight("// "+line, " \n") + "\n")
	}
	return out.String()
}
