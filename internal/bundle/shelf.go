package bundle

import (
	"slices"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
)

// Shelf holds kernels that were compiled earlier, and that this process can run. The zero Shelf is empty.
type Shelf struct {
	kernels map[Key]Kernel
	uses    map[string][]Use // by Shape
	cpus    []target.CPU
}

// Use says for what a kernel was generated.
type Use struct {
	CPU target.CPU
	plan.Sizes
}

// Add shelves a kernel, and reports whether it can be run.
func (s *Shelf) Add(k Kernel) bool {
	if !slices.Contains(s.cpus, k.CPU) {
		if !k.CPU.Runs() {
			return false
		}
		s.cpus = target.Sorted(append(s.cpus, k.CPU))
	}
	if s.kernels == nil {
		s.kernels, s.uses = map[Key]Kernel{}, map[string][]Use{}
	}
	if _, known := s.kernels[k.Key]; !known {
		s.kernels[k.Key] = k
	}
	for _, sizes := range k.Sizes {
		s.uses[sizes.Shape] = append(s.uses[sizes.Shape], Use{k.CPU, sizes})
	}
	return true
}

// Kernel returns the one under a key. It has no Image if there is none.
func (s *Shelf) Kernel(key Key) Kernel { return s.kernels[key] }

// Uses lists those of the statements that have a shape. The caller must not change the list.
func (s *Shelf) Uses(shape string) []Use { return s.uses[shape] }

// CPUs lists the processors of its kernels, the most able first.
func (s *Shelf) CPUs() []target.CPU { return s.cpus }
