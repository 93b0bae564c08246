// Package testgen makes random programs with their operands and their results, for
// tests. A result comes from evaluating every coordinate of the program's own
// closures, so it shares no code with the notation or the compiler.
//
// Values are small whole numbers, which every element type used here holds exactly.
// A result therefore does not depend on the order of its sums, and is compared exactly.
package testgen

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Case is a program with all that it needs.
type Case struct {
	Program  string
	Operands map[string]*storage.Tensor
	Extents  map[string]int64  // of every index
	Formats  map[string]string // of some results and operands
	Fills    map[string]int64  // of some results
	Result   string
	Free     []string // the last statement's indices on the left
	Summed   []string // and its others

	want    *dense
	stretch int64
}

// dense is a tensor as a function.
type dense struct {
	name string
	dims []int64
	at   func(coords []int64) float64
	fill float64
}

func (t *dense) offset(coords []int64) (offset int64) {
	for mode, x := range coords {
		offset = offset*t.dims[mode] + x
	}
	return offset
}

// coordinates yields every coordinate of a shape.
func coordinates(dims []int64) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		if slices.Contains(dims, 0) {
			return
		}
		for coords := make([]int64, len(dims)); yield(slices.Clone(coords)); {
			mode := len(dims) - 1
			for ; mode >= 0 && coords[mode] == dims[mode]-1; mode-- {
				coords[mode] = 0
			}
			if mode < 0 {
				return
			}
			coords[mode]++
		}
	}
}

// Check compares a result with the dense evaluation, and checks its structure.
func (c *Case) Check(got *storage.Tensor) error {
	stored := got
	got, err := stored.Expanded(storage.NewEnv(0, 1))
	if err != nil {
		return err
	}
	if err := got.Validate(); err != nil {
		return err
	}
	if want := c.stretched(c.want.dims); !slices.Equal(got.Dims, want) {
		return fmt.Errorf("the shape is %v, want %v", got.Dims, want)
	}
	for level := 1; level < got.Order(); level++ {
		pos := got.WidePositions(level)
		if !got.Format.Kind(level-1).Full() && len(slices.Compact(slices.Clone(pos))) < len(pos) {
			return fmt.Errorf("level %d has an empty fiber: %v", level, pos)
		}
	}
	for coords, entry := range got.All() {
		if got.Values.At(entry).Bool() && slices.ContainsFunc(coords, func(x int64) bool { return x%c.stretch != 0 }) {
			return fmt.Errorf("there is a stray entry at %v", coords)
		}
	}
	for coords := range coordinates(c.want.dims) {
		want := c.want.at(coords)
		if value := stored.At(c.stretched(coords)); value.Complex() != complex(want, 0) {
			return fmt.Errorf("%v at %v, want %v", value, coords, want)
		}
	}
	return nil
}

func (c *Case) stretched(coords []int64) []int64 {
	result := make([]int64, len(coords))
	for mode, x := range coords {
		result[mode] = x * c.stretch
	}
	return result
}

func (c *Case) String() string {
	var text strings.Builder
	fmt.Fprintln(&text, c.Program, c.Extents, c.Formats, c.Fills)
	for name, t := range c.Operands {
		fmt.Fprintln(&text, name, "=", t)
	}
	return text.String()
}

// Family is a kind of program.
type Family int

// The families.
const (
	// Algebra is sums of products, in one or two statements.
	Algebra Family = iota
	// Arrays adds functions, fills, reductions, windows and affine indices.
	Arrays
	// Vast is products of sparse tensors whose extents are near 2^40.
	Vast
	// Relations is comparisons among formulas of indices, and reads at such formulas.
	Relations
	// Scatters is computed coordinates on the left, and compound assignments.
	Scatters
	// Along is argmax, scans, topk and sort, nested with each other, reductions and masks.
	Along
	// Loops is repeat and while, around assignments that read one another.
	Loops
	// Recurrences is statements that read their own result, a slice at a time.
	Recurrences
	// Chains is several statements that read one another's results, and so may be fused.
	Chains
	// Structures is programs of several other families, in formats with blocks, diagonals, symmetries and patterns.
	Structures
)

// Families lists them all.
var Families = []Family{Algebra, Arrays, Vast, Relations, Scatters, Along, Loops, Recurrences, Chains, Structures}

func (f Family) String() string {
	return [...]string{"algebra", "arrays", "vast", "relations", "scatters", "along", "loops", "recurrences", "chains", "structures"}[f]
}

func (f Family) hasFills() bool { return f != Algebra && f != Vast }

// New returns the case that a seed stands for.
func New(family Family, seed uint64) *Case {
	for attempt := uint64(0); ; attempt++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, attempt)), family: family, Case: &Case{stretch: 1,
			Operands: map[string]*storage.Tensor{}, Extents: map[string]int64{}, Formats: map[string]string{}, Fills: map[string]int64{}}}
		if g.structured = family == Structures; g.structured {
			g.family = pick(g, Algebra, Algebra, Algebra, Arrays, Arrays, Relations, Scatters, Along, Loops, Chains)
		}
		if g.program(); !g.inexact && !g.oversized {
			g.relax()
			return g.Case
		}
	}
}

type generator struct {
	*rand.Rand
	*Case
	family     Family
	structured bool // its formats have parts
	types      []scalar.Type
	tensors    []*dense
	earlier    *dense // the result of the statement before
	last       bool   // no statement follows, so the result may be a bool, a fraction or an infinity
	inexact    bool   // some value is too large for a float32, or not promised
	oversized  bool   // some statement is too long to compile, or its result too large to check
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) exact(x float64) float64 {
	g.inexact = g.inexact || !(math.Abs(x) < 1<<16)
	return x
}

func (g *generator) format(order int) storage.Format {
	var letters []byte
	for len(letters) < order {
		switch left := order - len(letters); {
		case left > 1 && g.chance(15):
			letters = append(letters, "u"+strings.Repeat("c", g.IntN(left-1))+"q"...)
		case g.family != Vast && g.chance(45):
			letters = append(letters, 'd')
		default:
			letters = append(letters, 's')
		}
	}
	if g.chance(35) {
		return g.withParts(storage.NewFormat(string(letters), g.Perm(order)...))
	}
	return g.withParts(storage.NewFormat(string(letters)))
}

// operand adds a random tensor of a shape, or returns one that the program has already.
func (g *generator) operand(dims []int64) *dense {
	for _, t := range g.tensors {
		if slices.Equal(t.dims, dims) && g.chance(30) {
			return t
		}
	}
	return g.nextOperand(dims, g.contents(dims))
}

// nextOperand adds a tensor under the next free name, for any part of the program to read.
func (g *generator) nextOperand(dims []int64, c contents) *dense {
	t := g.newOperand(fmt.Sprint("T", len(g.tensors)), dims, c)
	g.tensors = append(g.tensors, t)
	return t
}

// contents describes what a random tensor holds.
type contents struct {
	fill    float64
	density int       // in percent
	values  []float64 // to draw the entries from
	full    bool      // every level is dense
}

func (g *generator) contents(dims []int64) contents {
	c := contents{values: []float64{-2, -1, 0, 1, 1, 2, 3}}
	if g.family.hasFills() && g.chance(25) && len(dims) > 0 {
		c.fill = pick(g, 1.0, 1, 2, -1)
	}
	c.density = pick(g, 0, 10, 30, 30, 60, 100)
	return c
}

func (g *generator) newOperand(name string, dims []int64, c contents) *dense {
	t, values := &dense{name: name, dims: dims, fill: c.fill}, map[int64]float64{}
	var listed [][]int64
	for coords := range coordinates(dims) {
		if len(dims) == 0 || g.chance(c.density) {
			listed, values[t.offset(coords)] = append(listed, coords), pick(g, c.values...)
		}
	}
	g.Shuffle(len(listed), func(a, b int) { listed[a], listed[b] = listed[b], listed[a] })
	t.at = func(coords []int64) float64 {
		if value, ok := values[t.offset(coords)]; ok {
			return value
		}
		return t.fill
	}
	env := storage.NewEnv(0, 1)
	elem, format := pick(g, g.types...), g.format(len(dims))
	if c.full {
		format = storage.NewFormat(strings.Repeat("d", len(dims)))
	}
	format, listed = g.constrained(format, t, listed, values)
	entries := must(storage.NewEntries(env.Budget, g.stretched(dims), elem, int64(len(listed))))
	for n, coords := range listed {
		for mode, x := range g.stretched(coords) {
			entries.Coords[mode].SetInt(n, x)
		}
		entries.Values.Set(n, scalar.Of(values[t.offset(coords)]))
	}
	g.Operands[name] = must(entries.Pack(env, format, scalar.Of(t.fill)))
	return t
}

// must stands in for a test's failure: tensors this small always fit.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
