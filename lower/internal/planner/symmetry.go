package planner

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// This file gives a result a format that is not plain, and computes one triangle of a result that is symmetric.

// isSymmetric reports whether exchanging two variables provably leaves an expression as it is.
func (c *catalog) isSymmetric(n *tree.Node, v, w *tree.Var) bool {
	m := &matcher{pairs: [][2]*tree.Var{{v, w}, {w, v}}, symmetryOf: func(ref *tree.Tensor) storage.Pair {
		if t := c.tensors[ref]; t != nil && t.stored != nil {
			return t.stored.Format.Structure().Symmetric
		}
		return storage.Pair{}
	}}
	for _, other := range (n.Free &^ tree.Set(v, w)).Filter(c.Statement.Vars) {
		m.pairs = append(m.pairs, [2]*tree.Var{other, other})
	}
	return tree.Set(v, w).Within(n.Free) && !n.Any((*tree.Node).IsAlong) && m.match(n, n, func() bool { return true })
}

// plainFormat returns the one in which a nest writes a result that is asked for in another, or nil for any.
func (c *catalog) plainFormat(asked *storage.Format) *storage.Format {
	switch {
	case asked == nil || asked.IsPlain():
		return asked
	case asked.IsAuto():
		return nil
	case asked.IsMapped():
		return new(c.sparseFormat(c.Statement.Free))
	}
	return new(asked.Plain())
}

// routeToFormat returns the route to a result in the format that is asked for.
func (c *catalog) routeToFormat(asked *storage.Format, body *tree.Node) route {
	r := c.routeToResult(body)
	if asked == nil || asked.IsPlain() || asked.IsAuto() && r.result.Format.IsDense() {
		return c.orTriangle(r, r.result.Format, body)
	}
	r.result = c.resultCopy(r.written, *asked)
	return c.orTriangle(r, *asked, body)
}

// resultCopy returns a copy of what a step writes, as the statement's result.
func (c *catalog) resultCopy(written *tensor, format storage.Format) *tensor {
	copied := c.declare(written.Name, written.Layout, nil, same(0))
	copied.Format, copied.Ref.Order, copied.source = format, written.Ref.Order, written
	for _, mode := range format.Modes() {
		l := written.Format.LevelOf(mode)
		copied.Levels, copied.levels = append(copied.Levels, written.Levels[l]), append(copied.levels, written.levels[l])
	}
	dims := make([]int64, format.Order())
	for mode := range dims {
		dims[mode] = written.Extent(mode).Bound()
	}
	for l := range copied.Levels {
		if copied.Levels[l].Crd = 0; format.Kind(l).HasCrd() {
			copied.Levels[l].Crd = format.CoordinateType(l, dims)
		}
	}
	copied.Levels[len(dims)-1].Positions = written.Entries()
	return copied
}

// orTriangle returns a route that computes one triangle of a sparse result, if that is provably symmetric and
// the format keeps no more, or mirroring it costs less than the other triangle does. Otherwise it returns whole.
func (c *catalog) orTriangle(whole route, format storage.Format, body *tree.Node) route {
	free, pair := c.Statement.Free, format.Structure().Symmetric
	mirroring := 0.0
	if !pair.IsSet() {
		pair, mirroring = storage.Pair{0, 1}, costSort*whole.entries.actual
	}
	switch s := c.Sparsity(body); {
	case len(free) < 2, format.IsDense(), format.IsAuto(), c.Schedule != nil, c.Fill.Type != 0, c.Statement.Scatters, !s.Known(), s.Support.IsAlways(),
		mirroring > 0 && (c.Standalone || c.Parts || !c.beats(mirroring, whole.cost().actual/2, wideMargin)),
		!c.isSymmetric(body, free[pair[0]], free[pair[1]]):
		return whole
	}
	var best route
	target := c.final(body)
	target.format = new(c.sparseFormat(free))
	for _, half := range c.halves(body, tree.Call(scalar.GreaterEqual, tree.CoordinateOf(free[pair[0]]), tree.CoordinateOf(free[pair[1]]))) {
		if r := c.choose(target, half); best.step == nil || r.cost().actual <= best.cost().actual {
			best = r
		}
	}
	if best.cost().actual > 2*whole.cost().actual && !c.Debug.Eager {
		return whole
	}
	best.result = c.resultCopy(best.written, format)
	best.result.triangle = pair
	return best
}

// halves returns forms of a body that is its fill wherever a condition fails. The last has that inside its reduction, where it can spare terms.
func (c *catalog) halves(body, condition *tree.Node) []*tree.Node {
	fill := tree.Constant(c.Sparsity(body).Value)
	forms := []*tree.Node{tree.Call(scalar.Choose, condition, body, fill)}
	if body.Kind == tree.Reduce && c.Neutral(body.Op, body.Args[0]) {
		forms = append(forms, tree.Reduction(body.Op, body.Vars, tree.Call(scalar.Choose, condition, body.Args[0], fill)))
	}
	return forms
}
