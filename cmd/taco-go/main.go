// Command taco-go compiles tensor index notation, and prints the kernel or runs it.
// Run it with -help for its flags.
package main

import (
	"os"

	"github.com/taco-go/taco/internal/command"
)

func main() { os.Exit(command.Main()) }
