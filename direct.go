package taco

import (
	"github.com/taco-go/taco/internal/direct"
	"github.com/taco-go/taco/internal/opaque"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/tree"
	"github.com/taco-go/taco/notation"
)

func init() {
	direct.Wish = func(p direct.Program, statement int) plan.Wish { return p.(*Program).statements[statement].wish }
	direct.Derive = func(p direct.Program, checked *tree.Program, wish plan.Wish) direct.Program {
		derived := &Program{engine: p.(*Program).engine, parsed: opaque.Seal[notation.Program](checked), tree: checked}
		derived.add(checked.Statements[0], wish)
		return derived
	}
}
