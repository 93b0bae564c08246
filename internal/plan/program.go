package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/tree"
)

// Program is every statement of a program, planned ahead of any run.
type Program struct {
	Tree    *tree.Program
	Plans   []*Plan
	Layouts []Layout       // by slot
	Extents [][]int64      // by statement and variable ID: those that it was planned for
	Absent  []*tree.Tensor // the inputs that it was planned to do without
}

// Inputs returns the tensors that the caller provides.
func (p *Program) Inputs() []*tree.Tensor {
	return slices.DeleteFunc(p.Tree.Inputs(), func(t *tree.Tensor) bool { return slices.Contains(p.Absent, t) })
}

// Live returns, by statement, whether the result needs it.
func (p *Program) Live() []bool {
	return p.Tree.Live(func(s *tree.Statement) bool { return s.Result == p.Tree.Result() })
}

// Result describes the last statement's result.
func (p *Program) Result() Layout { return p.Layouts[p.Tree.Result().Slot] }

// Updates reports whether an operand is the result's earlier value, and stored as
// the result is, so that one tensor can stand for both.
func (p *Program) Updates(operand *tree.Tensor) bool {
	layout, result := p.Layouts[operand.Slot], p.Result()
	return operand.Name == p.Tree.Result().Name && layout.Format == result.Format && layout.Type == result.Type
}

// Arguments returns the tensors that TACO's entry points take: the result, and then
// the operands as they first appear, but for one that the result stands for.
func (p *Program) Arguments() []*tree.Tensor {
	return append([]*tree.Tensor{p.Tree.Result()}, slices.DeleteFunc(p.Inputs(), p.Updates)...)
}

// HasStructure reports whether an operand or the result has a format that is not plain.
func (p *Program) HasStructure() bool {
	return slices.ContainsFunc(p.Arguments(), func(t *tree.Tensor) bool { return !p.Layouts[t.Slot].Format.IsPlain() })
}

// Signature spells the type and the format of each of Arguments.
func (p *Program) Signature() string {
	var words []string
	for _, t := range p.Arguments() {
		words = append(words, fmt.Sprintf("%v[%v]", p.Layouts[t.Slot].Type, p.Layouts[t.Slot].Format))
	}
	return strings.Join(words, " ")
}

// Refillable is as for Plan, for a caller that keeps only the result's index. An earlier
// statement's result must be dense, and so have no pattern that could change.
func (p *Program) Refillable() bool {
	last := len(p.Plans) - 1
	return p.Plans[last].Refillable() && p.Plans[last].last().Method == Append && len(p.Plans[last].Statement.Deciding()) == 0 &&
		!slices.ContainsFunc(p.Plans[:last], func(earlier *Plan) bool { return !earlier.Result().Format.IsDense() })
}

// Explain describes every plan in words.
func (p *Program) Explain() string {
	return p.describe(func(statement *Plan) string { return statement.Explain(nil) })
}

// Describe is like Explain, but leaves out the estimates, which hold only for some sizes.
func (p *Program) Describe() string {
	return p.describe(func(statement *Plan) string { return statement.describe(func(*Compute) []string { return nil }) })
}

func (p *Program) describe(words func(*Plan) string) string {
	var text strings.Builder
	for n, statement := range p.Plans {
		if !statement.Statement.Moves {
			text.WriteString(p.Tree.Headings(n) + Indented(words(statement), statement.Statement.Loop))
		}
	}
	return text.String()
}

// Indented indents the description of a statement by the loops around it.
func Indented(text string, l *tree.Loop) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Repeat("  ", l.Depth())+line)
	}
	return strings.Join(lines, "")
}

// Steps returns the steps of every plan.
func (p *Program) Steps() []Step {
	var steps []Step
	for _, statement := range p.Plans {
		steps = append(steps, statement.Steps...)
	}
	return steps
}
