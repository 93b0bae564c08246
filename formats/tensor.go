// Package formats holds tensors: their element types, their storage formats, and
// the ways to build and read them. It knows nothing of compiling.
//
// A format has a level for each mode, and is written with a letter a level: d dense,
// s compressed, u compressed with repeats, q singleton, c singleton with repeats.
// The modes in storage order may follow a colon, so CSR is "ds" and CSC "ds:1,0".
// The names csr, csc, dcsr, dcsc, coo, csf and dense serve too.
package formats

import (
	"slices"

	"github.com/taco-go/taco/internal/opaque"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Tensor is an array of any order, stored in some format. Every entry that it does
// not store has its fill value. The zero Tensor has no shape, and serves only to
// receive a result.
type Tensor opaque.Box[storage.Tensor]

// Element is the Go type of a tensor's values.
type Element = scalar.Element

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

func (t Type) String() string { return scalar.Type(t).String() }

// Shape returns the extent of each mode.
func (t *Tensor) Shape() []int64 { return slices.Clone(opaque.Open(t).Dims) }

// Format returns the storage format, such as "ds".
func (t *Tensor) Format() string { return opaque.Open(t).Format.String() }

// Type returns the element type.
func (t *Tensor) Type() Type { return Type(opaque.Open(t).Type()) }

// Stored returns the number of stored entries.
func (t *Tensor) Stored() int64 { return opaque.Open(t).Stored() }
