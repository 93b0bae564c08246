package storage

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/taco-go/taco/internal/base/suggest"
)

// MaxOrder is the most modes that a tensor may have.
const MaxOrder = 32

// Format says how a tensor is stored: the kind of each level, the mode that
// each holds, and any Structure. Formats compare with ==. The zero Format is a scalar's.
type Format struct {
	// levels has the levels' kinds and then their modes, a byte each. With one string, a Format fits in registers.
	levels    string
	structure unique.Handle[Structure] // the zero Handle for none
}

// NewFormat returns the format with the given letters, whose levels hold modes, or
// the modes in their own order if none is given. The caller vouches for them.
func NewFormat(kinds string, modes ...int) Format {
	order := make([]byte, len(kinds))
	for level := range order {
		if order[level] = byte(level); len(modes) > 0 {
			order[level] = byte(modes[level])
		}
	}
	return Format{levels: kinds + string(order)}
}

// Uniform returns the format whose levels are all of one kind.
func Uniform(kind Kind, order int, modes ...int) Format {
	return NewFormat(strings.Repeat(string(kind), order), modes...)
}

// RowsOf returns the format whose first level is of the given kind, and whose
// others are compressed.
func RowsOf(first Kind, order int, modes ...int) Format {
	return NewFormat((string(first) + strings.Repeat("s", order))[:order], modes...)
}

// COO returns the format that lists every coordinate of every entry.
func COO(order int, modes ...int) Format {
	if order < 2 {
		return Uniform(Compressed, order)
	}
	return NewFormat("u"+strings.Repeat("c", order-2)+"q", modes...)
}

var namedFormats = map[string]func(order int) Format{
	"csr":   func(int) Format { return NewFormat("ds") },
	"csc":   func(int) Format { return NewFormat("ds", 1, 0) },
	"dcsr":  func(int) Format { return NewFormat("ss") },
	"dcsc":  func(int) Format { return NewFormat("ss", 1, 0) },
	"coo":   func(order int) Format { return COO(order) },
	"csf":   func(order int) Format { return Uniform(Compressed, order) },
	"dense": func(order int) Format { return Uniform(Dense, order) },
}

// ParseFormat reads a format such as "ds", "ds:1,0", "csr" or "symmetric+bsr(3,3)" for a tensor of the given order.
func ParseFormat(text string, order int) (Format, error) {
	format, err := parseStructured(text, order)
	if err != nil {
		return Format{}, fmt.Errorf("format %q: %w", text, err)
	}
	return format, nil
}

func parseLevels(text string, order int) (Format, error) {
	letters, modeList, hasModes := strings.Cut(text, ":")
	format := NewFormat(strings.NewReplacer("z", "s", "p", "q").Replace(letters))
	if named, ok := namedFormats[strings.ToLower(letters)]; ok {
		format = named(order)
	}
	if known := string(Kinds()); strings.Trim(format.Letters(), known) != "" {
		last, hint := len(known)-1, suggest.Hint(letters, append([]string{"csr", "csc", "dcsr", "dcsc", "coo", "csf", "dense"}, structureNames()...))
		return format, fmt.Errorf("a level is one of the letters %s and %c%s", strings.Join(strings.Split(known[:last], ""), ", "), known[last], hint)
	}
	if format.Order() != order {
		return format, fmt.Errorf("it suits a tensor of order %d, but this one has order %d", format.Order(), order)
	}
	for level := range order + 1 {
		afterRepeats := level > 0 && format.Kind(level-1).Repeats()
		if afterRepeats != (level < order && format.Kind(level).is(followsRepeats)) {
			return format, errors.New("q or c must follow u or c, and nothing else may")
		}
	}
	if !hasModes {
		return format, nil
	}
	var modes []int
	for word := range strings.SplitSeq(modeList, ",") {
		mode, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || mode < 0 || mode >= order || slices.Contains(modes, mode) {
			modes = nil
			break
		}
		modes = append(modes, mode)
	}
	if len(modes) != order {
		return format, fmt.Errorf("the mode order %s must name each of 0 to %d once", modeList, order-1)
	}
	return NewFormat(format.Letters(), modes...), nil
}

// Order returns the number of levels.
func (f Format) Order() int { return len(f.levels) / 2 }

// Kind returns the kind of a level.
func (f Format) Kind(level int) Kind { return Kind(f.levels[level]) }

// Letters returns the kinds of all levels.
func (f Format) Letters() string { return f.levels[:f.Order()] }

// Mode returns the mode that a level holds.
func (f Format) Mode(level int) int { return int(f.levels[f.Order()+level]) }

// LevelOf returns the level that holds a mode.
func (f Format) LevelOf(mode int) int { return strings.IndexByte(f.levels[f.Order():], byte(mode)) }

// Modes returns the modes in storage order.
func (f Format) Modes() []int {
	modes := make([]int, f.Order())
	for level := range modes {
		modes[level] = f.Mode(level)
	}
	return modes
}

// IsDense reports whether every level is dense.
func (f Format) IsDense() bool {
	for level := range f.Order() {
		if f.Kind(level) != Dense {
			return false
		}
	}
	return true
}

// LastCounted returns the last level whose length is its own, in a format that is not
// dense. Each of its nodes is an entry, or a block of entries if full levels follow.
func (f Format) LastCounted() int {
	level := f.Order() - 1
	for !f.Kind(level).HasPos() {
		level--
	}
	return level
}

// HasBlocks reports whether a full level lies under one that is not, so that one node may take much memory.
func (f Format) HasBlocks() bool {
	for level := 1; level < f.Order(); level++ {
		if f.Kind(level).Full() && !f.Kind(level-1).Full() {
			return true
		}
	}
	return false
}

// String spells the format as ParseFormat reads it.
func (f Format) String() string {
	if !f.IsPlain() {
		return f.spellStructured()
	}
	if f == NewFormat(f.Letters()) {
		return f.Letters()
	}
	return f.Letters() + ":" + commas(f.Modes())
}

// Usual returns the sparse format that suits a tensor with so many entries: CSR for
// a matrix whose rows are not far more than its entries, and else compressed throughout.
func Usual(dims []int64, entries int64) Format {
	if len(dims) == 2 && dims[0] <= max(1<<20, 4*entries) {
		return NewFormat("ds")
	}
	return Uniform(Compressed, len(dims))
}
