package codegen

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// Part is a share of the work that a Listing shows.
type Part uint8

// The parts.
const (
	Evaluation  Part = iota // the result's index and its values at once
	Assembly                // its index
	Computation             // its values
)

// Listing returns the kernels of one part with the user's names, after a comment
// on the program. Each function's name starts with prefix.
func Listing(p *plan.Program, prefix string, part Part) string {
	f, steps := newFile(false, prefix), p.Steps()
	if part == Assembly && p.Result().Format.IsDense() {
		return commented(describe(p) + "\nThe result is dense, so it has no index to build.")
	}
	for n, step := range steps {
		if compute, ok := step.(*plan.Compute); ok {
			for _, call := range kernelsOf(compute, part, n == len(steps)-1) {
				f.function(legible(p, call).Func, "")
			}
		}
	}
	if f.code.Len() == 0 {
		return commented(describe(p) + "\nStoring a tensor anew needs no kernel.")
	}
	return commented(describe(p)) + "\n" + f.String()
}

// kernelsOf returns what a step runs for a part. Only the last step ever does half its work.
func kernelsOf(step *plan.Compute, part Part, last bool) []*plan.Call {
	calls := []*plan.Call{step.Fill, nil, step.Run, step.Combine}
	switch {
	case part == Assembly && last:
		calls[1], calls[2] = step.Count, cmp.Or(step.Index, step.Run)
	case part == Assembly:
		calls[1] = step.Count
	case part == Computation && last:
		calls[2] = cmp.Or(step.Values, step.Run)
	}
	return slices.DeleteFunc(calls, func(call *plan.Call) bool { return call == nil })
}

// describe gives the program, the formats, and the plan.
func describe(p *plan.Program) string {
	var text strings.Builder
	text.WriteString(strings.TrimSpace(p.Tree.Text) + "\n\n")
	for _, t := range p.Arguments() {
		layout := p.Layouts[t.Slot]
		if fmt.Fprintf(&text, "%s: %v", t.Name, layout.Type); t.Order > 0 {
			fmt.Fprint(&text, " in format ", layout.Format)
		}
		if layout.Fill.Type != 0 && layout.Fill.Bool() {
			fmt.Fprint(&text, ", with fill ", layout.Fill)
		}
		text.WriteString("\n")
	}
	steps := p.Describe()
	if len(p.Plans) == 1 { // its text is above
		steps = strings.TrimPrefix(strings.ReplaceAll(strings.TrimPrefix(steps, p.Plans[0].Statement.Text), "\n  ", "\n"), "\n")
	}
	return text.String() + "\n" + steps
}

// legible returns a call as people would write it. What is known of its arguments
// stands in the code, and the rest come in order: the result's arrays, each operand's,
// and then the others.
func legible(p *plan.Program, call *plan.Call) *plan.Call {
	fn, replaced, args := *call.Func, map[*ir.Var]ir.Expr{}, map[*ir.Var]plan.Arg{}
	written, _ := usage(fn.Body)
	var result *plan.Tensor
	for n, param := range fn.Params {
		if written[param] && call.Args[n].Tensor != nil {
			result = call.Args[n].Tensor
		}
	}
	fn.Params = slices.Clone(fn.Params)
	for n, param := range fn.Params {
		arg := call.Args[n]
		if value := constantOf(p, arg); value.Type != 0 {
			replaced[param] = ir.Const{Value: value}
		} else if result != nil && arg.Tensor != nil && arg.Tensor != result && arg.Tensor.Name == result.Name {
			fn.Params[n] = &ir.Var{Name: "old_" + param.Name, Elem: param.Elem, Array: param.Array}
			replaced[param] = fn.Params[n]
		}
		args[fn.Params[n]] = arg
	}
	fn.Body = ir.Clone(fn.Body, replaced)
	_, used := usage(fn.Body)
	fn.Params = slices.DeleteFunc(fn.Params, func(v *ir.Var) bool { return !used[v] })
	slices.SortStableFunc(fn.Params, func(v, w *ir.Var) int { return slices.Compare(rank(args[v], result), rank(args[w], result)) })
	plain := &plan.Call{Number: call.Number, Func: &fn}
	for _, param := range fn.Params {
		if plain.Args = append(plain.Args, args[param]); args[param].Source == plan.Size {
			fn.Comment += fmt.Sprintf("\n%s is %v.", param.Name, args[param].Size)
		}
	}
	return plain
}

// rank returns a key that sorts a kernel's arguments as legible says.
func rank(arg plan.Arg, result *plan.Tensor) []int {
	if arg.Tensor == nil || !arg.IsArray() {
		return []int{math.MaxInt}
	}
	key := []int{arg.Tensor.Index, arg.Level, int(arg.Source)}
	if arg.Tensor == result {
		key[0] = -1
	}
	if arg.Source == plan.Values {
		key[1] = arg.Tensor.Format.Order()
	}
	return key
}

// constantOf returns an argument's value, or the zero Value if that depends on the data.
func constantOf(p *plan.Program, arg plan.Arg) scalar.Value {
	switch arg.Source {
	case plan.Literal:
		return arg.Value
	case plan.Fill:
		return arg.Tensor.Fill
	case plan.Size:
		if size, known := constantSize(p, arg.Size); known {
			return scalar.OfInt(scalar.Index, size)
		}
	}
	return scalar.Value{}
}

func constantSize(p *plan.Program, size *tree.Node) (int64, bool) {
	return p.Tree.UnknownShapes().Size(size)
}

// usage returns the arrays that a block writes, and the variables that it mentions.
func usage(block []ir.Stmt) (written, used map[*ir.Var]bool) {
	written, used = map[*ir.Var]bool{}, map[*ir.Var]bool{}
	ir.Walk(block, func(s ir.Stmt) {
		if store, ok := s.(*ir.Store); ok {
			written[store.Array] = true
		}
		if target := ir.Target(s); target != nil {
			used[*target] = true
		}
	})
	ir.WalkExprs(block, func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok {
			used[v] = true
		}
	})
	return written, used
}

var validPrefix = regexp.MustCompile(`^([A-Za-z_][A-Za-z0-9_]*)?$`)

// CheckPrefix reports a prefix that cannot start a name in C.
func CheckPrefix(prefix string) error {
	if !validPrefix.MatchString(prefix) {
		return fmt.Errorf("the prefix %.40q cannot start a name in C: use letters, digits and _, with no digit first", prefix)
	}
	return nil
}
