package sweep

import (
	"errors"
	"fmt"
	"os"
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

// cutName splits NAME:TEXT. A name may be part of a file's, and no program starts with one and a colon.
func cutName(line string) (name, text string, ok bool) {
	name, text, ok = strings.Cut(line, ":")
	name = strings.TrimRight(name, " \t")
	return name, text, ok && isName(name, ".+-") && !strings.ContainsAny(name[:1], ".+-")
}

// Add reads NAME:TEXT, NAME:@FILE with the text in a file, or @FILE with a list of named programs.
func (all *Programs) Add(value string) error {
	if path, ok := strings.CutPrefix(value, "@"); ok {
		list, err := readText(path)
		if err != nil {
			return err
		}
		return all.addList(path, list)
	}
	name, text, ok := cutName(value)
	if !ok {
		return errors.New("expected a name, a colon and a program, as in 'sum:s = A(i,j)', or @FILE")
	}
	if path, ok := strings.CutPrefix(text, "@"); ok {
		var err error
		if text, err = readText(path); err != nil {
			return err
		}
	}
	return all.add(name, text)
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
		switch name, text, named := cutName(line); {
		case named:
			entries = append(entries, struct{ name, text string }{name, text})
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
