// Package nest is the IR between the planner and the loop IR. A nest says which loops
// run in which order, which iterators its accesses move, which reductions and
// workspaces lie inside it, and where its values go. It does not say how a loop steps
// or how a level is stored: package emit works that out, and only reads the nest.
//
// The planner chooses an Outline, and New completes it. A schedule is then a series of
// rewrites of the nest (schedule.go).
package nest

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// Program is the steps that evaluate one statement.
type Program struct {
	Statement *tree.Statement // with any variables that the planner added, which come last
	Extents   []plan.Class    // by variable ID
	Tensors   []*plan.Tensor  // the statement's operands, and then what each step writes
	Steps     []plan.Step     // each a *Nest or a *plan.Restore
	*sparsity.Analysis
}

// Tensor returns the tensor that expressions read by ref.
func (p *Program) Tensor(ref *tree.Tensor) *plan.Tensor {
	return p.Tensors[slices.IndexFunc(p.Tensors, func(t *plan.Tensor) bool { return t.Ref == ref })]
}

// Nests returns the steps that are nests.
func (p *Program) Nests() (nests []*Nest) {
	for _, step := range p.Steps {
		if n, ok := step.(*Nest); ok {
			nests = append(nests, n)
		}
	}
	return nests
}

// Outline is what the planner chooses for a nest.
type Outline struct {
	plan.Sink // as far as Result, Vars, Method, Op and Drops
	plan.Estimate
	Order  []*tree.Var // of the nest's own loops, from the outside in
	Lanes  *tree.Var   // the one whose iterations run side by side in vectors, or nil
	Hashed tree.VarSet // the variables over which a workspace is a hash table
	Marks  tree.VarSet // those whose extent may size an array of marks
	// Body is evaluated in the innermost of those. Each of its reductions is over one
	// variable, and each of its accesses agrees with the loops around it.
	Body *tree.Node
	// Everywhere is set when the result's fill is not the body's, so that no coordinate can be skipped.
	Everywhere bool
	Recurs     bool   // it is the statement's Recurrence, whose variable comes first in Order
	Along      *Along // or nil
	// Panels is set if Body has one reduction, of a dense term whose parts each lack one of the last two loops' variables.
	Panels  bool
	Mirrors bool // that reduction is symmetric in those variables
	// Walks, if set, is an access to an operand in a mapped format. Order starts with its variables, and its levels give their loops.
	Walks   *tree.Node
	Perfect bool // a schedule needs every loop to be one of the nest's own
}

// Nest is one loop nest.
type Nest struct {
	Outline
	plan.Sharing
	Loops   []*Loop          // one for each of Order
	Support sparsity.Support // what they visit
	Fill    *tree.Node       // computes the sink's Background, if that is not known; or nil

	Accesses   map[*tree.Node]*Access
	Reductions map[*tree.Node]*Reduction // the workspaces among them

	// These are a schedule's.
	Commands   []string
	Promised   map[*tree.Var]int64 // extents to write into the code
	CountFirst bool                // a sparse result is counted exactly, and never written past its end
}

// Loop binds one variable.
type Loop struct {
	Var   *tree.Var
	Name  string
	Lanes bool // its iterations run side by side in vectors

	// These are a schedule's.
	Tiles  []Tile // the loops that open just outside it
	Leader string // the tensor whose positions it is to count
	Merge  Merge
	Scalar bool // it stays out of vectors
	ir.Directives
}

// Reshaped reports whether a schedule tiles, unrolls or fuses the loop.
func (l *Loop) Reshaped() bool { return len(l.Tiles) > 0 || l.Directives != ir.Directives{} }

// Tile is a loop that narrows the range of a variable, for the loops inside it.
type Tile struct {
	ir.Tile
	Var       *tree.Var
	Positions string // if set, its size counts this tensor's entries, and not coordinates
}

// Merge is a way to step through several sparse fibers at once.
type Merge uint8

// The ways to merge.
const (
	Adaptive  Merge = iota // by the fibers' lengths
	TwoFinger              // through every entry of each
	Gallop                 // by searching ahead
)

// An Adaptive merge gallops through a fiber that is longer than Lopsided times another, and LopsidedSlack more.
const (
	Lopsided      = 8
	LopsidedSlack = 8
)

// Reduction is the loops of a reduction inside a nest. A plain one has one loop, and gives
// a scalar. A workspace has several, and gives a value for each coordinate of the last.
type Reduction struct {
	Node  *tree.Node
	Loops []*Loop
}

// Under a mask, a workspace's last loop chooses its way by the length of each fiber.
const (
	// From this length on, the fiber is filtered before its terms are computed. Below
	// that, two passes cost more than they save.
	ShortestFiltered = 16
	// If it is longer than so many times the mask, and a little more, it is searched for
	// each of the mask's coordinates. Reading an entry is that much cheaper than seeking one.
	SearchedBeyond = 24
	SearchedSlack  = 64
	// A complemented mask is struck from a row if it has at most so many entries for each of the row's terms.
	StruckBeside = 8
)

// Term returns what is reduced.
func (r *Reduction) Term() *tree.Node { return r.Node.Args[0] }

// Access is a tensor's part in a nest.
type Access struct {
	Tensor    *plan.Tensor
	Iterators []*Iterator // one for each level
}

// Iterator finds the nodes of one level that an index asks for. Accesses to a tensor
// that agree in their first levels share those iterators.
type Iterator struct {
	Tensor   *plan.Tensor
	Level    int
	Index    tree.Index
	children []*Iterator
}
