package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file prints the plainest loops over lanes in the vector types of gcc and clang. Left to itself, gcc unrolls
// such a loop first, and whether it finds the vectors again depends on all the code around. Files that people take
// away keep their plain loops, since they may be built for any width.

// vectorLoop is the loop that is being printed in vectors.
type vectorLoop struct {
	lane     *ir.Var
	typeName string
}

func (v vectorLoop) varies(e ir.Expr) bool {
	return v.lane != nil && ir.Mentions(e, func(other *ir.Var) bool { return other == v.lane })
}

// inVectors prints a loop over lanes in vectors if it can, and reports whether it did.
func (p *printer) inVectors(s *ir.For) bool {
	if !p.anonymous || s.Vectors == 0 || len(s.Body) != 1 {
		return false
	}
	store, stores := s.Body[0].(*ir.Store)
	v := vectorLoop{lane: s.Var}
	if !stores || store.Array.Elem.Kind() != scalar.Floating || !v.isContiguous(store.At) || !v.isArithmetic(store.Value) {
		return false
	}
	elem, target := store.Array.Elem, &ir.Load{Array: store.Array, At: store.At}
	lanes := int(s.End.(ir.Const).Int()) / s.Vectors
	v.typeName = p.vectorType(elem, lanes)
	p.line("%s(%s, %d,", p.eachVector(s.Vectors), p.declare(s.Var), lanes)
	if p.vector = v; v.varies(store.Value) {
		p.line("  %s);", p.assignment(target, store.Value))
	} else { // C spreads a scalar only as an operand
		p.line("  %s = %s - (%s){0});", p.expr(target, lowest), p.expr(store.Value, precedences["-"]), v.typeName)
	}
	p.vector = vectorLoop{}
	return true
}

// isContiguous reports whether a place is the lane plus something else.
func (v vectorLoop) isContiguous(at ir.Expr) bool {
	return ir.StepsWith(at, v.lane, func(e ir.Expr) bool { return !v.varies(e) })
}

// isArithmetic reports whether C's own operators compute e from contiguous elements, and from what all lanes share.
func (v vectorLoop) isArithmetic(e ir.Expr) bool {
	if !v.varies(e) {
		return true
	}
	switch e := e.(type) {
	case *ir.Load:
		return v.isContiguous(e.At)
	case *ir.Call:
		return slices.Contains([]*scalar.Op{scalar.Add, scalar.Subtract, scalar.Multiply, scalar.Divide, scalar.Negative}, e.Op) &&
			!slices.ContainsFunc(e.Args, func(arg ir.Expr) bool { return arg.Type() != e.Type() || !v.isArithmetic(arg) })
	}
	return false
}

// vectorType defines a vector that may lie wherever its elements may. To any other compiler it is one element.
func (f *file) vectorType(elem scalar.Type, lanes int) string {
	f.define("TACO_VECTOR", `
#if defined(__GNUC__)
#define TACO_VECTOR(type, lanes) type __attribute__((vector_size(lanes * sizeof(type)), aligned(sizeof(type))))
#else
#define TACO_VECTOR(type, lanes) type
#endif
`)
	name := f.private(fmt.Sprint(elem.C(), lanes))
	f.define(name, fmt.Sprintf("\ntypedef TACO_VECTOR(%s, %d) %s;\n", elem.C(), lanes, name))
	return name
}

// eachVector defines a macro that repeats a statement for so many vectors. It compiles sooner than a loop that must be unrolled.
func (f *file) eachVector(count int) string {
	name := fmt.Sprint("TACO_EACH_OF_", count)
	var copies strings.Builder
	for n := range count {
		fmt.Fprintf(&copies, " { enum { lane = %d * lanes }; __VA_ARGS__; }", n)
	}
	f.define(name, fmt.Sprintf(`
#if defined(__GNUC__)
#define %s(lane, lanes, ...) do {%s } while (0)
#else
#define %[1]s(lane, lanes, ...) for (int64_t lane = 0; lane < %[3]d * lanes; lane++) __VA_ARGS__
#endif
`, name, copies.String(), count))
	return name
}
