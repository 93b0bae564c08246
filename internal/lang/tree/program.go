// Package tree is a checked program: names resolved, implicit sums placed, and
// every statement in the plain form Result(free indices) = Body. Package notation
// builds it, and package lower consumes it. Typing and the canonical form are
// here too, since they wait until the operands' types and formats are known.
//
// Nodes are immutable once built.
package tree

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Program is a list of statements over tensors that are each written at most once, but for the variables of loops.
type Program struct {
	Text       string
	Tensors    []*Tensor // by Slot
	Statements []*Statement
	// Expand is set if the text has a ..., which makes the program an outline: it was checked for made-up
	// orders, and only tells of its names. Expand checks the text for the given orders, by the tensors' names.
	Expand func(orders map[string]int) (*Program, error)
}

// IsOutline reports whether the program must be expanded before it is planned.
func (p *Program) IsOutline() bool { return p.Expand != nil }

// Tensor is one value of a named tensor. Assigning to a name again makes a new Tensor.
type Tensor struct {
	Name     string
	Slot     int
	Order    int
	Input    bool    // the caller provides it
	Optional bool    // an input that is only updated, and starts empty if it is not provided
	Hidden   bool    // the compiler made it, and the user's settings do not apply to it
	Measured bool    // only its extents are used, so Order is just the least that it may have
	Picks    bool    // its values are used as coordinates
	Stated   []*Node // of an input: the sizes that the user gave for its extents, or nil
	// Starts is the operator at whose identity an Optional input starts, if that is not an empty tensor's fill.
	Starts *scalar.Op
	// Replaced marks such an input that only gives the values wherever none land.
	Replaced bool
	// Open marks one that has a ... among its indices wherever it has any, so that the text leaves its order open.
	Open bool
	// Variable marks one that a loop carries, and so keeps its shape, its type and its format through many assignments.
	Variable bool
	// Reach marks a hidden scalar that is an extent. Sizes read its value as that of its mode 0.
	Reach bool
	// Resembles is the function that an input's name may be a misspelling of, or "".
	Resembles string
	// Part says what a hidden tensor holds, so that messages need not show its name.
	Part *Part
}

// Part is the left side of the statement whose values a hidden tensor holds.
type Part struct {
	Of      string   // the tensor that is assigned to
	Indices []string // the user's index for each mode of the hidden tensor
}

// Written returns the name that the user wrote for the tensor.
func (t *Tensor) Written() string {
	if t.Part != nil {
		return t.Part.Of
	}
	return t.Name
}

// Accepts reports whether data with so many modes can stand for the tensor.
func (t *Tensor) Accepts(order int) bool { return order == t.Order || t.Measured && order > t.Order }

// FunctionHint ends a message that says the tensor has no data.
func (t *Tensor) FunctionHint() string {
	if t.Resembles == "" {
		return ""
	}
	return "; did you mean the function " + t.Resembles + "?"
}

// Statement is Result(Free...) = Body.
type Statement struct {
	Source  string // the whole program's text
	Text    string
	Offset  int // of Text in Source
	Result  *Tensor
	Free    []*Var
	Body    *Node
	Vars    []*Var    // all of them, by ID
	Reads   []*Tensor // the operands, as they first appear
	Windows []Window
	// Scatters is set if the user computed coordinates on the left. Body then relates those to Free.
	Scatters bool
	// Moves is set if it only copies a tensor into a loop or out of one, and nothing reads that again.
	Moves      bool
	Loop       *Loop       // the innermost one around it, or nil
	Recurrence *Recurrence // or nil
}

// SetBody sets the body, and the operands that it reads.
func (s *Statement) SetBody(body *Node) {
	s.Body = body
	body.Walk(func(n *Node) {
		if n.Reads() && !slices.Contains(s.Reads, n.Tensor) {
			s.Reads = append(s.Reads, n.Tensor)
		}
	})
}

// Deciding returns the places in Reads of the operands whose values coordinates are computed from.
func (s *Statement) Deciding() (operands []int) {
	note := func(n *Node) {
		if at := slices.Index(s.Reads, n.Tensor); n.Kind == Access && !slices.Contains(operands, at) {
			operands = append(operands, at)
		}
	}
	s.Body.Walk(func(n *Node) {
		for _, child := range n.Children() {
			if n.Kind == Pick || n.Reads() {
				child.Walk(note)
			}
		}
	})
	return operands
}

// MaxVars is the most index variables in a statement.
const MaxVars = 64

// Unnamed starts the names of the indices that a ... stands for. A number follows, which counts from the right.
const Unnamed = "dots"

// Var is an index variable.
type Var struct {
	Name   string
	ID     int
	Walks  []Mode // the modes that it runs over from end to end
	Stated *Node  // the size that the user gave for its extent, or nil
	Least  *Node  // of a computed coordinate on the left: the size that holds all its values
	Bounds []Bound
	// Role is set if the compiler made the variable, and is what messages call it.
	// No extent and no schedule can name such a variable.
	Role string
	// Unnamed is set if it is one of those that a ... stands for. A schedule can name it, but no extent.
	Unnamed bool
}

// Spelt returns what stands for the variable in the text.
func (v *Var) Spelt() string {
	if v.Unnamed {
		return "..."
	}
	return v.Name
}

// Hidden reports whether the compiler made the variable.
func (v *Var) Hidden() bool { return v.Role != "" }

// written returns what messages call the variable.
func (v *Var) written() string { return cmp.Or(v.Role, v.Name) }

// Bound is a schedule's promise that an extent is, or is at most, a number.
type Bound struct {
	Extent  int64
	Exact   bool
	Command string
}

// Mode names one mode of a tensor.
type Mode struct {
	Tensor *Tensor
	Mode   int
}

// VarSet is a set of a statement's variables.
type VarSet uint64

// Set returns the set of vars.
func Set(vars ...*Var) VarSet {
	var set VarSet
	for _, v := range vars {
		set |= 1 << v.ID
	}
	return set
}

// Has reports whether v is in the set.
func (s VarSet) Has(v *Var) bool { return s>>v.ID&1 != 0 }

// Within reports whether the set is a subset of other.
func (s VarSet) Within(other VarSet) bool { return s&^other == 0 }

// Filter returns those of vars that are in the set.
func (s VarSet) Filter(vars []*Var) []*Var {
	var kept []*Var
	for _, v := range vars {
		if s.Has(v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// Inputs returns the tensors that the caller provides.
func (p *Program) Inputs() []*Tensor {
	var inputs []*Tensor
	for _, t := range p.Tensors {
		if t.Input {
			inputs = append(inputs, t)
		}
	}
	return inputs
}

// Names returns the names of the user's tensors, each once.
func (p *Program) Names() []string {
	var names []string
	for _, t := range p.Tensors {
		if !t.Hidden && !slices.Contains(names, t.Name) {
			names = append(names, t.Name)
		}
	}
	return names
}

// Orders returns the order of each of the user's tensors, by name.
func (p *Program) Orders() map[string]int {
	orders := map[string]int{}
	for _, t := range p.Tensors {
		if !t.Hidden {
			orders[t.Name] = t.Order
		}
	}
	return orders
}

// Indices returns the names of the user's indices, each once.
func (p *Program) Indices() []string {
	var names []string
	for _, s := range p.Statements {
		for _, v := range s.Vars {
			if !v.Hidden() && !v.Unnamed {
				names = append(names, v.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasIndex reports whether a statement has an index of the user's with this name.
func (p *Program) HasIndex(name string) bool {
	return slices.ContainsFunc(p.Statements, func(s *Statement) bool {
		return slices.ContainsFunc(s.Vars, func(v *Var) bool { return v.Name == name && !v.Hidden() })
	})
}

// Last returns the last value of a name, or nil.
func (p *Program) Last(name string) *Tensor {
	var last *Tensor
	for _, t := range p.Tensors {
		if t.Name == name && !t.Hidden {
			last = t
		}
	}
	return last
}

// Result returns the tensor that the last statement writes.
func (p *Program) Result() *Tensor { return p.Statements[len(p.Statements)-1].Result }
