// Package userop turns users' operators, which are C functions over scalars, into
// functions of the loop IR.
//
// A scan enforces the limits and refuses the words that lie outside the subset.
// Package cc then supplies the syntax, and nothing else: the types are worked out
// here, so that each of C's promotions and conversions becomes a cast in the IR.
// Every operation becomes a built-in that is defined for all values, so no data can
// crash an operator. The C that is compiled is printed from the IR, and a user's
// text never reaches the C compiler.
//
// What the planner asks of an operator is derived from its IR: its value on fills
// by the interpreter, its annihilators by partial evaluation, and its commutativity
// from its structure. The rest may be declared, and is tried on sample values.
package userop

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// Parse returns the operators that the sources define, by name. They may call one
// another, in any order. properties holds, by operator, a list of declarations such
// as "identity=0,commutative".
func Parse(sources []string, properties map[string]string) (map[string]*scalar.Op, error) {
	u := unit{functions: map[string]*function{}, properties: properties}
	var inOrder []*function
	for _, text := range sources {
		functions, err := parse(source(text))
		if err != nil {
			return nil, err
		}
		for _, f := range functions {
			if earlier := u.functions[f.name]; earlier == nil {
				u.functions[f.name], inOrder = f, append(inOrder, f)
			} else if earlier.source != f.source || earlier.offset != f.offset {
				return nil, f.source.errorf(f.offset, "%s is defined twice", f.name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if u.functions[name] == nil {
			return nil, fmt.Errorf("properties are declared for %s, but no operator has that name%s", name, suggest.Hint(name, u.names()))
		}
	}
	operators := map[string]*scalar.Op{}
	for _, f := range inOrder {
		op, err := u.operator(f)
		if err != nil {
			return nil, err
		}
		operators[f.name] = op
	}
	return operators, nil
}

// unit is all the functions of all the sources.
type unit struct {
	functions  map[string]*function
	properties map[string]string
}

func (u unit) names() []string { return slices.Sorted(maps.Keys(u.functions)) }

// operator translates f, unless an earlier call of it has.
func (u unit) operator(f *function) (*scalar.Op, error) {
	if f.op != nil {
		return f.op, nil
	}
	f.started = true
	code, err := translate(u, f)
	if err != nil {
		return nil, err
	}
	d := define(code)
	if err := d.declare(u.properties[f.name]); err != nil {
		return nil, err
	}
	f.op = d.op
	return f.op, nil
}
