package lower

import "slices"

// formula is a monotone boolean formula over atoms. Its constructors fold
// constants, so a formula is either always, never, or free of both.
type formula[A comparable] struct {
	connective connective
	atom       A
	terms      []formula[A]
}

type connective uint8

const (
	disjunction connective = iota // of no terms: never
	conjunction                   // of no terms: always
	atomic
)

func always[A comparable]() formula[A] { return formula[A]{connective: conjunction} }
func never[A comparable]() formula[A]  { return formula[A]{connective: disjunction} }

func only[A comparable](atom A) formula[A] { return formula[A]{connective: atomic, atom: atom} }

func allOf[A comparable](terms ...formula[A]) formula[A] { return connect(conjunction, terms) }
func anyOf[A comparable](terms ...formula[A]) formula[A] { return connect(disjunction, terms) }

func connect[A comparable](c connective, terms []formula[A]) formula[A] {
	result := formula[A]{connective: c}
	for _, term := range terms {
		if term.connective != c && term.connective != atomic && len(term.terms) == 0 {
			return term
		}
		for _, part := range term.parts(c) {
			if !slices.ContainsFunc(result.terms, part.equal) {
				result.terms = append(result.terms, part)
			}
		}
	}
	// An atom absorbs a term that has it as a part: a or (a and b) is a.
	atoms := slices.DeleteFunc(slices.Clone(result.terms), func(term formula[A]) bool { return term.connective != atomic })
	result.terms = slices.DeleteFunc(result.terms, func(term formula[A]) bool {
		return slices.ContainsFunc(term.terms, func(part formula[A]) bool { return slices.ContainsFunc(atoms, part.equal) })
	})
	if len(result.terms) == 1 {
		return result.terms[0]
	}
	return result
}

// parts returns the formulas that c joins in f: f alone if it is not joined by c.
func (f formula[A]) parts(c connective) []formula[A] {
	if f.connective == c {
		return f.terms
	}
	return []formula[A]{f}
}

func (f formula[A]) equal(g formula[A]) bool {
	return f.connective == g.connective && f.atom == g.atom && slices.EqualFunc(f.terms, g.terms, formula[A].equal)
}

func (f formula[A]) isAlways() bool { return f.connective == conjunction && len(f.terms) == 0 }
func (f formula[A]) isNever() bool  { return f.connective == disjunction && len(f.terms) == 0 }

// isUnion reports whether any one of f's atoms makes it true.
func (f formula[A]) isUnion() bool {
	return !slices.ContainsFunc(f.parts(disjunction), func(part formula[A]) bool { return part.connective != atomic })
}

// fold evaluates f, given the meaning of atoms and of both connectives.
func fold[A comparable, T any](f formula[A], atom func(A) T, all, some func(...T) T) T {
	if f.connective == atomic {
		return atom(f.atom)
	}
	values := make([]T, len(f.terms))
	for n, term := range f.terms {
		values[n] = fold(term, atom, all, some)
	}
	if f.connective == conjunction {
		return all(values...)
	}
	return some(values...)
}

// substitute replaces each atom by a formula.
func substitute[A, B comparable](f formula[A], replace func(A) formula[B]) formula[B] {
	return fold(f, replace, allOf[B], anyOf[B])
}

// holds evaluates f, given the truth of its atoms.
func (f formula[A]) holds(atom func(A) bool) bool {
	if f.connective == atomic {
		return atom(f.atom)
	}
	decisive := f.connective == disjunction
	return slices.ContainsFunc(f.terms, func(term formula[A]) bool { return term.holds(atom) == decisive }) == decisive
}

// atoms returns f's atoms, each once.
func (f formula[A]) atoms() []A {
	if f.connective == atomic {
		return []A{f.atom}
	}
	var atoms []A
	for _, term := range f.terms {
		for _, atom := range term.atoms() {
			if !slices.Contains(atoms, atom) {
				atoms = append(atoms, atom)
			}
		}
	}
	return atoms
}

// needs reports whether f is false whenever one atom is.
func (f formula[A]) needs(atom A) bool { return !f.holds(func(a A) bool { return a != atom }) }
