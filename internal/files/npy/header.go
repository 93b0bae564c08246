// Package npy reads and writes NumPy's arrays (.npy), and the archives of them
// (.npz) in which SciPy and pydata/sparse keep sparse tensors.
//
// An array's bytes are read straight into the memory that a tensor will use, and
// an archive whose arrays already make a valid tensor is taken as it is.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Magic starts every .npy file.
const Magic = "\x93NUMPY"

// Header describes the array that follows it.
type Header struct {
	Shape   []int64
	Fortran bool // the first index runs fastest
	Length  int  // of the header itself, in bytes

	kind    byte // NumPy's letter
	width   int  // bytes in an element
	swapped bool // big-endian
}

// letters holds NumPy's letter for each scalar.Kind.
const letters = "buifc"

var (
	descrField   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])(\d{0,4})['"])?`)
	fortranField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// ReadHeader reads up to the first element.
func ReadHeader(r io.Reader) (Header, error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil || string(start[:6]) != Magic {
		return Header{}, errors.New("expected a NumPy array, which starts with \\x93NUMPY")
	}
	prefix := 10
	if start[6] > 1 {
		prefix = 12
	}
	if _, err := io.ReadFull(r, start[10:prefix]); err != nil {
		return Header{}, fmt.Errorf("the header is cut short: %w", err)
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if start[6] < 1 || start[6] > 3 || length > 1<<16 {
		return Header{}, fmt.Errorf("expected .npy version 1 to 3 and a short header, found version %d and %d bytes", start[6], length)
	}
	dict := make([]byte, length)
	if _, err := io.ReadFull(r, dict); err != nil {
		return Header{}, fmt.Errorf("the header is cut short: %w", err)
	}
	h, err := parseHeader(string(dict))
	h.Length = prefix + len(dict)
	return h, err
}

func parseHeader(dict string) (Header, error) {
	descr, fortran, shape := descrField.FindStringSubmatch(dict), fortranField.FindStringSubmatch(dict), shapeField.FindStringSubmatch(dict)
	switch {
	case descr == nil || fortran == nil || shape == nil:
		return Header{}, fmt.Errorf("expected descr, fortran_order and shape in the header, found %.80q", strings.TrimSpace(dict))
	case descr[2] == "":
		return Header{}, errors.New("the array holds records or dates, not numbers")
	case descr[2] == "O":
		return Header{}, errors.New("the array holds pickled Python objects; save a sparse matrix with scipy.sparse.save_npz")
	}
	h := Header{Fortran: fortran[1] == "True", kind: descr[2][0], swapped: descr[1] == ">"}
	if h.width, _ = strconv.Atoi(descr[3]); h.kind == 'U' {
		h.width *= 4
	}
	for _, word := range strings.FieldsFunc(shape[1], func(r rune) bool { return strings.ContainsRune(", L", r) }) {
		extent, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return h, fmt.Errorf("expected an extent in the shape, found %.40q", word)
		}
		h.Shape = append(h.Shape, extent)
	}
	return h, storage.CheckDims(h.Shape)
}

// Count returns the number of elements.
func (h Header) Count() int64 { return memory.Product(h.Shape...) }

// Size returns the bytes in the elements.
func (h Header) Size() int64 { return memory.Product(h.Count(), int64(h.width)) }

// Type returns the type that the elements are read in. Half floats become float32.
func (h Header) Type() (scalar.Type, error) {
	if kind := strings.IndexByte(letters, h.kind); kind >= 0 {
		if t := scalar.Sized(scalar.Kind(kind), h.width); t.Size() == h.width || h.half() {
			return t, nil
		}
	}
	return 0, fmt.Errorf("NumPy's type %c%d is not among the element types", h.kind, h.width)
}

func (h Header) half() bool { return h.kind == 'f' && h.width == 2 }

// Native reports whether the file's bytes are the elements as memory holds them.
func (h Header) Native() bool { return !h.swapped && !h.half() }

// Format returns the dense format in which the elements lie.
func (h Header) Format() storage.Format {
	modes := make([]int, len(h.Shape))
	for level := range modes {
		if modes[level] = level; h.Fortran {
			modes[level] = len(modes) - 1 - level
		}
	}
	return storage.Uniform(storage.Dense, len(modes), modes...)
}

// NewHeader describes an array whose last index runs fastest.
func NewHeader(t scalar.Type, shape ...int64) Header {
	return Header{Shape: shape, kind: letters[t.Kind()], width: t.Size()}
}

// Bytes spells the header. Every vector's has the same length, so that a writer
// can come back and put in the count.
func (h Header) Bytes() []byte {
	var shape strings.Builder
	for _, extent := range h.Shape {
		fmt.Fprintf(&shape, "%d,", extent)
	}
	order := map[bool]string{false: "False", true: "True"}[h.Fortran]
	dict := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': %s, 'shape': (%s), }", h.kind, h.width, order, shape.String())
	const prefix, alignment = 10, 128
	length := (prefix+len(dict)+alignment)/alignment*alignment - prefix
	start := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(length))
	return fmt.Appendf(start, "%-*s\n", length-1, dict)
}
