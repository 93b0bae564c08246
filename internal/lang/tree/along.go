package tree

import "github.com/taco-go/taco/internal/lang/scalar"

// Form says what an Along node makes of the values along its index.
type Form uint8

// The forms. ArgMax and ArgMin bind the index, and the others leave it free.
const (
	Scan   Form = iota + 1 // the running reduction by Op
	ArgMax                 // the first coordinate of the greatest value
	ArgMin                 // and of the least
	TopK                   // the Args[1] greatest values where they are, and the fill elsewhere
	Sort                   // the values in ascending order
)

// Binds reports whether the result lacks the index.
func (f Form) Binds() bool { return f == ArgMax || f == ArgMin }

// AlongOperator is an operator along an index.
type AlongOperator struct {
	Name string
	Form Form
	Op   *scalar.Op // of a scan
}

// AlongOperators lists them all.
var AlongOperators = []*AlongOperator{
	{"argmax", ArgMax, nil},
	{"argmin", ArgMin, nil},
	{"cumsum", Scan, scalar.Add},
	{"cumprod", Scan, scalar.Multiply},
	{"cummin", Scan, scalar.Minimum},
	{"cummax", Scan, scalar.Maximum},
	{"topk", TopK, nil},
	{"sort", Sort, nil},
}

// IsAlong reports whether n is an operator along an index.
func (n *Node) IsAlong() bool { return n.Kind == Along }

// RunsAlong reports whether an operator in n runs along v, and so needs all of v's values together.
func (n *Node) RunsAlong(v *Var) bool {
	return n.Any(func(part *Node) bool { return part.IsAlong() && part.Row() == v })
}

// TopKOperands returns the tensors that are themselves the argument of a topk in n.
// Its result has their fill, even if they are dense.
func (n *Node) TopKOperands() (operands []*Tensor) {
	n.Walk(func(part *Node) {
		if part.IsAlong() && part.Along.Form == TopK && part.Args[0].Kind == Access {
			operands = append(operands, part.Args[0].Tensor)
		}
	})
	return operands
}

// along types an operator along an index. A scan is typed as its reduction is.
func (t *typer) along(n *Node, s setting) typed {
	result := *n
	var values typed
	if n.Along.Form == Scan {
		values = t.scanned(n, s)
	} else if values = t.node(n.Args[0], setting{}); values.Type.Kind() == scalar.Complex {
		return t.fail(n, "%s needs values that have an order, not %v; take abs() or real() of them", n.Along.Name, values.Type)
	}
	result.Args, result.Type = []*Node{values.Node}, values.Type
	switch form := n.Along.Form; {
	case form.Binds() && t.Empty.Has(n.Row()):
		return t.fail(n, "%s has no coordinate to give, since %s has extent 0", n.Along.Name, n.Row().Name)
	case form.Binds():
		result.Type, values.natural = scalar.Int64, scalar.Int64
	case form == TopK:
		result.Args = append(result.Args, t.count(n.Args[1]))
	}
	return typed{New(result), values.natural, false}
}

// scanned returns a scan's terms, in the type in which they are combined.
func (t *typer) scanned(n *Node, s setting) typed {
	defer func(empty VarSet) { t.Empty = empty }(t.Empty)
	t.Empty &^= Set(n.Row()) // a scan of nothing is no error, since it has no values
	whole := t.reduce(&Node{Kind: Reduce, Op: n.Along.Op, Vars: n.Vars, Args: n.Args, Offset: n.Offset}, s)
	if whole.Kind == Reduce {
		whole.Node = whole.Args[0]
	}
	return whole
}

// count types the k of a topk.
func (t *typer) count(n *Node) *Node {
	k := t.node(n, setting{})
	if !k.Type.IsInteger() {
		return t.fail(n, "topk keeps a whole number of values, but %v is %v; cast it with int64()", n, k.Type).Node
	}
	return Converted(k.Node, scalar.Int64)
}
