package npy

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Elements reads the next count elements. So many bytes as present are known to
// exist; beyond those, memory grows only as the data bears the header out.
func (h Header) Elements(budget *memory.Budget, r io.Reader, count, present int64) (storage.Array, error) {
	t, err := h.Type()
	if err != nil {
		return storage.Array{}, err
	}
	bytes, err := readBytes(budget, r, memory.Product(count, int64(h.width)), present)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the data ends before the %d elements that the header states", h.Count())
	}
	if err != nil {
		return storage.Array{}, err
	}
	if h.swapped {
		for number := range slices.Chunk(bytes, min(h.width, t.Real().Size())) {
			slices.Reverse(number)
		}
	}
	for n := 0; t == scalar.Bool && n < len(bytes); n++ {
		bytes[n] = min(bytes[n], 1)
	}
	if h.half() {
		return widenHalves(budget, storage.Array{Type: scalar.Uint16, Bytes: bytes})
	}
	return storage.Array{Type: t, Bytes: bytes}, nil
}

func readBytes(budget *memory.Budget, r io.Reader, size, present int64) (bytes []byte, err error) {
	for done := int64(0); done < size; done = int64(len(bytes)) {
		if bytes, err = memory.Grow(budget, bytes, min(size, max(present, 4*done, 1<<20))); err != nil {
			return nil, err
		}
		if _, err := io.ReadFull(r, bytes[done:]); err != nil {
			return nil, err
		}
	}
	return bytes, nil
}

func widenHalves(budget *memory.Budget, halves storage.Array) (storage.Array, error) {
	defer memory.Discard(budget, halves.Bytes)
	floats, err := memory.Make[float32](budget, int64(halves.Len()))
	if err != nil {
		return storage.Array{}, err
	}
	for n, half := range storage.View[uint16](halves) {
		// With its fields in a float32's places, a half is off only by the exponents' biases.
		bits := uint32(half&0x8000)<<16 | uint32(half&0x7fff)<<13
		if half&0x7c00 == 0x7c00 {
			bits |= math.Float32bits(float32(math.Inf(1)))
		}
		floats[n] = math.Float32frombits(bits) * 0x1p112
	}
	return storage.ArrayOf(floats), nil
}

// readArray reads an array as a dense tensor. See Header.Elements for present.
func readArray(budget *memory.Budget, r io.Reader, present int64) (*storage.Tensor, error) {
	h, err := ReadHeader(r)
	if err != nil {
		return nil, err
	}
	values, err := h.Elements(budget, r, h.Count(), present)
	if err != nil {
		return nil, err
	}
	return storage.NewDense(h.Shape, h.Format(), values), nil
}

// Write writes every element of t, stored or not.
func Write(env storage.Env, w io.Writer, t *storage.Tensor) (err error) {
	h := NewHeader(t.Type(), t.Dims...)
	rowMajor := h.Format()
	if h.Fortran = t.Format != rowMajor; t.Format != h.Format() {
		h.Fortran = false
		if t, err = t.As(env, rowMajor); err != nil {
			return err
		}
	}
	if _, err := w.Write(h.Bytes()); err != nil {
		return err
	}
	_, err = w.Write(t.Values.Bytes)
	return err
}
