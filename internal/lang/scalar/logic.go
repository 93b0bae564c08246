package scalar

const lattice = Commutative | Associative | Idempotent | Cheap

// The logical functions. In the IR, And and Or skip their second argument as C's do.
var (
	And = &Op{Name: "logical_and", Symbol: "&&", Arity: 2, Traits: lattice, typing: logical, identity: One,
		absorbs: []absorption{keeps(anywhere, Value.IsZero)}, rows: rows{Boolean: bools("&&", and)}}
	Or = &Op{Name: "logical_or", Symbol: "||", Arity: 2, Traits: lattice, typing: logical, identity: Zero,
		absorbs: []absorption{keeps(anywhere, isTrue)}, rows: rows{Boolean: bools("||", or)}}
	Not = &Op{Name: "logical_not", Symbol: "!", Arity: 1, Traits: Cheap, typing: logical,
		rows: rows{Boolean: bools("!", not)}}
)

// Where is its second argument if its first is true, and else its third. Choose
// is the same, but keeps explicit zeros; the notation has no name for it.
var (
	Where  = &Op{Name: "where", Arity: 3, Traits: Cheap, typing: selecting}
	Choose = &Op{Name: "where", Arity: 3, Traits: Cheap | Structural, typing: selecting}
)

var logic = []*Op{
	And, Or, Not, Where,
	{Name: "logical_xor", Arity: 2, Traits: Commutative | Associative | Cheap, typing: logical, identity: Zero,
		rows: rows{Boolean: bools("!=", xor)}},
}

// Selects reports whether the operator is Where or Choose.
func (op *Op) Selects() bool { return op.typing == selecting }

func and(a, b bool) bool { return a && b }
func or(a, b bool) bool  { return a || b }
func xor(a, b bool) bool { return a != b }
func not(a, _ bool) bool { return !a }
