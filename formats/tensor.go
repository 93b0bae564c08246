// Package formats holds tensors: their element types, their storage formats, and
// the ways to build and read them. It knows nothing of compiling.
//
// A format has a level for each mode, and is written with a letter a level: d dense,
// s compressed, u compressed with repeats, q singleton, c singleton with repeats.
// The modes in storage order may follow a colon, so CSR is "ds" and CSC "ds:1,0".
// The names csr, csc, dcsr, dcsc, coo, csf and dense serve too. Where a tensor is packed
// or converted, "" picks a sparse format that suits its entries.
//
// Parts, joined by +, make a format smaller where the data has structure: "bsr(3,3)", "dia",
// "symmetric", "pattern", "symmetric+bsr(3,3)" and others. "auto" chooses among them.
//
// A [Tensor] learns its element type at run time, as one read from a file must. The
// functions that take or give values are generic, and the rest are methods. Errors
// wrap taco.ErrShape and taco.ErrMemory, as those of a run do.
//
// # Sharing
//
// [Dense], [Vector], [FromLevels], [FromMatrix] and [FromVector] work on the
// caller's memory. [Values], [Tensor.Levels], [Tensor.Transpose], [WithFill],
// [Tensor.ToDense] and [Tensor.ToVecDense] give out the tensor's, as [Tensor.Range],
// [Tensor.Slice], [Tensor.Append] and [Tensor.Resize] may. Everything else
// copies. Shared values may be changed at any time between runs. Shared positions and
// coordinates must never be: kernels trust them. The library keeps that rule too, by
// giving a sparse result fresh arrays if its old ones were ever shared.
//
// Any number of goroutines may read a tensor while none writes it.
package formats

import (
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Tensor is an array of any order, stored in some format. Every entry that it does
// not store has its fill value. The zero Tensor has no shape, and serves only to
// receive a result.
type Tensor opaque.Box[storage.Tensor]

var errUnset = errors.New("the tensor is nil, or has not received a result yet")

// Element is the Go type of a tensor's values. An int stands for an int64.
type Element interface {
	bool | int | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		float32 | float64 | complex64 | complex128
}

// Type is an element type.
type Type uint8

// The element types.
const (
	Bool       = Type(scalar.Bool)
	Int8       = Type(scalar.Int8)
	Int16      = Type(scalar.Int16)
	Int32      = Type(scalar.Int32)
	Int64      = Type(scalar.Int64)
	Uint8      = Type(scalar.Uint8)
	Uint16     = Type(scalar.Uint16)
	Uint32     = Type(scalar.Uint32)
	Uint64     = Type(scalar.Uint64)
	Float32    = Type(scalar.Float32)
	Float64    = Type(scalar.Float64)
	Complex64  = Type(scalar.Complex64)
	Complex128 = Type(scalar.Complex128)
)

// String returns the type's name, which is Go's and NumPy's.
func (t Type) String() string {
	if !t.valid() {
		return fmt.Sprintf("Type(%d)", uint8(t))
	}
	return scalar.Type(t).String()
}

func (t Type) valid() bool { return Bool <= t && t <= Complex128 }

// unset stands in for the zero Tensor where there is no error to return.
var unset storage.Tensor

func (t *Tensor) orUnset() *storage.Tensor {
	if inner := opaque.Open(t); inner != nil {
		return inner
	}
	return &unset
}

// packed returns the tensor with its values side by side, and what work on it may use.
func (t *Tensor) packed() (*storage.Tensor, storage.Env, error) {
	inner, env := opaque.Open(t), newEnv()
	if inner == nil {
		return nil, env, errUnset
	}
	inner, err := inner.Packed(env.Budget)
	return inner, env, err
}

func newEnv() storage.Env { return storage.NewEnv(0, 0) }

func seal(t *storage.Tensor, err error) (*Tensor, error) {
	if err != nil {
		return nil, err
	}
	return opaque.Seal[Tensor](t), nil
}

// Shape returns the extent of each mode.
func (t *Tensor) Shape() []int { return appendAs[int](nil, t.orUnset().Dims) }

// Format returns the storage format, such as "ds".
func (t *Tensor) Format() string { return t.orUnset().Format.String() }

// Type returns the element type.
func (t *Tensor) Type() Type { return Type(t.orUnset().Type()) }

// Stored returns the number of stored entries.
func (t *Tensor) Stored() int { return int(t.orUnset().Stored()) }

// String is a short view: the shape, the type, the format, and the first and last
// entries. A scalar is its value alone.
func (t *Tensor) String() string {
	if inner := opaque.Open(t); inner != nil {
		return inner.String()
	}
	return "unset tensor"
}

// appendAs moves between the API's int and storage's int64, which have one size on
// every platform that can load a kernel.
func appendAs[To, From int | int64](to []To, from []From) []To {
	for _, n := range from {
		to = append(to, To(n))
	}
	return to
}
