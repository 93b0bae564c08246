// Package einsum translates NumPy's subscripts, such as "ij,jk->ik", into the notation.
package einsum

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/tree"
)

const ellipsis = "..."

// Operand returns the name that a translation gives to the nth operand.
func Operand(n int) string { return fmt.Sprint("operand", n) }

// Program translates subscripts into the notation, for operands of these shapes.
func Program(subscripts string, shapes [][]int) (string, error) {
	left, right, explicit := strings.Cut(strings.ReplaceAll(subscripts, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(shapes) {
		return "", fmt.Errorf("it has subscripts for %d operands, but is given %d", len(terms), len(shapes))
	}
	c := contraction{extents: map[string]int{}}
	for n, term := range terms {
		if err := c.add(term, shapes[n]); err != nil {
			return "", fmt.Errorf("operand %d: %w", n, err)
		}
	}
	if !explicit {
		right = ellipsis + lettersUsedOnce(left)
	}
	free, err := c.output(right)
	if err != nil {
		return "", fmt.Errorf("the result: %w", err)
	}
	factors := make([]string, len(terms))
	for n, indices := range c.indices {
		for mode, index := range indices {
			if shapes[n][mode] != c.extents[index] {
				indices[mode] = "0" // broadcast
			}
		}
		factors[n] = Operand(n) + "(" + strings.Join(indices, ",") + ")"
	}
	return "result(" + strings.Join(free, ",") + ") = " + strings.Join(factors, " * "), nil
}

// contraction is what the operands' subscripts say.
type contraction struct {
	indices [][]string     // by operand and mode
	extents map[string]int // by index, once broadcast
	unnamed int            // the most modes that an ellipsis stands for
}

// add takes in one operand.
func (c *contraction) add(term string, shape []int) error {
	unnamed := max(len(shape)-(len(term)-len(ellipsis)), 0)
	indices, err := indicesOf(term, unnamed)
	if err != nil {
		return err
	}
	if len(indices) != len(shape) {
		return fmt.Errorf("%w: %q does not fit the shape %v", tree.ErrShape, term, shape)
	}
	if strings.Contains(term, ellipsis) {
		c.unnamed = max(c.unnamed, unnamed)
	}
	for mode, index := range indices {
		switch known, seen := c.extents[index]; {
		case shape[slices.Index(indices, index)] != shape[mode]:
			return fmt.Errorf("%w: the shape %v has no diagonal %q", tree.ErrShape, shape, term)
		case !seen || known == 1:
			c.extents[index] = shape[mode]
		case shape[mode] != known && shape[mode] != 1:
			return fmt.Errorf("%w: mode %d has extent %d, but an earlier operand makes it %d", tree.ErrShape, mode, shape[mode], known)
		}
	}
	c.indices = append(c.indices, indices)
	return nil
}

// output returns the result's indices.
func (c *contraction) output(term string) ([]string, error) {
	free, err := indicesOf(term, c.unnamed)
	if err == nil && c.unnamed > 0 && !strings.Contains(term, ellipsis) {
		return nil, errors.New("it needs an ellipsis, since an operand has modes under one")
	}
	for mode, index := range free {
		if _, seen := c.extents[index]; !seen {
			return nil, fmt.Errorf("no operand has the letter %s", index)
		}
		if slices.Index(free, index) != mode {
			return nil, fmt.Errorf("it has the letter %s twice", index)
		}
	}
	return free, err
}

// indicesOf returns an index for each letter of a term, and so many for its ellipsis,
// if it has one. Those are numbered from the right, which is how they are matched.
func indicesOf(term string, unnamed int) ([]string, error) {
	before, after, hasEllipsis := strings.Cut(term, ellipsis)
	if strings.ContainsFunc(before+after, func(r rune) bool { return !isSubscript(r) }) {
		return nil, fmt.Errorf("%q may hold only letters and one ellipsis", term)
	}
	indices := strings.Split(before, "")
	for n := unnamed; hasEllipsis && n > 0; n-- {
		indices = append(indices, fmt.Sprint("dots", n))
	}
	return append(indices, strings.Split(after, "")...), nil
}

func isSubscript(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func lettersUsedOnce(subscripts string) string {
	var letters []rune
	for r := 'A'; r <= 'z'; r++ {
		if isSubscript(r) && strings.Count(subscripts, string(r)) == 1 {
			letters = append(letters, r)
		}
	}
	return string(letters)
}
