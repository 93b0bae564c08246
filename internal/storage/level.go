package storage

// Level holds the arrays that a level's kind calls for.
type Level struct {
	Pos Array // int32 or int64: fiber p is [Pos[p], Pos[p+1])
	Crd Array // int32 or int64: the coordinate at each position
}

// Kind is a level's format, named by its letter.
type Kind byte

// The kinds of level.
const (
	Dense              Kind = 'd'
	Compressed         Kind = 's'
	CompressedRepeated Kind = 'u'
	Singleton          Kind = 'q'
	SingletonRepeated  Kind = 'c'
)

// kinds has a row for each kind of level, and each layout has a file. The code that a
// kernel needs for a kind is in package level, under lower.
var kinds = []kindRow{
	{Dense, dense{}, full},
	{Compressed, compressed{}, hasPos | hasCrd},
	{CompressedRepeated, compressed{}, hasPos | hasCrd | repeats},
	{Singleton, singleton{}, hasCrd | followsRepeats},
	{SingletonRepeated, singleton{}, hasCrd | followsRepeats | repeats},
}

type kindRow struct {
	kind       Kind
	layout     layout
	properties properties
}

// properties is what holds of every level of a kind.
type properties uint8

const (
	full properties = 1 << iota
	hasPos
	hasCrd
	repeats
	followsRepeats // it comes after a level with repeats, and only there
)

// layout is how a kind of level lies in memory. A method that has work to do for each
// node takes many at once. Sizing, appending, copying and slicing need no method of their
// own: they follow from nodes, children, and which arrays the level has.
type layout interface {
	// nodes is Kind.Nodes.
	nodes(parents, count, extent int64) int64
	// children and seek are the Tensor's methods of those names.
	children(t *Tensor, level int, begin, end int64) (int64, int64)
	seek(t *Tensor, level int, begin, end, coordinate int64) int64
	// climb finds the coordinates at some positions, which are in order, and replaces
	// the positions by their parents'. Those of the first level need not be replaced.
	climb(t *Tensor, level int, positions, coords []int64)
	// longest returns the most coordinates in one fiber.
	longest(t *Tensor, level int) int64
	// validateOrder checks the order of coordinates, once all arrays are known to be in bounds.
	validateOrder(t *Tensor, level int) error
	// pack writes the nodes that a block of sorted entries adds to the count so far, and
	// returns the new count. It replaces the block's positions in the level above by its own.
	pack(p *packer, level int, count int64, b block) int64
}

// byLetter is kinds, for a look-up in one step.
var byLetter = func() (table [256]kindRow) {
	for _, row := range kinds {
		table[row.kind] = row
	}
	return table
}()

// Kinds lists the kinds of level.
func Kinds() []Kind {
	list := make([]Kind, len(kinds))
	for n, row := range kinds {
		list[n] = row.kind
	}
	return list
}

func (k Kind) is(p properties) bool { return byLetter[k].properties&p != 0 }

// Full reports whether every fiber has a node for every coordinate.
func (k Kind) Full() bool { return k.is(full) }

// HasPos reports whether the level keeps an array of its fibers' bounds. Its length
// is then its own, where any other level's follows from the level above.
func (k Kind) HasPos() bool { return k.is(hasPos) }

// HasCrd reports whether the level keeps an array of coordinates.
func (k Kind) HasCrd() bool { return k.is(hasCrd) }

// Repeats reports whether a coordinate may fill a run of positions.
func (k Kind) Repeats() bool { return k.is(repeats) }

// Nodes returns how many nodes a level of an extent has under so many parents. count
// is the answer where its length is its own. A number that overflows is math.MaxInt64.
func (k Kind) Nodes(parents, count, extent int64) int64 {
	return byLetter[k].layout.nodes(parents, count, extent)
}

func (t *Tensor) layout(level int) layout { return byLetter[t.Format.Kind(level)].layout }
