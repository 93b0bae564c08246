package plan

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// Kernels is the code of a nest. Each kernel that takes Begin and End works on that
// range of the outermost loop, which must be all of it if the step is Serial.
//
// Kernels of an Append or Collect step take Counts, with an element for each level
// of the result: for Run, the position at which to write next, and for Bound and
// Count a running total. Only levels with a Pos array use theirs.
// Run sets Pos[p+1] for each parent p that it adds or, under dense first levels,
// for each in its range. Pos[0], and Pos[1] of a first level, are the caller's.
type Kernels struct {
	Fill          *Call // writes Background to FillOut
	Bound, Count  *Call // at least, and exactly, the nodes that Run adds; Bound may be nil
	Run           *Call
	Index, Values *Call // the two halves of Run, if Spec.Parts asks for them
	Map           *Call // computes each value at its position in Pattern, and sets Counts[0] if one must be left out
	Slots         *Call // for Collect: writes the map through which Values then adds each term
	Part          *Call // Run for the range [PartBegin, PartEnd) of the reduction that is all of the body
	Merge         *Call // combines positions [Begin, End) of Partial into the result
	Combine       *Call // joins the repeats among the first Counts[0] sorted entries, and updates Counts[0]

	Workspaces []Workspace // that they take
	Grain      int64       // if set, a range of the outermost loop that is much shorter repeats work
	Alignment  int64       // if set, a call computes the blocks of so many rows that start in its range
	Flat       bool        // Run computes the values in one loop, and copies an operand's index
	Pattern    *Tensor     // that operand, if there is a Map
	Marks      bool        // it intersects by looking coordinates up
	Sifts      bool        // it strikes a complemented mask from a workspace
	Overshoots bool        // Run may write one entry past those that it keeps
}

// Calls lists the kernels that the step has.
func (k *Kernels) Calls() []*Call {
	return slices.DeleteFunc([]*Call{k.Fill, k.Bound, k.Count, k.Run, k.Index, k.Values, k.Map, k.Slots, k.Part, k.Merge, k.Combine}, func(c *Call) bool { return c == nil })
}

// Workspace is a scratch array that each thread has to itself. It is part of a row over Var.
type Workspace struct {
	Var *tree.Var
	// If the row is dense, the array holds Var's extent >> Shift, plus one, elements.
	Shift uint
	// If it is hashed, it has no more coordinates than the sum of Keys, which are the Positions
	// of some levels. The array holds PerKey elements for each of those, and for one more.
	Keys   []Arg
	PerKey int64
	// If it is no row, it holds Length elements.
	Length int64

	Type scalar.Type
	// Initial is what every element holds before a kernel runs, and again once it has
	// returned. It is the zero Value if any values of the type will do, and may be left.
	Initial scalar.Value
}

// IsHashed reports whether the row is a hash table.
func (w Workspace) IsHashed() bool { return w.Keys != nil }

// StartsAsZeros reports whether zeroed memory is ready to be the workspace.
func (w Workspace) StartsAsZeros() bool {
	return w.Initial.Type == 0 || w.Initial == scalar.Zero(w.Type)
}

// Call is a kernel and what to pass to it.
type Call struct {
	Number int // in Plan.Calls
	Func   *ir.Func
	Args   []Arg // one for each parameter
}

// Source says where an argument comes from.
type Source uint8

// The sources, with the fields of Arg that each uses. The first eight are arrays.
const (
	Pos       Source = iota // Tensor, Level
	Crd                     // Tensor, Level
	Values                  // Tensor
	Scratch                 // Level numbers the step's Workspaces
	Counts                  //
	Slots                   // the position in the result of each term
	Partial                 // one thread's private result
	FillOut                 // one element
	Dim                     // Tensor, Level: the extent of the level's mode
	Positions               // Tensor, Level
	Scattered               // Tensor, Level: as from storage's IsScattered
	Ragged                  // Tensor, Level: as from storage's IsRagged
	Fill                    // Tensor
	Extent                  // Var
	Size                    // Size
	Literal                 // Value
	Begin                   //
	End                     //
	PartBegin               //
	PartEnd                 //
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
func (a Arg) IsArray() bool { return a.Source.IsArray() }

// IsArray reports whether what comes from the source is an array.
func (s Source) IsArray() bool { return s <= FillOut }
