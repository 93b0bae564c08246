package sweep

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Program is a named program of a sweep. It has a text for each order of the swept tensor.
type Program struct {
	Name  string
	Texts []string
}

// Programs holds those of a sweep, in the order in which they were given.
type Programs []Program

// namedText matches NAME:TEXT. A name may be part of a file's, and no program starts with one and a colon.
var namedText = regexp.MustCompile(`(?s)^([\pL\pN_][\pL\pN_.+-]*)[ \t]*:(.*)$`)

// Add reads NAME:TEXT, NAME:@FILE with the text in a file, or @FILE with a list of named programs.
func (all *Programs) Add(value string) error {
	if path, ok := strings.CutPrefix(value, "@"); ok {
		list, err := readText(path)
		if err != nil {
			return err
		}
		return all.addList(path, list)
	}
	match := namedText.FindStringSubmatch(value)
	if match == nil {
		return errors.New("expected a name, a colon and a program, as in 'sum:s = A(i,j)', or @FILE")
	}
	if path, ok := strings.CutPrefix(match[2], "@"); ok {
		text, err := readText(path)
		if err != nil {
			return err
		}
		return all.add(match[1], text)
	}
	return all.add(match[1], match[2])
}

func (all *Programs) add(name, text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return fmt.Errorf("%s has no program", name)
	}
	at := slices.IndexFunc(*all, func(p Program) bool { return p.Name == name })
	if at < 0 {
		at, *all = len(*all), append(*all, Program{Name: name})
	}
	(*all)[at].Texts = append((*all)[at].Texts, text)
	return nil
}

// addList reads a file in which each program starts on a line NAME: TEXT, and goes on until the next such line.
func (all *Programs) addList(path, list string) error {
	var entries []struct{ name, text string }
	for n, line := range strings.Split(list, "\n") {
		bare := strings.TrimSpace(line)
		switch match := namedText.FindStringSubmatch(line); {
		case match != nil:
			entries = append(entries, struct{ name, text string }{match[1], match[2]})
		case bare == "" || bare[0] == '#':
		case entries == nil:
			return fmt.Errorf("%s:%d: expected a name, a colon and a program; -program=NAME:@%[1]s names a file that is one program", path, n+1)
		default:
			entries[len(entries)-1].text += "\n" + line
		}
	}
	if entries == nil {
		return fmt.Errorf("%s has no program", path)
	}
	for _, entry := range entries {
		if err := all.add(entry.name, entry.text); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// readText reads UTF-8, or UTF-16 after a byte order mark, with any system's line ends.
func readText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}
