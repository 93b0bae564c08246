package optimize_test

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/lower/internal/optimize"
)

func TestTidyMovesAValueToItsOneUse(t *testing.T) {
	x, values := &ir.Var{Name: "x", Elem: scalar.Float64}, &ir.Var{Name: "values", Elem: scalar.Float64, Array: true}
	for _, c := range []struct {
		name  string
		use   func(b *ir.Block, first *ir.Var)
		moves bool
	}{
		{"one use", func(b *ir.Block, first *ir.Var) { b.Store(values, ir.Int(1), ir.Add(first, x)) }, true},
		{"two uses", func(b *ir.Block, first *ir.Var) { b.Store(values, ir.Int(1), ir.Add(first, first)) }, false},
		{"a use under a condition", func(b *ir.Block, first *ir.Var) { b.Store(values, ir.Int(1), ir.Choose(ir.Eq(x, x), first, x)) }, false},
		{"a use in a loop", func(b *ir.Block, first *ir.Var) {
			b.For("i", ir.Int(0), ir.Int(9), func(i *ir.Var) { b.Store(values, i, first) })
		}, false},
		{"a use after a store", func(b *ir.Block, first *ir.Var) {
			b.Store(values, ir.Int(0), x)
			b.Store(values, ir.Int(1), first)
		}, false},
	} {
		var b ir.Block
		c.use(&b, b.Declare("first", &ir.Load{Array: values, At: ir.Int(0)}))
		f := &ir.Func{Params: []*ir.Var{x, values}, Body: b.Stmts}
		optimize.Apply("tidy", f)
		if err := ir.Verify(f); err != nil || strings.Contains(f.String(), "first") == c.moves {
			t.Errorf("%s gives\n%v%v", c.name, f, err)
		}
	}
}

func TestTidyKeepsTheNamesOfCoordinates(t *testing.T) {
	declines(t, "tidy", matVec, "f=A:ds", `var j index`)
}
