package storage

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// Structure is what a format adds to its levels, so that they take fewer bytes. It is made of
// parts, each with a file and a row in the table below. The code that a kernel needs for a part
// is in package level, under lower.
//
// Some parts change only how an array is stored. The others map a tensor's entries to other
// coordinates, or leave some out, so that its levels no longer spell the tensor as it is.
type Structure struct {
	Symmetric Pair // only the entries whose coordinate in the first mode is at least that in the second are kept
	Relative  Pair // the first mode's coordinates are kept less the second's
	Narrow    int  // the bits of each coordinate in the last level that has any; or 0
	Pattern   bool // one value stands for all
	NoFill    bool // a value that equals the fill is padding, and no entry
	// Auto asks for the structure that suits the data. No tensor has it.
	Auto bool

	blocks string // the size of a block in each mode, a byte each; "" for none
}

// Pair is two different modes, or the zero Pair.
type Pair [2]int

// IsSet reports whether p names two modes.
func (p Pair) IsSet() bool { return p[0] != p[1] }

// part is one of a structure's parts.
type part struct {
	name string
	// parse adds the part, with the numbers in its brackets, to the structure of a tensor of some order.
	parse func(s *Structure, numbers []int, order int) error
	// numbers reports whether a structure has the part, and what its brackets hold.
	numbers func(s Structure, order int) (numbers []int, has bool)
	// encode turns a batch of entries into what the levels hold, and decode turns that back. Both
	// are nil for a part that maps nothing.
	encode, decode func(t *Tensor, b *batch)
	// compact rewrites the arrays once they are packed. It is nil for a part that maps.
	compact func(env Env, t *Tensor) error
}

// parts are applied in this order when a tensor is packed, and undone in the reverse one.
var parts []part

func init() { // their functions look at the table, so no initializer can list them
	parts = []part{symmetricPart(), noFillPart(), relativePart(), blockPart(), narrowPart(), patternPart()}
}

// With returns the format that has f's levels and another structure.
func (f Format) With(s Structure) Format {
	if f.structure = (unique.Handle[Structure]{}); s != (Structure{}) {
		f.structure = unique.Make(s)
	}
	return f
}

// Structure returns what the format adds to its levels.
func (f Format) Structure() Structure {
	if f.IsPlain() {
		return Structure{}
	}
	return f.structure.Value()
}

// IsPlain reports whether the format is its levels and no more.
func (f Format) IsPlain() bool { return f.structure == unique.Handle[Structure]{} }

// Plain returns the format's levels alone.
func (f Format) Plain() Format { return f.With(Structure{}) }

// IsAuto reports whether the format leaves the choice to the data.
func (f Format) IsAuto() bool { return !f.IsPlain() && f.Structure().Auto }

// IsMapped reports whether the levels may hold something other than the tensor's entries at their own coordinates.
func (f Format) IsMapped() bool {
	if f.IsPlain() {
		return false
	}
	s := f.Structure()
	return s.Symmetric.IsSet() || s.Relative.IsSet() || s.blocks != "" || s.NoFill || s.Auto
}

// Auto returns the format that leaves the choice to the data.
func Auto(order int) Format {
	if order == 0 {
		return Format{}
	}
	return defaultLevels(order).With(Structure{Auto: true})
}

// defaultLevels returns the levels of a format that names only parts.
func defaultLevels(order int) Format {
	if order == 2 {
		return NewFormat("ds")
	}
	return Uniform(Compressed, order)
}

// diagonals is the levels of dia.
var diagonals = NewFormat("sd", 1, 0)

// Diagonals returns the format dia.
func Diagonals() Format { return diagonals.With(Structure{Relative: Pair{1, 0}}) }

// parseStructured reads terms that are joined by +: parts, and at most one that gives the levels.
func parseStructured(text string, order int) (Format, error) {
	if strings.EqualFold(text, "auto") {
		return Auto(order), nil
	}
	terms, err := withoutAbbreviations(strings.Split(text, "+"), order)
	if err != nil {
		return Format{}, err
	}
	var s Structure
	var levels []string
	for _, term := range terms {
		name, numbers, err := parseTerm(term)
		at := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		switch {
		case err != nil:
		case term == "" && len(terms) > 1:
			err = errors.New("a + needs a term on each side")
		case at < 0 && numbers != nil:
			err = fmt.Errorf("there is no part %.40s%s", name, suggest.Hint(name, structureNames()))
		case at < 0:
			levels = append(levels, term)
		default:
			if _, has := parts[at].numbers(s, order); has {
				err = fmt.Errorf("it names %s twice", name)
			} else {
				err = parts[at].parse(&s, numbers, order)
			}
		}
		if err != nil {
			return Format{}, err
		}
	}
	format := defaultLevels(order)
	for _, term := range levels {
		if format, err = parseLevels(term, order); err != nil {
			return format, err
		}
	}
	if len(levels) > 1 {
		return format, errors.New("only one of its terms may give the levels")
	}
	return format.With(s), s.check(format)
}

// structureNames lists the words that a format may have beside the names of levels.
func structureNames() []string {
	names := []string{"bsr", "dia", "auto"}
	for _, p := range parts {
		names = append(names, p.name)
	}
	return names
}

// withoutAbbreviations spells bsr and dia out.
func withoutAbbreviations(terms []string, order int) (spelt []string, _ error) {
	for _, term := range terms {
		term = strings.TrimSpace(term)
		name, _, _ := strings.Cut(strings.ToLower(term), "(")
		switch {
		case name == "auto":
			return nil, errors.New("auto stands alone")
		case name != "bsr" && name != "dia":
			spelt = append(spelt, term)
		case order != 2:
			return nil, fmt.Errorf("%s suits a tensor of order 2, but this one has order %d", name, order)
		case name == "bsr":
			spelt = append(spelt, "ds", "block"+term[len(name):])
		default:
			spelt = append(spelt, diagonals.String(), "relative"+term[len(name):])
		}
	}
	return spelt, nil
}

// parseTerm reads a name, which whole numbers in brackets may follow.
func parseTerm(term string) (name string, numbers []int, _ error) {
	name, list, bracketed := strings.Cut(strings.ToLower(term), "(")
	if !bracketed {
		return name, nil, nil
	}
	list, closed := strings.CutSuffix(list, ")")
	for word := range strings.SplitSeq(list, ",") {
		number, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || !closed || number < 0 {
			return name, nil, fmt.Errorf("expected whole numbers in the brackets of %.40s", name)
		}
		numbers = append(numbers, number)
	}
	return name, numbers, nil
}

// parsePair reads two modes, or takes the usual ones.
func parsePair(name string, numbers []int, usual Pair, order int) (Pair, error) {
	switch {
	case order < 2:
		return Pair{}, fmt.Errorf("%s suits a tensor of order 2 or more, but this one has order %d", name, order)
	case numbers == nil:
		return usual, nil
	case len(numbers) != 2 || numbers[0] == numbers[1] || slices.Max(numbers) >= order:
		return Pair{}, fmt.Errorf("%s takes two different modes from 0 to %d", name, order-1)
	}
	return Pair(numbers), nil
}

// numbers returns what the brackets after a pair's part hold.
func (p Pair) numbers(usual Pair) ([]int, bool) {
	if p == usual {
		return nil, p.IsSet()
	}
	return p[:], p.IsSet()
}

// check reports whether some levels can carry the structure.
func (s Structure) check(levels Format) error {
	switch {
	case s == Structure{}:
	case levels.IsDense():
		return errors.New("its parts need a sparse level")
	case s.Relative.IsSet() && levels.Kind(levels.LevelOf(s.Relative[0])).Full():
		return fmt.Errorf("mode %d is relative, so its level must be sparse", s.Relative[0])
	case s.Pattern && s.NoFill:
		return errors.New("a pattern has no values to tell its padding by, so it cannot be nofill")
	}
	return nil
}

// spellStructured is String for a format that is not plain.
func (f Format) spellStructured() string {
	s, levels := f.Structure(), f.Plain()
	if s.Auto {
		return "auto"
	}
	var terms []string
	isDia := levels == diagonals && s.Relative == Pair{1, 0}
	if !isDia && levels != defaultLevels(f.Order()) {
		terms = append(terms, levels.String())
	}
	for _, p := range parts {
		numbers, has := p.numbers(s, f.Order())
		switch name := p.name; {
		case !has:
		case name == "relative" && isDia:
			terms = append(terms, "dia")
		case name == "block" && levels == NewFormat("ds") && !s.Relative.IsSet():
			terms = append(terms, "bsr("+commas(numbers)+")")
		case numbers != nil:
			terms = append(terms, name+"("+commas(numbers)+")")
		default:
			terms = append(terms, name)
		}
	}
	return strings.Join(terms, "+")
}

func commas[T int | int64](numbers []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

// permuted returns the structure of a tensor whose mode n is the mode modes[n] of one that has s.
func (s Structure) permuted(modes []int) Structure {
	for _, pair := range []*Pair{&s.Symmetric, &s.Relative} {
		if pair.IsSet() {
			*pair = Pair{slices.Index(modes, pair[0]), slices.Index(modes, pair[1])}
		}
	}
	sizes := make([]int, len(modes))
	for n, mode := range modes {
		sizes[n] = int(s.Block(mode))
	}
	return s.WithBlocks(sizes...)
}

// AppendStructure appends bytes that tell structures apart, and show where they end.
func (f Format) AppendStructure(key []byte) []byte {
	if f.IsPlain() {
		return append(key, 0)
	}
	s := f.Structure()
	key = append(key, byte(1+len(s.blocks)), byte(s.Symmetric[0]), byte(s.Symmetric[1]), byte(s.Relative[0]), byte(s.Relative[1]), byte(s.Narrow))
	for _, flag := range [...]bool{s.Pattern, s.NoFill, s.Auto} {
		key = append(key, byte(scalar.OfBool(flag).Uint()))
	}
	return append(key, s.blocks...)
}

func withoutNumbers(name string, numbers []int) error {
	if numbers != nil {
		return fmt.Errorf("%s takes no numbers", name)
	}
	return nil
}
