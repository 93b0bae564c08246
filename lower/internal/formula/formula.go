// Package formula has monotone boolean formulas: atoms joined by "and" and "or". The
// support of an expression is one, over facts, and so is the space of a loop, over regions.
package formula

import "slices"

// Formula is a monotone boolean formula. Its constructors fold constants, so a
// formula is either always, never, or free of both.
type Formula[A comparable] struct {
	Connective Connective
	Atom       A
	Terms      []Formula[A]
}

// Connective says how a formula joins its terms.
type Connective uint8

// The connectives.
const (
	Or     Connective = iota // of no terms: never
	And                      // of no terms: always
	Atomic                   // it has an atom and no terms
)

// Always returns the formula that is true.
func Always[A comparable]() Formula[A] { return Formula[A]{Connective: And} }

// Never returns the formula that is false.
func Never[A comparable]() Formula[A] { return Formula[A]{Connective: Or} }

// Only returns the formula of one atom.
func Only[A comparable](atom A) Formula[A] { return Formula[A]{Connective: Atomic, Atom: atom} }

// AllOf returns the conjunction of terms.
func AllOf[A comparable](terms ...Formula[A]) Formula[A] { return connect(And, terms) }

// AnyOf returns the disjunction of terms.
func AnyOf[A comparable](terms ...Formula[A]) Formula[A] { return connect(Or, terms) }

func connect[A comparable](c Connective, terms []Formula[A]) Formula[A] {
	if len(terms) == 2 && terms[0].Connective == c && len(terms[0].Terms) == 0 { // as when a formula is built up from nothing
		return terms[1]
	}
	result, nested := Formula[A]{Connective: c}, false
	for _, term := range terms {
		if term.Connective != c && term.Connective != Atomic && len(term.Terms) == 0 {
			return term
		}
		earlier := result.Terms // the parts of one term differ already
		for _, part := range term.Parts(c) {
			if !slices.ContainsFunc(earlier, part.Equal) {
				result.Terms, nested = append(result.Terms, part), nested || part.Connective != Atomic
			}
		}
	}
	if nested { // an atom absorbs a term that has it as a part: a or (a and b) is a
		atoms := slices.DeleteFunc(slices.Clone(result.Terms), func(term Formula[A]) bool { return term.Connective != Atomic })
		result.Terms = slices.DeleteFunc(result.Terms, func(term Formula[A]) bool {
			return slices.ContainsFunc(term.Terms, func(part Formula[A]) bool { return slices.ContainsFunc(atoms, part.Equal) })
		})
	}
	if len(result.Terms) == 1 {
		return result.Terms[0]
	}
	return result
}

// Parts returns the formulas that c joins in f: f alone if it is not joined by c.
func (f Formula[A]) Parts(c Connective) []Formula[A] {
	if f.Connective == c {
		return f.Terms
	}
	return []Formula[A]{f}
}

// Equal reports whether two formulas have the same structure.
func (f Formula[A]) Equal(g Formula[A]) bool {
	return f.Connective == g.Connective && f.Atom == g.Atom && slices.EqualFunc(f.Terms, g.Terms, Formula[A].Equal)
}

// IsAlways reports whether f is true whatever its atoms are.
func (f Formula[A]) IsAlways() bool { return f.Connective == And && len(f.Terms) == 0 }

// IsNever reports whether f is false whatever its atoms are.
func (f Formula[A]) IsNever() bool { return f.Connective == Or && len(f.Terms) == 0 }

// IsUnion reports whether any one of f's atoms makes it true.
func (f Formula[A]) IsUnion() bool {
	return !slices.ContainsFunc(f.Parts(Or), func(part Formula[A]) bool { return part.Connective != Atomic })
}

// Fold evaluates f, given the meaning of atoms and of both connectives.
func Fold[A comparable, T any](f Formula[A], atom func(A) T, all, some func(...T) T) T {
	if f.Connective == Atomic {
		return atom(f.Atom)
	}
	values := make([]T, len(f.Terms))
	for n, term := range f.Terms {
		values[n] = Fold(term, atom, all, some)
	}
	if f.Connective == And {
		return all(values...)
	}
	return some(values...)
}

// Substitute replaces each atom by a formula.
func Substitute[A, B comparable](f Formula[A], replace func(A) Formula[B]) Formula[B] {
	return Fold(f, replace, AllOf[B], AnyOf[B])
}

// Keeping returns f with every atom taken as true but those for which keep holds.
func (f Formula[A]) Keeping(keep func(A) bool) Formula[A] {
	return Substitute(f, func(atom A) Formula[A] {
		if keep(atom) {
			return Only(atom)
		}
		return Always[A]()
	})
}

// Holds evaluates f, given the truth of its atoms.
func (f Formula[A]) Holds(atom func(A) bool) bool {
	if f.Connective == Atomic {
		return atom(f.Atom)
	}
	decisive := f.Connective == Or
	for _, term := range f.Terms {
		if term.Holds(atom) == decisive {
			return decisive
		}
	}
	return !decisive
}

// Mentions reports whether is holds of any of f's atoms.
func (f Formula[A]) Mentions(is func(A) bool) bool {
	if f.Connective == Atomic {
		return is(f.Atom)
	}
	for _, term := range f.Terms {
		if term.Mentions(is) {
			return true
		}
	}
	return false
}

// Atoms returns f's atoms, each once.
func (f Formula[A]) Atoms() (atoms []A) {
	f.Mentions(func(atom A) bool {
		if !slices.Contains(atoms, atom) {
			atoms = append(atoms, atom)
		}
		return false
	})
	return atoms
}

// Needs reports whether f is false whenever one atom is.
func (f Formula[A]) Needs(atom A) bool { return !f.Holds(func(a A) bool { return a != atom }) }
