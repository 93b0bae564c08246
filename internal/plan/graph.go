package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/tree"
)

// Graph returns the iteration graph of each loop nest, for Graphviz. A node is a
// loop, and each tensor is a path through the loops that walk its levels, from the
// first level to the last. The edge into a dense level is dashed.
func (p *Program) Graph() string {
	var g graph
	g.WriteString("digraph iteration {\n")
	for _, statement := range p.Plans {
		for _, step := range statement.Steps {
			if compute, ok := step.(*Compute); ok {
				g.nest(statement, compute)
			}
		}
	}
	return g.String() + "}\n"
}

type graph struct {
	strings.Builder
	nests int
}

// node returns the identifier of a loop, or of the nest's root for nil.
func (g *graph) node(v *tree.Var) string {
	if v == nil {
		return fmt.Sprint("root", g.nests)
	}
	return fmt.Sprintf("loop%d_%d", g.nests, v.ID)
}

func (g *graph) nest(p *Plan, step *Compute) {
	g.nests++
	fmt.Fprintf(g, "  subgraph cluster%d {\n    label=%q;\n    %s [shape=point];\n", g.nests, step.explain()[0], g.node(nil))
	loops := slices.Clone(step.Loops)
	accesses := []*tree.Node{tree.Read(&tree.Tensor{Name: step.Result.Name}, 0, step.Vars)}
	step.Body.Walk(func(n *tree.Node) {
		if n.Kind == tree.Reduce || n.Kind == tree.Workspace {
			loops = slices.Insert(loops, len(step.Loops), (^tree.Set(loops...)).Filter(n.Vars)...)
		} else if n.Reads() {
			accesses = append(accesses, n)
		}
	})
	for _, v := range loops {
		fmt.Fprintf(g, "    %s [label=%q];\n", g.node(v), v.Name)
	}
	g.path(step.Result, accesses[0], loops, ", color=blue")
	for _, access := range accesses[1:] {
		g.path(p.Tensors[slices.IndexFunc(p.Tensors, func(t *Tensor) bool { return t.Ref == access.Tensor })], access, loops, "")
	}
	g.WriteString("  }\n")
}

// path draws one access. A level is walked by the innermost loop that its index depends on.
func (g *graph) path(t *Tensor, access *tree.Node, loops []*tree.Var, style string) {
	var from *tree.Var
	for level, mode := range t.Format.Modes() {
		vars := access.Indices[mode].Free().Filter(loops)
		if len(vars) == 0 {
			continue
		}
		to, dashed := vars[len(vars)-1], ""
		if t.Format.Kind(level).Full() {
			dashed = ", style=dashed"
		}
		fmt.Fprintf(g, "    %s -> %s [label=%q%s%s];\n", g.node(from), g.node(to), fmt.Sprint(t.Name, " ", level+1), dashed, style)
		from = to
	}
}
