package emit

import (
	"slices"
	"strconv"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/nest"
)

// signature collects a kernel's parameters as its code asks for them.
type signature struct {
	*step
	params   []*ir.Var
	args     map[*ir.Var]plan.Arg
	byArg    map[plan.Arg]*ir.Var
	literals map[*tree.Node]*ir.Var
}

func newSignature(s *step) *signature {
	return &signature{step: s, args: map[*ir.Var]plan.Arg{}, byArg: map[plan.Arg]*ir.Var{}, literals: map[*tree.Node]*ir.Var{}}
}

// call gives f its parameters. Tensors' arrays come together and first, which reads
// better than the order of use.
func (s *signature) call(f *ir.Func) *plan.Call {
	firstUse := map[*plan.Tensor]int{}
	for n, param := range slices.Backward(s.params) {
		firstUse[s.args[param].Tensor] = n
	}
	group := func(v *ir.Var) int {
		if arg := s.args[v]; arg.Tensor != nil && arg.IsArray() {
			return firstUse[arg.Tensor]
		}
		return len(s.params) + int(s.args[v].Source)
	}
	f.Params = slices.SortedStableFunc(slices.Values(s.params), func(v, w *ir.Var) int { return group(v) - group(w) })
	call := &plan.Call{Func: f}
	for _, param := range f.Params {
		call.Args = append(call.Args, s.args[param])
	}
	return call
}

// param returns the parameter that receives arg, adding it if it is new.
func (s *signature) param(arg plan.Arg, name string, elem scalar.Type) *ir.Var {
	// Equal literals stay apart, or the code would depend on their being equal.
	if s.byArg[arg] == nil || arg.Source == plan.Literal {
		param := &ir.Var{Name: name, Elem: elem, Array: arg.IsArray(), Bounds: arg.Source == plan.Pos}
		s.params, s.args[param], s.byArg[arg] = append(s.params, param), arg, param
	}
	return s.byArg[arg]
}

func (s *signature) vals(t *plan.Tensor) *ir.Var {
	if slices.Contains(s.nest.Aliases, t) {
		t = s.nest.Result
	}
	return s.param(plan.Arg{Source: plan.Values, Tensor: t}, t.Name+"_vals", t.Type)
}

func (s *signature) fillOf(t *plan.Tensor) ir.Expr {
	if t.Fill.Type != 0 && t.Fill.ShapesCode() {
		return ir.Const{Value: t.Fill}
	}
	return s.param(plan.Arg{Source: plan.Fill, Tensor: t}, t.Name+"_fill", t.Type)
}

func (s *signature) extentOf(v *tree.Var) ir.Expr {
	if promised := s.nest.Promised[v]; promised > 0 {
		return ir.Int(promised)
	}
	return s.param(plan.Arg{Source: plan.Extent, Var: v}, v.Name+"_extent", scalar.Index)
}

// size returns a size, which is otherwise when it is nil.
func (s *signature) size(n *tree.Node, name string, otherwise int64) ir.Expr {
	switch {
	case n == nil:
		return ir.Int(otherwise)
	case n.Kind == tree.Literal && n.Value.Int() >= -1 && n.Value.Int() <= 1:
		return ir.Int(n.Value.Int())
	}
	return s.param(plan.Arg{Source: plan.Size, Size: n}, name, scalar.Index)
}

func (s *signature) stride(term tree.Term) ir.Expr {
	return s.size(term.Stride, term.Var.Name+"_stride", 1)
}

func (s *signature) literal(n *tree.Node) ir.Expr {
	if n.Value.ShapesCode() {
		return ir.Const{Value: n.Value}
	}
	if s.literals[n] == nil {
		s.literals[n] = s.param(plan.Arg{Source: plan.Literal, Value: n.Value}, "literal", n.Type)
	}
	return s.literals[n]
}

// chunk returns the range of the outermost loop that one call covers.
func (s *signature) chunk(name string) (begin, end ir.Expr) {
	return s.param(plan.Arg{Source: plan.Begin}, name+"_begin", scalar.Index), s.param(plan.Arg{Source: plan.End}, name+"_end", scalar.Index)
}

func (s *signature) counts() *ir.Var {
	return s.param(plan.Arg{Source: plan.Counts}, "counts", scalar.Index)
}

// scratchKey tells arrays apart by their initial values too, since a workspace may be
// masked in one copy of a loop, which leaves its sums as they fall, and not in another.
type scratchKey struct {
	node     *tree.Node
	iterator *nest.Iterator
	name     string
	initial  scalar.Value
}

// scratch returns the array over v that a node or an iterator has under a name.
func (s *signature) scratch(v *tree.Var, key scratchKey, array plan.Workspace) *ir.Var {
	key.initial = array.Initial
	if _, ok := s.scratchNumbers[key]; !ok {
		array.Var, s.scratchNumbers[key] = v, len(s.kernels.Workspaces)
		s.kernels.Workspaces = append(s.kernels.Workspaces, array)
	}
	return s.param(plan.Arg{Source: plan.Scratch, Level: s.scratchNumbers[key]}, key.name, array.Type)
}

// coordinateType returns the narrowest type that holds v's values.
func (s *signature) coordinateType(v *tree.Var) scalar.Type {
	return storage.CoordinateType(s.Extents[v.ID].Bound())
}

// arrays is one level's share of the parameters.
type arrays struct {
	signature *signature
	tensor    *plan.Tensor
	level     int
	over      *tree.Var // the variable that runs over the whole level, or nil
}

func (a arrays) Pos() *ir.Var { return a.param(plan.Pos, "pos", a.signature.Positions) }

func (a arrays) Crd() *ir.Var {
	if a.tensor == a.signature.nest.Result { // a list has coordinates for the dense levels too
		return a.param(plan.Crd, "crd", a.signature.coordinateType(a.over))
	}
	return a.param(plan.Crd, "crd", a.tensor.Levels[a.level].Crd)
}

func (a arrays) Extent() ir.Expr {
	if a.over != nil {
		return a.signature.extentOf(a.over)
	}
	return a.param(plan.Dim, "extent", scalar.Index)
}

// size returns the number of positions in the level.
func (a arrays) size() ir.Expr { return a.param(plan.Positions, "size", scalar.Index) }

// fiber describes a loop over one of the level's fibers.
func (a arrays) fiber() ir.Fiber {
	return ir.Fiber{Coordinates: a.Crd(), Limit: a.size(), Extent: a.Extent(),
		Scattered: a.param(plan.Scattered, "scattered", scalar.Bool), Ragged: a.param(plan.Ragged, "ragged", scalar.Bool)}
}

func (a arrays) Name(what string) string { return levelName(a.tensor.Name, a.level, what) }

func (a arrays) param(source plan.Source, what string, elem scalar.Type) *ir.Var {
	arg := plan.Arg{Source: source, Tensor: a.tensor, Level: a.level}
	if param := a.signature.byArg[arg]; param != nil {
		return param
	}
	return a.signature.param(arg, a.Name(what), elem)
}

// resultArrays returns those of one of the result's levels.
func (s *signature) resultArrays(level int) arrays {
	return arrays{s, s.nest.Result, level, s.nest.Vars[s.nest.Result.Format.Mode(level)]}
}

func levelName(tensor string, level int, what string) string {
	if last := tensor[len(tensor)-1]; '0' <= last && last <= '9' { // which must stay apart from the level's number
		tensor += "_"
	}
	return tensor + strconv.Itoa(level+1) + "_" + what
}
