package nest

import (
	"cmp"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// New completes an outline, whose tensors must be in the program.
func (p *Program) New(o Outline) *Nest {
	n := &Nest{Outline: o, Loops: loopsOver(o.Order), Accesses: map[*tree.Node]*Access{}, Reductions: map[*tree.Node]*Reduction{}}
	for _, loop := range n.Loops {
		loop.Lanes = loop.Var == o.Lanes
	}
	roots := map[*tree.Tensor]*Iterator{}
	o.Body.Walk(func(node *tree.Node) {
		switch {
		case node.Kind == tree.Reduce, node.Kind == tree.Workspace:
			n.Reductions[node] = &Reduction{node, loopsOver(node.Vars)}
		case node.Reads():
			if roots[node.Tensor] == nil {
				roots[node.Tensor] = &Iterator{Tensor: p.Tensor(node.Tensor), Level: -1}
			}
			n.Accesses[node] = roots[node.Tensor].access(node)
		}
	})
	s := p.Sparsity(o.Body)
	if o.Everywhere {
		s = sparsity.Dense
	}
	n.Support = s.Support
	if o.Along != nil {
		p.share(n)
		n.completeAlong()
		return n
	}
	n.setBackground(s.Fill)
	if n.Covers = o.Method == plan.InPlace && o.Op == nil && (len(o.Order) == 0 || n.Support.Holds(n.skipsNothing)); n.Covers {
		n.Support = sparsity.Dense.Support
	}
	p.share(n)
	return n
}

func loopsOver(vars []*tree.Var) []*Loop {
	loops := make([]*Loop, len(vars))
	for n, v := range vars {
		loops[n] = &Loop{Var: v, Name: v.Name}
	}
	return loops
}

// access follows node down from its tensor's root, adding the iterators that it lacks.
func (root *Iterator) access(node *tree.Node) *Access {
	access, parent := &Access{Tensor: root.Tensor}, root
	for level, mode := range root.Tensor.Format.Modes() {
		at := slices.IndexFunc(parent.children, func(child *Iterator) bool { return child.Index.Same(node.Indices[mode]) })
		if at < 0 {
			at, parent.children = len(parent.children), append(parent.children, &Iterator{Tensor: root.Tensor, Level: level, Index: node.Indices[mode]})
		}
		parent = parent.children[at]
		access.Iterators = append(access.Iterators, parent)
	}
	return access
}

// setBackground settles the value wherever the loops do not go, given the body's fill.
func (n *Nest) setBackground(fill *tree.Node) {
	switch {
	case fill != nil && len(n.Vars) > 0 && fill.Kind == tree.Literal:
		n.Background = fill.Value
	case fill != nil && len(n.Vars) > 0:
		n.Fill = fill
	case n.Op != nil:
		n.Background, _ = n.Op.Identity(n.Body.Type)
	default:
		n.Background = scalar.Zero(n.Body.Type)
	}
}

// skipsNothing reports whether the nest's own loops could gain nothing from a fact,
// since only the loops of a reduction inside them can decide it.
func (n *Nest) skipsNothing(f sparsity.Fact) bool {
	own := tree.Set(n.Order...)
	switch f.Kind {
	case sparsity.Visited:
		return f.Node.Kind != tree.Workspace || !own.Has(f.Node.Row())
	case sparsity.Present:
		for _, it := range n.Accesses[f.Node].Iterators {
			if !it.Index.Free().Within(own) {
				break
			}
			if !it.Index.Inside || !level.Of(it.Tensor.Format, it.Level).Properties().Full {
				return false
			}
		}
		return true
	}
	return !f.Node.Free.Within(own) || f.Node.Loops && f.Node.Free.Has(n.Order[len(n.Order)-1])
}

// share decides how threads may share the outermost loop.
func (p *Program) share(n *Nest) {
	inside := n.Body
	switch {
	case len(n.Order) > 0 && !p.isDeepProduct(n):
		if n.Outer, n.Split = n.Order[0], plan.Disjoint; n.Method == plan.InPlace && !slices.Contains(n.Vars, n.Outer) {
			n.Split = plan.Private
		}
	case n.Body.Kind == tree.Reduce && hasIdentity(n.Body): // which an empty range gives
		n.Outer, n.Split, inside = n.Body.Vars[0], plan.Private, n.Body.Args[0]
	default:
		return
	}
	if n.Walks != nil {
		n.shareWalk()
		return
	}
	if n.Recurs || len(WorkspacesOver(n.Outer, inside)) > 0 { // every range would fill the whole of such a row
		n.Split = plan.Serial
	}
	n.Body.Walk(func(node *tree.Node) {
		if access := n.Accesses[node]; access != nil && !access.Tensor.Format.IsDense() {
			first := access.Iterators[0].Index
			if first.Whole && first.Terms[0].Var == n.Outer && (n.Driver == nil || access.Tensor.Entries() > n.Driver.Entries()) {
				n.Driver = access.Tensor
			}
		}
	})
}

// shareWalk completes the sharing of a nest that walks a mapped operand. A mirror image lands in any row.
func (n *Nest) shareWalk() {
	t := n.Accesses[n.Walks].Tensor
	if p := t.Format.Structure().Symmetric; p.Swapping(t.Format.WalkedModes()[0]) != t.Format.WalkedModes()[0] {
		n.Split = plan.Private
	}
	if n.Split == plan.Private && t.Format.Order() == 2 && len(n.Vars) > 0 && n.Walks.Free.Has(n.Vars[n.Result.Format.Mode(0)]) {
		n.Band = t
	}
	if !t.Format.IsWalkedInStrips() {
		n.Driver = t
	}
}

// isDeepProduct reports whether a nest is a dense product that is far longer along its reduction than
// across. Threads that shared its rows would each read, and pack, the whole of one operand.
func (p *Program) isDeepProduct(n *Nest) bool {
	const longer = 8 // in classes
	return n.Panels && n.Op == nil && len(n.Order) == 2 && n.Body.Kind == tree.Reduce &&
		p.Extents[n.Body.Vars[0].ID] >= max(p.Extents[n.Order[0].ID], p.Extents[n.Order[1].ID])+longer
}

// HasHeavyRows reports whether threads could share the reduction in one of the result's rows, and one may be long enough to need that.
func (n *Nest) HasHeavyRows() bool {
	const leastHeavy, heavyShare = 16, 4 // in classes
	if n.Split != plan.Disjoint || n.Op != nil || len(n.Aliases) > 0 || n.Along != nil || n.Commands != nil || n.Driver == nil || len(n.Driver.Levels) < 2 ||
		n.Body.Kind != tree.Reduce || !hasIdentity(n.Body) || n.Outer != n.Vars[n.Result.Format.Mode(0)] || !level.IsStepped(n.Driver.Format, 1) {
		return false
	}
	v, second := n.Body.Vars[0], n.Driver.Levels[1]
	return second.Longest >= leastHeavy && second.Longest+heavyShare > second.Positions && !n.Body.Args[0].Any(func(part *tree.Node) bool {
		return part.Kind == tree.Workspace || part.Loops && slices.Contains(part.Vars, v)
	}) && n.Body.Any(func(part *tree.Node) bool {
		access := n.Accesses[part]
		return access != nil && access.Tensor == n.Driver && access.Iterators[0].Index.Same(tree.Plain(n.Outer)) && access.Iterators[1].Index.Same(tree.Plain(v))
	})
}

func hasIdentity(reduction *tree.Node) bool {
	_, ok := reduction.Op.Identity(reduction.Type)
	return ok
}

// MergeOp returns the operator that joins the threads' private results.
func (n *Nest) MergeOp() *scalar.Op { return cmp.Or(n.Op, n.Body.Op) }

// WorkspacesOver returns the workspaces in an expression whose row runs over v.
func WorkspacesOver(v *tree.Var, expression *tree.Node) []*tree.Node {
	return slices.DeleteFunc(expression.Reductions(), func(n *tree.Node) bool { return n.Kind != tree.Workspace || n.Row() != v })
}

// Overwrite has a nest read some operands through its result's array, since that is their
// memory, and visit only what can change. It does so only if each of their elements is read
// just to compute that same element.
func (p *Program) Overwrite(n *Nest, operands []*plan.Tensor) {
	if n.Recurs { // for which notation has made sure of the rest
		n.Aliases = slices.DeleteFunc(slices.Clone(p.Tensors[:len(p.Statement.Reads)]), func(t *plan.Tensor) bool { return t.Ref != p.Statement.Result })
		return
	}
	var refs []*tree.Tensor
	for _, t := range operands {
		refs = append(refs, t.Ref)
	}
	changes, ok := p.Changes(n.Body, n.Vars, refs)
	if !ok || len(operands) == 0 || n.Method != plan.InPlace || n.Op != nil || n.Along != nil || n.Split == plan.Private {
		return
	}
	if len(n.Order) > 0 && !changes.Holds(n.skipsNothing) {
		n.Updates, n.Covers, n.Support = true, false, changes
	}
	if n.Covers || n.Updates {
		n.Aliases = operands
	}
}
