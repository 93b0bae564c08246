// Package binsparse reads and writes Binsparse 0.1: a JSON descriptor, and the arrays
// that it describes in a [Container]. Its own container is the .bspnpy folder, with one
// .npy file for each array.
//
// Binsparse's levels are those of package storage, so a tensor's arrays are the
// container's own, and a folder's are mapped into memory. A slab of the first level is
// a range of each array, and is loaded and validated without touching the rest.
package binsparse

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// DescriptorName names the file that makes a folder a tensor.
const DescriptorName = "binsparse.json"

// Key names the descriptor in a container that is one file.
const Key = "binsparse"

// LongestDescriptor is the most bytes that are read of a descriptor.
const LongestDescriptor = 1 << 20

type document struct {
	Binsparse *descriptor `json:"binsparse"`
}

type descriptor struct {
	Version   json.RawMessage   `json:"version"` // a string or a number
	Format    string            `json:"format"`
	Custom    *custom           `json:"custom,omitempty"`
	Tensor    *custom           `json:"tensor,omitempty"` // an earlier name for Custom
	Shape     []int64           `json:"shape"`
	Stored    *int64            `json:"number_of_stored_values"`
	DataTypes map[string]string `json:"data_types"`
	Fill      bool              `json:"fill,omitempty"`
	Structure string            `json:"structure,omitempty"`
	Attrs     json.RawMessage   `json:"attrs,omitempty"` // Finch's own
}

type custom struct {
	Transpose []int  `json:"transpose,omitempty"`
	Level     *level `json:"level"`
}

type level struct {
	Kind    string `json:"level_desc"`
	OldKind string `json:"level_kind,omitempty"` // Finch's name for Kind, up to 1.2.0
	Rank    int    `json:"rank,omitempty"`
	Level   *level `json:"level,omitempty"`
}

func (l *level) is(kind string) bool { return l != nil && cmp.Or(l.Kind, l.OldKind) == kind }

// named lists the formats that have names. The first name of each is the one to write.
var named = []struct {
	name   string
	format storage.Format
}{
	{"DVEC", storage.NewFormat("d")},
	{"DMATR", storage.NewFormat("dd")},
	{"DMAT", storage.NewFormat("dd")},
	{"DMATC", storage.NewFormat("dd", 1, 0)},
	{"CVEC", storage.NewFormat("s")},
	{"CSR", storage.NewFormat("ds")},
	{"CSC", storage.NewFormat("ds", 1, 0)},
	{"DCSR", storage.NewFormat("ss")},
	{"DCSC", storage.NewFormat("ss", 1, 0)},
	{"COOR", storage.NewFormat("uq")},
	{"COO", storage.NewFormat("uq")},
	{"COOC", storage.NewFormat("uq", 1, 0)},
}

// hasPointers reports whether a level's Pos array is in the folder. A first level's is implied.
func hasPointers(format storage.Format, level int) bool {
	return level > 0 && format.Kind(level).HasPos()
}

func pointersName(level int) string { return "pointers_to_" + strconv.Itoa(level) }
func indicesName(level int) string  { return "indices_" + strconv.Itoa(level) }

// parseDescriptor also takes a descriptor that lies under no key, as Python's writers leave it.
func parseDescriptor(text string) (*descriptor, error) {
	var doc document
	bytes := []byte(strings.TrimPrefix(text, "\ufeff"))
	err := json.Unmarshal(bytes, &doc)
	if err == nil && doc.Binsparse == nil {
		err = json.Unmarshal(bytes, &doc.Binsparse)
	}
	if err != nil {
		return nil, err
	}
	d := doc.Binsparse
	if d == nil || d.Shape == nil {
		return nil, errors.New(`expected a descriptor with a shape under the key "binsparse"`)
	}
	if d.Structure == "general" {
		d.Structure = ""
	}
	if version := strings.Trim(string(d.Version), `"`); version != "0.1" && !strings.HasPrefix(version, "0.1.") {
		return nil, fmt.Errorf("expected version 0.1, found %.20q", version)
	}
	return d, storage.CheckDims(d.Shape)
}

func (d *descriptor) format() (storage.Format, error) {
	for _, row := range named {
		if row.name == d.Format {
			return storage.ParseFormat(row.format.String(), len(d.Shape))
		}
	}
	c := cmp.Or(d.Custom, d.Tensor)
	if c == nil {
		return storage.Format{}, fmt.Errorf("expected a named or a custom format, found %.20q", d.Format)
	}
	spelling := ""
	for l := c.Level; !l.is("element"); l = l.Level {
		if !l.is("dense") && !l.is("sparse") || l.Rank < 0 || l.Rank > storage.MaxOrder {
			return storage.Format{}, errors.New("expected dense and sparse levels, and last an element level")
		}
		if rank := max(l.Rank, 1); l.is("dense") {
			spelling += strings.Repeat("d", rank)
		} else {
			spelling += storage.COO(rank).Letters()
		}
	}
	for n, mode := range c.Transpose {
		spelling += string(":,"[min(n, 1)]) + strconv.Itoa(mode)
	}
	format, err := storage.ParseFormat(spelling, len(d.Shape))
	if err == nil && (c.Level.OldKind != "" || d.Format == "" && d.Attrs != nil) {
		format = storage.NewFormat(format.Letters(), finchModes(format.Modes())...)
	}
	return format, err
}

// finchModes returns each level's mode in a file of those versions of Finch that say
// level_kind, or that write attrs and no format. Finch counts its levels from the innermost,
// and they wrote each mode's level, from the last mode, where each level's mode belongs.
func finchModes(transpose []int) []int {
	modes, last := make([]int, len(transpose)), len(transpose)-1
	for n, inner := range transpose {
		modes[last-inner] = last - n
	}
	return modes
}

// valueType reads a type such as iso[complex[float64]].
func valueType(name string) (t scalar.Type, iso bool, err error) {
	inner, iso := unwrap(name, "iso")
	inner, isComplex := unwrap(inner, "complex")
	for _, t := range scalar.Types() {
		if typeName(t.Real()) == inner && isComplex == (t.Kind() == scalar.Complex) {
			return t, iso, nil
		}
	}
	return 0, false, fmt.Errorf("expected a type for the values, found %.40q", name)
}

func unwrap(name, modifier string) (string, bool) {
	inner, ok := strings.CutPrefix(name, modifier+"[")
	if ok {
		inner = strings.TrimSuffix(inner, "]")
	}
	return inner, ok
}

func typeName(t scalar.Type) string {
	switch t.Kind() {
	case scalar.Boolean:
		return "bint8"
	case scalar.Complex:
		return "complex[" + t.Real().String() + "]"
	}
	return t.String()
}

// describe returns the descriptor of a tensor with so many stored values, whose
// positions are int64 and whose coordinates have the narrowest type for their extent.
// If the fill is not +0, the folder must hold it as fill_value.npy.
func describe(dims []int64, format storage.Format, t scalar.Type, fill scalar.Value, stored int64) []byte {
	d := &descriptor{
		Version: json.RawMessage(`"0.1"`), Shape: append([]int64{}, dims...), Stored: &stored,
		DataTypes: map[string]string{"values": typeName(t)}, Fill: hasFill(fill),
	}
	if d.Fill {
		d.DataTypes["fill_value"] = typeName(t)
	}
	for l := range format.Order() {
		if hasPointers(format, l) {
			d.DataTypes[pointersName(l)] = scalar.Int64.String()
		}
		if format.Kind(l).HasCrd() {
			d.DataTypes[indicesName(l)] = storage.CoordinateType(dims[format.Mode(l)]).String()
		}
	}
	if format.IsPattern() {
		d.DataTypes["values"] = "iso[" + typeName(t) + "]"
	}
	d.Structure = triangles[format.Structure().Symmetric]
	d.Format, d.Custom = describeFormat(format.Plain())
	text, _ := json.MarshalIndent(document{d}, "", "  ") // these types always have a spelling
	return append(text, '\n')
}

// triangles names the structure of a symmetric matrix.
var triangles = map[storage.Pair]string{{0, 1}: "symmetric_lower", {1, 0}: "symmetric_upper"}

// Holds reports whether a folder can keep a tensor's arrays as they are.
func Holds(t *storage.Tensor) bool {
	s := t.Format.Structure()
	return s == storage.Structure{Pattern: s.Pattern} || t.Order() == 2 && t.Format.Kind(1).HasCrd() && s == storage.Structure{Pattern: s.Pattern, Symmetric: s.Symmetric}
}

func hasFill(fill scalar.Value) bool { return fill != scalar.Zero(fill.Type) }

func describeFormat(format storage.Format) (string, *custom) {
	for _, row := range named {
		if row.format == format {
			return row.name, nil
		}
	}
	c := &custom{Level: &level{Kind: "element"}}
	if format != storage.NewFormat(format.Letters()) {
		c.Transpose = format.Modes()
	}
	for l := format.Order() - 1; l >= 0; l-- {
		switch kind := format.Kind(l); {
		case kind.Full():
			c.Level = &level{Kind: "dense", Rank: 1, Level: c.Level}
		case kind.Repeats():
			c.Level.Rank++
		default:
			c.Level = &level{Kind: "sparse", Rank: 1, Level: c.Level}
		}
	}
	return "custom", c
}
