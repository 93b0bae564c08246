// Package ir is the loop IR: small, typed and structured. Lowering builds it,
// the passes in package optimize improve it, codegen prints it as C, and package
// interp runs it. Users' operators are functions of the same IR.
//
// Expressions are immutable and free of side effects, so they may be shared.
// Variables are told apart by identity; a name is only a hint for the printer.
package ir

import "github.com/taco-go/taco/internal/lang/scalar"

// Func is a function. A kernel returns nothing; a user's operator has a Result.
type Func struct {
	Name    string
	Comment string
	Params  []*Var
	Result  scalar.Type
	Body    []Stmt
	Passes  []string // those that have reshaped it
}

// Definition is a user's operator together with its code.
type Definition interface {
	scalar.Definition
	Func() *Func
}

// Expr is one of *Var, Const, *Load, *Call, *Select and *Seek.
type Expr interface{ Type() scalar.Type }

// Var is a scalar, an array parameter, or a local array of fixed length.
type Var struct {
	Name   string
	Elem   scalar.Type
	Array  bool
	Lanes  int  // the length of a local array
	Bounds bool // the array holds the bounds of a level's fibers, which ascend
}

// Const is a constant.
type Const struct{ scalar.Value }

// Load is Array[At].
type Load struct {
	Array *Var
	At    Expr
}

// Call applies an operator to arguments of exactly its parameters' types.
type Call struct {
	Op   *scalar.Op
	Args []Expr
}

// Select is Cond ? Then : Else. An Eager one may evaluate both sides, and is
// printed so that it needs no branch.
type Select struct {
	Cond, Then, Else Expr
	Eager            bool
}

// Seek is the first position in [Begin, End) at which the sorted Array holds at
// least Target, or End. It costs the logarithm of the distance from Begin.
type Seek struct {
	Array              *Var
	Begin, End, Target Expr
}

// Type returns the type of the variable, or of an array's elements.
func (v *Var) Type() scalar.Type { return v.Elem }

// Type returns the constant's type.
func (c Const) Type() scalar.Type { return c.Value.Type }

// Type returns the type of the array's elements.
func (l *Load) Type() scalar.Type { return l.Array.Elem }

// Type returns the type of the result.
func (c *Call) Type() scalar.Type { return c.Op.Result(c.Args[0].Type()) }

// Type returns the type of both sides.
func (s *Select) Type() scalar.Type { return s.Then.Type() }

// Type returns scalar.Index.
func (*Seek) Type() scalar.Type { return scalar.Index }

// Stmt is one of the statement types below.
type Stmt interface{ stmt() }

// Decl declares Var for the rest of its block. A local array has no Init.
type Decl struct {
	Var  *Var
	Init Expr
}

// Assign sets a scalar.
type Assign struct {
	Var   *Var
	Value Expr
}

// Store sets Array[At].
type Store struct {
	Array     *Var
	At, Value Expr
}

// If runs one of two blocks.
type If struct {
	Cond       Expr
	Then, Else []Stmt
	Aside      bool // Then should lie out of line, so that the other way runs straight
}

// For declares Var and counts it from Begin up to End, which is excluded and does
// not change while the loop runs.
type For struct {
	Var        *Var
	Begin, End Expr
	Body       []Stmt
	Hints
}

// Hints is what lowering knows about a loop and the passes cannot see.
type Hints struct {
	Independent bool // no iteration touches what another writes, and neighbours read neighbouring elements
	Reduces     *Var // the accumulator of a reduction, whose terms may be taken in any order
	Identity    Expr // of that reduction
	Fiber            // if it is over a fiber of a tensor
	// NonTemporal, if set, holds when what the loop stores is too large for any cache, and is
	// not read first. Over lanes, it marks a StreamedCopy, whose stores may be put off. That
	// must have a multiple of target.StreamBytes, and a branch around it must test the condition.
	NonTemporal Expr
	Overlaps    bool // such a copy follows another, starts within that or at its end, ends no earlier, and agrees with it
	Vector      bool // the loop has a fixed length, and should become a few vector instructions
	Vectors     int  // if set, the loop runs from 0 over just so many vectors, and no lane reads what another writes
	Gathers     bool // of such a loop: what is not plain arithmetic is best computed a lane at a time
	Directives
}

// Fiber describes the level that a loop walks a part of, with its variable for the position.
type Fiber struct {
	Coordinates *Var
	Limit       Expr // their number; nil if the loop walks no tensor
	Extent      Expr // which they lie below
	Streams     bool // it follows on from the fiber before, and its entries are asked for ahead
	Scattered   Expr // holds if they seldom lie near those just before them
	Ragged      Expr // holds if a processor cannot foresee the fibers' lengths
	Long        bool // the loop is a thread's share of a fiber, so that a search for its end costs nothing
}

// Directives are what a schedule asks the passes to do to a loop.
type Directives struct {
	Unroll int64   // the copies of its body that one iteration is to have, or 0
	Fusion *Fusion // shared by the loops that are to become one, or nil
}

// Fusion describes the loop that some perfectly nested ones become.
type Fusion struct {
	Name   string
	Tiles  []Tile // that cut it up, from the outside in
	Unroll int64
}

// Tile is a loop over the parts of a range: each of Size values, or with Divides, Size equal ones.
type Tile struct {
	Name    string
	Size    int64
	Divides bool
	Directives
}

// While runs Body as long as Cond holds.
type While struct {
	Cond   Expr
	Body   []Stmt
	Unroll int64 // as in Directives
	// Blocks says that it starts a run of blocks: with the branches after it, it runs one or more copies of one body.
	Blocks bool
}

// Break leaves the innermost loop.
type Break struct{}

// Return ends a function that has a result.
type Return struct{ Value Expr }

// Prefetch hints that Count elements from Array[At] on will soon be read. They
// need not exist.
type Prefetch struct {
	Array     *Var
	At, Count Expr
	Line      int // the bytes that one request brings
}

func (*Decl) stmt()     {}
func (*Assign) stmt()   {}
func (*Store) stmt()    {}
func (*If) stmt()       {}
func (*For) stmt()      {}
func (*While) stmt()    {}
func (*Break) stmt()    {}
func (*Return) stmt()   {}
func (*Prefetch) stmt() {}
