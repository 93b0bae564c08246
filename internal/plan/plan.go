// Package plan says, as data, how one statement is evaluated: which operands are
// stored anew, which loop nests run, and how each result is sized and written.
// Package lower makes plans. The executor runs them, Explain describes them, and
// codegen prints them as C.
package plan

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
)

// Plan evaluates a statement.
type Plan struct {
	ID        uint64          // differs between any two plans
	Statement *tree.Statement // with any variables that the planner added, which come last
	Tensors   []*Tensor       // the statement's operands, in its order, then what each step writes
	Steps     []Step
	Calls     []*Call // every kernel of every step
}

// Result returns the tensor that the last step writes.
func (p *Plan) Result() *Tensor { return p.Tensors[len(p.Tensors)-1] }

// InPlace reports whether the result is written over all the operands of Wish.Overwrites.
// If not, it must overlap no operand at all.
func (p *Plan) InPlace() bool {
	last, ok := p.Steps[len(p.Steps)-1].(*Compute)
	return ok && len(last.Aliases) > 0
}

// Refillable reports whether the result's values can be computed again without its
// index, as long as the operands' patterns stay the same.
func (p *Plan) Refillable() bool {
	last, ok := p.Steps[len(p.Steps)-1].(*Compute)
	return ok && last.Values != nil && !slices.ContainsFunc(p.Steps, func(step Step) bool {
		compute, ok := step.(*Compute)
		return ok && (compute.Drops || compute.Body.Any(isIndirect))
	})
}

// isIndirect reports whether n's pattern may depend on a value, or on an extent alone.
func isIndirect(n *tree.Node) bool {
	return n.Kind == tree.Extent || slices.ContainsFunc(n.Indices, func(x tree.Index) bool { return !x.Whole })
}

// Tensor is an operand, a temporary or the result.
type Tensor struct {
	Name  string
	Index int // in Plan.Tensors
	Layout
}

// Step is a *Restore or a *Compute.
type Step interface{ Writes() *Tensor }

// Restore stores a tensor anew.
type Restore struct {
	From, To *Tensor
	Modes    []int // From's mode for each of To's; nil if they are the same
	storage.Conversion
}

// Method is a way to write a result.
type Method uint8

// The methods. A nest with a Workspace uses one of the first two.
const (
	// InPlace writes a dense result where it lies.
	InPlace Method = iota
	// Append adds entries at the end, since they come in order and once each. The
	// result's format is COO, or compressed below its first level.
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

// Compute runs one loop nest. Each of its kernels that takes Begin and End works
// on that range of Outer.
//
// Kernels of an Append or Collect step take Counts, with an element for each level
// of the result: for Run, the position at which to write next, and for Bound and
// Count a running total. Levels that share positions use the first one's element.
// Run sets Pos[p+1] for each parent p that it adds or, under a dense first level,
// for each in its range. Pos[0], and Pos[1] of a first level, are the caller's.
type Compute struct {
	Result   *Tensor
	Vars     []*tree.Var // the result's, by mode
	Method   Method
	Loops    []*tree.Var // from the outside in; those of Body's reductions are not listed
	Op       *scalar.Op  // combines values that meet at one coordinate; nil if none do
	Body     *tree.Node
	Schedule []string // the commands that shaped it
	Visits   string   // the part of the space that the loops visit, in words

	Outer    *tree.Var // nil if there is no loop
	Split    Split
	Driver   *Tensor // the operand whose first level Outer walks, to balance ranges by; or nil
	Threaded bool    // a schedule asks for threads, however little the work
	Work     float64 // an upper bound, in rough nanoseconds

	// Background is the value wherever the loops do not go. If it is the zero Value,
	// the Fill kernel computes it. It is the result's fill, unless Result.Fill is known.
	Background scalar.Value
	Covers     bool // InPlace: Run writes every element, so none need be set to Background first
	Drops      bool // entries that equal the result's fill are left out; for Collect, by the caller
	Overshoots bool // Run may write one entry past those that it keeps

	// Aliases are the operands that Run reads through the result's own array, so the
	// result must be their memory. Every other array that a kernel writes overlaps no
	// other argument, which is what lets the C call them all restrict.
	Aliases []*Tensor

	Workspaces []Workspace

	Fill          *Call // writes Background to FillOut
	Bound, Count  *Call // at least, and exactly, the nodes that Run adds; Bound may be nil
	Run           *Call
	Index, Values *Call // the two halves of Run, if Wish.Parts asks for them
	Merge         *Call // combines positions [Begin, End) of Partial into the result
	Combine       *Call // joins the repeats among the first Counts[0] sorted entries, and updates Counts[0]
}

// Writes returns the new copy.
func (r *Restore) Writes() *Tensor { return r.To }

// Writes returns the result.
func (c *Compute) Writes() *Tensor { return c.Result }

// Workspace is a scratch array that each thread has to itself. It holds
// Var's extent >> Shift, plus one, elements. They start as Initial, and a kernel
// that relies on that leaves them so.
type Workspace struct {
	Var     *tree.Var
	Shift   uint
	Initial scalar.Value
}

// Call is a kernel and what to pass to it.
type Call struct {
	Number int // in Plan.Calls
	Func   *ir.Func
	Args   []Arg // one for each parameter
}

// Source says where an argument comes from.
type Source uint8

// The sources, with the fields of Arg that each uses. The first seven are arrays.
const (
	Pos       Source = iota // Tensor, Level
	Crd                     // Tensor, Level
	Values                  // Tensor
	Scratch                 // Level numbers the step's Workspaces
	Counts                  //
	Partial                 // one thread's private result
	FillOut                 // one element
	Dim                     // Tensor, Level: the extent of the level's mode
	Positions               // Tensor, Level
	Fill                    // Tensor
	Extent                  // Var
	Size                    // Size
	Literal                 // Value
	Begin                   //
	End                     //
)

// Arg is an argument of a kernel.
type Arg struct {
	Source Source
	Tensor *Tensor
	Level  int
	Var    *tree.Var
	Size   *tree.Node
	Value  scalar.Value
}

// IsArray reports whether the argument is an array.
func (a Arg) IsArray() bool { return a.Source <= FillOut }

// Written returns the format in which the step's kernels write: the result's own,
// or for Collect a list of coordinates in the result's order of modes.
func (c *Compute) Written() storage.Format {
	if format := c.Result.Format; c.Method == Collect {
		return storage.COO(format.Order(), format.Modes()...)
	}
	return c.Result.Format
}
