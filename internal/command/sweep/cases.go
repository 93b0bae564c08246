package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Variable is a name that takes several values in turn.
type Variable struct {
	Name   string
	Values []string
}

// Variables holds those of a sweep, in the order in which they were given.
type Variables []Variable

// isName reports whether a text is made of letters, digits, _ and the other characters given.
func isName(text, others string) bool {
	return text != "" && !strings.ContainsFunc(text, func(char rune) bool {
		return !unicode.In(char, unicode.L, unicode.N) && !strings.ContainsRune("_"+others, char)
	})
}

// Add reads NAME:V1,V2. A name that is there already gains the values.
func (all *Variables) Add(text string) error {
	name, list, _ := strings.Cut(text, ":")
	switch {
	case !isName(name, "") || unicode.IsDigit(rune(name[0])) || list == "":
		return errors.New("expected a name, a colon and values, as in k:1,2,4")
	case braced(name) == Placeholder || name == programColumn:
		return fmt.Errorf("%s has a meaning already; choose another name", braced(name))
	}
	values, err := splitValues(list)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(*all, func(v Variable) bool { return v.Name == name })
	if at < 0 {
		at, *all = len(*all), append(*all, Variable{Name: name})
	}
	v := &(*all)[at]
	for _, value := range values {
		if slices.Contains(v.Values, value) {
			return fmt.Errorf(`%s has the value %q twice; a comma inside a value is written \,`, name, value)
		}
		v.Values = append(v.Values, value)
	}
	return nil
}

// splitValues cuts a list at the commas that are neither in brackets nor after a backslash.
func splitValues(list string) (values []string, err error) {
	depth, start := 0, 0
	cut := func(end int) {
		values, start = append(values, strings.ReplaceAll(strings.TrimSpace(list[start:end]), `\,`, ",")), end+1
	}
	for n, char := range list {
		switch {
		case strings.ContainsRune("([{", char):
			depth++
		case strings.ContainsRune(")]}", char):
			depth = max(depth-1, 0)
		case char == ',' && depth == 0 && !strings.HasSuffix(list[:n], `\`):
			cut(n)
		}
	}
	if cut(len(list)); depth > 0 {
		return nil, fmt.Errorf("a bracket in %q is never closed", values[len(values)-1])
	}
	return values, nil
}

// Placeholder returns what stands for the variable's value in programs and flags.
func (v Variable) Placeholder() string { return braced(v.Name) }

func braced(name string) string { return "{" + name + "}" }

// Binding is a variable with one of its values.
type Binding struct{ Name, Value string }

// Case is one program under one value of each variable. A sweep runs every case on every item.
type Case struct {
	Program  string // its name, or "" if the programs have none
	Bindings []Binding
	// Fingerprint is the same for all rows of one program under the same settings.
	Fingerprint string
}

// mostCases bounds a sweep, since every case is checked before the first one runs.
const mostCases = 10_000

// Cases returns every combination. The programs change fastest, and then the last variable.
func Cases(programs Programs, variables Variables) (cases []Case, err error) {
	combinations := [][]Binding{nil}
	for _, v := range variables {
		if len(combinations)*len(v.Values)*len(programs) > mostCases {
			return nil, fmt.Errorf("the programs and the values make more than %d combinations", mostCases)
		}
		var longer [][]Binding
		for _, start := range combinations {
			for _, value := range v.Values {
				longer = append(longer, append(slices.Clone(start), Binding{v.Name, value}))
			}
		}
		combinations = longer
	}
	for _, bindings := range combinations {
		for _, p := range programs {
			cases = append(cases, Case{Program: p.Name, Bindings: bindings})
		}
	}
	return cases, nil
}

// Fill replaces {program} and each variable's placeholder.
func (c Case) Fill(text string) string {
	var pairs []string
	if c.Program != "" {
		pairs = append(pairs, braced(programColumn), c.Program)
	}
	for _, b := range c.Bindings {
		pairs = append(pairs, braced(b.Name), b.Value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// String names a case, as in "xor, k=2". That of a sweep with one unnamed program and no variable is empty.
func (c Case) String() string {
	var parts []string
	if c.Program != "" {
		parts = append(parts, c.Program)
	}
	for _, b := range c.Bindings {
		parts = append(parts, b.Name+"="+b.Value)
	}
	return strings.Join(parts, ", ")
}

// Distinction returns the name of a variable in which another case of the sweep differs, or else "program".
func (c Case) Distinction(other Case) string {
	for n, b := range c.Bindings {
		if b != other.Bindings[n] {
			return b.Name
		}
	}
	return programColumn
}

// Run is a row that is yet to be made.
type Run struct {
	Item
	Case int // its place among the sweep's
}

// Runs pairs each item with each of so many cases. An item's runs are together, so that they can share its data.
func Runs(items []Item, cases int) (runs []Run) {
	for _, item := range items {
		for n := range cases {
			runs = append(runs, Run{item, n})
		}
	}
	return runs
}
