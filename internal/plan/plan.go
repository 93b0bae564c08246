// Package plan says, as data, how one statement is evaluated: which operands are
// stored anew, which loop nests run, and how each result is sized and written.
// Package lower makes plans. The executor runs them, Explain describes them, and
// codegen prints them as C.
package plan

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// Plan evaluates a statement.
type Plan struct {
	ID        uint64          // differs between any two plans
	Statement *tree.Statement // with any variables that the planner added, which come last
	Tensors   []*Tensor       // the statement's operands, in its order, then what each step writes
	Steps     []Step
	Calls     []*Call // every kernel of every step
	Wide      bool    // as in Spec
}

// PositionType returns the type in which the kernels take positions.
func (p *Plan) PositionType() scalar.Type {
	if p.Wide {
		return scalar.Index
	}
	return scalar.Int32
}

// Result returns the tensor that the last step writes.
func (p *Plan) Result() *Tensor { return p.Tensors[len(p.Tensors)-1] }

// InPlace reports whether the result is written over all the operands of Spec.Overwrites.
// If not, it must overlap no operand at all.
func (p *Plan) InPlace() bool {
	return p.last() != nil && len(p.last().Aliases) > 0
}

// Drops reports whether the result leaves out the entries that equal its fill.
func (p *Plan) Drops() bool {
	for _, step := range slices.Backward(p.Steps) {
		if compute, ok := step.(*Compute); ok {
			return compute.Drops
		} else if step.(*Restore).Drop {
			return true
		}
	}
	return false
}

// last returns the last step if it is a nest, and else nil.
func (p *Plan) last() *Compute {
	last, _ := p.Steps[len(p.Steps)-1].(*Compute)
	return last
}

// Refillable reports whether the result's values can be computed again without its
// index, as long as the operands' patterns stay the same, and the values of Statement.Deciding.
func (p *Plan) Refillable() bool {
	return p.last() != nil && p.last().Values != nil && !slices.ContainsFunc(p.Steps, func(step Step) bool {
		compute, ok := step.(*Compute)
		return ok && (compute.Drops || compute.Body.Any(p.isIndirect))
	})
}

// isIndirect reports whether n's pattern may depend on the extent of a tensor that is no operand.
func (p *Plan) isIndirect(n *tree.Node) bool {
	return n.Kind == tree.Extent && !slices.Contains(p.Statement.Reads, n.Tensor) ||
		slices.ContainsFunc(n.Indices, func(x tree.Index) bool { return !x.Whole && x.Pick == nil })
}

// Tensor is an operand, a temporary or the result.
type Tensor struct {
	Name  string
	Index int          // in Plan.Tensors
	Ref   *tree.Tensor // what expressions read it by
	Layout
	Source *Tensor // what it is a copy of, or nil
	// Kept marks a copy whose index stays with its source from run to run. In place of
	// values, which may change, it has the positions of the source's.
	Kept bool
	// Invariant marks one that is the same in every iteration of the loop around the statement.
	Invariant bool
	Ones      bool // every value that it stores is 1
}

// Holder returns the tensor that has t's values.
func (t *Tensor) Holder() *Tensor {
	if t.Kept {
		return t.Source
	}
	return t
}

// Original returns the tensor of which t is a copy, or t.
func (t *Tensor) Original() *Tensor { return cmp.Or(t.Source, t) }

// Step is a *Restore or a *Compute.
type Step interface{ Writes() *Tensor }

// Restore stores a tensor anew.
type Restore struct {
	From, To *Tensor
	Modes    []int // From's mode for each of To's; nil if they are the same
	// Only, if set, is a sparse vector. From is then a matrix that grows, and To has just the columns where that has an entry.
	Only *Tensor
	storage.Conversion
}

// Method is a way to write a result.
type Method uint8

// The methods. A nest with a Workspace uses one of the first two.
const (
	// InPlace writes a dense result where it lies.
	InPlace Method = iota
	// Append adds entries at the end, since they come in order and once each.
	Append
	// Collect lists entries as they come, to be sorted, combined and packed.
	Collect
)

// Split says how threads may share the outermost loop.
type Split uint8

// The ways to share.
const (
	Serial   Split = iota // they may not
	Disjoint              // ranges of it write different parts of the result
	Private               // each thread needs a result of its own, and Merge joins them
)

// Compute runs one loop nest.
type Compute struct {
	Sink
	Sharing
	Estimate
	Kernels

	// These describe the nest.
	Loops    []*tree.Var // from the outside in; those of Body's reductions are not listed
	Body     *tree.Node
	Panels   bool       // its last two loops are tiled
	Mirrors  bool       // and each tile gives its mirror image too
	Walks    *tree.Node // if set, an access to a mapped operand, which it walks as that lies
	Schedule []string   // the commands that shaped it
	Visits   string     // the part of the space that the loops visit, in words
}

// Sink is where a nest's values go.
type Sink struct {
	Result *Tensor
	Vars   []*tree.Var // the result's, by mode
	Method Method
	Op     *scalar.Op // combines values that meet at one coordinate; nil if none do
	// Background is the value wherever the loops do not go. If it is the zero Value,
	// the Fill kernel computes it. It is the result's fill, unless Result.Fill is known.
	Background scalar.Value
	Covers     bool // InPlace: Run writes every element, so none need be set to Background first
	Updates    bool // InPlace: Run writes only what may change, and the rest keeps the value of an alias
	Drops      bool // entries that equal the result's fill are left out; for Collect, by the caller
	// Aliases are the operands that Run reads through the result's own array, so the
	// result must be their memory. Every other array that a kernel writes overlaps no
	// other argument, which is what lets the C call them all restrict.
	Aliases []*Tensor
}

// Sharing says how threads share a nest.
type Sharing struct {
	Outer  *tree.Var // the outermost loop's variable; nil if there is no loop
	Split  Split
	Driver *Tensor // the operand whose first level Outer walks, to balance ranges by; or nil
	// Band, if set, is a mapped matrix. A Private share touches only the result's rows within its bandwidth of the share's own.
	Band     *Tensor
	Threaded bool // a schedule asks for threads, however little the work
}

// Writes returns the new copy.
func (r *Restore) Writes() *Tensor { return r.To }

// Writes returns the result.
func (s *Sink) Writes() *Tensor { return s.Result }

// NeedsBackground reports whether a dense result must be set to Background before Run.
func (s *Sink) NeedsBackground() bool { return !s.Covers && !s.Updates }

// Written returns the format in which the step's kernels write: the result's own,
// or for Collect a list of coordinates in the result's order of modes.
func (s *Sink) Written() storage.Format {
	if format := s.Result.Format; s.Method == Collect {
		return storage.COO(format.Order(), format.Modes()...)
	}
	return s.Result.Format
}
