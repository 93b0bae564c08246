// Package loader turns C text into code that Go can call, without cgo.
//
// A Compiler builds a shared library and returns its bytes. Open loads such bytes
// through purego from a private copy, never from a path that others know: the
// dynamic linker hands back old code for a path that is still open, dies on a file
// that is truncated under it, and refuses a folder mounted noexec.
//
// Most programs need only package taco, which uses this one.
package loader

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/target"
)

// ErrNoCompiler is wrapped by the error for a C compiler that does not exist.
var ErrNoCompiler = errors.New("no C compiler")

// Compiler is a C compiler with its flags.
type Compiler struct {
	command  []string
	identity string

	// The command is the program's words, the usual flags, and the user's.
	program, flags []string
	files          string // describes the programs that it runs
}

// Find returns the compiler that command names. The command may hold arguments of
// its own; flags come after the usual ones, and so override them. Find starts no process.
func Find(command string, flags []string) (*Compiler, error) {
	words := strings.Fields(command)
	if _, err := exec.LookPath(command); err == nil || len(words) == 0 {
		words = []string{command} // a path with spaces in it
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		return nil, fmt.Errorf("%w: %s was not found", ErrNoCompiler, words[0])
	}
	if absolute, err := filepath.Abs(path); err == nil { // the process may change its folder
		path = absolute
	}
	c := &Compiler{program: append([]string{path}, words[1:]...), flags: slices.Clone(flags)}
	for _, word := range words { // a wrapper such as ccache is followed by the real compiler
		c.files += describeProgram(word)
	}
	return c.For(target.HostCPU()), nil
}

// For returns the same compiler, aimed at a processor. It serves package taco: no other program can name one.
func (c *Compiler) For(cpu target.CPU) *Compiler {
	aimed := *c
	aimed.command = slices.Concat(c.program, usualFlags, cpu.Flags(), c.flags)
	aimed.identity = strings.Join(aimed.command, "\x00") + "\x00" + cpu.Identity() + c.files
	return &aimed
}

func describeProgram(name string) string {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	info, err := os.Stat(path)
	if err != nil {
		return path
	}
	return fmt.Sprintln("\x00", path, info.Size(), info.ModTime().UnixNano())
}

// usualFlags suit gcc and clang. None of them changes what NaN or infinity does. A short loop that
// starts a cache line is fetched in one piece, which counts where fibers are short.
var usualFlags = []string{"-std=gnu11", "-O3", "-fno-math-errno", "-fno-trapping-math", "-falign-loops=64", "-fPIC", "-pipe"}

// Identity differs for any two compilers that could build different code from one
// source: in the program, its flags, or the processor that it builds for.
func (c *Compiler) Identity() string { return c.identity }
