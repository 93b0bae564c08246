package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Estimate is what the planner expects of a nest. It errs on the high side.
type Estimate struct {
	Work       float64 // in rough nanoseconds
	Iterations float64 // of all its loops
	Sure       float64 // those of them that do not depend on how many entries an intersection finds
	Entries    float64 // that its result stores
	Operands   float64 // the entries of the statement's operands
}

// isVast reports whether the loops walk a space far larger than the operands: more than
// a product of dense matrices does, or a search for triangles.
func (e Estimate) isVast() bool {
	const farLarger, small = 1000, 1000
	operands := max(e.Operands, small)
	return e.Sure > operands*max(farLarger, 2*math.Sqrt(operands))
}

func (e Estimate) vastness() string {
	return fmt.Sprintf("walks about %s coordinates, far more than the %s entries of the operands", rounded(e.Sure), rounded(e.Operands))
}

func (e Estimate) explain() []string {
	lines := []string{fmt.Sprintf("estimate: about %s iterations, and %s values stored", rounded(max(e.Iterations, 1)), rounded(e.Entries))}
	if e.isVast() {
		lines = append(lines, "costly: it "+e.vastness())
	}
	return lines
}

// Work returns that of all the steps. A copy's is part of its reader's.
func (p *Plan) Work() (work float64) {
	for _, step := range p.Steps {
		if c, ok := step.(*Compute); ok {
			work += c.Work
		}
	}
	return work
}

// Entries returns how many the result is expected to store.
func (p *Plan) Entries() float64 {
	if last := p.last(); last != nil {
		return last.Entries
	}
	return float64(p.Result().Entries().Bound())
}

// Warning says which step will take long for walking a space far larger than the operands, or is "".
func (p *Plan) Warning() string {
	const long = 1e9
	for n, step := range p.Steps {
		if c, ok := step.(*Compute); ok && c.Work > long && c.isVast() {
			return fmt.Sprintf("%s may take long: its step %d %s; it visits %s", p.Statement.Text, n+1, c.vastness(), c.Visits)
		}
	}
	return ""
}

// rounded spells a count with two digits that matter.
func rounded(count float64) string {
	if count < 100 {
		return fmt.Sprintf("%.0f", count)
	}
	text := strconv.FormatFloat(count, 'e', 1, 64)
	if count < 99500 {
		count, _ = strconv.ParseFloat(text, 64) // it was just printed
		return fmt.Sprintf("%.0f", count)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e").Replace(text)
}
