// Package optimize improves the loop IR. Package emit writes plain code, with more in
// it than a given kernel needs; the passes here tidy it, and apply the general
// transformations that make it fast. Each pass has a file, and none knows what
// kernel it is looking at.
package optimize

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
)

// pass is one transformation of a kernel.
type pass struct {
	name string
	run  func(*ir.Func, target.Machine)
	// after names the passes that must have run already, if they run at all.
	after []string
}

// passes are run in this order. A kernel is right without any of them.
var passes = []pass{
	{name: "dead-code", run: removeDeadCode},
	{name: "fuse", run: fuseLoops, after: []string{"dead-code"}},          // a dead statement would keep two loops apart
	{name: "unroll", run: unrollLoops, after: []string{"fuse"}},           // which makes loops to unroll
	{name: "prefetch-rows", run: prefetchRows, after: []string{"unroll"}}, // or each copy of a body would ask again
	// Blocks widen the prefetches, and count only the live values.
	{name: "block", run: blockLoops, after: []string{"dead-code", "prefetch-rows"}},
	// In a block, a reduction has a sum for each lane already.
	{name: "accumulators", run: splitAccumulators, after: []string{"dead-code", "block"}},
	{name: "defer-nan", run: deferNaN, after: []string{"accumulators"}},         // which would no longer see a plain reduction
	{name: "prefetch-fibers", run: prefetchFibers, after: []string{"block"}},    // which decides what the innermost loop is
	{name: "tidy", run: tidy, after: []string{"prefetch-rows", "accumulators"}}, // they look for the temporaries that it removes
	{name: "unused-parameters", run: removeUnusedParams, after: []string{"dead-code", "tidy"}},
}

// Names lists the passes in their order.
func Names() (names []string) {
	for _, pass := range passes {
		names = append(names, pass.name)
	}
	return names
}

// Run applies the passes to a kernel, and verifies the result.
func Run(f *ir.Func, machine target.Machine, debug plan.Debug) error {
	last := "emit"
	for _, pass := range passes {
		if slices.Contains(debug.Skip, pass.name) {
			continue
		}
		if debug.Verify { // so that an error names the pass that is to blame
			if err := ir.Verify(f); err != nil {
				return fmt.Errorf("%w, after %s", err, last)
			}
		}
		pass.run(f, machine)
		if last = pass.name; debug.Dump != nil {
			debug.Dump(pass.name, f)
		}
	}
	return ir.Verify(f)
}
