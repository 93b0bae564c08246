// Package edited runs a C file that has TACO's entry point evaluate: one that
// codegen wrote and a user has since changed, or one from elsewhere. The file is the
// user's own code, and runs in this process with no more checks than C has.
package edited

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/loader"
)

// File is a loaded file.
type File struct {
	program        *plan.Program
	library        *loader.Library
	evaluate, free loader.Function
}

// glue follows the user's text. It takes any number of tensors in one array, and
// frees with the file's own allocator.
const glue = `
#line 1 "the call of evaluate"
#include <stdlib.h>
int taco_edited_evaluate(void **t) { return %sevaluate(%s); }
void taco_edited_free(void *array) { free(array); }
`

var signature = regexp.MustCompile(`(?m)^const char (\w*)signature\[\] = "(.*)";`)

// Load compiles source, which came from path, to stand in for a program.
func Load(ctx context.Context, compiler *loader.Compiler, path, source, prefix string, program *plan.Program) (*File, error) {
	// Other formats would make it read outside the arrays.
	if stated := signature.FindStringSubmatch(source); stated != nil {
		if prefix = stated[1]; stated[2] != program.Signature() {
			return nil, fmt.Errorf("it was written for the tensors %s, but these are %s; give the -f and -t that it was written with", stated[2], program.Signature())
		}
	}
	args := make([]string, len(program.Arguments()))
	for n := range args {
		args[n] = fmt.Sprintf("t[%d]", n)
	}
	source = fmt.Sprintf("#line 1 %q\n%s\n", path, strings.TrimPrefix(source, "\ufeff")) + fmt.Sprintf(glue, prefix, strings.Join(args, ", "))
	image, err := compiler.Compile(ctx, source)
	if err != nil {
		return nil, err
	}
	f := &File{program: program}
	if f.library, err = loader.Open(image); err != nil {
		return nil, err
	}
	if f.evaluate, err = f.library.Lookup("taco_edited_evaluate"); err == nil {
		f.free, err = f.library.Lookup("taco_edited_free")
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close unloads the file.
func (f *File) Close() error { return f.library.Close() }

// statuses says what each of a written file's codes means.
var statuses = map[int32]string{1: "there is not enough memory", 2: "extents disagree", 3: "an extent is too large", 4: "an entry has no place"}

// Run evaluates the program, and returns a copy of the result with the time that the
// call took. operands holds the program's inputs, in its order.
func (f *File) Run(env storage.Env, operands []*storage.Tensor, dims []int64) (*storage.Tensor, time.Duration, error) {
	layout := f.program.Result()
	result := &storage.Tensor{Values: storage.Array{Type: layout.Type}, Fill: cmp.Or(layout.Fill, scalar.Zero(layout.Type))}
	result.Reshape(dims, layout.Format)
	given := []*storage.Tensor{result}
	for n, input := range f.program.Inputs() {
		if f.program.Updates(input) {
			given[0] = operands[n]
		} else {
			given = append(given, operands[n])
		}
	}
	pointers := make([]unsafe.Pointer, len(given))
	for n, t := range given {
		c, err := export(env.Budget, t)
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w", f.program.Arguments()[n].Name, err)
		}
		defer env.Budget.Release(c.bytes)
		pointers[n] = unsafe.Pointer(c)
	}
	c := (*tensor)(pointers[0])
	result.Fill.Store(c.fill)
	ours, args, start := c.arrays(layout.Format), loader.NewArgs(unsafe.Pointer(&pointers[0])), time.Now()
	status, took := int32(f.evaluate.Call(args)), time.Since(start)
	if status != 0 {
		return nil, 0, errors.New(strings.TrimSuffix(fmt.Sprintf("evaluate returned %d: %s", status, statuses[status]), ": "))
	}
	err := c.copyInto(env.Budget, result)
	for n, array := range c.arrays(layout.Format) {
		if array != ours[n] {
			f.free.Call(loader.NewArgs(array))
		}
	}
	if err != nil {
		return nil, 0, fmt.Errorf("its result: %w", err)
	}
	return result, took, nil
}
