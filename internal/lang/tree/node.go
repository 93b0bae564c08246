package tree

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Kind is the kind of a Node.
type Kind uint8

// The kinds of node, with the fields that each uses. The last six are made by the planner.
const (
	Literal    Kind = iota // Value
	Access                 // Tensor, Indices
	Stored                 // Tensor, Indices: true where the tensor holds an entry
	Coordinate             // Vars[0] as an integer
	Extent                 // Tensor, Mode
	Apply                  // Op, Args
	Reduce                 // Op, Vars, Args[0]; until it is typed, Args[1] may be a guard
	Pick                   // Args[0] as a coordinate, until it is typed
	Inlined                // Args[0] as an earlier statement's result, until it is typed
	Along                  // Along, Vars[0], Args
	Length                 // the extent of Vars[0]
	Fill                   // the fill of Tensor
	Fold                   // Op applied Args[2] times to Args[0], each time with Args[1]
	Workspace              // Args[0] reduced by Op over all Vars but the last, for every value of the last at once; with one, a chain of Op
	Ahead                  // Args[0], which is to be computed ahead into the temporary Tensor
	Fiber                  // Args[0] on its way into Along over Vars[0]; Args[1] may be a topk's k or a scan's mask
)

// Node is an expression. A size is a node made of integer literals and extents
// alone, which Go evaluates before a kernel runs.
type Node struct {
	Kind    Kind
	Type    scalar.Type // zero before typing
	Op      *scalar.Op
	Along   *AlongOperator
	Args    []*Node
	Vars    []*Var
	Value   scalar.Value
	Tensor  *Tensor
	Mode    int
	Indices []Index
	// Places marks a sum with at most one term, which is therefore not widened.
	Places bool
	Counts bool // marks a Pick that is a count, and no coordinate
	// During is set on a recurrence's read of its own result, whose value depends on how far that variable has come.
	During *Var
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

// Same reports whether two indices have one value in every kernel. Sizes are told apart
// by identity, since a kernel takes each as an argument, except for the offsets and
// strides of 1 and -1 that are written into the code.
func (x Index) Same(y Index) bool {
	sameSize := func(a, b *Node) bool {
		return a == b || a != nil && b != nil && a.Kind == Literal && b.Kind == Literal &&
			a.Value.Int() == b.Value.Int() && (a.Value.Int() == 1 || a.Value.Int() == -1)
	}
	return x.Pick == y.Pick && x.Inside == y.Inside && x.Whole == y.Whole &&
		sameSize(x.Offset, y.Offset) && (!x.IsWindow() || x.Offset == y.Offset) &&
		slices.EqualFunc(x.Terms, y.Terms, func(a, b Term) bool {
			return a.Var == b.Var && a.Negative == b.Negative && sameSize(a.Stride, b.Stride)
		})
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
	if n.During != nil {
		n.Free |= Set(n.During)
	}
	switch n.Kind {
	case Coordinate:
		n.Free = Set(n.Vars...)
	case Reduce:
		n.Free &^= Set(n.Vars...)
	case Along:
		if n.Free |= Set(n.Row()); n.Along.Form.Binds() {
			n.Free &^= Set(n.Row())
		}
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

// Guarded reduces the values of body at which a guard holds, or all if that is nil. With
// no such value it gives op's identity, whatever the operator.
func Guarded(op *scalar.Op, vars []*Var, body, guard *Node) *Node {
	return New(Node{Kind: Reduce, Op: op, Vars: vars, Args: []*Node{body, cmp.Or(guard, Constant(scalar.OfBool(true)))}, Offset: body.Offset})
}

// Picking returns n as a coordinate, which must be an integer.
func Picking(n *Node) *Node { return New(Node{Kind: Pick, Args: []*Node{n}, Offset: n.Offset}) }

// Read accesses every mode of t with a plain variable.
func Read(t *Tensor, elem scalar.Type, vars []*Var) *Node {
	n := Node{Kind: Access, Type: elem, Tensor: t}
	for _, v := range vars {
		n.Indices = append(n.Indices, Plain(v))
	}
	return New(n)
}

// CoordinateOf returns the value of v.
func CoordinateOf(v *Var) *Node {
	return New(Node{Kind: Coordinate, Type: scalar.Int64, Vars: []*Var{v}})
}

// LengthOf returns the extent of v.
func LengthOf(v *Var) *Node { return &Node{Kind: Length, Type: scalar.Int64, Vars: []*Var{v}} }

// Folding applies op to start count times, each time with term.
func Folding(op *scalar.Op, start, term, count *Node) *Node {
	return New(Node{Kind: Fold, Type: term.Type, Op: op, Args: []*Node{start, term, count}})
}

// Reads reports whether n looks into a tensor.
func (n *Node) Reads() bool { return n.Kind == Access || n.Kind == Stored }
