package tree

import (
	"cmp"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// Canonical returns a typed body with the operands of commutative operators, and
// the variables of each reduction, in an order that depends on neither names nor
// the order in which the user wrote them. describe says all that matters about a
// tensor, such as its format, and label the same of a user's operator.
//
// Tensors and variables are coloured by how they are used, and the colours refined
// until they are stable. Of those that still look alike, each is singled out in turn,
// the refinement goes on, and the choice that gives the body the least colour is kept.
// The search is bounded, so a contrived program may get two forms. That costs a
// compile, never a result: the kernel's key is its code.
func Canonical(free []*Var, body *Node, describe func(*Tensor) string, label func(*scalar.Op) string) *Node {
	body = normalized(body)
	c := colouring{labels: map[*scalar.Op]colour{}, colours: map[subject]colour{}}
	body.Walk(func(n *Node) {
		if n.Tensor != nil {
			c.paint(subject{tensor: n.Tensor}, textColour(describe(n.Tensor)))
		}
		if _, seen := c.labels[n.Op]; n.Op != nil && !seen {
			c.labels[n.Op] = textColour(label(n.Op))
		}
		for _, v := range n.Vars {
			c.paint(subject{v: v}, 0)
		}
	})
	for position, v := range free {
		c.paint(subject{v: v}, mix(1, colour(position)))
	}
	return c.untied(body, min(mostTrials, 1+trialBudget/(1+len(c.subjects)*len(c.subjects)))).sorted(body)
}

// IsWindow reports whether the index runs over a stated part of its mode.
func (x Index) IsWindow() bool { return x.Inside && !x.Whole && len(x.Terms) > 0 }

// normalized removes two accidents of spelling: a window that starts at 0 gets a
// start like any other, and the literals that a chain joins become one.
func normalized(n *Node) *Node {
	if children, unordered := parts(n); unordered {
		for position, child := range children {
			children[position] = normalized(child)
		}
		return Chain(n.Op, literalsJoined(n.Op, children))
	}
	result := *n.Map(normalized)
	result.Indices = slices.Clone(result.Indices)
	for mode, x := range result.Indices {
		if x.IsWindow() && x.Offset == nil {
			result.Indices[mode].Offset = Int(0)
		}
	}
	return &result
}

func literalsJoined(op *scalar.Op, operands []*Node) (joined []*Node) {
	last := -1
	for _, operand := range operands {
		if operand.Kind == Literal && last >= 0 {
			// An overflow or an underflow would change what the operator annihilates.
			if both := folded(Call(op, joined[last], operand)); both.Kind == Literal && !both.Value.ShapesCode() {
				joined[last] = both
				continue
			}
		}
		if joined = append(joined, operand); operand.Kind == Literal {
			last = len(joined) - 1
		}
	}
	return joined
}

// subject is a tensor or a variable.
type subject struct {
	tensor *Tensor
	v      *Var
}

type colour uint64

func mix(colours ...colour) colour {
	var mixed colour
	for _, c := range colours {
		mixed = (mixed ^ c + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
		mixed ^= mixed >> 29
	}
	return mixed
}

func textColour(text string) colour {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return colour(hash.Sum64())
}

type colouring struct {
	labels   map[*scalar.Op]colour
	subjects []subject
	colours  map[subject]colour
	nodes    map[*Node]colour
}

func (c *colouring) paint(s subject, initial colour) {
	if _, seen := c.colours[s]; !seen {
		c.subjects = append(c.subjects, s)
	}
	c.colours[s] = initial
}

func (c *colouring) refine(body *Node) {
	for classes := 0; ; {
		c.nodes = map[*Node]colour{}
		c.colourOf(body)
		counts := c.counts()
		if len(counts) <= classes || len(counts) == len(c.subjects) {
			return
		}
		classes = len(counts)
		uses := map[subject]colour{}
		c.collectUses(body, 0, uses)
		for _, s := range c.subjects {
			c.colours[s] = mix(c.colours[s], uses[s])
		}
	}
}

func (c *colouring) counts() map[colour]int {
	counts := map[colour]int{}
	for _, shade := range c.colours {
		counts[shade]++
	}
	return counts
}

// firstTie returns the subjects of the least colour that several have.
func (c *colouring) firstTie() (tied []subject) {
	counts := c.counts()
	for _, s := range c.subjects {
		switch shade := c.colours[s]; {
		case counts[shade] == 1:
		case tied == nil || shade < c.colours[tied[0]]:
			tied = []subject{s}
		case shade == c.colours[tied[0]]:
			tied = append(tied, s)
		}
	}
	return tied
}

// mostTrials bounds the ways of breaking ties that are compared. More come from a long
// plain sum or product, where any is as good. A trial takes about the square of the
// subjects, so a large body gets fewer.
const mostTrials, trialBudget = 32, 32 * 24 * 24

// untied returns the best colouring, out of so many trials, in which no two subjects look alike.
func (c *colouring) untied(body *Node, trials int) (best *colouring) {
	c.refine(body)
	tied := c.firstTie()
	if tied == nil {
		return c
	}
	if len(tied) > trials {
		tied = tied[:1]
	}
	for _, s := range tied {
		trial := *c
		trial.colours = maps.Clone(c.colours)
		trial.colours[s] = mix(trial.colours[s], 1)
		if done := trial.untied(body, trials/len(tied)); best == nil || done.nodes[body] < best.nodes[body] {
			best = done
		}
	}
	return best
}

// parts returns n's children, and whether their order is free.
func parts(n *Node) ([]*Node, bool) {
	switch {
	case n.Kind != Apply || !n.Op.Is(scalar.Commutative):
		return n.Children(), false
	case n.Op.Is(scalar.Associative):
		return n.Operands(n.Op), true
	}
	return slices.Clone(n.Args), true
}

// colourOf colours n by what lies under it. Colours are added where order is free.
func (c *colouring) colourOf(n *Node) colour {
	shade := mix(colour(n.Kind), colour(n.Type), colour(n.Mode), c.colours[subject{tensor: n.Tensor}], c.labels[n.Op])
	if n.Kind == Literal && n.Value.ShapesCode() {
		shade = mix(shade, textColour(n.Value.String()))
	}
	if n.Op == scalar.Power && n.Args[1].Value == scalar.OfInt(n.Type, 2) { // a square is multiplied out
		shade = mix(shade)
	}
	for _, v := range n.Vars {
		shade += mix(c.colours[subject{v: v}])
	}
	for _, x := range n.Indices {
		shade = mix(shade, flags(x.Inside, x.Whole, x.Offset != nil, x.Pick != nil))
		if !x.IsWindow() && x.Offset != nil && x.Offset.Kind == Literal { // a neighbour's offset is written into the code
			shade = mix(shade, flags(x.Offset.Value.Int() == 1, x.Offset.Value.Int() == -1))
		}
		for _, term := range x.Terms {
			shade += c.termColour(term)
		}
	}
	children, unordered := parts(n)
	for _, child := range children {
		if !unordered {
			shade = mix(shade)
		}
		shade += mix(c.colourOf(child))
	}
	c.nodes[n] = mix(shade)
	return c.nodes[n]
}

func (c *colouring) termColour(term Term) colour {
	return mix(c.colours[subject{v: term.Var}], flags(term.Negative, term.Stride != nil))
}

func flags(bits ...bool) (shade colour) {
	for _, bit := range bits {
		shade = shade<<1 | colour(scalar.OfBool(bit).Uint())
	}
	return shade
}

// collectUses adds to each subject the colours of the places where it is used.
func (c *colouring) collectUses(n *Node, above colour, uses map[subject]colour) {
	here := mix(above, c.nodes[n])
	uses[subject{tensor: n.Tensor}] += here
	for _, v := range n.Vars {
		uses[subject{v: v}] += here
	}
	for mode, x := range n.Indices {
		for _, term := range x.Terms {
			uses[subject{v: term.Var}] += mix(here, colour(mode), c.termColour(term))
		}
	}
	children, unordered := parts(n)
	for position, child := range children {
		if unordered {
			position = 0
		}
		c.collectUses(child, mix(here, colour(position)), uses)
	}
}

func (c *colouring) sorted(n *Node) *Node {
	if children, unordered := parts(n); unordered {
		slices.SortStableFunc(children, func(a, b *Node) int { return cmp.Compare(c.nodes[a], c.nodes[b]) })
		for position, child := range children {
			children[position] = c.sorted(child)
		}
		return Chain(n.Op, children)
	}
	byColour := func(a, b *Var) int { return cmp.Compare(c.colours[subject{v: a}], c.colours[subject{v: b}]) }
	result := *n.Map(c.sorted)
	result.Vars = slices.SortedFunc(slices.Values(n.Vars), byColour)
	result.Indices = slices.Clone(result.Indices)
	for mode, x := range result.Indices {
		result.Indices[mode].Terms = slices.SortedFunc(slices.Values(x.Terms), func(a, b Term) int { return byColour(a.Var, b.Var) })
	}
	return &result
}
