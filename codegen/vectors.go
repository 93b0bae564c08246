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
	lanes    int // in a vector
	typeName string
}

func (v vectorLoop) varies(e ir.Expr) bool {
	return v.lane != nil && ir.Mentions(e, func(other *ir.Var) bool { return other == v.lane })
}

// inVectors prints a loop over lanes in vectors if it can, and reports whether it did.
func (p *printer) inVectors(s *ir.For) bool {
	if !p.anonymous || s.Vectors == 0 || len(s.Body) != 1 && !s.Gathers {
		return false
	}
	store, v := soleStore(s.Body), vectorLoop{lane: s.Var, lanes: int(s.End.(ir.Const).Int()) / s.Vectors}
	if store == nil || store.Array.Elem.Kind() != scalar.Floating || !v.isContiguous(store.At) || !s.Gathers && !v.isArithmetic(store.Value) {
		return false
	}
	target := &ir.Load{Array: store.Array, At: store.At}
	v.typeName = p.vectorType(store.Array.Elem, v.lanes)
	p.line("%s(%s, %d,", p.eachVector(s.Vectors), p.declare(s.Var), v.lanes)
	if p.vector = v; v.varies(store.Value) {
		p.line("  %s);", p.assignment(target, store.Value))
	} else { // C spreads a scalar only as an operand
		p.line("  %s = %s - (%s){0});", p.expr(target, lowest), p.expr(store.Value, precedences["-"]), v.typeName)
	}
	p.vector = vectorLoop{}
	return true
}

// soleStore returns the one store that a body of declarations and a store comes to, or nil.
func soleStore(body []ir.Stmt) *ir.Store {
	last, stores := body[len(body)-1].(*ir.Store)
	if !stores {
		return nil
	}
	store := *last
	for _, s := range slices.Backward(body[:len(body)-1]) {
		decl, declares := s.(*ir.Decl)
		if !declares || decl.Init == nil {
			return nil
		}
		value := ir.Cast(decl.Init, decl.Var.Elem)
		store.At, store.Value = ir.Replace(store.At, decl.Var, value), ir.Replace(store.Value, decl.Var, value)
	}
	return &store
}

// gathered prints a vector of e's value in each lane. Left to itself, a compiler may use a gather instruction, which many processors run slowly.
func (p *printer) gathered(e ir.Expr) string {
	p.define("TACO_GATHERED", `
#if defined(__GNUC__)
#define TACO_GATHERED(vector, first, ...) ((vector){first, __VA_ARGS__})
#else
#define TACO_GATHERED(vector, first, ...) (first)
#endif
`)
	v, parts := p.vector, []string{p.vector.typeName}
	p.vector = vectorLoop{}
	for n := range v.lanes {
		parts = append(parts, p.expr(v.inLane(p.loadingPairs(e, v, n), n), lowest))
	}
	p.vector = v
	return "TACO_GATHERED(" + strings.Join(parts, ", ") + ")"
}

// inLane returns e's value in the nth lane of a vector.
func (v vectorLoop) inLane(e ir.Expr, n int) ir.Expr {
	return ir.Replace(e, v.lane, ir.Add(v.lane, ir.Int(n)))
}

// loadingPairs returns e with the nth lane's contiguous 32-bit integers, such as coordinates, read along with its
// neighbour's in one word. A gather is bound by its number of loads. What only some lanes read stays as it is.
func (p *printer) loadingPairs(e ir.Expr, v vectorLoop, n int) ir.Expr {
	return ir.Transform(e, func(part ir.Expr) ir.Expr {
		switch part := part.(type) {
		case *ir.Select:
			return part
		case *ir.Call:
			if part.Op == scalar.And || part.Op == scalar.Or {
				return part
			}
		case *ir.Load:
			if part.Type() == scalar.Int32 && v.lanes%2 == 0 && v.isContiguous(part.At) {
				half := &ir.Var{Elem: scalar.Int32} // which is named by the call that reads it
				p.names[half] = fmt.Sprintf("%s(&%s, %d)", p.halfLoader(), p.expr(v.inLane(part, n-n%2), lowest), n%2)
				return half
			}
		}
		return nil
	})
}

// halfLoader returns pair[n]. The C compiler merges the loads of two calls for one pair.
func (f *file) halfLoader() string {
	return f.helper("half", "inline int32_t %s(const int32_t *pair, int n)", `#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
int64_t both;
__builtin_memcpy(&both, pair, sizeof both);
return (int32_t)(both >> 32 * n);
#else
return pair[n];
#endif`)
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
	call, applies := e.(*ir.Call)
	return v.isOneStep(e) && (!applies || !slices.ContainsFunc(call.Args, func(arg ir.Expr) bool { return !v.isArithmetic(arg) }))
}

// isOneStep reports whether e is contiguous elements, or one of C's own operators on values of its type.
func (v vectorLoop) isOneStep(e ir.Expr) bool {
	switch e := e.(type) {
	case *ir.Load:
		return v.isContiguous(e.At)
	case *ir.Call:
		return slices.Contains([]*scalar.Op{scalar.Add, scalar.Subtract, scalar.Multiply, scalar.Divide, scalar.Negative}, e.Op) &&
			!slices.ContainsFunc(e.Args, func(arg ir.Expr) bool { return arg.Type() != e.Type() })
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
