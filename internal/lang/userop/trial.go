package userop

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// An operator need not end on every sample. Each call is given a little work, a few
// slow ones are given more, and the samples on which it is still not done are skipped.
const (
	quickWork    = 1 << 11
	slowWork     = 1 << 16
	slowCalls    = 64
	maxCases     = 4096 // lists of arguments for one property
	maxConstants = 4    // of the operator's own, to take samples around
)

// trial looks for a counter-example to one property.
type trial struct {
	*definition
	slowLeft int
}

func newTrial(d *definition) *trial { return &trial{d, slowCalls} }

// term is a value together with the calls that gave it.
type term struct {
	scalar.Value // the zero Value if a call did not end
	args         []term
}

func (t *trial) apply(args ...term) term {
	values := make([]scalar.Value, len(args))
	for n, arg := range args {
		if values[n] = arg.Value; arg.Type == 0 {
			return term{}
		}
	}
	result := t.evalWithin(values, quickWork)
	if result.Type == 0 && t.slowLeft > 0 {
		t.slowLeft--
		result = t.evalWithin(values, slowWork)
	}
	return term{result, args}
}

func (t *trial) spell(x term) string {
	if x.args == nil {
		return x.String()
	}
	args := make([]string, len(x.args))
	for n, arg := range x.args {
		args[n] = t.spell(arg)
	}
	return t.op.Name + "(" + strings.Join(args, ", ") + ")"
}

// expect returns a counter-example unless two terms agree, up to rounding.
func (t *trial) expect(got, want term) error {
	if got.Type == 0 || want.Type == 0 || got.Same(want.Value) {
		return nil
	}
	if got.Type.IsInexact() && isFinite(got.Value) && isFinite(want.Value) {
		tolerance := 1e-10
		if got.Type == scalar.Float32 {
			tolerance = 1e-4
		}
		if math.Abs(got.Float()-want.Float()) <= tolerance*max(1, math.Abs(want.Float())) {
			return nil
		}
	}
	if want.args == nil {
		return fmt.Errorf("%s is %v, not %v", t.spell(got), got.Value, want.Value)
	}
	return fmt.Errorf("%s is %v, but %s is %v", t.spell(got), got.Value, t.spell(want), want.Value)
}

// forAll checks lists of arguments of the given types, and returns the first error.
func (t *trial) forAll(check func(x []term) error, types ...scalar.Type) error {
	pools := make([][]scalar.Value, len(types))
	for n, elem := range types {
		pools[n] = t.samples(elem)
	}
	for args := range combinations(pools) {
		if err := check(args); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) commutative() error {
	elem := t.code.Params[0].Elem
	return t.forAll(func(x []term) error { return t.expect(t.apply(x[0], x[1]), t.apply(x[1], x[0])) }, elem, elem)
}

func (t *trial) idempotent() error {
	return t.forAll(func(x []term) error { return t.expect(t.apply(x[0], x[0]), x[0]) }, t.code.Result)
}

func (t *trial) associative() error {
	return t.forAll(func(x []term) error {
		left, right := t.apply(t.apply(x[0], x[1]), x[2]), t.apply(x[0], t.apply(x[1], x[2]))
		if !isFinite(left.Value) || !isFinite(right.Value) {
			return nil // not even + is associative once it overflows
		}
		return t.expect(left, right)
	}, t.code.Result, t.code.Result, t.code.Result)
}

func (t *trial) identity(v scalar.Value) error {
	return t.forAll(func(x []term) error {
		if err := t.expect(t.apply(term{Value: v}, x[0]), x[0]); err != nil {
			return err
		}
		return t.expect(t.apply(x[0], term{Value: v}), x[0])
	}, t.code.Result)
}

func (t *trial) annihilator(a annihilator) error {
	params, result := t.Signature()
	return t.forAll(func(others []term) error {
		hasZero := slices.ContainsFunc(others, term.IsZero)
		got := t.apply(slices.Insert(others, a.position, term{Value: a.value})...)
		if hasZero && got.IsNaN() {
			return nil // an annihilator is judged as if no divisor were zero
		}
		return t.expect(got, term{Value: a.value.Convert(result)})
	}, slices.Delete(params, a.position, a.position+1)...)
}

// samples lists finite values of a type, plain ones first. Among them are the
// operator's own constants and their neighbours, where its behaviour is likely to turn.
func (t *trial) samples(elem scalar.Type) []scalar.Value {
	numbers := []float64{1, 2, 0, 3, -1, 6, -4, 15, 37, 0.5, -2.25, 0.3}
	own := 0
	ir.WalkExprs(t.code.Body, func(e ir.Expr) {
		if c, ok := e.(ir.Const); ok && own < maxConstants && !slices.Contains(numbers, c.Float()) && (math.Abs(c.Float()) < 1e6 || elem.IsInteger()) {
			numbers, own = append(numbers, c.Float()-1, c.Float(), c.Float()+1), own+1
		}
	})
	if elem.IsInteger() {
		numbers = append(numbers, 100, 1000003, math.Inf(1), math.Inf(-1)) // which saturate
	}
	var samples []scalar.Value
	for _, x := range numbers {
		if v := scalar.OfFloat(elem, x); !slices.Contains(samples, v) {
			samples = append(samples, v)
		}
	}
	return samples
}

// combinations yields every way to take one value from each pool, or a fixed random
// choice of them if there are too many.
func combinations(pools [][]scalar.Value) iter.Seq[[]term] {
	total := 1
	for _, pool := range pools {
		total = min(total*len(pool), maxCases+1)
	}
	return func(yield func([]term) bool) {
		random := rand.New(rand.NewPCG(1, 1))
		for n := range min(total, maxCases) {
			args := make([]term, len(pools))
			for position, pool := range slices.Backward(pools) {
				if total > maxCases {
					n = random.IntN(len(pool))
				}
				args[position].Value, n = pool[n%len(pool)], n/len(pool)
			}
			if !yield(args) {
				return
			}
		}
	}
}
