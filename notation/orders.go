package notation

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// This file settles the order of each tensor that has an ellipsis. A name has one order throughout a program.

// orders holds those that are known, by name.
type orders map[string]int

func (o orders) has(e *ellipsis) bool { _, known := o[e.tensor]; return known }

// length returns how many indices an ellipsis stands for.
func (o orders) length(e *ellipsis) int { return max(o[e.tensor]-e.named(), 0) }

// longest returns the ellipsis that stands for most indices, of those whose tensors are known, or nil.
func (o orders) longest(ellipses []*ellipsis) (longest *ellipsis) {
	for _, e := range ellipses {
		if o.has(e) && (longest == nil || o.length(e) > o.length(longest)) {
			longest = e
		}
	}
	return longest
}

// ofTensors returns the scope's ellipses, but for that in a reduction's brackets.
func (s *ellipsisScope) ofTensors() []*ellipsis {
	if s.head == nil || s.head.tensor == "" {
		return s.reads
	}
	return append(slices.Clip(s.reads), s.head)
}

// outline checks a program that has ellipses as far as holds for every order.
func (c *checker) outline(syntax *program) (*tree.Program, error) {
	text, outline := c.source, c.program
	context := Context{Operators: c.Operators, Tensors: slices.Clone(c.Tensors), Extents: maps.Clone(c.Extents)}
	outline.Expand = func(given map[string]int) (*tree.Program, error) {
		return expand(text, context, outline.Inputs(), given)
	}
	return c.checkFor(syntax, c.template.outlineOrders())
}

// expand checks such a program for some orders. It parses the text again, since writing the ellipses out changes the syntax.
func expand(text string, context Context, inputs []*tree.Tensor, given map[string]int) (*tree.Program, error) {
	syntax, err := parse(programParser, text)
	if err != nil {
		return nil, err
	}
	c := newChecker(text, syntax, context)
	c.template = c.findEllipses(syntax.Statements)
	known, err := c.template.settle(text, inputs, given)
	if err != nil {
		return nil, err
	}
	return c.checkFor(syntax, known)
}

func (c *checker) checkFor(syntax *program, known orders) (*tree.Program, error) {
	if err := c.template.checkLengths(c.source, known, c.program.IsOutline()); err != nil {
		return nil, err
	}
	c.orders = known
	c.template.writeOut(known)
	return c.check(syntax)
}

// outlineOrders makes up those of the open tensors. Each follows from the orders that the text
// states, or else is the least under which its ellipses stand for an index or more.
func (t *template) outlineOrders() orders {
	suggested := orders(maps.Clone(t.fixed))
	t.spread(suggested)
	known := maps.Clone(suggested)
	for _, scope := range t.scopes {
		for _, e := range scope.ofTensors() {
			least := e.named()
			if !suggested.has(e) {
				least++
			}
			if t.open[e.tensor] {
				known[e.tensor] = max(min(max(known[e.tensor], least), storage.MaxOrder), e.named())
			}
		}
	}
	return known
}

// settle finds every order from those that are given. A result's follows from what is assigned to it. Only if that
// leaves some open do the results' given orders count, and then a tensor follows the others in its scope.
func (t *template) settle(text string, inputs []*tree.Tensor, given map[string]int) (orders, error) {
	known := orders(maps.Clone(t.fixed))
	take := func(name string) {
		_, settled := known[name]
		if order, isGiven := given[name]; isGiven && !settled && t.open[name] {
			known[name] = min(max(order, 0), storage.MaxOrder+1)
		}
	}
	for _, input := range inputs {
		take(input.Name)
	}
	t.deriveResults(known)
	for name := range given {
		take(name)
	}
	t.spread(known)
	for _, scope := range t.scopes {
		for _, e := range scope.ofTensors() {
			if !known.has(e) {
				return nil, shapeError(text, e, `nothing says how many modes %s has; state its shape, as with taco.Extent(%[1]q, "10,20"), or a format with a letter for each mode`, e.tensor)
			}
		}
	}
	return known, nil
}

// spread settles all the orders that follow from the known ones.
func (t *template) spread(known orders) {
	for more := true; more; more = t.followNeighbours(known) {
		t.deriveResults(known)
	}
}

// deriveResults gives a left side as many indices as the longest ellipsis on its right, once all of those are known.
func (t *template) deriveResults(known orders) {
	for _, s := range t.scopes {
		if s.head != nil && s.head.tensor != "" && !known.has(s.head) && len(s.reads) > 0 && !slices.ContainsFunc(s.reads, func(e *ellipsis) bool { return !known.has(e) }) {
			known[s.head.tensor] = s.head.named() + known.length(known.longest(s.reads))
		}
	}
}

// followNeighbours settles the first tensor that is read beside a known one, and reports whether there is such.
func (t *template) followNeighbours(known orders) bool {
	for _, s := range t.scopes {
		at := slices.IndexFunc(s.reads, func(e *ellipsis) bool { return !known.has(e) })
		if longest := known.longest(s.ofTensors()); at >= 0 && longest != nil {
			known[s.reads[at].tensor] = s.reads[at].named() + known.length(longest)
			return true
		}
	}
	return false
}

// checkLengths refuses what the orders leave no meaning. An outline's left side may be short, since its orders are made up.
func (t *template) checkLengths(text string, known orders, outline bool) error {
	for _, s := range t.scopes {
		for _, e := range s.ofTensors() {
			if known[e.tensor] < e.named() {
				return shapeError(text, e, "%s has %s, but %s here beside the ...; write fewer, or give it more modes",
					e.tensor, counted(known[e.tensor], "mode", "modes"), counted(e.named(), "index", "indices"))
			}
		}
		switch head, longest := s.head, known.longest(s.reads); {
		case head == nil:
		case head.tensor == "" && longest == nil:
			return tree.Errorf(text, head.offset(), "no tensor in this reduction has a ... for it to run over; write one, as in max[...](A(...))")
		case head.tensor == "" || longest == nil:
		case s.replaces && (!outline || len(s.reads) == 1) && head.tensor == longest.tensor && head.named() < longest.named():
			return tree.Errorf(text, head.offset(), "%s would lose a mode here, but a name keeps its order; give the result another name", head.tensor)
		case !outline && known.length(head) < known.length(longest):
			return shapeError(text, head, "%s has %s, so ... stands for %s here, but for %d in %s; give the result another name, or reduce, as with sum[...](%[5]s(...))",
				head.tensor, counted(known[head.tensor], "mode", "modes"), counted(known.length(head), "index", "indices"), known.length(longest), longest.tensor)
		}
	}
	return nil
}

func shapeError(text string, at *ellipsis, format string, args ...any) error {
	return fmt.Errorf("%w: %w", tree.ErrShape, tree.Errorf(text, at.offset(), format, args...))
}
