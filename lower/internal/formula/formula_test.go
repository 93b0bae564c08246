package formula

import (
	"math/rand/v2"
	"slices"
	"testing"
)

var (
	a, b, c       = Only(0), Only(1), Only(2)
	always, never = Always[int](), Never[int]()
)

func TestConstructorsSimplify(t *testing.T) {
	for name, pair := range map[string][2]Formula[int]{
		"no factors":        {AllOf[int](), always},
		"no terms":          {AnyOf[int](), never},
		"a neutral factor":  {AllOf(a, always), a},
		"a neutral term":    {AnyOf(never, a), a},
		"a decisive factor": {AllOf(a, never, b), never},
		"a decisive term":   {AnyOf(a, always), always},
		"a repeat":          {AllOf(a, b, a), {Connective: And, Terms: []Formula[int]{a, b}}},
		"nesting":           {AnyOf(AnyOf(a, b), AnyOf(b, c)), {Connective: Or, Terms: []Formula[int]{a, b, c}}},
		"an absorbed term":  {AnyOf(AllOf(a, b), a), a},
		"an absorbed union": {AllOf(a, AnyOf(b, a)), a},
		"keeping":           {AllOf(a, AnyOf(b, c)).Keeping(func(atom int) bool { return atom != 2 }), a},
		"substitution":      {Substitute(AllOf(a, b), func(atom int) Formula[int] { return Only(atom + 1) }), AllOf(b, c)},
	} {
		if !pair[0].Equal(pair[1]) {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestQuestions(t *testing.T) {
	masked := AllOf(AnyOf(b, c), a, AnyOf(c, Only(3)))
	if got := masked.Atoms(); !slices.Equal(got, []int{1, 2, 0, 3}) {
		t.Errorf("the atoms are %v", got)
	}
	for claim, holds := range map[string]bool{
		"a mask is needed":        masked.Needs(0),
		"a term is not":           !masked.Needs(2),
		"a product is no union":   !masked.IsUnion() && !AnyOf(a, AllOf(b, c)).IsUnion(),
		"a sum is a union":        AnyOf(a, b).IsUnion() && a.IsUnion(),
		"the constants are known": always.IsAlways() && never.IsNever() && !always.IsNever() && !never.IsAlways() && !a.IsAlways() && !a.IsNever(),
		"parts follow the join":   len(masked.Parts(And)) == 3 && len(masked.Parts(Or)) == 1,
	} {
		if !holds {
			t.Errorf("not so: %s", claim)
		}
	}
}

// randomFormula returns one over three atoms, and its truth table: bit n is its value where the atoms are n's bits.
func randomFormula(random *rand.Rand, depth int) (Formula[int], uint8) {
	if depth == 0 || random.IntN(4) == 0 {
		n := random.IntN(5)
		return []Formula[int]{a, b, c, always, never}[n], []uint8{0xaa, 0xcc, 0xf0, 0xff, 0}[n]
	}
	f, fTable := randomFormula(random, depth-1)
	g, gTable := randomFormula(random, depth-1)
	if random.IntN(2) == 0 {
		return AllOf(f, g), fTable & gTable
	}
	return AnyOf(f, g), fTable | gTable
}

func TestSimplifyingKeepsTheMeaning(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		f, table := randomFormula(random, 4)
		if f.IsAlways() != (table == 0xff) || f.IsNever() != (table == 0) {
			t.Fatalf("%v has the table %08b", f, table)
		}
		for row := range 8 {
			if f.Holds(func(atom int) bool { return row>>atom&1 == 1 }) != (table>>row&1 == 1) {
				t.Fatalf("%v does not have the table %08b", f, table)
			}
		}
	}
}
