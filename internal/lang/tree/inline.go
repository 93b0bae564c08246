package tree

import (
	"fmt"
	"slices"
)

// IsInlinable reports whether the statement's body says all that there is to say of its result,
// and reads only tensors that have a value.
func (s *Statement) IsInlinable() bool {
	return s.isPlain() && len(s.Free) > 1 && !s.Result.Variable && !s.Body.Any((*Node).IsAlong) &&
		!slices.ContainsFunc(s.Reads, func(t *Tensor) bool { return t.Optional })
}

func (s *Statement) isPlain() bool { return !s.Scatters && !s.Moves && s.Recurrence == nil }

// IsOuter reports whether no operand has all of the result's indices, so that the result may dwarf them.
func (s *Statement) IsOuter() bool {
	return !s.Body.Any(func(n *Node) bool { return n.Kind == Access && len(n.Free.Filter(s.Free)) == len(s.Free) })
}

// CanInline reports whether s reads t only by value, and with an index of its own for each mode.
func (s *Statement) CanInline(t *Tensor) bool {
	return s.isPlain() && slices.Contains(s.Reads, t) && !s.Body.Any(func(n *Node) bool {
		return n.Reads() && n.Tensor == t &&
			(n.Kind != Access || len(n.Free.Filter(s.Vars)) != t.Order || slices.ContainsFunc(n.Indices, func(x Index) bool { return !x.Whole }))
	})
}

// Inlined returns s with the body of an earlier statement in place of each read of its result, or nil
// if that takes too many variables. The variables of s keep their IDs, and still walk that result's modes.
func (s *Statement) Inlined(earlier *Statement) *Statement {
	joint := *s
	joint.Vars, joint.Windows, joint.Reads = slices.Clone(s.Vars), slices.Clone(s.Windows), nil
	var replace func(n *Node) *Node
	replace = func(n *Node) *Node {
		if n.Kind != Access || n.Tensor != earlier.Result {
			return n.Map(replace)
		}
		body := earlier.Body
		for _, v := range earlier.Vars {
			if mode := slices.Index(earlier.Free, v); mode >= 0 {
				body = body.Renamed(v, n.Indices[mode].Terms[0].Var)
			} else {
				body = body.Renamed(v, joint.adopt(v, earlier.Windows))
			}
		}
		return New(Node{Kind: Inlined, Args: []*Node{body}, Offset: n.Offset})
	}
	if joint.SetBody(replace(s.Body)); len(joint.Vars) > MaxVars {
		return nil
	}
	return &joint
}

// adopt adds a copy of another statement's variable, with its windows.
func (s *Statement) adopt(v *Var, windows []Window) *Var {
	own := *v
	own.ID = len(s.Vars)
	for n := 2; slices.ContainsFunc(s.Vars, func(other *Var) bool { return other.Name == own.Name }); n++ {
		own.Name = fmt.Sprint(v.Name, n)
	}
	for _, w := range windows {
		if w.Var == v {
			w.Var = &own
			s.Windows = append(s.Windows, w)
		}
	}
	s.Vars = append(s.Vars, &own)
	return &own
}
