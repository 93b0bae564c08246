package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
)

// flag is one row of a command's table of flags. Package flag does not serve, since
// TACO's flags come in any position, and some have a value that may be left out.
type flag struct {
	name  string
	value string // how the help shows it: "" for none, and in brackets if it is optional
	help  string
	set   func(value string) error
}

// parseFlags applies the flags among args, and returns the other arguments.
func parseFlags(table []flag, args []string) (rest []string, err error) {
	for n := 0; n < len(args); n++ {
		arg := args[n]
		if arg == "--" {
			return append(rest, args[n+1:]...), nil
		}
		if !strings.HasPrefix(arg, "-") || arg == "-" || strings.HasPrefix(arg, "-.") { // -.mtx is a stream in that format
			rest = append(rest, arg)
			continue
		}
		name, value, given := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		if name == "h" {
			name = "help"
		}
		at := slices.IndexFunc(table, func(f flag) bool { return f.name == name })
		if at < 0 {
			return nil, unknownFlag(table, name)
		}
		switch f := table[at]; {
		case given && f.value == "":
			return nil, misusef("-%s takes no value", name)
		case !given && f.value != "" && f.value[0] != '[':
			if n++; n == len(args) {
				return nil, misusef("-%s needs a value, as in -%[1]s=%s", name, f.value)
			}
			value = args[n]
		}
		err := table[at].set(value)
		if _, ok := errors.AsType[malformed](err); ok {
			err = fmt.Errorf("%w, as in -%s=%s", err, name, table[at].value)
		}
		if err != nil {
			return nil, misusef("%.80s: %w", arg, err)
		}
	}
	return rest, nil
}

func unknownFlag(table []flag, name string) error {
	var names []string
	for _, f := range table {
		names = append(names, "-"+f.name)
	}
	if hint := suggest.Hint("-"+name, names); hint != "" {
		return misusef("there is no flag -%.40s%s", name, hint)
	}
	return misusef("there is no flag -%.40s; -help lists them", name)
}

// usage lays out a table of flags under a heading.
func usage(heading string, table []flag) string {
	var text strings.Builder
	text.WriteString(heading + "\n\nFlags, in any position, with one dash or two:\n")
	for _, f := range table {
		spelt := "-" + f.name
		switch {
		case strings.HasPrefix(f.value, "["):
			spelt += "[=" + f.value[1:]
		case f.value != "":
			spelt += "=" + f.value
		}
		fmt.Fprintf(&text, "  %-25s %s\n", spelt, strings.ReplaceAll(f.help, "\n", "\n"+strings.Repeat(" ", 28)))
	}
	return text.String()
}

// The setters for the usual kinds of value.

func setTrue(field *bool) func(string) error {
	return func(string) error { *field = true; return nil }
}

func setParsed[T any](field *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

func setChoice[T any](field *T, choices map[string]T) func(string) error {
	return func(text string) error {
		choice, ok := choices[text]
		if *field = choice; !ok {
			return fmt.Errorf("expected one of %s", strings.TrimPrefix(strings.Join(keys(choices), ", "), ", "))
		}
		return nil
	}
}

// parseOptional reads a switch that may also be left unset. No text means true.
func parseOptional(text string) (on *bool, err error) {
	err = setChoice(&on, map[string]*bool{"": new(true), "true": new(true), "false": new(false)})(text)
	return on, err
}

func setString(field *string) func(string) error { return setParsed(field, nonEmpty) }

func addParsed(field *[]string, parse func(string) (string, error)) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		*field = append(*field, value)
		return err
	}
}

// addNames takes some of the known names, with commas between them, or "all".
func addNames(field *[]string, kind string, known []string) func(string) error {
	return func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			switch name = strings.TrimSpace(name); {
			case name == "all":
				*field = append(*field, known...)
			case slices.Contains(known, name):
				*field = append(*field, name)
			default:
				return fmt.Errorf("there is no %s %.40q among %s%s", kind, name, strings.Join(known, ", "), suggest.Hint(name, append(known, "all")))
			}
		}
		return nil
	}
}

func setCount(field *int, least int) func(string) error {
	return func(value string) (err error) {
		if *field, err = strconv.Atoi(value); err != nil || *field < least || *field > 1<<30 {
			return fmt.Errorf("expected a whole number of at least %d", least)
		}
		return nil
	}
}

// setNamed takes NAME:VALUE.
func setNamed[T any](field *map[string]T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		name, value, ok := strings.Cut(text, ":")
		if !ok || name == "" {
			return malformed("expected a name, a colon and a value")
		}
		if *field == nil {
			*field = map[string]T{}
		}
		(*field)[name], err = parse(value)
		return err
	}
}

func verbatim(text string) (string, error) { return text, nil }

// nonEmpty keeps a script's unset variable from passing for a flag that was left out.
func nonEmpty(text string) (string, error) {
	if text == "" {
		return "", malformed("expected a value")
	}
	return text, nil
}

// malformed is a setter's error that is best explained by the form which the help shows.
type malformed string

func (m malformed) Error() string { return string(m) }
