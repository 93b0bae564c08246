// Package generate makes the data that -g asks for.
//
// A method is a pattern and a rule for its values. A sparse pattern is scattered boxes or
// bands, drawn entry by entry, so that its cost follows the entries and not the shape.
// Values are drawn after packing into one fixed format: a tensor depends on the seed, its
// name, its shape and its type, and not on the format that is asked for.
package generate

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Recipe says what data to make.
type Recipe struct {
	method  method
	density float64
}

// method is a pattern and its values. A pattern is a union of boxes.
type method struct {
	letter  string
	density float64 // by default; 1 for a dense method
	// box returns the shape of the blocks that are scattered at random; nil stands for bands.
	box   func(dims []int64) []int64
	value func(g *generator, position int) float64
}

var methods = []method{
	{"d", 1, nil, func(g *generator, position int) float64 {
		if len(g.dims) == 1 {
			return float64(position + 1)
		}
		return g.random(position)
	}},
	{"u", 1, nil, func(*generator, int) float64 { return 1 }},
	{"r", 1, nil, (*generator).random},
	{"s", 0.07, cube(1), (*generator).random},
	{"h", 0.01, cube(1), (*generator).random},
	{"l", 0.07, func(dims []int64) []int64 { return append([]int64{1}, dims[1:]...) }, (*generator).random},
	{"v", 0.07, func(dims []int64) []int64 { return append(slices.Clone(dims[:len(dims)-1]), 1) }, (*generator).random},
	{"b", 0.07, cube(4), (*generator).random},
	{"f", 0, nil, (*generator).random},
}

func cube(side int64) func([]int64) []int64 {
	return func(dims []int64) []int64 { return slices.Repeat([]int64{side}, len(dims)) }
}

// Parse reads a recipe such as "r" or "s:0.01".
func Parse(text string) (Recipe, error) {
	letter, density, stated := strings.Cut(text, ":")
	at := slices.IndexFunc(methods, func(m method) bool { return m.letter == letter })
	if at < 0 {
		return Recipe{}, fmt.Errorf("%q is no way to generate data; use d, u, r, s, h, l, v, f or b", letter)
	}
	r := Recipe{methods[at], methods[at].density}
	if !stated {
		return r, nil
	}
	var err error
	if r.density, err = strconv.ParseFloat(density, 64); err != nil || !(r.density >= 0 && r.density <= 1) || r.method.box == nil {
		return r, fmt.Errorf("%q: a density lies between 0 and 1, and goes with s, h, l, v or b", text)
	}
	return r, nil
}

// Request describes a tensor to make.
type Request struct {
	Recipe
	Name   string // tensors of different names differ under one seed
	Seed   uint64
	Dims   []int64
	Format *storage.Format // nil for one that suits the recipe
	Fill   scalar.Value    // which also gives the type
}

type generator struct {
	*rand.Rand
	dims []int64
	elem scalar.Type
}

// random returns a value that is not zero in the tensor's type.
func (g *generator) random(int) float64 {
	if g.elem.IsInexact() {
		return 1 - g.Float64()
	}
	return float64(1 + g.IntN(9))
}

// Make returns the tensor. Its entries do not depend on its format.
func (r Request) Make(env storage.Env) (*storage.Tensor, error) {
	name := fnv.New64a()
	name.Write([]byte(r.Name))
	g := &generator{rand.New(rand.NewPCG(r.Seed, name.Sum64())), r.Dims, r.Fill.Type}
	t, err := r.pattern(env, g)
	if err != nil {
		return nil, fmt.Errorf("generating %s, a %s tensor: %w", r.Name, storage.Shape(r.Dims), err)
	}
	for position := range t.Values.Len() {
		t.Values.Set(position, scalar.Of(r.method.value(g, position)))
	}
	if t.Fill = r.Fill; r.Format == nil || *r.Format == t.Format {
		return t, nil
	}
	return t.Convert(env, *r.Format)
}

func (r Request) pattern(env storage.Env, g *generator) (*storage.Tensor, error) {
	if r.method.density == 1 || len(r.Dims) == 0 {
		values, err := storage.NewArray(env.Budget, g.elem, memory.Product(r.Dims...))
		return storage.NewDense(r.Dims, storage.Uniform(storage.Dense, len(r.Dims)), values), err
	}
	scatter := g.bands
	if r.method.box != nil {
		scatter = func(budget *memory.Budget) (*storage.Entries, error) {
			return g.boxes(budget, r.method.box(r.Dims), r.density)
		}
	}
	entries, err := scatter(env.Budget)
	if err != nil {
		return nil, err
	}
	return entries.Pack(env, storage.Usual(r.Dims, int64(entries.Len())), r.Fill)
}

// boxes places boxes on a grid at random, until they cover about density of the tensor.
func (g *generator) boxes(budget *memory.Budget, box []int64, density float64) (*storage.Entries, error) {
	cells := 1.0
	for mode, extent := range g.dims {
		box[mode] = max(min(box[mode], extent), 1)
		cells *= float64(extent / box[mode])
	}
	// Boxes may land on one another, so a few more are drawn than are wanted.
	draws := int64(min(math.Ceil(-cells*math.Log1p(-min(density, 0.9999))), 1<<62))
	size := memory.Product(box...)
	entries, err := storage.NewEntries(budget, g.dims, g.elem, memory.Product(draws, size))
	for first := int64(0); err == nil && first < draws*size; first += size {
		stride := int64(1)
		for mode, side := range box {
			corner := g.Int64N(g.dims[mode]/side) * side
			for n := range size {
				entries.Coords[mode].SetInt(int(first+n), corner+n/stride%side)
			}
			stride *= side
		}
	}
	return entries, err
}

// bands gives each row the neighbours that a node has in a square mesh.
func (g *generator) bands(budget *memory.Budget) (*storage.Entries, error) {
	side := int64(math.Sqrt(float64(g.dims[0])))
	offsets := []int64{-side, -1, 0, 1, side}
	entries, err := storage.NewEntries(budget, g.dims, g.elem, memory.Product(g.dims[0], int64(len(offsets))))
	if err != nil {
		return nil, err
	}
	count := 0
	for row := range g.dims[0] {
		for _, offset := range offsets {
			if column := row + offset; column >= 0 && !slices.ContainsFunc(g.dims[1:], func(extent int64) bool { return column >= extent }) {
				entries.Coords[0].SetInt(count, row)
				for _, crd := range entries.Coords[1:] {
					crd.SetInt(count, column)
				}
				count++
			}
		}
	}
	entries.Truncate(count)
	return entries, nil
}
