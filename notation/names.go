package notation

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file decides what a name stands for.

var reductions = map[string]*scalar.Op{"sum": scalar.Add, "prod": scalar.Multiply, "any": scalar.Or, "all": scalar.And}

// The functions that are not operators over values.
const (
	extentFunction  = "extent"
	storedFunction  = "stored"
	complexFunction = "complex"
)

var subscripted = regexp.MustCompile(`^([^_]+)_(\pL\pN*)$`)

// respell turns TACO's y_i and A_{i,j} into y(i) and A(i,j).
func (c *checker) respell(p *primary) {
	if p.Arguments != nil && p.Arguments.Open == "{" {
		p.Name = strings.TrimSuffix(p.Name, "_")
	}
	if p.Arguments != nil || p.Brackets != nil || c.declared[p.Name] || !strings.Contains(p.Name, "_") {
		return
	}
	if parts := subscripted.FindStringSubmatch(p.Name); parts != nil {
		index := &expression{First: &unary{Pos: p.Pos, Operand: &primary{Pos: p.Pos, Name: parts[2]}}}
		p.Name, p.Arguments = parts[1], &arguments{"(", []*expression{index}, ")"}
	}
}

// operator returns the function of that name, or nil.
func (c *checker) operator(name string) *scalar.Op {
	if op := c.operators[name]; op != nil {
		return op
	}
	return scalar.Lookup(name)
}

// functionNames returns the names of the operators that fit, the user's first.
func (c *checker) functionNames(fits func(*scalar.Op) bool) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(c.operators)) {
		if fits(c.operators[name]) {
			names = append(names, name)
		}
	}
	for _, op := range scalar.Builtins() {
		if fits(op) {
			names = append(names, op.Names()...)
		}
	}
	return names
}

func (c *checker) hint(name string) string {
	return suggest.Hint(name, slices.Concat(slices.Sorted(maps.Keys(reductions)), []string{extentFunction, storedFunction, complexFunction},
		c.functionNames(func(*scalar.Op) bool { return true }), alongNames()))
}

// resembled returns the function that an access could be a misspelt call of, or "".
// It is only a suspicion, since col(p(i)) is as good an access as any.
func (c *checker) resembled(name string, arity int) string {
	if _, sized := c.Extents[name]; sized || c.declared[name] || len(name) < 3 {
		return ""
	}
	return suggest.Nearest(name, c.functionNames(func(op *scalar.Op) bool { return op.Arity == arity }), 1)
}

// reductionHint helps with a call such as sum(x), which is how other languages reduce.
func (c *checker) reductionHint(p *primary) string {
	op := cmp.Or(c.operator(p.Name), reductions[p.Name])
	if op == nil || len(p.Arguments.List) != 1 && reductions[p.Name] == nil || !op.Is(scalar.Commutative|scalar.Associative) {
		return ""
	}
	return "; a reduction names its indices, as in " + p.Name + "[j](A(i,j))"
}

// isAccess reports whether name(arguments) reads a tensor. A declared tensor hides
// a built-in, as does one that could not be a call of it.
func (c *checker) isAccess(p *primary) bool {
	if p.Arguments == nil || p.Brackets != nil {
		return false
	}
	allNames := !slices.ContainsFunc(p.Arguments.List, func(e *expression) bool { return e.bareName() == "" })
	switch op := c.operator(p.Name); {
	case c.declared[p.Name]:
		return true
	case op != nil:
		return allNames && op.Definition == nil && op.Arity != len(p.Arguments.List)
	}
	return p.Name != extentFunction && p.Name != storedFunction && p.Name != complexFunction
}

// findIndices records the names that e uses as indices: those in an access's brackets.
func (c *checker) findIndices(e *expression, inAccess bool) {
	for _, p := range e.primaries() {
		c.respell(p)
		if scalarTensor := c.current[p.Name]; inAccess && p.Arguments == nil && p.Name != "" && (scalarTensor == nil || scalarTensor.Order != 0) {
			c.indices[p.Name] = true
		}
		if p.Group != nil {
			c.findIndices(p.Group, inAccess)
		}
		if p.Arguments != nil && (p.Name != extentFunction || c.isAccess(p)) {
			for _, argument := range p.Arguments.List {
				c.findIndices(argument, inAccess || c.isAccess(p))
			}
		}
	}
}

func (e *expression) primaries() []*primary {
	primaries := []*primary{e.First.Operand}
	for _, next := range e.Rest {
		primaries = append(primaries, next.Operand.Operand)
	}
	return primaries
}

// alone returns the primary that is all of e, or nil.
func (e *expression) alone() *primary {
	if len(e.Rest) > 0 || len(e.First.Prefixes) > 0 {
		return nil
	}
	return e.First.Operand
}

// bareName returns the name that is all of e, or "".
func (e *expression) bareName() string {
	if p := e.alone(); p != nil && p.Arguments == nil && p.Brackets == nil {
		return p.Name
	}
	return ""
}

func (e *expression) offset() int { return e.First.Pos.Offset }
