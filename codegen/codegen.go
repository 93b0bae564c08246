// Package codegen prints the loop IR as C99.
//
// One printer serves two readers. For the C compiler, Unit names everything by
// number, so that programs that differ only in their names give the same text, and
// the text can be the kernel's key. For people, Listing keeps the user's names,
// and puts literals where they can be seen. Either way the printer adds just the
// headers and helpers that the code uses.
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

	"github.com/taco-go/taco/internal/plan"
)

// Entry returns the name under which Unit exports a call. It takes two pointers:
// one to its array arguments, and one to its scalars, each in 16 bytes.
func Entry(call *plan.Call) string { return fmt.Sprint("taco_entry", call.Number) }

// Unit returns a translation unit with all of a plan's kernels.
func Unit(p *plan.Plan) string {
	f := newFile(true, "")
	for _, call := range p.Calls {
		name := f.function(call.Func, "static ")
		var args []string
		arrays, scalars := 0, 0
		for _, param := range call.Func.Params {
			if param.Array {
				args = append(args, fmt.Sprintf("arrays[%d]", arrays))
				arrays++
			} else {
				args = append(args, fmt.Sprintf("*(const %s *)scalars[%d]", f.typeName(param.Elem), scalars))
				scalars++
			}
		}
		fmt.Fprintf(&f.code, "\nvoid %s(void *const *arrays, const uint64_t (*scalars)[2]) {\n  (void)arrays, (void)scalars;\n  %s(%s);\n}\n",
			Entry(call), name, strings.Join(args, ", "))
	}
	return tuning + f.String()
}

// tuning keeps gcc from unrolling the loop around a vector of sums, which makes it pass
// them through memory. It is no flag because clang would refuse that, and stays out of
// the files that people take away, where it would reach their own code.
const tuning = `#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("no-loop-unroll-and-jam")
#endif
`
