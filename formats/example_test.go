package formats_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/taco-go/taco/formats"
)

func ExampleBuilder() {
	entries := formats.NewBuilder[float64](3, 4)
	entries.Add(5, 2, 1)
	entries.Add(1, 0, 3)
	entries.Add(2, 0, 3)
	a, err := entries.Build("csr")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(a)
	// Output:
	// 3×4 float64 tensor in format ds, 2 stored
	//   (0,3) 3
	//   (2,1) 5
}

func ExampleFromLevels() {
	rows := formats.Level{Pos: []int64{0, 2, 3}, Crd32: []int32{0, 2, 1}}
	values := []float32{1, 2, 3}
	a, err := formats.FromLevels("csr", []int{2, 3}, []formats.Level{{}, rows}, values)
	if err != nil {
		log.Fatal(err)
	}
	values[2] = 30
	for coords, value := range formats.All[float32](a) {
		fmt.Println(coords, value)
	}
	// Output:
	// [0 0] 1
	// [0 2] 2
	// [1 1] 30
}

func ExampleTensor_T() {
	a, err := formats.FromEntries("coo", []int{2, 3}, [][]int{{0, 1}, {2, 0}}, []int32{7, 8})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(a.T()))
	// Output:
	// ⎡0  8⎤
	// ⎢0  0⎥
	// ⎣7  0⎦
}

func ExampleTensor_Append() {
	documents, _ := formats.Zeros[float64]("csr", 0, 3)
	documents, _ = documents.Append(0, formats.Vector([]float64{0, 2, 0}))
	documents, _ = documents.Resize(1, 4) // for a new word
	documents, _ = documents.Append(0, formats.Vector([]float64{1, 0, 0, 5}))
	fmt.Println(documents)
	// Output:
	// 2×4 float64 tensor in format ds, 3 stored
	//   (0,1) 2
	//   (1,0) 1
	//   (1,3) 5
}
