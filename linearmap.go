package taco

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/formats"
)

// LinearMap makes a prepared product the operator of an iterative solver, such as
// those in gonum's linsolve. It is not safe for concurrent use.
type LinearMap struct {
	ctx                 context.Context // a solver passes none
	product, transposed boundProduct
	err                 error
}

// boundProduct is a program with every operand but one.
type boundProduct struct {
	program  *Program
	operands Tensors
	vector   string
}

// NewLinearMap returns the map that product computes, as in "y(i) = A(i,j) * x(j)".
// It acts on the one operand that operands leaves out. transposed is likewise the
// product with the transpose, and may be nil if the solver never asks for that.
func NewLinearMap(ctx context.Context, product, transposed *Program, operands Tensors) (m *LinearMap, err error) {
	if product == nil {
		return nil, errors.New("a linear map needs a product")
	}
	m = &LinearMap{ctx: ctx}
	if m.product, err = bindAllButOne(product, operands); err == nil && transposed != nil {
		m.transposed, err = bindAllButOne(transposed, operands)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func bindAllButOne(p *Program, operands Tensors) (boundProduct, error) {
	missing := slices.DeleteFunc(p.Notation().Operands(), func(name string) bool { return operands[name] != nil })
	if len(missing) != 1 {
		return boundProduct{}, fmt.Errorf("a linear map acts on the one operand that is left out, but %q lacks %d: %v", p.Notation(), len(missing), missing)
	}
	bound := boundProduct{p, Tensors{}, missing[0]}
	maps.Copy(bound.operands, operands)
	return bound, nil
}

// MulVecTo sets dst to the map's value at x, or its transpose's if trans is true. An
// empty dst takes on the right length. On failure dst is set to NaN, so that no solver
// takes it for an answer, and [LinearMap.Err] gives the cause.
func (m *LinearMap) MulVecTo(dst *mat.VecDense, trans bool, x mat.Vector) {
	bound := m.product
	if trans {
		bound = m.transposed
	}
	err := bound.apply(m.ctx, dst, x)
	m.err = cmp.Or(m.err, err)
	for n := 0; err != nil && dst != nil && n < dst.Len(); n++ {
		dst.SetVec(n, math.NaN())
	}
}

// Err returns the first failure of MulVecTo, or nil.
func (m *LinearMap) Err() error { return m.err }

func (b boundProduct) apply(ctx context.Context, dst *mat.VecDense, x mat.Vector) (err error) {
	if b.program == nil {
		return errors.New("the linear map has no transposed product")
	}
	if b.operands[b.vector], err = formats.FromVector(x); err != nil {
		return err
	}
	defer delete(b.operands, b.vector)
	if dst != nil && dst.IsEmpty() {
		return b.applyToEmpty(ctx, dst)
	}
	y, err := formats.FromVector(dst)
	if err != nil {
		return err
	}
	return b.program.RunInto(ctx, y, b.operands)
}

func (b boundProduct) applyToEmpty(ctx context.Context, dst *mat.VecDense) error {
	y, err := b.program.Run(ctx, b.operands)
	if err != nil {
		return err
	}
	v, err := y.ToVecDense()
	if err == nil {
		*dst = *v
	}
	return err
}
