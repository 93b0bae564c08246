// Package codegen prints the loop IR as C99.
//
// One printer serves two readers. For the C compiler, Unit names everything by
// number, so that programs that differ only in their names give the same text, and
// the text can be the kernel's key. For people, Listing keeps the user's names,
// and puts literals where they can be seen. Either way the printer adds just the
// headers and helpers that the code uses. A Unit also tells the C compiler how hard to
// try, so that its time stays bounded (tuning.go).
//
// File goes on to print what package exec would do with the plan: a driver over the
// same kernels (driver.go, extents.go, steps.go), entry points (entry.go), and those
// parts of a fixed runtime that they reach (runtime.go).
//
// The package serves package taco. Its types are internal to the module, and no
// other program can construct its arguments.
package codegen

import (
	"fmt"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/run/script"
)

// Entry returns the name under which Unit exports a call. It takes two pointers:
// one to its array arguments, and one to its scalars, each in 16 bytes.
func Entry(call *plan.Call) string { return fmt.Sprint("taco_entry", call.Number) }

// Unit returns a translation unit with all of a plan's kernels. Those that have the
// same text are compiled once. It also has a function that makes a list of such calls.
func Unit(p *plan.Plan) string {
	f, callers := newFile(true, ""), map[string][]*plan.Call{}
	var names []string
	var distinct ir.Funcs
	for _, call := range p.Calls {
		name := f.function(call.Func, "static ")
		if callers[name] == nil {
			names, distinct = append(names, name), append(distinct, call.Func)
		}
		callers[name] = append(callers[name], call)
	}
	for _, name := range names {
		f.entries(name, callers[name])
	}
	f.headers["string.h"] = true
	tuning := tuningFor(distinct)
	return tuning.prologue + f.String() + script.Player + tuning.epilogue
}

// entries prints the entry points of the calls that share a kernel. The first unpacks the
// arguments, and the others call that one, which must not be inlined into them.
func (f *file) entries(kernel string, calls []*plan.Call) {
	const head = "\n%svoid %s(void *const *arrays, const uint64_t (*scalars)[2]) {\n"
	var args []string
	arrays, scalars := 0, 0
	for _, param := range calls[0].Func.Params {
		if param.Array {
			args = append(args, fmt.Sprintf("arrays[%d]", arrays))
			arrays++
		} else {
			args = append(args, fmt.Sprintf("*(const %s *)scalars[%d]", f.typeName(param.Elem), scalars))
			scalars++
		}
	}
	attribute := ""
	if len(calls) > 1 {
		attribute = "__attribute__((noinline)) "
	}
	fmt.Fprintf(&f.code, head+"  (void)arrays, (void)scalars;\n  %s(%s);\n}\n", attribute, Entry(calls[0]), kernel, strings.Join(args, ", "))
	for _, call := range calls[1:] {
		fmt.Fprintf(&f.code, head+"  %s(arrays, scalars);\n}\n", "", Entry(call), Entry(calls[0]))
	}
}
