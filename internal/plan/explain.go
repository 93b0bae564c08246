package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/tree"
)

// Explain describes the plan in words. threads says how many a step uses, or is nil
// if there are no operands to tell by.
func (p *Plan) Explain(threads func(*Compute) int) string {
	return p.describe(func(step *Compute) []string {
		lines := step.Estimate.explain()
		if passes := step.Run.Func.Passes; len(passes) > 0 {
			lines = append(lines, "passes: "+strings.Join(passes, ", "))
		}
		if threads != nil {
			lines = append(lines, step.explainThreads(threads(step)))
		}
		return lines
	})
}

// describe says what holds of the plan whatever the sizes, and adds more to each nest.
func (p *Plan) describe(more func(*Compute) []string) string {
	var text strings.Builder
	text.WriteString(p.Statement.Text + "\n")
	for _, t := range p.Tensors[:len(p.Statement.Reads)] {
		if t.Ones {
			fmt.Fprintf(&text, "  ones: the values of %s are all 1, and are not read\n", t.Name)
		}
	}
	for n, step := range p.Steps {
		var lines []string
		switch step := step.(type) {
		case *Restore:
			lines = []string{step.String()}
		case *Compute:
			lines = append(step.explain(), more(step)...)
		}
		if step.Writes().Invariant {
			lines = append(lines, "hoisted: it runs in the first iteration only")
		}
		fmt.Fprintf(&text, "  step %d: %s\n", n+1, strings.Join(lines, "\n    "))
	}
	return text.String()
}

// String describes the step.
func (r *Restore) String() string {
	verb := "convert"
	for level, mode := range r.To.Format.Modes() {
		if r.Modes != nil {
			mode = r.Modes[mode]
		}
		if mode != r.From.Format.Mode(level) {
			verb = "transpose"
		}
	}
	if r.From.Format.IsMapped() || r.To.Format.IsMapped() {
		verb = "convert"
	}
	if r.Triangle.IsSet() {
		verb = "take as one triangle, and convert,"
	}
	if r.Flip != 0 {
		verb = "reverse"
	}
	if r.To.Kept {
		verb += " once, and keep, the index of"
	}
	if r.Only != nil {
		verb = fmt.Sprintf("gather what %s selects, by an index that grows with it, from", r.Only.Name)
	}
	return fmt.Sprintf("%s %s (%s) into %s (%s)", verb, r.From.Name, r.From.Format, r.To.Name, r.To.Format)
}

// Target spells the left side of the step.
func (s *Sink) Target() string {
	if len(s.Vars) == 0 {
		return s.Result.Name
	}
	return s.Result.Name + "(" + tree.Names(s.Vars) + ")"
}

func (c *Compute) explain() []string {
	body, loops := c.Body, tree.Names(c.Loops)
	if summed := (^tree.Set(c.Vars...)).Filter(c.Loops); len(summed) > 0 && c.Op != nil {
		body = tree.Reduction(c.Op, summed, body)
	}
	var workspaces []string
	var inner []*tree.Var
	c.Body.Walk(func(n *tree.Node) {
		switch n.Kind {
		case tree.Reduce:
			inner = append(n.Vars[:1:1], inner...)
		case tree.Workspace:
			workspaces = append(workspaces, c.explainWorkspace(n))
		}
	})
	if len(inner) > 0 {
		loops = strings.TrimPrefix(loops+", reducing over "+tree.Names(inner)+" inside", ", ")
	}
	lines := []string{fmt.Sprintf("%s = %v", c.Target(), body.AsWritten())}
	if loops != "" {
		lines = append(lines, "loops: "+loops, "visits: "+c.Visits)
	}
	if c.Marks {
		lines = append(lines, "marks: the innermost loop looks its coordinates up in the fibers that it reuses")
	}
	if c.Sifts {
		lines = append(lines, "mask: its entries are struck from the row, which is then read with no merge")
	}
	if c.Panels {
		lines = append(lines, "tiles: over "+tree.Names(c.Loops[len(c.Loops)-2:])+", for the registers and the caches")
	}
	if c.Mirrors {
		lines = append(lines, "symmetry: the tiles of one triangle give the other too")
	}
	if c.Walks != nil {
		lines = append(lines, "structure: it walks "+c.Walks.Tensor.Name+" as that is stored, and reads each value once")
	}
	if len(c.Schedule) > 0 {
		lines = append(lines, "schedule: "+strings.Join(c.Schedule, ", "))
	}
	return append(append(lines, workspaces...), c.explainResult())
}

func (c *Compute) explainWorkspace(n *tree.Node) string {
	kind := "row"
	if slices.ContainsFunc(c.Workspaces, func(w Workspace) bool { return w.Var == n.Row() && w.IsHashed() }) {
		kind = "hashed row"
	}
	return fmt.Sprintf("workspace: a %s over %s holds %v, filled by loops %s", kind, n.Row().Name, n.AsWritten(), tree.Names(n.Vars))
}

func (c *Compute) explainResult() string {
	how := [...]string{InPlace: "written in place", Append: "appended in order", Collect: "collected, sorted and combined"}[c.Method]
	text := fmt.Sprintf("result: %v", c.Result.Type)
	if len(c.Vars) > 0 {
		text += fmt.Sprintf(" in format %s, %s", c.Result.Format, how)
	}
	if len(c.Aliases) > 0 {
		text += " over its operand " + c.Aliases[0].Name
	}
	if c.Updates {
		text += ", only where it visits"
	}
	if c.Result.Fill.Type != 0 && c.Result.Fill.Bool() {
		text += fmt.Sprint(", with fill ", c.Result.Fill)
	}
	if c.Flat {
		text += ", in one loop over the entries of the operand whose pattern it has"
	}
	if c.Map != nil {
		text += " and may share"
	}
	if c.Drops {
		text += ", leaving out entries that equal the fill"
	}
	return text
}

func (c *Compute) explainThreads(count int) string {
	switch {
	case count == 1:
		return "threads: 1"
	case c.Part != nil:
		return fmt.Sprintf("threads: up to %d, over ranges of %s, and of %s in a heavy row", count, c.Outer.Name, c.Body.Vars[0].Name)
	case c.Split == Private:
		return fmt.Sprintf("threads: up to %d, over ranges of %s, each with a result of its own", count, c.Outer.Name)
	}
	return fmt.Sprintf("threads: up to %d, over ranges of %s", count, c.Outer.Name)
}
