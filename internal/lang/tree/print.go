package tree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// The precedences that are not a binary operator's.
const (
	PrefixPrecedence = 6
	atomPrecedence   = 8
)

// Precedence returns how tightly a binary operator of the notation binds.
func Precedence(symbol string) int {
	switch symbol {
	case "||":
		return 1
	case "&&":
		return 2
	case "+", "-":
		return 4
	case "*", "/":
		return 5
	case "**":
		return 7
	}
	return 3
}

// ReductionName returns the name under which the notation reduces by op.
func ReductionName(op *scalar.Op) string {
	switch op {
	case scalar.Add:
		return "sum"
	case scalar.Multiply:
		return "prod"
	case scalar.Or:
		return "any"
	case scalar.And:
		return "all"
	case scalar.Minimum:
		return "min"
	case scalar.Maximum:
		return "max"
	}
	return op.Name
}

// Names joins the variables' names with commas.
func Names(vars []*Var) string {
	return join(vars, ",", func(v *Var) string { return v.Name })
}

func join[T any](items []T, separator string, spell func(T) string) string {
	words := make([]string, len(items))
	for n, item := range items {
		words[n] = spell(item)
	}
	return strings.Join(words, separator)
}

// String spells n in the notation, with every sum made explicit.
func (n *Node) String() string { return n.spell(0) }

// AsWritten returns n with the operands of commutative operators back in the order
// of the program's text, for people to read. Constants and temporaries come first.
func (n *Node) AsWritten() *Node {
	if n = n.Map((*Node).AsWritten); n.Kind != Apply || !n.Op.Is(scalar.Commutative|scalar.Associative) {
		return n
	}
	start := func(operand *Node) (offset int) {
		operand.Walk(func(part *Node) {
			if part.Reads() && (offset == 0 || part.Offset < offset) {
				offset = part.Offset
			}
		})
		return offset
	}
	return Chain(n.Op, slices.SortedStableFunc(slices.Values(n.Operands(n.Op)), func(a, b *Node) int { return start(a) - start(b) }))
}

func (n *Node) spell(context int) string {
	text, precedence := n.spellBare()
	if precedence < context {
		return "(" + text + ")"
	}
	return text
}

func (n *Node) spellBare() (string, int) {
	switch {
	case n.Kind == Literal && n.Value.Float() < 0:
		return n.Value.String(), PrefixPrecedence
	case n.Kind != Apply || n.Op.Symbol == "":
		return n.spellAtom(), atomPrecedence
	case len(n.Args) == 1:
		return n.Op.Symbol + n.Args[0].spell(PrefixPrecedence), PrefixPrecedence
	}
	precedence := Precedence(n.Op.Symbol)
	left := precedence
	if n.Op == scalar.Power || n.Op.Result(scalar.Int64) == scalar.Bool && !n.Op.Is(scalar.Associative) {
		left++
	}
	return n.Args[0].spell(left) + " " + n.Op.Symbol + " " + n.Args[1].spell(precedence+1), precedence
}

func (n *Node) spellAtom() string {
	args := join(n.Args, ", ", (*Node).String)
	switch n.Kind {
	case Literal:
		return n.Value.String()
	case Access, Stored:
		text := n.Tensor.Name
		if len(n.Indices) > 0 {
			text += "(" + join(n.Indices, ",", Index.String) + ")"
		}
		if n.Kind == Stored {
			return "stored(" + text + ")"
		}
		return text
	case Along, Fiber:
		if n.Along.Form == Scan {
			args = join(n.Args, ", wanted where ", (*Node).String)
		}
		return n.Along.Name + "[" + Names(n.Vars) + "](" + args + ")"
	case Pick, Inlined:
		return args
	case Coordinate:
		return n.Vars[0].Name
	case Extent:
		return fmt.Sprintf("extent(%s,%d)", n.Tensor.Name, n.Mode)
	case Length:
		return "extent(" + n.Vars[0].Name + ")"
	case Fill:
		return "fill(" + n.Tensor.Name + ")"
	case Fold:
		return "fold[" + n.Op.Name + "](" + args + ")"
	case Ahead:
		return "ahead[" + n.Tensor.Name + "](" + args + ")"
	case Reduce:
		return ReductionName(n.Op) + "[" + Names(n.Vars) + "](" + args + ")"
	case Workspace:
		if len(n.Vars) == 1 {
			return "(" + args + ")"
		}
		return ReductionName(n.Op) + "[" + Names(n.Vars[:len(n.Vars)-1]) + "](" + args + ")"
	}
	return n.Op.Name + "(" + args + ")"
}

func (x Index) String() string {
	if x.Pick != nil {
		return x.Pick.String()
	}
	var text strings.Builder
	for _, term := range x.Terms {
		text.WriteString(map[bool]string{false: "+", true: "-"}[term.Negative])
		if term.Stride != nil {
			text.WriteString(term.Stride.spell(atomPrecedence) + "*")
		}
		text.WriteString(term.Var.Name)
	}
	if x.Offset != nil && x.Offset.String() != "0" {
		text.WriteString("+" + x.Offset.spell(PrefixPrecedence))
	} else if len(x.Terms) == 0 {
		return "0"
	}
	return strings.TrimPrefix(strings.ReplaceAll(text.String(), "+-", "-"), "+")
}
