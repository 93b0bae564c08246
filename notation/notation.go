// Package notation turns the text of a program into a checked program.
//
// Parsing goes in three steps. A scan enforces the limits of size and nesting,
// since a recursive parser cannot recover from a stack overflow. The grammar,
// written for participle, reads operators as a flat list. The checker then applies
// precedence, tells tensors from functions and indices from scalars, places
// implicit sums, and rewrites windows, diagonals and computed coordinates on the left into plain
// statements, so that later stages know only Result(indices) = expression. Before that, each ... is
// written out as indices, so a program that has one is checked anew for each set of orders.
//
// A Program holds no data, and knows no formats, types or extents.
package notation

import (
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// Program is a checked program. It is immutable.
type Program opaque.Box[tree.Program]

// Error is a mistake in a program or an operator, shown with a caret under its place.
type Error = tree.Error

// Operators is a set of users' operators.
type Operators opaque.Box[map[string]*scalar.Op]

// Context is what a program's text may refer to.
type Context struct {
	// Operators are the users' operators, or nil.
	Operators *Operators
	// Tensors names tensors that would otherwise be taken for something else, such
	// as one called pow, or a scalar called x_i.
	Tensors []string
	// Extents states the extent of an index, as in "j": "extent(A,1)", or the shape
	// of a result, as in "C": "10,20".
	Extents map[string]string
}

// Parse checks a program. One that has a ... is checked as far as holds for every order.
func Parse(text string, context Context) (*Program, error) {
	syntax, err := parse(programParser, text)
	if err != nil {
		return nil, err
	}
	program, err := check(text, syntax, context)
	if err != nil {
		return nil, err
	}
	return opaque.Seal[Program](program), nil
}

// String returns the program's text.
func (p *Program) String() string { return opaque.Open(p).Text }

// Operands returns the names of the tensors that the program reads before it
// writes them, as they first appear.
func (p *Program) Operands() []string {
	var names []string
	for _, t := range opaque.Open(p).Inputs() {
		names = append(names, t.Name)
	}
	return names
}

// Result returns the name that the last statement assigns to.
func (p *Program) Result() string { return opaque.Open(p).Result().Name }
