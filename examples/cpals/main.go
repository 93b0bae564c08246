// Cpals fits a sum of outer products to a sparse tensor of any order, such as one of
// FROSTT's, by alternating least squares. The sparse products are taco's and the small
// dense solves are gonum's, over the same memory.
//
//	go run ./examples/cpals [FILE]
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/examples/internal/sample"
	"github.com/taco-go/taco/formats"
)

// model approximates X(i0,i1,…) by the sum over r of U0(i0,r) * U1(i1,r) * ….
type model struct {
	factors  []*mat.Dense
	operands taco.Tensors // X, and the factors by name
	squares  float64      // the sum of the squares of X
}

func newModel(x *taco.Tensor, rank int) (m *model, err error) {
	if len(x.Shape()) < 2 || x.Stored() == 0 {
		return nil, errors.New("the tensor needs two modes or more, and some entries")
	}
	m = &model{operands: taco.Tensors{"X": x}}
	for _, value := range formats.All[float64](x) {
		m.squares += value * value
	}
	random := rand.New(rand.NewPCG(5, 6))
	for mode, extent := range x.Shape() {
		factor := mat.NewDense(extent, rank, nil)
		factor.Apply(func(int, int, float64) float64 { return random.Float64() }, factor)
		m.factors = append(m.factors, factor)
		if m.operands[fmt.Sprint("U", mode)], err = formats.FromMatrix(factor); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// mttkrp spells the product of X with every factor but one, as in
// "M(i1,r) = X(i0,i1,i2) * U0(i0,r) * U2(i2,r)".
func mttkrp(order, kept int) string {
	var indices, factors []string
	for mode := range order {
		if indices = append(indices, fmt.Sprint("i", mode)); mode != kept {
			factors = append(factors, fmt.Sprintf("U%d(i%[1]d,r)", mode))
		}
	}
	return fmt.Sprintf("M(i%d,r) = X(%s) * %s", kept, strings.Join(indices, ","), strings.Join(factors, " * "))
}

// gram returns the elementwise product of UᵀU over every factor but one.
func (m *model) gram(skipped int) *mat.Dense {
	var product *mat.Dense
	for mode, factor := range m.factors {
		if mode == skipped {
			continue
		}
		square := new(mat.Dense)
		if square.Mul(factor.T(), factor); product != nil {
			square.MulElem(square, product)
		}
		product = square
	}
	return product
}

// improve makes one factor the best for the others, and returns the fit: 1 less the
// relative error.
func (m *model) improve(ctx context.Context, mode int) (fit float64, err error) {
	result, err := taco.Eval(ctx, mttkrp(len(m.factors), mode), m.operands, taco.Format("M", "dense"))
	if err != nil {
		return 0, err
	}
	product, err := result.ToDense()
	if err != nil {
		return 0, err
	}
	var inverse mat.Dense
	if err := inverse.Inverse(m.gram(mode)); err != nil {
		return 0, fmt.Errorf("the tensor's rank is lower than the model's: %w", err)
	}
	m.factors[mode].Mul(product, &inverse)
	// At a least-squares optimum, the squared error is |X|² - <X, model>.
	product.MulElem(product, m.factors[mode])
	return 1 - math.Sqrt(max(0, 1-mat.Sum(product)/m.squares)), nil
}

// decompose sweeps over the modes until the fit gains less than tolerance.
func decompose(ctx context.Context, x *taco.Tensor, rank int, tolerance float64) (factors []*mat.Dense, fit float64, err error) {
	m, err := newModel(x, rank)
	if err != nil {
		return nil, 0, err
	}
	for last := math.Inf(-1); fit-last > tolerance; {
		last = fit
		for mode := range m.factors {
			if fit, err = m.improve(ctx, mode); err != nil {
				return nil, 0, err
			}
		}
	}
	return m.factors, fit, nil
}

func run(ctx context.Context, x *taco.Tensor) error {
	const rank = 8
	_, fit, err := decompose(ctx, x, rank, 1e-5)
	if err == nil {
		fmt.Printf("shape %v, rank %d, fit %.4f\n", x.Shape(), rank, fit)
	}
	return err
}

func main() { sample.Main(run, func() (*taco.Tensor, error) { return sample.LowRank(12) }) }
