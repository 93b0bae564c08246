package taco

import (
	"context"
	"fmt"

	"github.com/taco-go/taco/internal/lang/einsum"
)

// Einsum evaluates a contraction in NumPy's subscripts on the default engine.
// See [Engine.Einsum].
func Einsum(ctx context.Context, subscripts string, operands ...*Tensor) (*Tensor, error) {
	return defaultEngine().Einsum(ctx, subscripts, operands...)
}

// Einsum evaluates a contraction in NumPy's subscripts, such as "ij,jk->ik".
//
// Without "->", the result has the letters that appear just once, in ASCII order. A
// letter that one operand repeats reads a diagonal. "..." stands for the modes that
// have no letter, matched from the right. A mode of extent 1 is broadcast.
//
// The subscripts are translated into the notation, whose rules then apply. So, unlike
// in NumPy, a sum of bools or integers is carried and returned in 64 bits.
func (e *Engine) Einsum(ctx context.Context, subscripts string, operands ...*Tensor) (*Tensor, error) {
	shapes, named := make([][]int, len(operands)), Tensors{}
	for n, operand := range operands {
		if operand == nil {
			return nil, fmt.Errorf("einsum %q: operand %d is nil", subscripts, n)
		}
		shapes[n], named[einsum.Operand(n)] = operand.Shape(), operand
	}
	program, err := einsum.Program(subscripts, shapes)
	if err != nil {
		return nil, fmt.Errorf("einsum %q: %w", subscripts, err)
	}
	return e.Eval(ctx, program, named)
}
