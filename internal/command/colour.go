package command

import (
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"
)

// descriptor is a writer that may be a terminal.
type descriptor interface{ Fd() uintptr }

func wantsColour(out io.Writer) bool {
	file, ok := out.(descriptor)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// cToken has a group for each of tokenColours.
var cToken = regexp.MustCompile(`(//.*)|((?m:^ *#\w+)|\b(?:break|const|continue|else|enum|extern|for|if|inline|restrict|return|sizeof|static|struct|typedef|union|while)\b)|` +
	`\b(bool|char|complex|double|float|int|void|u?int\d+_t|size_t)\b|("[^"\n]*"|\b\d[\w.]*)`)

// tokenColours holds the terminal's codes for comments, keywords, types and constants.
var tokenColours = []string{"90", "35", "34", "32"}

// coloured highlights C for a terminal.
func coloured(c string) string {
	var text strings.Builder
	done := 0
	for _, match := range cToken.FindAllStringSubmatchIndex(c, -1) {
		for group, colour := range tokenColours {
			if match[2*group+2] >= 0 {
				text.WriteString(c[done:match[0]] + "\x1b[" + colour + "m" + c[match[0]:match[1]] + "\x1b[0m")
			}
		}
		done = match[1]
	}
	return text.String() + c[done:]
}
