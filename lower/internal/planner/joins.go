package planner

import (
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/lower/internal/formula"
	"github.com/taco-go/taco/lower/internal/relation"
	"github.com/taco-go/taco/lower/internal/sparsity"
)

// This file plans the equations that hold an operand's values, which are joins. p(i) == k gives
// k for an i at once. To give the i for a k, it must first be stored as a sparse matrix.

// withRelationsStored gives the body with each such equation stored, and with all.
func (c *catalog) withRelationsStored(body *tree.Node) (others []*tree.Node) {
	const mostAlone = 3
	equations := c.storable(body)
	if len(equations) > 1 {
		others = append(others, c.withStored(body, equations...))
	}
	for _, equation := range equations[:min(len(equations), mostAlone)] {
		others = append(others, c.withStored(body, equation))
	}
	return others
}

// storable returns the equations in n that can be solved for some of their variables only.
func (c *catalog) storable(n *tree.Node) (equations []*tree.Node) {
	f := sparsity.Fact{Kind: sparsity.IsTrue, Node: n}
	switch {
	case n.Kind == tree.Ahead:
		return nil
	case f.IsEquation() && c.IsRelation(f) && slices.ContainsFunc(n.Free.Filter(c.Statement.Vars), func(v *tree.Var) bool { return !c.solves(f, v) }):
		return []*tree.Node{n}
	}
	for _, arg := range n.Args {
		equations = append(equations, c.storable(arg)...)
	}
	return equations
}

func (c *catalog) withStored(body *tree.Node, equations ...*tree.Node) *tree.Node {
	for _, equation := range equations {
		body = body.Replace(equation, c.stored(equation))
	}
	return body
}

// stored asks for an equation ahead. If it has more variables than a matrix, which is the quickest to
// transpose, the short ones are left out. Those are then tried in turn, as the corners of an element are.
func (c *catalog) stored(equation *tree.Node) *tree.Node {
	const short = 16
	outline := equation
	for _, v := range (equation.Free &^ tree.Set(relation.Variables(equation)...)).Filter(c.Statement.Vars) {
		if bits.OnesCount64(uint64(outline.Free)) <= 2 || c.extent(v).actual > short || len(v.Walks) == 0 {
			continue
		}
		if fresh := c.addVar(v.Name, "a copy of "+v.Name, v.Walks[0], c.Extents[v.ID], c.extent(v)); fresh != nil {
			outline = tree.Reduction(scalar.Or, []*tree.Var{fresh}, outline.Renamed(v, fresh))
		}
	}
	if outline == equation {
		return ahead(new(tree.Tensor), equation)
	}
	return tree.Call(scalar.And, ahead(new(tree.Tensor), flattened(outline)), equation)
}

// isRelationAlone reports whether n is true throughout its support: it is a relation, or says that one holds for some value.
func (c *catalog) isRelationAlone(n *tree.Node) bool {
	if n.Kind == tree.Reduce && n.Op == scalar.Or {
		n = n.Args[0]
	}
	return c.Sparsity(n).Support.Equal(formula.Only(sparsity.Fact{Kind: sparsity.IsTrue, Node: n}))
}

// withHashJoins serves an equation such as g(i) == g(j), which can be solved for no variable. Its
// sides can only be equal if they fall into one bucket, and the bucket is a variable.
func (c *catalog) withHashJoins(body *tree.Node) []*tree.Node {
	if other := c.hashJoined(body); other != body {
		return []*tree.Node{other}
	}
	return nil
}

func (c *catalog) hashJoined(n *tree.Node) *tree.Node {
	if n.Kind != tree.Apply || n.Op != scalar.Equal && n.Op != scalar.NotEqual {
		if n.Reads() {
			return n
		}
		return n.Map(c.hashJoined)
	}
	left, right := sidesOf(n)
	if left.Free == 0 || right.Free == 0 || left.Free.Within(right.Free) || right.Free.Within(left.Free) || n.Loops ||
		!c.Sparsity(n).Support.IsAlways() && len(relation.Variables(n)) > 0 {
		return n
	}
	bucket := c.addBucket(n.Free)
	if bucket == nil {
		return n
	}
	joined := tree.Call(scalar.And, tree.Reduction(scalar.Or, []*tree.Var{bucket},
		tree.Call(scalar.And, fallsInto(bucket, left), ahead(new(tree.Tensor), fallsInto(bucket, right)))), tree.Call(scalar.Equal, n.Args...))
	if n.Op == scalar.NotEqual {
		return tree.Call(scalar.Not, joined)
	}
	return joined
}

// sidesOf returns two values that are equal wherever a comparison's arguments are.
func sidesOf(comparison *tree.Node) (left, right *tree.Node) {
	for position, side := range comparison.Args {
		if side.Op == scalar.Absolute {
			side = side.Args[0]
		}
		if other := comparison.Args[1-position]; side.Op == scalar.Subtract && other.Kind == tree.Literal && other.Value == scalar.Zero(other.Type) {
			return side.Args[0], side.Args[1]
		}
	}
	return comparison.Args[0], comparison.Args[1]
}

// addBucket adds a variable as long as the longest of some others, or returns nil.
func (c *catalog) addBucket(among tree.VarSet) *tree.Var {
	var longest *tree.Var
	for _, v := range (among & c.affordable).Filter(c.Statement.Vars) {
		if len(v.Walks) > 0 && (longest == nil || c.Extents[v.ID] > c.Extents[longest.ID]) {
			longest = v
		}
	}
	if longest == nil {
		return nil
	}
	return c.addVar("bucket", "a bucket of a join", longest.Walks[0], c.Extents[longest.ID], c.extent(longest))
}

// fallsInto returns the equation between a bucket and the hash of a value.
func fallsInto(bucket *tree.Var, value *tree.Node) *tree.Node {
	const golden, poorBits = -0x61c8864680b583eb, 24 // 2^64 over the golden ratio
	hash := tree.Call(scalar.RightShift, tree.Call(scalar.Multiply, digest(value), tree.Int(golden)), tree.Int(poorBits))
	return tree.Call(scalar.Equal, tree.CoordinateOf(bucket), tree.Call(scalar.Mod, hash, tree.LengthOf(bucket)))
}

// digest returns an integer that tells most values apart. It uses no function that libraries round differently.
func digest(value *tree.Node) *tree.Node {
	const scale = 1<<53 - 111 // odd, so that the low bits of a short fraction vary too
	if !value.Type.IsInexact() {
		return tree.Converted(value, scalar.Int64)
	}
	number := tree.Converted(value, scalar.Float64)
	whole := tree.Converted(number, scalar.Int64)
	fraction := tree.Call(scalar.Subtract, number, tree.Converted(whole, scalar.Float64))
	return tree.Call(scalar.Add, whole, tree.Converted(tree.Call(scalar.Multiply, fraction, tree.Constant(scalar.Of(float64(scale)))), scalar.Int64))
}
