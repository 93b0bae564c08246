// Package codegen prints the loop IR as C99.
//
// One printer serves two readers. For the C compiler, Unit names everything by
// number, so that programs that differ only in their names give the same text, and
// the text can be the kernel's key. For people, Listing keeps the user's names.
// Either way the printer adds just the headers and helpers that the code uses.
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
	return f.String()
}

// Listing returns some kernels with the user's names, after a comment. Each
// function's name starts with prefix.
func Listing(comment, prefix string, calls []*plan.Call) string {
	f := newFile(false, prefix)
	for _, call := range calls {
		f.function(call.Func, "")
	}
	return commented(comment) + "\n" + f.String()
}

// commented turns text into line comments. A line must not end in a backslash or
// its trigraph, which would swallow the next.
func commented(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = strings.NewReplacer("\\", "/", "??/", "?/", "\r", " ").Replace(line)
		out.WriteString(strings.TrimRight("// "+line, " \n") + "\n")
	}
	return out.String()
}
