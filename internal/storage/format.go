package storage

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
)

// MaxOrder is the most modes that a tensor may have.
const MaxOrder = 32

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

// Locates reports whether a position follows from a coordinate by arithmetic.
// Every other level keeps its coordinates in an array, and is stepped through.
func (k Kind) Locates() bool { return k == Dense }

// HasPos reports whether the level keeps an array of its fibers' bounds. A
// stepped level without one shares its parent's positions.
func (k Kind) HasPos() bool { return k == Compressed || k == CompressedRepeated }

// Repeats reports whether a coordinate may fill a run of positions.
func (k Kind) Repeats() bool { return k == CompressedRepeated || k == SingletonRepeated }

// Format says how a tensor is stored: the kind of each level, and the mode that
// each holds. Formats compare with ==. The zero Format is a scalar's.
type Format struct {
	kinds string
	modes string // a byte a level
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
	return Format{kinds, string(order)}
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

// ParseFormat reads a format such as "ds", "ds:1,0" or "csr" for a tensor of the given order.
func ParseFormat(text string, order int) (Format, error) {
	format, err := parseFormat(text, order)
	if err != nil {
		return Format{}, fmt.Errorf("format %q: %w", text, err)
	}
	return format, nil
}

func parseFormat(text string, order int) (Format, error) {
	letters, modeList, hasModes := strings.Cut(text, ":")
	format := NewFormat(strings.NewReplacer("z", "s", "p", "q").Replace(letters))
	if named, ok := namedFormats[strings.ToLower(letters)]; ok {
		format = named(order)
	}
	if strings.Trim(format.kinds, "dsuqc") != "" {
		hint := suggest.Hint(letters, []string{"csr", "csc", "dcsr", "dcsc", "coo", "csf", "dense"})
		return format, errors.New("a level is one of the letters d, s, u, q and c" + hint)
	}
	if format.Order() != order {
		return format, fmt.Errorf("it suits a tensor of order %d, but this one has order %d", format.Order(), order)
	}
	for level := range order + 1 {
		afterRepeats := level > 0 && format.Kind(level-1).Repeats()
		if singleton := level < order && !format.Kind(level).Locates() && !format.Kind(level).HasPos(); singleton != afterRepeats {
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
	return NewFormat(format.kinds, modes...), nil
}

// Order returns the number of levels.
func (f Format) Order() int { return len(f.kinds) }

// Kind returns the kind of a level.
func (f Format) Kind(level int) Kind { return Kind(f.kinds[level]) }

// Letters returns the kinds of all levels.
func (f Format) Letters() string { return f.kinds }

// Mode returns the mode that a level holds.
func (f Format) Mode(level int) int { return int(f.modes[level]) }

// Modes returns the modes in storage order.
func (f Format) Modes() []int {
	modes := make([]int, f.Order())
	for level := range modes {
		modes[level] = f.Mode(level)
	}
	return modes
}

// IsDense reports whether every level is dense.
func (f Format) IsDense() bool { return strings.Trim(f.kinds, "d") == "" }

// String spells the format as ParseFormat reads it.
func (f Format) String() string {
	if f == NewFormat(f.kinds) {
		return f.kinds
	}
	return f.kinds + ":" + strings.ReplaceAll(strings.Trim(fmt.Sprint(f.Modes()), "[]"), " ", ",")
}

// Usual returns the sparse format that suits a tensor with so many entries: CSR for
// a matrix whose rows are not far more than its entries, and else compressed throughout.
func Usual(dims []int64, entries int64) Format {
	if len(dims) == 2 && dims[0] <= max(1<<20, 4*entries) {
		return NewFormat("ds")
	}
	return Uniform(Compressed, len(dims))
}
