// Package direct lets the module's own packages run statements that they have
// rewritten as trees. Package taco sets its functions when it is initialised; were
// they methods there, they would be promises to users.
package direct

import (
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/tree"
	"github.com/taco-go/taco/notation"
)

// Program is a *taco.Program, which this package cannot name.
type Program interface{ Notation() *notation.Program }

// Wish returns what p's options ask of one of its statements.
var Wish func(p Program, statement int) plan.Wish

// Derive prepares a checked program of one statement, on the engine that prepared p.
var Derive func(p Program, checked *tree.Program, wish plan.Wish) Program
