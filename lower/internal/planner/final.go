package planner

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file decides the format and the fill of the statement's own result, where the user has not.
// Callers rely on both, so they follow from the operands and the written conditions alone. Only
// where that would be absurd do they follow from all that is known of the indices.

// final returns the request for the statement's result.
func (c *catalog) final(body *tree.Node) request {
	s, plain := c.Statement, c.Plain().Sparsity(body)
	if s.Scatters {
		plain = c.Sparsity(body)
	}
	r := request{name: s.Result.Name, vars: s.Free, format: c.Format, drops: c.drops(body) && !c.Keeps, recurs: s.Recurrence != nil}
	if r.format == nil && c.isDenseByDefault(plain.Support, body) {
		r.format = new(storage.Uniform(storage.Dense, len(s.Free)))
	} else if r.format == nil {
		r.format = new(c.sparseFormat(s.Free))
	}
	if plain.Support.IsAlways() {
		plain.Value = scalar.Zero(body.Type)
	}
	if c.Fill.Type != 0 {
		var err error
		if r.fill, err = storage.Fit(c.Fill, body.Type); err != nil {
			c.fail("the fill of %s: %w", r.name, err)
		}
	} else if plain.Known() && !c.Sparsity(body).Is(plain.Value) && !c.isVast(body.Type) {
		r.fill = plain.Value
	}
	for _, operand := range c.Overwrites {
		r.overwritten = append(r.overwritten, s.Reads[operand])
	}
	r.patterned = !r.isDense()
	return r
}

func (c *catalog) isDenseByDefault(s sparsity.Support, body *tree.Node) bool {
	free, p := c.Statement.Free, planner{catalog: c}
	sparse := c.sparseVars(free, s, shifts)
	switch {
	case len(sparse) == 0:
	case c.Statement.Result.Hidden, c.Forecast, c.Hidden && p.isScant(s, free):
		return false
	case c.Statement.Scatters && c.rearranges(body):
		return !p.isScant(s, free)
	}
	return c.suitsDense(free, sparse, s, body)
}

// shifts reports whether a condition compares v, give or take a shift, with other integers.
func shifts(f sparsity.Fact, v *tree.Var) bool {
	n := f.Node
	return n.Kind == tree.Apply && n.Op.Symbol != "" && n.Args[0].Type == scalar.Int64 && n.Args[len(n.Args)-1].Type == scalar.Int64 && !n.Loops && n.StepsByOne(v)
}

// rearranges reports whether body only moves dense operands' elements, to coordinates that formulas give.
func (c *catalog) rearranges(body *tree.Node) bool {
	return !c.Sparsity(body).Support.Mentions(func(f sparsity.Fact) bool { return f.Kind != sparsity.Visited && f.Node.Any((*tree.Node).Reads) })
}

// isVast reports whether the result has too many coordinates to give each a value.
func (c *catalog) isVast(t scalar.Type) bool {
	const mostElements = 1 << 26
	volume := c.volume(tree.Set(c.Statement.Free...)).actual
	return volume > float64(c.mostAffordable) && (volume > mostElements || c.Memory > 0 && volume*float64(t.Size()) > float64(c.Memory))
}

// routeToFinal is routeFor, but makes a vast result sparse if nobody asked for it to be dense, and indices leave it scant.
func (c *catalog) routeToFinal(target request, body *tree.Node) route {
	s := c.Sparsity(body).Support
	if c.Format == nil && target.isDense() && c.isVast(body.Type) && (s.Mentions(c.IsRelation) || !s.Equal(c.Plain().Sparsity(body).Support)) {
		sparse := target
		sparse.format, sparse.patterned = new(c.sparseFormat(target.vars)), true
		if r := c.routeFor(sparse, body); r.entries.actual <= scantShare*c.volume(tree.Set(target.vars...)).actual {
			return r
		}
	}
	return c.routeFor(target, body)
}
