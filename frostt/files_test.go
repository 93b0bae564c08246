package frostt_test

import (
	"fmt"
	"os"
	"strings"

	"github.com/taco-go/taco/frostt"
)

func ExampleRead() {
	tensor, err := frostt.Read(strings.NewReader("2 1 3 0.5\n1 4 1 2\n2 1 3 1\n"))
	if err == nil {
		fmt.Println(tensor.Shape())
		err = frostt.Write(os.Stdout, tensor)
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// [2 4 3]
	// 1 4 1 2
	// 2 1 3 1.5
}
