package suitesparse_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/taco-go/taco/suitesparse"
)

func ExampleRead() {
	matrix, err := suitesparse.Read(strings.NewReader("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 0.5\n"))
	var cards bytes.Buffer
	if err == nil {
		err = suitesparse.WriteRutherfordBoeing(&cards, matrix)
	}
	if err == nil {
		matrix, err = suitesparse.Read(&cards)
	}
	if err == nil {
		err = suitesparse.WriteMatrixMarket(os.Stdout, matrix)
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// %%MatrixMarket matrix coordinate real general
	// 2 2 2
	// 1 2 0.5
	// 2 1 0.5
}
