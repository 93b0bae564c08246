package scalar

import (
	"slices"
	"strings"
)

// semirings lists which product distributes over which sum, and in which kinds of type.
// A sum's first product is its usual one. Integers wrap, so addition distributes over
// min and max only for floats.
var semirings = []struct {
	sums, product string
	kinds         []Kind
}{
	{"add", "multiply", []Kind{Unsigned, Signed, Floating, Complex}},
	{"minimum maximum logaddexp logaddexp2", "add", []Kind{Floating}},
	{"minimum", "maximum", []Kind{Boolean, Unsigned, Signed, Floating}},
	{"maximum", "minimum", []Kind{Boolean, Unsigned, Signed, Floating}},
	{"logical_or logical_xor", "logical_and", []Kind{Boolean}},
	{"logical_and", "logical_or", []Kind{Boolean}},
	{"bitwise_or bitwise_xor", "bitwise_and", []Kind{Boolean, Unsigned, Signed}},
	{"bitwise_and", "bitwise_or", []Kind{Boolean, Unsigned, Signed}},
}

var products = func() map[*Op][kinds][]*Op {
	table := map[*Op][kinds][]*Op{}
	for _, s := range semirings {
		for name := range strings.FieldsSeq(s.sums) {
			byKind := table[Lookup(name)]
			for _, kind := range s.kinds {
				byKind[kind] = append(byKind[kind], Lookup(s.product))
			}
			table[Lookup(name)] = byKind
		}
	}
	return table
}()

// Products returns the operators that distribute over op in type t, up to rounding, the usual one first.
func (op *Op) Products(t Type) []*Op { return products[op][t.Kind()] }

// DistributesOver reports whether op is one of the products of sum.
func (op *Op) DistributesOver(sum *Op, t Type) bool { return slices.Contains(sum.Products(t), op) }

// Undoes returns the operator whose inverse op is, or nil. Applying op with several values
// is the same as applying it once, with their reduction by that.
func (op *Op) Undoes() *Op {
	switch op {
	case Subtract:
		return Add
	case Divide:
		return Multiply
	}
	return nil
}
