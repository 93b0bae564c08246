package nest

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// Along is the operator that a nest applies to each fiber of its body, which is then a
// tree.Fiber. The last loop of the nest's order runs along the fiber.
type Along struct {
	Reduction            // the operator's node, and that loop
	Elsewhere *tree.Node // the result's fill
	Vast      bool       // the index is too long for an array
}

// completeAlong adapts a nest to its operator, which writes only what may differ from its fill.
func (n *Nest) completeAlong() {
	last := len(n.Loops) - 1
	n.Along.Loops = n.Loops[last:]
	if n.Along.Node.Along.Form.Binds() {
		n.Loops = n.Loops[:last]
	}
	if n.setBackground(n.Along.Elsewhere); len(n.Vars) == 0 {
		n.Background = n.Along.Elsewhere.Value
	}
	if last == 0 {
		n.Split = plan.Serial
	}
}

// RunsAlong reports whether l is the loop along the fibers of the nest's operator.
func (n *Nest) RunsAlong(l *Loop) bool { return n.Along != nil && n.Along.Loops[0] == l }

// orderedLoops returns a loop for each of Order. An argmax's last is not among Loops, which are the sink's.
func (n *Nest) orderedLoops() []*Loop {
	if len(n.Loops) < len(n.Order) {
		return slices.Concat(n.Loops, n.Along.Loops)
	}
	return n.Loops
}
