// Package level says, for each kind of level, what code reaches its nodes. The rest of
// lowering asks a level what it can do, and never which kind it is. Each kind has a
// file, and a row in the table below.
//
// A tensor is a tree with a level for each mode. A node has a position in its level, and
// a fiber is the nodes under one parent. How a level lies in memory, and so how it is
// packed and checked, is package storage's business.
package level

import (
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/storage"
)

var levels = [...]Level{
	storage.Dense:              dense{},
	storage.Compressed:         compressed{},
	storage.CompressedRepeated: compressed{repeats: true},
	storage.Singleton:          singleton{},
	storage.SingletonRepeated:  singleton{repeats: true},
}

// Of returns one level of a format.
func Of(format storage.Format, level int) Level { return levels[format.Kind(level)] }

// IsStepped reports whether loops step through one level of a format. A level that is
// not finds any coordinate in constant time, and so suits any order of loops.
func IsStepped(format storage.Format, level int) bool {
	_, stepped := Of(format, level).(Stepped)
	return stepped
}

// Level is what every kind of level can do.
type Level interface {
	Properties() Properties
	// Locate emits the finding of the node at a coordinate. inside is the condition
	// that the coordinate lies within the level's extent.
	Locate(b *ir.Block, a Arrays, parent Position, coordinate ir.Expr, inside func() ir.Expr) Position

	// The other three append to a result.

	// Slot returns the position of the node at a coordinate, if it is appended now.
	// count is the nodes that a Counted level has so far.
	Slot(a Arrays, parent, count, coordinate ir.Expr) ir.Expr
	// AppendCoordinate records a node.
	AppendCoordinate(b *ir.Block, a Arrays, position, coordinate ir.Expr)
	// AppendBound records that the fiber before parent's ends where parent's begins.
	AppendBound(b *ir.Block, a Arrays, parent, begin ir.Expr)
}

// Stepped is a level whose fibers are walked from one stored coordinate to the next.
type Stepped interface {
	Level
	// Bounds returns the positions of the fiber under a parent that exists.
	Bounds(a Arrays, parent Position) (begin, end ir.Expr)
	Coordinates(a Arrays) Coordinates
}

// Properties is what holds of every fiber of a level.
type Properties struct {
	Full    bool // it has a node for every coordinate
	Counted bool // its length is its own, where any other's follows from the level above
	Repeats bool // a coordinate may fill a run of positions
}

// Coordinates reads the coordinates of a stepped level.
type Coordinates interface {
	At(position ir.Expr) ir.Expr
	// Seek returns the first position in [begin, end) that holds at least coordinate, or end.
	Seek(begin, end, coordinate ir.Expr) ir.Expr
}

// Arrays gives a level its share of a kernel's parameters. Asking for one adds it.
type Arrays interface {
	Pos() *ir.Var
	Crd() *ir.Var
	Extent() ir.Expr
	// Name returns a name for one of the level's variables, as in A2_end.
	Name(what string) string
}

// Position is a node of a tensor.
type Position struct {
	At      ir.Expr
	End     ir.Expr // of the run, in a level with repeats
	Present ir.Expr // whether the node exists; At means nothing if it does not
	Safe    bool    // At may be read even so
}

// Root is the parent of a tensor's first level.
var Root = Position{At: ir.Int(0), Present: ir.True}

// Fiber returns the positions of a level that lie under parent: none if that is absent.
func Fiber(l Stepped, a Arrays, parent Position) (begin, end ir.Expr) {
	begin, end = l.Bounds(a, parent)
	return ir.Choose(parent.Present, begin, ir.Int(0)), ir.Choose(parent.Present, end, ir.Int(0))
}
