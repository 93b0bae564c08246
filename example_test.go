package taco_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
)

func Example() {
	a, err := formats.FromEntries("csr", []int{2, 3}, [][]int{{0, 0, 1}, {0, 2, 1}}, []float64{1, 2, 3})
	if err != nil {
		log.Fatal(err)
	}
	x := formats.Vector([]float64{10, 20, 30})
	y, err := taco.Eval(context.Background(), "y(i) = A(i,j) * x(j)", taco.Tensors{"A": a, "x": x})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(y)
	// Output:
	// 2 float64 tensor in format d, 2 stored
	//   (0) 70
	//   (1) 60
}

// A gonum matrix is an operand and a result in its own memory.
func ExampleProgram_RunInto() {
	m := mat.NewDense(2, 2, []float64{1, 3, 2, 2})
	a, err := formats.FromMatrix(m)
	if err != nil {
		log.Fatal(err)
	}
	normalize, err := taco.Prepare("A(i,j) = A(i,j) / sum[k](A(i,k))")
	if err != nil {
		log.Fatal(err)
	}
	if err := normalize.RunInto(context.Background(), a, taco.Tensors{"A": a}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(m))
	// Output:
	// ⎡0.25  0.75⎤
	// ⎣ 0.5   0.5⎦
}

// The power method finds the eigenvector of the greatest eigenvalue.
func ExampleProgram_Update() {
	a, err := formats.Dense([]float64{2, 1, 1, 2}, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	step, err := taco.Prepare(`
		y(i)   = A(i,j) * x(j)
		lambda = max[i](abs(y(i)))
		x(i)   = y(i) / lambda`)
	if err != nil {
		log.Fatal(err)
	}
	x := []float64{1, 0}
	state := taco.Tensors{"A": a, "x": formats.Vector(x), "lambda": new(taco.Tensor)}
	for range 50 {
		if err := step.Update(context.Background(), state); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%.3f %.3f\n", state["lambda"].At(0, 0), x)
	// Output: 3.000 [1.000 1.000]
}

// The first run builds the product's index, and the second computes only its values.
func ExampleProgram_Refill() {
	a, err := formats.FromEntries("csr", []int{3, 3}, [][]int{{0, 1}, {1, 2}}, []float64{2, 3})
	if err != nil {
		log.Fatal(err)
	}
	square, err := taco.Prepare("C(i,j) = A(i,k) * A(k,j)", taco.Format("C", "csr"))
	if err != nil {
		log.Fatal(err)
	}
	c := new(taco.Tensor)
	for _, weight := range []float64{2, 20} {
		if err := errors.Join(formats.Set(a, weight, 0, 1), square.Refill(context.Background(), c, taco.Tensors{"A": a})); err != nil {
			log.Fatal(err)
		}
		fmt.Println(c.At(0, 2))
	}
	// Output:
	// 6
	// 60
}

// The map is AᵀA, which is never formed.
func ExampleLinearMap() {
	a, err := formats.Dense([]float64{1, 2, 0, 3}, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	normal, err := taco.Prepare("y(k) = A(i,k) * A(i,j) * x(j)")
	if err != nil {
		log.Fatal(err)
	}
	operator, err := taco.NewLinearMap(context.Background(), normal, normal, taco.Tensors{"A": a})
	if err != nil {
		log.Fatal(err)
	}
	var y mat.VecDense
	operator.MulVecTo(&y, false, mat.NewVecDense(2, []float64{1, 1}))
	fmt.Println(y.RawVector().Data, operator.Err())
	// Output: [3 15] <nil>
}

func ExampleProgramError() {
	_, err := taco.Prepare("y(i) = x(i) $ 2")
	if mistake, ok := errors.AsType[*taco.ProgramError](err); ok {
		fmt.Println(mistake.Source[mistake.Offset:])
	}
	// Output: $ 2
}
