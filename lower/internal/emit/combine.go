package emit

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// combine emits the kernel that joins the repeats in a sorted list of entries.
func combine(e *emitter) {
	values, kept := e.vals(e.nest.Result), e.Declare("kept", ir.Int(0))
	total := e.Declare("total", &ir.Load{Array: e.counts(), At: ir.Int(0)})
	e.For("p", ir.Int(0), total, func(p *ir.Var) {
		last := ir.Sub(kept, ir.Int(1))
		repeats := ir.Apply(scalar.Greater, kept, ir.Int(0))
		for l := range e.nest.Vars {
			crd := e.resultArrays(l).Crd()
			repeats = ir.And(repeats, ir.Eq(&ir.Load{Array: crd, At: last}, &ir.Load{Array: crd, At: p}))
		}
		e.Emit(&ir.If{Cond: repeats, Then: e.Nested(func() {
			if op := e.nest.Op; op != nil { // without one, nothing repeats
				e.Store(values, last, ir.Apply(op, &ir.Load{Array: values, At: last}, &ir.Load{Array: values, At: p}))
			}
		}), Else: e.Nested(func() {
			for l := range e.nest.Vars {
				crd := e.resultArrays(l).Crd()
				e.Store(crd, kept, &ir.Load{Array: crd, At: p})
			}
			e.Store(values, kept, &ir.Load{Array: values, At: p})
			e.Assign(kept, ir.Next(kept))
		})})
	})
	e.Store(e.counts(), ir.Int(0), kept)
}
