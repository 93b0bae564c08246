package nest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// String spells each step. A loop lists the iterators that its variable completes: A[2]
// stands for the second level of A, with a star if it is stepped through.
func (p *Program) String() string {
	var text strings.Builder
	for _, step := range p.Steps {
		fmt.Fprintln(&text, step)
	}
	return text.String()
}

// String spells the nest, a loop to a line.
func (n *Nest) String() string {
	p := printer{Nest: n}
	how := [...]string{plan.InPlace: "in place", plan.Append: "appended", plan.Collect: "collected"}[n.Method]
	fmt.Fprintf(&p, "nest %s: %v[%v], %s", n.Target(), n.Result.Type, n.Result.Format, how)
	if n.Split != plan.Serial {
		fmt.Fprint(&p, ", threads share ", n.Outer.Name)
	}
	p.loops(1, n.Loops, 0, n.Target(), n.Op, n.Body)
	return p.Builder.String()
}

type printer struct {
	*Nest
	strings.Builder
	temporaries int
}

func (p *printer) line(depth int, format string, args ...any) {
	fmt.Fprintf(p, "\n"+strings.Repeat("  ", depth)+format, args...)
}

// loops spells sink op= body under some loops, with each reduction where it is computed.
func (p *printer) loops(depth int, loops []*Loop, bound tree.VarSet, sink string, op *scalar.Op, body *tree.Node) {
	var next *tree.Var
	if len(loops) > 0 {
		next = loops[0].Var
	}
	for inner := body.Ready(bound, next); inner != nil; inner = body.Ready(bound, next) {
		body = body.Replace(inner, p.reduction(depth, inner, bound))
	}
	switch {
	case next != nil:
		for _, tile := range loops[0].Tiles {
			unit := map[bool]string{false: "each of", true: "in number"}[tile.Divides]
			p.line(depth, "for %s over tiles of %s, %s %d%v", tile.Name, cmp.Or(tile.Positions, tile.Var.Name), unit, tile.Size, tile.Directives)
			depth++
		}
		p.line(depth, "for %s%s", p.describe(loops[0]), p.iterators(body, bound, next))
		p.loops(depth+1, loops[1:], bound|tree.Set(next), sink, op, body)
	case op == nil:
		p.line(depth, "%s = %v", sink, body)
	default:
		p.line(depth, "%s %s= %v", sink, cmp.Or(op.Symbol, op.Name), body)
	}
}

// reduction spells one, and returns an access to its value.
func (p *printer) reduction(depth int, node *tree.Node, bound tree.VarSet) *tree.Node {
	p.temporaries++
	kind, row := "reduction", []*tree.Var(nil)
	if node.Kind == tree.Workspace {
		kind, row = "workspace", []*tree.Var{node.Row()}
	}
	value := tree.Read(&tree.Tensor{Name: fmt.Sprint(kind[:1], p.temporaries)}, node.Type, row)
	p.line(depth, "%s %v", kind, value)
	p.loops(depth+1, p.Reductions[node].Loops, bound, value.String(), node.Op, node.Args[0])
	return value
}

func (p *printer) describe(l *Loop) string {
	text := l.Name
	if l.Name != l.Var.Name {
		text += " over " + l.Var.Name
	}
	if extent := p.Promised[l.Var]; extent > 0 {
		text += fmt.Sprint(" < ", extent)
	}
	if l.Lanes && !l.Scalar {
		text += ", in lanes"
	}
	if l.Leader != "" {
		text += ", led by " + l.Leader
	}
	return text + [...]string{TwoFinger: ", two-finger", Gallop: ", galloping"}[l.Merge] + l.Directives.String()
}

// iterators lists those in body that reach a node once v is bound.
func (p *printer) iterators(body *tree.Node, bound tree.VarSet, v *tree.Var) (text string) {
	var listed []*Iterator
	body.Walk(func(node *tree.Node) {
		access, above := p.Accesses[node], tree.VarSet(0)
		for n := 0; access != nil && n < len(access.Iterators); n++ {
			it := access.Iterators[n]
			if above |= it.Index.Free(); above.Has(v) && above.Within(bound|tree.Set(v)) && !slices.Contains(listed, it) {
				listed = append(listed, it)
				text += fmt.Sprintf(" %s[%d]%s", it.Tensor.Name, n+1, map[bool]string{true: "*"}[level.IsStepped(it.Tensor.Format, n)])
			}
		}
	})
	if text == "" {
		return ""
	}
	return ":" + text
}

// Visits says in words what part of the space a nest's loops visit.
func (p *Program) Visits(n *Nest) string {
	switch {
	case n.Everywhere:
		return sparsity.Describe(n.Support)
	case n.Body.Kind == tree.Reduce && len(n.Vars) == 0:
		return sparsity.Describe(p.Sparsity(n.Body.Args[0]).Support)
	}
	return sparsity.Describe(p.Sparsity(n.Body).Support)
}
