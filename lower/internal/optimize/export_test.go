package optimize

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/target"
)

// After returns the passes that one must follow.
func After(name string) []string {
	for _, pass := range passes {
		if pass.name == name {
			return pass.after
		}
	}
	return nil
}

// Apply runs one pass, whatever has run before.
func Apply(name string, f *ir.Func) {
	for _, pass := range passes {
		if pass.name == name {
			pass.run(f, target.Typical)
		}
	}
}
