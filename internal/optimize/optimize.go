// Package optimize improves the loop IR. Lowering emits plain code, with more in
// it than a given kernel needs; the passes here tidy it, and apply the general
// transformations that make it fast. Each pass has a file, and none knows what
// kernel it is looking at.
package optimize

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/schedule"
)

type pass struct {
	name string
	run  func(*ir.Func)
}

var passes = []pass{
	{"prefetch", prefetchRows},
	{"jam", jamLoops},
	{"split reductions", splitReductions},
	{"defer NaN", deferNaN},
	{"prefetch streams", prefetchStreams},
	{"tidy", tidy},
	{"unused parameters", removeUnusedParams},
}

// Run applies every pass to a kernel, and verifies it after each, so that an
// error names the pass that is to blame.
func Run(f *ir.Func, rewrites []schedule.Rewrite) error {
	if err := ir.Verify(f); err != nil {
		return fmt.Errorf("%w, after lowering", err)
	}
	first := []pass{{"dead code", removeDeadCode}, {"schedule", func(f *ir.Func) { applyRewrites(f, rewrites) }}}
	for _, pass := range append(first, passes...) {
		pass.run(f)
		if err := ir.Verify(f); err != nil {
			return fmt.Errorf("%w, after the pass %q", err, pass.name)
		}
	}
	return nil
}
