package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// prefetchResults asks early for the lines that blocks are about to overwrite, where those follow on from
// each other. A line is read before it is written, and processors look less far ahead for stores than for loads.
func prefetchResults(f *ir.Func, machine target.Machine) {
	picked, read := pickedIn(f.Body), map[*ir.Var]bool{}
	ir.WalkExprs(f.Body, func(e ir.Expr) {
		if load, ok := e.(*ir.Load); ok {
			read[load.Array] = true
		}
	})
	f.Body = ir.Rewrite(f.Body, func(s ir.Stmt) []ir.Stmt {
		lanes, store := ir.StoreOfLanes(s)
		if store == nil || lanes.NonTemporal != nil || read[store.Array] || isPicked(store.At, picked) {
			return []ir.Stmt{s}
		}
		size := store.Array.Elem.Size()
		if 2*int(lanes.End.(ir.Const).Int())*size < machine.CacheLine { // it would ask for one line many times
			return []ir.Stmt{s}
		}
		ahead := ir.Add(ir.Replace(store.At, lanes.Var, ir.Int(0)), ir.Int(machine.StreamBytesAhead()/size))
		return []ir.Stmt{&ir.Prefetch{Array: store.Array, At: ahead, Count: lanes.End, Line: machine.CacheLine}, s}
	})
}
