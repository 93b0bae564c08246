package tree

import (
	"slices"

	"github.com/taco-go/taco/internal/scalar"
)

// Kind is the kind of a Node.
type Kind uint8

// The kinds of node, with the fields that each uses. The last four are made by the planner.
const (
	Literal    Kind = iota // Value
	Access                 // Tensor, Indices
	Stored                 // Tensor, Indices: true where the tensor holds an entry
	Coordinate             // Vars[0] as an integer
	Extent                 // Tensor, Mode
	Apply                  // Op, Args
	Reduce                 // Op, Vars, Args[0]
	Length                 // the extent of Vars[0]
	Fill                   // the fill of Tensor
	Fold                   // Op applied Args[2] times to Args[0], each time with Args[1]
	Workspace              // Args[0] reduced by Op over all Vars but the last, for every value of the last at once
)

// Node is an expression. A size is a node made of integer literals and extents
// alone, which Go evaluates before a kernel runs.
type Node struct {
	Kind    Kind
	Type    scalar.Type // zero before typing
	Op      *scalar.Op
	Args    []*Node
	Vars    []*Var
	Value   scalar.Value
	Tensor  *Tensor
	Mode    int
	Indices []Index
	// Places marks a sum with at most one term, which is therefore not widened.
	Places bool
	Offset int // in the program's text

	Free  VarSet // the variables that it depends on
	Loops bool   // it holds a reduction
}

// Index is an access's coordinate in one mode: affine in the variables, or Pick.
type Index struct {
	Terms  []Term
	Offset *Node // a size; nil for 0
	Pick   *Node // any integer expression
	Inside bool  // it cannot leave the tensor
	Whole  bool  // it is one variable that runs over the mode from end to end
}

// Term is a multiple of a variable.
type Term struct {
	Var      *Var
	Stride   *Node // a positive size; nil for 1
	Negative bool
}

// Plain returns the index that runs over a whole mode with v.
func Plain(v *Var) Index { return Index{Terms: []Term{{Var: v}}, Inside: true, Whole: true} }

// Free returns the variables that the index depends on.
func (x Index) Free() VarSet {
	var free VarSet
	if x.Pick != nil {
		free = x.Pick.Free
	}
	for _, term := range x.Terms {
		free |= Set(term.Var)
	}
	return free
}

// Term returns the index's term in v.
func (x Index) Term(v *Var) (Term, bool) {
	for _, term := range x.Terms {
		if term.Var == v {
			return term, true
		}
	}
	return Term{}, false
}

// New completes n with the fields that follow from its others.
func New(n Node) *Node {
	n.Free, n.Loops = 0, n.Kind == Reduce || n.Kind == Workspace
	for _, index := range n.Indices {
		n.Free |= index.Free()
	}
	for _, child := range n.Children() {
		n.Free, n.Loops = n.Free|child.Free, n.Loops || child.Loops
	}
	switch n.Kind {
	case Coordinate:
		n.Free = Set(n.Vars...)
	case Reduce:
		n.Free &^= Set(n.Vars...)
	case Workspace:
		n.Free &^= Set(n.Vars[:len(n.Vars)-1]...)
	}
	return &n
}

// Constant returns a typed literal.
func Constant(v scalar.Value) *Node { return &Node{Kind: Literal, Type: v.Type, Value: v} }

// Int returns an integer literal.
func Int(n int64) *Node { return Constant(scalar.Of(n)) }

// Call applies op. The result is typed if the arguments are.
func Call(op *scalar.Op, args ...*Node) *Node {
	n := Node{Kind: Apply, Op: op, Args: args, Offset: args[0].Offset}
	if op.Selects() {
		n.Type = args[1].Type
	} else if args[0].Type != 0 {
		n.Type = op.Result(args[0].Type)
	}
	return New(n)
}

// Chain joins one or more nodes by op, from the left.
func Chain(op *scalar.Op, nodes []*Node) *Node {
	result := nodes[0]
	for _, n := range nodes[1:] {
		result = Call(op, result, n)
	}
	return result
}

// Reduction reduces body by op over vars.
func Reduction(op *scalar.Op, vars []*Var, body *Node) *Node {
	if len(vars) == 0 {
		return body
	}
	return New(Node{Kind: Reduce, Type: body.Type, Op: op, Vars: vars, Args: []*Node{body}, Offset: body.Offset})
}

// Read accesses every mode of t with a plain variable.
func Read(t *Tensor, elem scalar.Type, vars []*Var) *Node {
	n := Node{Kind: Access, Type: elem, Tensor: t}
	for _, v := range vars {
		n.Indices = append(n.Indices, Plain(v))
	}
	return New(n)
}

// Reads reports whether n looks into a tensor.
func (n *Node) Reads() bool { return n.Kind == Access || n.Kind == Stored }

// Children returns n's arguments, or the expressions that pick its coordinates.
func (n *Node) Children() []*Node {
	children := slices.Clip(n.Args)
	for _, index := range n.Indices {
		if index.Pick != nil {
			children = append(children, index.Pick)
		}
	}
	return children
}

// Map returns n with each child replaced by what f gives for it, or n itself if none changes.
func (n *Node) Map(f func(*Node) *Node) *Node {
	mapped, changed := *n, false
	mapped.Args, mapped.Indices = slices.Clone(n.Args), slices.Clone(n.Indices)
	replace := func(child **Node) {
		if old := *child; old != nil {
			*child = f(old)
			changed = changed || *child != old
		}
	}
	for k := range mapped.Args {
		replace(&mapped.Args[k])
	}
	for k := range mapped.Indices {
		replace(&mapped.Indices[k].Pick)
	}
	if !changed {
		return n
	}
	return New(mapped)
}

// Replace returns n with every occurrence of old replaced.
func (n *Node) Replace(old, replacement *Node) *Node {
	if n == old {
		return replacement
	}
	return n.Map(func(child *Node) *Node { return child.Replace(old, replacement) })
}

// Walk visits every node under n, and then n.
func (n *Node) Walk(visit func(*Node)) {
	for _, child := range n.Children() {
		child.Walk(visit)
	}
	visit(n)
}

// Any reports whether holds is true of n or of a node under it.
func (n *Node) Any(holds func(*Node) bool) bool {
	return holds(n) || slices.ContainsFunc(n.Children(), func(child *Node) bool { return child.Any(holds) })
}

// Operands returns the nodes that a chain of op joins: n alone if it is no such chain.
func (n *Node) Operands(op *scalar.Op) []*Node {
	if n.Kind != Apply || n.Op != op {
		return []*Node{n}
	}
	return append(n.Args[0].Operands(op), n.Args[1].Operands(op)...)
}
