package level

import (
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/storage"
)

// This file says what code undoes the parts of a mapped format, in the reverse of storage's order.
// They act on a block as a whole, so that most blocks need no test for each of their values.

// Coordinate is a mode's coordinate throughout a block: Origin, plus the offsets in some modes.
type Coordinate struct {
	Origin  ir.Expr
	Offsets []int
}

// At returns its value, given the offset in each mode.
func (c Coordinate) At(offsets []ir.Expr) ir.Expr {
	value := c.Origin
	for _, mode := range c.Offsets {
		value = ir.Add(value, offsets[mode])
	}
	return value
}

// Test says that one coordinate is less than another, at some of a block's offsets.
type Test struct{ Lesser, Greater Coordinate }

// At returns the test at some offsets.
func (t Test) At(offsets []ir.Expr) ir.Expr {
	return ir.Less(t.Lesser.At(offsets), t.Greater.At(offsets))
}

// Block is the entries that one position of the last level stands for.
type Block struct {
	Sizes       []int64      // by mode
	Coordinates []Coordinate // by mode
	Inside      []Test       // all hold of a value that lies within the tensor
	// Triangle, if the tensor keeps one, holds of the values off its diagonal. Those stand for their mirror images too.
	Triangle *Test
}

// OrEqual returns the test that holds of equal coordinates too.
func (t Test) OrEqual() Test {
	t.Greater.Origin = ir.Next(t.Greater.Origin)
	return t
}

// Aligned returns the condition that the test's two origins are equal, and what is then left of it.
func (t Test) Aligned() (ir.Expr, Test) {
	return ir.Eq(t.Lesser.Origin, t.Greater.Origin), Test{Coordinate{ir.Int(0), t.Lesser.Offsets}, Coordinate{ir.Int(0), t.Greater.Offsets}}
}

// Throughout returns the condition that tests hold at every offset.
func (b Block) Throughout(tests []Test) ir.Expr {
	cond := ir.True
	for _, t := range tests {
		greatest := t.Lesser.Origin
		for _, mode := range t.Lesser.Offsets {
			greatest = ir.Add(greatest, ir.Int(b.Sizes[mode]-1))
		}
		cond = ir.And(cond, ir.Less(greatest, t.Greater.Origin))
	}
	return cond
}

// Decode returns the block that has some numbers in the levels, by mode, in a tensor of some extents.
func Decode(s storage.Structure, sizes []int64, numbers, extents []ir.Expr) Block {
	b := Block{Sizes: sizes}
	b.joinModes(numbers)
	difference := b.addOrigins(s.Relative)
	for mode, c := range b.Coordinates {
		// In a triangle, the lesser coordinate is inside if the greater is.
		if (len(c.Offsets) > 0 || s.Relative.IsSet() && mode == s.Relative[0]) && (!s.Symmetric.IsSet() || mode != s.Symmetric[1]) {
			b.Inside = append(b.Inside, Test{c, Coordinate{Origin: extents[mode]}})
		}
	}
	b.mirror(s, difference)
	return b
}

// joinModes undoes the split of each mode into a block and an offset.
func (b *Block) joinModes(numbers []ir.Expr) {
	for mode, number := range numbers {
		c := Coordinate{Origin: ir.Mul(number, ir.Int(b.Sizes[mode]))}
		if b.Sizes[mode] > 1 {
			c.Offsets = []int{mode}
		}
		b.Coordinates = append(b.Coordinates, c)
	}
}

// addOrigins undoes a relative coordinate, and returns that as it was.
func (b *Block) addOrigins(p storage.Pair) (difference Coordinate) {
	if !p.IsSet() {
		return difference
	}
	difference, origin := b.Coordinates[p[0]], b.Coordinates[p[1]]
	b.Coordinates[p[0]] = Coordinate{ir.Add(origin.Origin, difference.Origin), slices.Concat(origin.Offsets, difference.Offsets)}
	b.Inside = append(b.Inside, Test{Coordinate{Origin: ir.Int(-1)}, b.Coordinates[p[0]]})
	return difference
}

// mirror adds the test for a triangle. A relative coordinate between the same modes tells it at once.
func (b *Block) mirror(s storage.Structure, difference Coordinate) {
	if !s.Symmetric.IsSet() {
		return
	}
	greater, lesser, zero := b.Coordinates[s.Symmetric[0]], b.Coordinates[s.Symmetric[1]], Coordinate{Origin: ir.Int(0)}
	switch s.Relative {
	case s.Symmetric:
		greater, lesser = difference, zero
	case storage.Pair{s.Symmetric[1], s.Symmetric[0]}:
		greater, lesser = zero, difference
	}
	b.Triangle = &Test{lesser, greater}
}
