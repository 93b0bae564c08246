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
	// after names the passes that must have run already, if they run at all. It need not
	// repeat what those follow in turn. Any two passes that are not ordered so commute.
	after    []string
	shown    bool // an explanation says where it applies
	obscures bool // it would cost a reader more than it gains, and so is left out of C that stands alone
}

// passes are run in this order. A kernel is right without any of them.
var passes = []pass{
	{name: "dead-code", run: removeDeadCode},
	// A dead statement would keep two loops apart.
	{name: "fuse", run: fuseLoops, after: []string{"dead-code"}},
	// Fusion makes loops that are to be unrolled.
	{name: "unroll", run: unrollLoops, after: []string{"fuse"}},
	// It leaves alone the loops that a schedule is yet to reshape.
	{name: "hoist-flags", run: hoistFlags, after: []string{"unroll"}},
	// It leaves alone the loops that a schedule is yet to reshape.
	{name: "interior", run: splitInteriors, after: []string{"unroll"}, shown: true},
	// Each copy of an unrolled body would ask again.
	{name: "prefetch-rows", run: prefetchRows, after: []string{"unroll"}, shown: true},
	// Blocking widens a prefetch to its lanes, and hides the loops that those two look for.
	{name: "block", run: blockLoops, after: []string{"prefetch-rows", "interior"}, shown: true},
	// Blocking strips the prefetches from the loop that takes the last columns.
	{name: "prefetch-fibers", run: prefetchFibers, after: []string{"block"}, shown: true},
	// It looks for the stores of blocks.
	{name: "prefetch-results", run: prefetchResults, after: []string{"block"}, shown: true},
	// Each copy of an unrolled body would ask again.
	{name: "prefetch-picks", run: prefetchPicks, after: []string{"unroll"}, shown: true},
	// A loop that lanes would leave at different times cannot be blocked.
	{name: "short-circuit", run: shortCircuit, after: []string{"block"}, shown: true},
	// It leaves no counted loop for the others to find.
	{name: "walk-once", run: walkOnce, after: []string{"prefetch-fibers", "short-circuit"}, shown: true},
	// Blocking does not reach into its branches.
	{name: "tame-angles", run: tameAngles, after: []string{"block"}, shown: true},
	// It leaves no counted loop over the fiber, and a flag would make that no plain reduction.
	{name: "groups", run: groupTerms, after: []string{"walk-once", "prefetch-picks", "hoist-flags"}, shown: true, obscures: true},
	// What it leaves of a fiber's loop starts anywhere.
	{name: "accumulators", run: splitAccumulators, after: []string{"groups", "tame-angles"}, shown: true},
	// What it leaves is no longer a plain reduction.
	{name: "defer-nan", run: deferNaN, after: []string{"accumulators"}, shown: true},
	// It is for the reader, and must not change which values a block keeps in registers.
	{name: "tidy", run: tidy, after: []string{"block", "accumulators"}},
	// What it leaves of a fiber's loop has no bounds for the others to know it by.
	{name: "early-bounds", run: loadBoundsEarly, after: []string{"groups"}, shown: true, obscures: true},
	// It looks for the branch that asks for rows. The passes between would otherwise do their work on each version.
	{name: "versioning", run: versionLoops, after: []string{"prefetch-rows"}, shown: true, obscures: true},
	// Prefetching rows and grouping start to use what is known of a level.
	{name: "unused-parameters", run: removeUnusedParams, after: []string{"groups"}},
}

// Names lists the passes in their order.
func Names() (names []string) {
	for _, pass := range passes {
		names = append(names, pass.name)
	}
	return names
}

// Run applies each pass to all of a plan's kernels, and verifies the result.
func Run(kernels ir.Funcs, machine target.Machine, standalone bool, debug plan.Debug) error {
	last := "emit"
	for _, pass := range passes {
		if debug.Verify { // so that an error names the pass that is to blame
			if err := verify(kernels); err != nil {
				return fmt.Errorf("%w, after %s", err, last)
			}
		}
		if !slices.Contains(debug.Skip, pass.name) && (!standalone || !pass.obscures) {
			for _, kernel := range kernels {
				pass.apply(kernel, machine)
			}
			last = pass.name
		}
		if debug.Dump != nil {
			debug.Dump(pass.name, kernels)
		}
	}
	return verify(kernels)
}

func (p pass) apply(kernel *ir.Func, machine target.Machine) {
	if !p.shown {
		p.run(kernel, machine)
		return
	}
	before := ir.Size(kernel.Body)
	if p.run(kernel, machine); ir.Size(kernel.Body) != before {
		kernel.Passes = append(kernel.Passes, p.name)
	}
}

func verify(kernels ir.Funcs) error {
	for _, kernel := range kernels {
		if err := ir.Verify(kernel); err != nil {
			return err
		}
	}
	return nil
}
