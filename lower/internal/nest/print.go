package nest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower/internal/level"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// String spells each step, with an empty line between them.
func (p *Program) String() string {
	texts := make([]string, len(p.Steps))
	for n, step := range p.Steps {
		texts[n] = fmt.Sprintln(step)
	}
	return strings.Join(texts, "\n")
}

// String spells the nest, a loop to a line. A loop says which levels its variable steps
// through and which it locates in, naming them as the C does: A2 is the second level of A.
func (n *Nest) String() string {
	p := printer{Nest: n}
	fmt.Fprintf(&p, "nest %s: %v", n.Target(), n.Result.Type)
	if len(n.Vars) > 0 {
		fmt.Fprint(&p, " in format ", n.Result.Format, [...]string{plan.InPlace: ", in place", plan.Append: ", appended", plan.Collect: ", collected"}[n.Method])
	}
	if n.CountFirst && n.Method != plan.InPlace {
		p.WriteString(" once it is counted")
	}
	if n.Split != plan.Serial {
		fmt.Fprint(&p, ", threads", when(n.Threaded, " always"), " share ", n.Outer.Name, when(n.Split == plan.Private, " and merge their results"))
	}
	p.loops(1, n.orderedLoops(), 0, n.Target(), n.Op, n.Body)
	for _, fusion := range p.fusions {
		for _, tile := range fusion.Tiles {
			p.line(1, "around %s: %s", fusion.Name, p.tile(tile, "the fused loop", ""))
		}
		if fusion.Unroll > 0 {
			p.line(1, "%s is unrolled by %d", fusion.Name, fusion.Unroll)
		}
	}
	return p.Builder.String()
}

func when(cond bool, text string) string {
	if cond {
		return text
	}
	return ""
}

type printer struct {
	*Nest
	strings.Builder
	temporaries int
	fusions     []*ir.Fusion // that the loops so far are part of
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
			p.line(depth, "for %s", p.tile(tile.Tile, tile.Var.Name, tile.Positions))
			depth++
		}
		p.line(depth, "for %s%s", p.describe(loops[0]), p.iterators(body, bound, next))
		p.loops(depth+1, loops[1:], bound|tree.Set(next), sink, op, body)
	case op == nil:
		p.line(depth, "%s = %v", sink, body)
	case op.Symbol != "":
		p.line(depth, "%s %s= %v", sink, op.Symbol, body)
	default:
		p.line(depth, "%s = %s(%[1]s, %[3]v)", sink, op.Name, body)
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
	p.line(depth, "%s %v%s", kind, value, when(row != nil && p.Hashed.Has(row[0]), ", hashed"))
	p.loops(depth+1, p.Reductions[node].Loops, bound, value.String(), node.Op, node.Args[0])
	return value
}

// tile spells a loop over the tiles of another. They count a tensor's entries if one is named.
func (p *printer) tile(t ir.Tile, over, tensor string) string {
	text := fmt.Sprintf("%s over %s in tiles of %d", t.Name, over, t.Size)
	if t.Divides {
		text = fmt.Sprintf("%s over %s in %d tiles", t.Name, over, t.Size)
	}
	return text + when(tensor != "", ", counting the entries of "+tensor) + p.directives(t.Directives)
}

func (p *printer) directives(d ir.Directives) string {
	if d.Fusion != nil && !slices.Contains(p.fusions, d.Fusion) {
		p.fusions = append(p.fusions, d.Fusion)
	}
	return d.String()
}

func (p *printer) describe(l *Loop) string {
	extent := p.Promised[l.Var]
	return l.Name + when(l.Name != l.Var.Name, " over "+l.Var.Name) + when(extent > 0, fmt.Sprint(" < ", extent)) +
		when(l.Lanes && !l.Scalar, ", in lanes") + when(l.Leader != "", ", led by "+l.Leader) +
		[...]string{TwoFinger: ", two-finger", Gallop: ", galloping"}[l.Merge] + p.directives(l.Directives)
}

// iterators lists those in body that reach a node once v is bound.
func (p *printer) iterators(body *tree.Node, bound tree.VarSet, v *tree.Var) string {
	var listed []*Iterator
	levels := map[bool][]string{} // by whether they are stepped through
	body.Walk(func(node *tree.Node) {
		access, above := p.Accesses[node], tree.VarSet(0)
		for n := 0; access != nil && n < len(access.Iterators); n++ {
			it := access.Iterators[n]
			if above |= it.Index.Free(); above.Has(v) && above.Within(bound|tree.Set(v)) && !slices.Contains(listed, it) {
				name, stepped := it.Tensor.Name, level.IsStepped(it.Tensor.Format, n)
				name += when(unicode.IsDigit(rune(name[len(name)-1])), "_") + fmt.Sprint(n+1)
				listed, levels[stepped] = append(listed, it), append(levels[stepped], name)
			}
		}
	})
	var parts []string
	if len(levels[true]) > 0 {
		parts = append(parts, "step "+strings.Join(levels[true], ", "))
	}
	if len(levels[false]) > 0 {
		parts = append(parts, "locate "+strings.Join(levels[false], ", "))
	}
	return when(len(parts) > 0, ": "+strings.Join(parts, "; "))
}

// Visits says in words what part of the space a nest's loops visit.
func (p *Program) Visits(n *Nest) string {
	switch {
	case n.Everywhere, n.Updates:
		return sparsity.Describe(n.Support)
	case n.Body.Kind == tree.Reduce && len(n.Vars) == 0:
		return sparsity.Describe(p.Sparsity(n.Body.Args[0]).Support)
	}
	return sparsity.Describe(p.Sparsity(n.Body).Support)
}
