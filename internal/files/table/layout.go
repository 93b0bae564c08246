package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// The names that a written table gives its columns, and that mark them in one that is read.
var (
	indexNames     = []string{"i", "j", "k", "l", "m", "n", "o", "p"}
	realColumns    = []string{"value"}
	complexColumns = []string{"real", "imag"}
)

// layout says which columns hold what.
type layout struct {
	names    []string // empty where a column has none
	index    []int    // the levels of a data frame's index, which hold no values unless they are chosen to
	reals    []int    // the columns that are known to hold other numbers than indices
	modes    []int
	values   []int // none if rows are counted
	labelled map[int]bool
}

func (l layout) name(column int) string {
	if l.names[column] == "" {
		return strconv.Itoa(column + 1)
	}
	return l.names[column]
}

func (l layout) inIndex(column int) bool { return slices.Contains(l.index, column) }

// choose applies the options to a table's columns. Where they say nothing, it considers only those in usable.
func (l layout) choose(usable []int, o Options) (_ layout, err error) {
	l.labelled = map[int]bool{}
	if l.values, err = l.findAll(o.Value); err != nil {
		return l, err
	}
	if l.modes, err = l.findAll(o.Modes); err != nil {
		return l, err
	}
	if o.Modes == nil && !l.chooseLeading(usable, o) {
		if o.Value == nil {
			l.values = l.usualValues(usable, o)
		}
		l.modes = l.usualModes(usable, o)
	}
	labelled, err := l.findAll(o.Labelled)
	for _, column := range labelled {
		if l.labelled[column] = true; !slices.Contains(l.modes, column) {
			return l, fmt.Errorf("column %s is to have labels, but it is not a mode", l.name(column))
		}
	}
	switch {
	case len(l.modes) > storage.MaxOrder:
		return l, fmt.Errorf("%d columns are more than the %d modes that a tensor may have; choose some with taco-go convert -modes", len(l.modes), storage.MaxOrder)
	case len(l.values) > 2:
		return l, errors.New("a value is one column, or two if it is complex")
	}
	return l, err
}

// chooseLeading takes the first columns for the modes, where a table has more than the caller has
// use for, and either the values' column is chosen or the header is that of a graph's edges with attributes.
func (l *layout) chooseLeading(usable []int, o Options) bool {
	if o.Order == nil || len(usable) <= *o.Order+max(len(l.values), 1) || l.index != nil {
		return false
	}
	modes, values := usable[:*o.Order], l.values
	if values == nil {
		if len(modes) != 2 || !NamesEdge([]string{l.names[modes[0]], l.names[modes[1]]}) {
			return false
		}
		values = usable[2:3]
		for _, names := range [][]string{{"weight"}, realColumns, complexColumns} {
			if columns, err := l.findAll(names); err == nil {
				values = columns
			}
		}
	}
	if slices.ContainsFunc(values, func(column int) bool { return slices.Contains(modes, column) }) {
		return false
	}
	if l.modes, l.values = modes, values; o.Value == nil && len(usable) > len(modes)+len(values) {
		o.warnf("the values are those of column %s, and the edges' other columns are left out; taco-go convert -modes and -value choose others, as does -value=NAME:COLUMN beside a program", l.name(values[0]))
	}
	return true
}

func (l layout) usualValues(usable []int, o Options) []int {
	for _, names := range [][]string{complexColumns, realColumns} {
		if columns, err := l.findAll(names); err == nil && !l.inIndex(columns[0]) {
			return columns
		}
	}
	if l.countsRows(usable, o) || len(usable) > 0 && l.inIndex(usable[len(usable)-1]) {
		return nil // a list of coordinates, such as a graph's edges
	}
	return usable[max(len(usable)-1, 0):]
}

// countsRows reports whether every column is needed for a mode.
func (l layout) countsRows(usable []int, o Options) bool {
	if o.Order != nil {
		return *o.Order == len(usable) && len(usable) > 1
	}
	return len(usable) > 1 && len(usable) == len(o.Nodes) || len(usable) == 2 &&
		(o.Nodes != nil || NamesEdge([]string{l.names[usable[0]], l.names[usable[1]]}) && !slices.Contains(l.reals, usable[1]))
}

// edgeEnds matches the names that lists of edges give their first two columns.
var edgeEnds = regexp.MustCompile(`(?i)^((source|src|from)(node)?(id)?,(target|tgt|dst|dest|destination|to)(node)?(id)?|(node|vertex|id)1,(node|vertex|id)2)$`)

// NamesEdge reports whether a header starts with the names of an edge's ends, such as source and target.
func NamesEdge(names []string) bool {
	return len(names) >= 2 && edgeEnds.MatchString(strings.NewReplacer("_", "", " ", "").Replace(names[0]+","+names[1]))
}

// usualModes returns the columns other than the values. If their names are those of
// the modes in some convention, they are found by name, and any others are left out.
func (l layout) usualModes(usable []int, o Options) []int {
	others := slices.DeleteFunc(slices.Clone(usable), func(column int) bool { return slices.Contains(l.values, column) })
	for _, convention := range [][]string{indexNames, {"row", "col"}, {"row", "column"}} {
		var named []int
		for _, name := range convention {
			column, err := l.find(name)
			if err != nil || !slices.Contains(others, column) {
				break
			}
			named = append(named, column)
		}
		rest := slices.DeleteFunc(slices.Clone(others), func(column int) bool { return slices.Contains(named, column) })
		// A column among the keys is one more mode; one that trails the values is a remark.
		// So is an index, which is stored last, unless the named modes lie in it too or the caller needs it.
		indexed := slices.ContainsFunc(named, l.inIndex) || o.Order != nil && *o.Order == len(others)
		isMode := func(column int) bool {
			return len(l.values) == 0 || column < l.values[0] || indexed && l.inIndex(column)
		}
		if len(named) < 2 || slices.ContainsFunc(rest, isMode) {
			continue
		}
		if len(rest) > 0 {
			o.warnf("the columns from %s on are left out; taco-go convert -modes chooses others", l.name(rest[0]))
		}
		return named
	}
	return others
}

func (l layout) findAll(wanted []string) ([]int, error) {
	var columns []int
	for _, name := range wanted {
		column, err := l.find(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// find looks for a name as it is spelt, then in any case, then as a column's number.
func (l layout) find(name string) (int, error) {
	for _, same := range []func(string) bool{
		func(other string) bool { return other == name },
		func(other string) bool { return strings.EqualFold(other, name) },
	} {
		column := slices.IndexFunc(l.names, same)
		if column >= 0 && slices.ContainsFunc(l.names[column+1:], same) {
			return 0, fmt.Errorf("two columns are named %s; give the number of one", name)
		}
		if column >= 0 {
			return column, nil
		}
	}
	number, err := strconv.Atoi(name)
	switch {
	case err != nil:
		return 0, fmt.Errorf("no column is named %s among %.200q%s", name, strings.Join(l.names, ", "), suggest.Hint(name, l.names))
	case number < 1 || number > len(l.names):
		return 0, fmt.Errorf("there is no column %d: they are numbered from 1 to %d", number, len(l.names))
	}
	return number - 1, nil
}

// valueType returns the tensor's type, given that of the file's numbers.
func (l layout) valueType(numbers scalar.Type) scalar.Type {
	return []scalar.Type{scalar.Int64, numbers, scalar.Promote(numbers, scalar.Complex64)}[len(l.values)]
}
