package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
)

// Concrete spells each step in concrete index notation: forall is a loop, where
// computes a temporary for its first argument, and suchthat lists a schedule.
func (p *Program) Concrete() string {
	var text strings.Builder
	for _, step := range p.Steps() {
		switch step := step.(type) {
		case *Restore:
			text.WriteString("# " + step.String() + "\n")
		case *Compute:
			nest := new(nester).loops(step.Loops, 0, step.Target(), step.Op, step.Body)
			if len(step.Schedule) > 0 {
				nest = fmt.Sprintf("suchthat(%s, %s)", nest, strings.Join(step.Schedule, " and "))
			}
			text.WriteString(nest + "\n")
		}
	}
	return text.String()
}

// nester spells a loop nest, and names its temporaries.
type nester struct{ names []string }

// loops spells target op= body under loops over vars. Each reduction in body comes
// out into the outermost loop that binds its variables, as it does in the kernel.
func (n *nester) loops(vars []*tree.Var, bound tree.VarSet, target string, op *scalar.Op, body *tree.Node) string {
	var next *tree.Var
	if len(vars) > 0 {
		next = vars[0]
	}
	if inner := body.Ready(bound, next); inner == body && len(vars) == 0 && len(n.names) == 0 && !strings.Contains(target, "(") {
		n.names = append(n.names, target)
		return n.loops(body.Vars, bound, target, body.Op, body.Args[0])
	} else if inner != nil {
		temporary := n.temporary(inner)
		return fmt.Sprintf("where(%s, %s)", n.loops(vars, bound, target, op, body.Replace(inner, temporary)),
			n.loops(inner.Vars, bound, temporary.String(), inner.Op, inner.Args[0]))
	}
	switch {
	case len(vars) > 0:
		return fmt.Sprintf("forall(%s, %s)", vars[0].Name, n.loops(vars[1:], bound|tree.Set(vars[0]), target, op, body))
	case op == nil:
		return fmt.Sprintf("%s = %v", target, body)
	case op.Symbol != "":
		return fmt.Sprintf("%s %s= %v", target, op.Symbol, body)
	}
	return fmt.Sprintf("%s = %s(%[1]s, %[3]v)", target, tree.ReductionName(op), body)
}

// temporary returns an access to a fresh name for a reduction's value or a workspace's row.
func (n *nester) temporary(inner *tree.Node) *tree.Node {
	name, row := tree.ReductionName(inner.Op)+"_"+inner.Vars[0].Name, []*tree.Var(nil)
	if inner.Kind == tree.Workspace {
		name, row = "row", inner.Vars[len(inner.Vars)-1:]
	}
	for slices.Contains(n.names, name) {
		name += "'"
	}
	n.names = append(n.names, name)
	return tree.Read(&tree.Tensor{Name: name, Order: len(row)}, inner.Type, row)
}
