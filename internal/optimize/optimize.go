// Package optimize improves the loop IR. Lowering emits plain code, with more in
// it than a given kernel needs; the passes here tidy it, and apply the general
// transformations that make it fast. Each pass has a file, and none knows what
// kernel it is looking at.
package optimize

import (
	"fmt"
	"testing"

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

// Run applies every pass to a kernel, and verifies the result. In tests it verifies
// after each pass, so that an error names the one that is to blame.
func Run(f *ir.Func, rewrites []schedule.Rewrite) error {
	all := append([]pass{
		{"lowering", func(*ir.Func) {}},
		{"dead code", removeDeadCode},
		{"schedule", func(f *ir.Func) { applyRewrites(f, rewrites) }},
	}, passes...)
	for n, pass := range all {
		if pass.run(f); !testing.Testing() && n < len(all)-1 {
			continue
		}
		if err := ir.Verify(f); err != nil {
			return fmt.Errorf("%w, after %s", err, pass.name)
		}
	}
	return nil
}
