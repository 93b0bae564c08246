package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/tree"
)

// maxCommands keeps the loops that a schedule can make few.
const maxCommands = 64

// command is one call, such as split(i,i0,i1,32).
type command struct {
	text string
	name string
	args []string
}

// Parser reads an expression of the notation.
type Parser func(text string) (*tree.Node, error)

// Bind reads commands, and returns a schedule, or nil, for each of a program's
// statements. A command applies to every statement that has what it names. A bound
// is recorded on the program's variables, where extents are checked.
func Bind(program *tree.Program, text string, parse Parser) ([]*Schedule, error) {
	commands, err := parseCommands(text)
	if err != nil {
		return nil, err
	}
	builders := make([]*builder, len(program.Statements))
	for n, s := range program.Statements {
		builders[n] = newBuilder(s, parse)
	}
	for _, c := range commands {
		if err := apply(builders, c); err != nil {
			return nil, fmt.Errorf("%s: %w", c.text, err)
		}
	}
	schedules := make([]*Schedule, len(builders))
	for n, b := range builders {
		if len(b.Commands) > 0 {
			schedules[n] = b.finish()
		}
	}
	return schedules, nil
}

// absent is the error for a name that a statement lacks, which another may have.
type absent struct{ error }

func apply(builders []*builder, c command) error {
	row, ok := commands[c.name]
	if !ok {
		known := slices.Sorted(maps.Keys(commands))
		return fmt.Errorf("there is no such scheduling command; the commands are %s%s", strings.Join(known, ", "), suggest.Hint(c.name, known))
	}
	if len(c.args) < row.least || len(c.args) > row.most {
		return fmt.Errorf("expected %s(%s)", c.name, row.usage)
	}
	var lacking error
	applied := false
	for _, b := range builders {
		switch err := row.apply(b, c); err.(type) { //nolint:errorlint // absent is never wrapped
		case nil:
			b.Commands, applied = append(b.Commands, c.text), true
		case absent:
			if lacking == nil || len(b.loops) > 0 { // a statement with loops has more to suggest
				lacking = err
			}
		default:
			return err
		}
	}
	if applied {
		return nil
	}
	return lacking
}

func parseCommands(text string) ([]command, error) {
	calls, err := splitList(text)
	if err != nil {
		return nil, fmt.Errorf("the schedule %.80q: %w", text, err)
	}
	var parsed []command
	for _, call := range calls {
		if call == "" {
			continue
		}
		name, rest, opens := strings.Cut(call, "(")
		inside, closes := strings.CutSuffix(rest, ")")
		args, err := splitList(inside)
		if !opens || !closes || err != nil {
			return nil, fmt.Errorf("%.80q is no scheduling command; one looks like split(i,i0,i1,32)", call)
		}
		parsed = append(parsed, command{call, strings.TrimSpace(name), args})
	}
	if len(parsed) > maxCommands {
		return nil, fmt.Errorf("a schedule has at most %d commands", maxCommands)
	}
	return parsed, nil
}

// splitList cuts text at the commas and semicolons outside any bracket.
func splitList(text string) ([]string, error) {
	var items []string
	depth, start := 0, 0
	for at, r := range text + "," {
		switch r {
		case '(', '{', '[':
			depth++
		case ')', '}', ']':
			depth--
		case ',', ';':
			if depth == 0 {
				items, start = append(items, strings.Join(strings.Fields(text[start:at]), " ")), at+1
			}
		}
		if depth < 0 {
			break
		}
	}
	if depth != 0 {
		return nil, fmt.Errorf("its brackets do not match")
	}
	return items, nil
}

// names reads a name, or a list of them in braces.
func names(text string) []string {
	list, _ := splitList(strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}")) // what is malformed is no index's name
	return list
}

func isName(text string) bool {
	return text != "" && !unicode.IsDigit([]rune(text)[0]) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func number(text string, least, most int64) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q must be a whole number from %d to %d", text, least, most)
	}
	return n, nil
}

// keyword checks that text is one of the allowed words.
func keyword(text string, allowed ...string) error {
	if slices.Contains(allowed, text) {
		return nil
	}
	return fmt.Errorf("%q must be one of %s%s", text, strings.Join(allowed, ", "), suggest.Hint(text, allowed))
}
