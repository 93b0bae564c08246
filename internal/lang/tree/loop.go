package tree

import (
	"fmt"
	"slices"
	"strings"
)

// Loop runs some statements again and again. A tensor that it carries from one iteration to the
// next is a Variable: a move gives that its first value, and another takes its last one out.
type Loop struct {
	Text   string // its heading
	Offset int
	Outer  *Loop
	Recurs bool // it only holds a recurrence
	// It runs Count times, which is a size. If that is nil, it runs while Condition is true.
	Count     *Node
	Condition *Statement
	// First and End are the range of its statements, which starts with the condition.
	First, End int
}

// Recurrence says that a statement computes its result's slices along Var in order, each from those before.
type Recurrence struct {
	Var  *Var
	Down bool
}

// Holds reports whether a statement lies in the loop, at any depth. The nil loop is the whole program.
func (l *Loop) Holds(s *Statement) bool {
	inner := s.Loop
	for inner != l && inner != nil {
		inner = inner.Outer
	}
	return inner == l
}

// Inner returns the loop directly inside l that holds one of its statements, or nil.
func (l *Loop) Inner(s *Statement) *Loop {
	inner := s.Loop
	for inner != l && inner.Outer != l {
		inner = inner.Outer
	}
	if inner == l {
		return nil
	}
	return inner
}

// Each calls statement for the number of each of the loop's own statements, and loop for each loop
// directly inside it, in their order, until one returns false. The nil loop is the whole program.
func (p *Program) Each(l *Loop, statement func(n int) bool, loop func(*Loop) bool) bool {
	n, end, going := 0, len(p.Statements), true
	if l != nil {
		n, end = l.First, l.End
	}
	for going && n < end {
		if inner := l.Inner(p.Statements[n]); inner != nil {
			going, n = loop(inner), inner.End
		} else {
			going, n = statement(n), n+1
		}
	}
	return going
}

// Depth returns how many loops that the user wrote lie around the statements of this one.
func (l *Loop) Depth() (depth int) {
	for ; l != nil; l = l.Outer {
		if !l.Recurs {
			depth++
		}
	}
	return depth
}

// Heading returns the line that introduces the loop in a description, if it needs one.
func (l *Loop) Heading() string {
	if l.Recurs {
		return ""
	}
	return strings.Repeat("  ", l.Outer.Depth()) + l.Text + ":\n"
}

// Headings returns those of the loops that start at the nth statement, or at the moves just before it.
func (p *Program) Headings(n int) (text string) {
	for l := p.Statements[n].Loop; l != nil && !slices.ContainsFunc(p.Statements[l.First:n], func(s *Statement) bool { return !s.Moves }); l = l.Outer {
		text = l.Heading() + text
	}
	return text
}

// Needs returns the tensors whose values or extents a statement depends on.
func (s *Statement) Needs() (needed []*Tensor) {
	var note func(n *Node)
	note = func(n *Node) {
		if n == nil {
			return
		}
		n.Walk(func(part *Node) {
			needed = append(needed, part.Tensor)
			for _, x := range part.Indices {
				note(x.Offset)
				for _, term := range x.Terms {
					note(term.Stride)
				}
			}
		})
	}
	note(s.Body)
	for _, v := range s.Vars {
		note(v.Stated)
		note(v.Least)
		for _, m := range v.Walks {
			needed = append(needed, m.Tensor)
		}
	}
	for _, w := range s.Windows {
		needed = append(needed, w.Of.Tensor)
		note(w.Lo)
		note(w.Hi)
		note(w.Step)
	}
	return slices.DeleteFunc(needed, func(t *Tensor) bool { return t == nil })
}

// Live returns, by statement, whether it is needed for the results that are wanted.
func (p *Program) Live(wanted func(*Statement) bool) []bool {
	live, needed := make([]bool, len(p.Statements)), map[*Tensor]bool{}
	for changed := true; changed; {
		changed = false
		for n, s := range slices.Backward(p.Statements) {
			if live[n] || !wanted(s) && !needed[s.Result] {
				continue
			}
			live[n], changed = true, true
			for _, t := range append(s.Needs(), s.Loop.Controls()...) {
				needed[t] = true
			}
		}
	}
	return live
}

// Controls returns the tensors that decide how often the loop, and those around it, run.
func (l *Loop) Controls() (tensors []*Tensor) {
	for ; l != nil; l = l.Outer {
		if l.Count == nil {
			tensors = append(tensors, l.Condition.Result)
		} else {
			l.Count.Walk(func(n *Node) { tensors = append(tensors, n.Tensor) })
		}
	}
	return tensors
}

// NoValue is the error for a name that only a loop assigns to, if that did not run.
func NoValue(name string) error {
	return fmt.Errorf("%s has no value, since the loop that assigns to it did not run; give it one before the loop", name)
}

// ChangedShape is the error for a statement that gives a variable another shape.
func (s *Statement) ChangedShape(now, before string) error {
	return fmt.Errorf("%w: %w", ErrShape, Errorf(s.Source, s.Offset,
		"this makes %s %s, but it is %s, and a tensor keeps its shape in a loop; give the new one another name", s.Result.Name, now, before))
}
