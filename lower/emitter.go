package lower

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/optimize"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/schedule"
	"github.com/taco-go/taco/internal/tree"
)

// mode says which part of a nest's work a kernel does.
type mode struct {
	index    bool // it writes the result's positions and coordinates
	values   bool // it writes the result's values
	estimate bool // it bounds its innermost loop instead of running it
}

// emitter generates one kernel.
type emitter struct {
	*builder
	ir.Block
	scope
	mode     mode
	params   []*ir.Var
	args     map[*ir.Var]plan.Arg
	literals map[*tree.Node]*ir.Var
}

// scope is what is known at a point of the kernel. Each block gets its own copy.
type scope struct {
	bound       tree.VarSet
	coordinates map[*tree.Var]ir.Expr
	ranges      map[*tree.Var]confinement
	places      map[string]place // by the tensor and the indices of its first levels
	values      map[*tree.Node]ir.Expr
	visits      map[*tree.Node]ir.Expr // whether a reduction had a term
	rows        map[*tree.Node]*row    // the workspaces that are filled
	truths      []ir.Expr              // conditions known to hold
	// when is true, except in a loop that runs its body regardless so as not to
	// branch. The body must then have no effect unless when holds.
	when ir.Expr
	// skips is set once some coordinate of the enclosing loops may not get here.
	skips bool
}

// kernel generates a function whose body build emits, and adds it to the plan.
func (b *builder) kernel(name, comment string, m mode, build func(*emitter)) *plan.Call {
	e := &emitter{builder: b, mode: m, args: map[*ir.Var]plan.Arg{}, literals: map[*tree.Node]*ir.Var{}, scope: scope{
		coordinates: map[*tree.Var]ir.Expr{}, places: map[string]place{}, values: map[*tree.Node]ir.Expr{},
		visits: map[*tree.Node]ir.Expr{}, rows: map[*tree.Node]*row{}, ranges: map[*tree.Var]confinement{}, when: ir.True,
	}}
	build(e)
	// Tensors' arrays come together and first, which reads better than the order of use.
	group := func(v *ir.Var) int {
		if arg := e.args[v]; arg.Tensor != nil && arg.IsArray() {
			return slices.IndexFunc(e.params, func(w *ir.Var) bool { return e.args[w].Tensor == arg.Tensor })
		}
		return len(e.params) + int(e.args[v].Source)
	}
	params := slices.SortedStableFunc(slices.Values(e.params), func(v, w *ir.Var) int { return group(v) - group(w) })
	call := &plan.Call{Number: len(b.plan.Calls), Func: &ir.Func{Name: name + "_" + b.step.Result.Name, Comment: comment, Params: params, Body: e.Stmts}}
	var rewrites []schedule.Rewrite
	if b.Schedule != nil {
		rewrites = b.Schedule.Rewrites
	}
	if err := optimize.Run(call.Func, rewrites); err != nil {
		b.fail("%w", err)
	}
	for _, param := range call.Func.Params {
		call.Args = append(call.Args, e.args[param])
	}
	b.plan.Calls = append(b.plan.Calls, call)
	return call
}

// scoped runs build, and then forgets what it learnt.
func (e *emitter) scoped(build func()) {
	outer := e.scope
	e.coordinates, e.places, e.values = maps.Clone(e.coordinates), maps.Clone(e.places), maps.Clone(e.values)
	e.visits, e.rows, e.truths = maps.Clone(e.visits), maps.Clone(e.rows), slices.Clip(e.truths)
	e.ranges = maps.Clone(e.ranges)
	build()
	e.scope = outer
}

// provided emits build under a condition, which it may then take for granted.
func (e *emitter) provided(cond ir.Expr, build func()) {
	if cond = e.simplified(cond); cond == ir.True {
		build()
		return
	}
	e.If(cond, func() {
		e.scoped(func() {
			e.assume(cond)
			e.skips = true
			build()
		})
	})
}

func (e *emitter) assume(cond ir.Expr) {
	if call, ok := cond.(*ir.Call); ok && call.Op == scalar.And {
		e.assume(call.Args[0])
		e.assume(call.Args[1])
		return
	}
	e.truths = append(e.truths, cond)
}

// simplified returns cond without the parts that are known to hold.
func (e *emitter) simplified(cond ir.Expr) ir.Expr {
	if slices.ContainsFunc(e.truths, func(truth ir.Expr) bool { return ir.Equal(truth, cond) }) {
		return ir.True
	}
	if call, ok := cond.(*ir.Call); ok && (call.Op == scalar.And || call.Op == scalar.Or || call.Op == scalar.Not) {
		args := make([]ir.Expr, len(call.Args))
		for n, arg := range call.Args {
			args[n] = e.simplified(arg)
		}
		if !slices.Equal(args, call.Args) {
			return e.simplified(ir.Apply(call.Op, args...))
		}
	}
	return cond
}

// param returns the parameter that receives arg, adding it if it is new.
func (e *emitter) param(arg plan.Arg, name string, elem scalar.Type) *ir.Var {
	for _, param := range e.params {
		// Equal literals stay apart, or the code would depend on their being equal.
		if e.args[param] == arg && arg.Source != plan.Literal {
			return param
		}
	}
	param := &ir.Var{Name: name, Elem: elem, Array: arg.IsArray()}
	e.params, e.args[param] = append(e.params, param), arg
	return param
}

func levelName(t *plan.Tensor, level int, what string) string {
	return fmt.Sprintf("%s%d_%s", separated(t.Name), level+1, what)
}

// separated keeps a name's last digit apart from a level's number.
func separated(name string) string {
	if last := name[len(name)-1]; '0' <= last && last <= '9' {
		return name + "_"
	}
	return name
}

func (e *emitter) pos(t *plan.Tensor, level int) *ir.Var {
	return e.param(plan.Arg{Source: plan.Pos, Tensor: t, Level: level}, levelName(t, level, "pos"), scalar.Index)
}

func (e *emitter) crd(t *plan.Tensor, level int, elem scalar.Type) *ir.Var {
	return e.param(plan.Arg{Source: plan.Crd, Tensor: t, Level: level}, levelName(t, level, "crd"), elem)
}

func (e *emitter) vals(t *plan.Tensor) *ir.Var {
	return e.param(plan.Arg{Source: plan.Values, Tensor: t}, t.Name+"_vals", t.Type)
}

func (e *emitter) fillOf(t *plan.Tensor) ir.Expr {
	if t.Fill.Type != 0 && t.Fill.ShapesCode() {
		return ir.Const{Value: t.Fill}
	}
	return e.param(plan.Arg{Source: plan.Fill, Tensor: t}, t.Name+"_fill", t.Type)
}

func (e *emitter) extentOf(v *tree.Var) ir.Expr {
	if promised := e.Schedule.Index(v).Extent; promised > 0 {
		return ir.Int(promised)
	}
	return e.param(plan.Arg{Source: plan.Extent, Var: v}, v.Name+"_extent", scalar.Index)
}

// size returns a size, which is otherwise when it is nil.
func (e *emitter) size(n *tree.Node, name string, otherwise int64) ir.Expr {
	switch {
	case n == nil:
		return ir.Int(otherwise)
	case n.Kind == tree.Literal && n.Value.Int() >= -1 && n.Value.Int() <= 1:
		return ir.Int(n.Value.Int())
	}
	return e.param(plan.Arg{Source: plan.Size, Size: n}, name, scalar.Index)
}

// confineToChunk makes the outermost loop cover just the range that one call does.
func (e *emitter) confineToChunk() {
	if v := e.step.Outer; v != nil {
		lo, hi := e.chunk(v.Name)
		e.ranges[v] = confinement{span: span{lo: lo, hi: hi, cond: ir.True}}
	}
}

// chunk returns the range of the outermost loop that one call covers.
func (e *emitter) chunk(name string) (begin, end ir.Expr) {
	return e.param(plan.Arg{Source: plan.Begin}, name+"_begin", scalar.Index), e.param(plan.Arg{Source: plan.End}, name+"_end", scalar.Index)
}
