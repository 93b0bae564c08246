package taco

import (
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// Option says something about a program that its text does not.
//
// An operand brings its own format, type and fill. For an operand's name those
// options matter only where there is no data, as in [Program.Source] and [Program.Compile].
type Option struct {
	inner engine.Option
}

func appendOptions(to []engine.Option, options []Option) []engine.Option {
	for _, o := range options {
		to = append(to, o.inner)
	}
	return to
}

// Format stores the named result in a format, such as "ds" or "csc". Without it, a
// result gets one that suits it.
func Format(name, format string) Option { return Option{engine.Format(name, format)} }

// Type gives the named result an element type. If that is wider than the
// expression's, the arithmetic is carried in it.
func Type(name string, t formats.Type) Option { return Option{engine.Type(name, scalar.Type(t))} }

// Fill gives the named result a fill value. Without it, the fill follows from the
// operands'; with any other, a sparse result is computed at every coordinate.
func Fill[T formats.Element](name string, value T) Option {
	return Option{engine.Fill(name, scalar.Of(value))}
}

// Extent states the extent of an index, which is needed where no operand settles
// it. The size is a whole number or a formula such as "extent(A,1) - 2". With the
// name of a result, it lists the size of each mode, as in "10,20".
func Extent(name, size string) Option { return Option{engine.Extent(name, size)} }

// Operator adds the functions in source, which is C over scalars, to the notation.
func Operator(source string) Option { return Option{engine.Operator(source)} }

// Properties declares what cannot be derived about the named operator, as in
// "identity=0,commutative,associative". The declaration is tried on sample values.
func Properties(name, list string) Option { return Option{engine.Properties(name, list)} }

// Schedule shapes the loops by commands such as "split(i,i0,i1,32),reorder(i0,j,i1)".
// No program needs one, and none changes a result. Several add up, in their order.
func Schedule(commands string) Option { return Option{engine.Schedule(commands)} }

// Declare says that name is a tensor, although a function has it too. Any other
// option for the name says the same, and so does passing the tensor to Eval.
func Declare(name string) Option { return Option{engine.Declare(name)} }
