package exec

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file keeps a worker's scratch arrays from one step to the next. Kernels leave them
// as they need to find them, so an array is filled once, when it is allocated, and a step
// that touches little of a long row costs little. An array serves any workspace of the
// same type and initial value, whichever plan that belongs to.

// mostIdle limits the arrays that a worker keeps beside those in use. A step takes about six.
const mostIdle = 32

// scratchPool holds one worker's scratch arrays. The budget counts only those in use, and
// only as much of each as its workspace asked for.
type scratchPool struct {
	taken    []scratchArray // one for each of the step's workspaces
	idle     []scratchArray // the least recently used first
	reserved int64          // from the budget, for those taken
	// unfinished counts the kernel calls that began and did not end well, by an error or a
	// panic. They may have left anything in the arrays that are taken.
	unfinished int
}

// scratchArray holds its initial value, if it has one, in all of its elements.
type scratchArray struct {
	storage.Array
	initial scalar.Value
	used    int // the bytes that kernels are given
}

// bytes returns the array of the step's nth workspace.
func (p *scratchPool) bytes(n int) []byte { return p.taken[n].Bytes[:p.taken[n].used] }

// take adds an array of so many elements for the step's next workspace.
func (p *scratchPool) take(budget *memory.Budget, w plan.Workspace, length int64) error {
	size := memory.Product(length, int64(w.Type.Size()))
	array := p.removeClosest(w, size)
	if int64(len(array.Bytes)) >= size {
		if err := budget.Reserve(size); err != nil {
			return err
		}
	} else {
		// An extent that has outgrown one array by a little is likely to go on growing.
		if outgrown := int64(len(array.Bytes)); outgrown > size/2 && size < budget.Left()/2 {
			length += length / 4
		}
		array = scratchArray{initial: w.Initial}
		if err := resizeApart(budget, &array.Array, w.Type, length); err != nil {
			return err
		}
		budget.Release(int64(len(array.Bytes)) - size)
		if !w.StartsAsZeros() { // as new memory does, whose pages are better left untouched
			array.Fill(w.Initial)
		}
	}
	array.used = int(size)
	p.taken, p.reserved = append(p.taken, array), p.reserved+size
	return nil
}

// removeClosest removes the shortest idle array that suits a workspace and has size bytes.
// Failing that it removes the longest, which a new one makes needless, or returns an empty one.
func (p *scratchPool) removeClosest(w plan.Workspace, size int64) (closest scratchArray) {
	at := -1
	for n, array := range p.idle {
		if array.Type != w.Type || array.initial != w.Initial {
			continue
		}
		has, best := int64(len(array.Bytes)), int64(len(closest.Bytes))
		if best < size && has > best || size <= has && has < best {
			at, closest = n, array
		}
	}
	if at >= 0 {
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	return closest
}

// release gives the arrays in use back to the budget, and keeps them if they can be trusted.
func (p *scratchPool) release(budget *memory.Budget) {
	if p.unfinished == 0 {
		p.idle = append(p.idle, p.taken...)
	}
	budget.Release(p.reserved)
	clear(p.taken)
	p.taken, p.reserved, p.unfinished = p.taken[:0], 0, 0
}

// evict drops the least recently used of the idle arrays, until they are few and take at most so many bytes.
func (p *scratchPool) evict(bytes int64) {
	for n, array := range slices.Backward(p.idle) {
		if bytes -= int64(len(array.Bytes)); bytes < 0 || len(p.idle)-n > mostIdle {
			p.idle = slices.Delete(p.idle, 0, n+1)
			return
		}
	}
}
