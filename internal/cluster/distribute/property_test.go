package distribute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/cluster/ranks/rankstest"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
)

// onRanks runs work on so many simulated ranks, and returns the error that one reports.
func onRanks(t *testing.T, size int, work func(context.Context, *Rank) error) error {
	errs := rankstest.Simulate(t.Context(), size, func(ctx context.Context, g *ranks.Group) error {
		return work(ctx, &Rank{Group: g, Threads: 1, Large: math.MaxInt64, Warn: func(string) {}})
	})
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, ranks.ErrElsewhere) })...)
}

func interpreter(t *testing.T) *engine.Engine {
	eng := engine.New(engine.Config{Interpret: true, Threads: 1, MaxCacheBytes: -1})
	t.Cleanup(func() { _ = eng.Close() })
	return eng
}

// scatter leaves a tensor whole, or cuts it at arbitrary places along an arbitrary mode.
func (r *Rank) scatter(whole *storage.Tensor, choice uint64) (*Tensor, error) {
	if !whole.Format.IsPlain() {
		return r.Adopt(whole)
	}
	mode := int(choice % uint64(whole.Order()+1))
	if mode == whole.Order() {
		return Replicated(whole), nil
	}
	spans, begin := make([]span, r.Group.Size), int64(0)
	for rank := range spans {
		choice = choice*6364136223846793005 + 1
		spans[rank] = span{begin, begin + int64(choice>>8)%(whole.Dims[mode]-begin+1)}
		begin = spans[rank].end
	}
	spans[len(spans)-1].end = whole.Dims[mode]
	slab, err := cut(r.env(), whole, mode, spans[r.Group.Rank])
	if err != nil {
		return nil, err
	}
	return r.distributed(slab, mode, spans)
}

// gather returns the whole of a tensor.
func (r *Rank) gather(t *Tensor) (*storage.Tensor, error) {
	if t.spans == nil {
		return cmp.Or(t.structured, t.local), nil
	}
	copied := *t
	return r.slab(&copied, t.mode, slices.Repeat([]span{{0, t.dims[t.mode]}}, r.Group.Size))
}

func prepareCase(eng *engine.Engine, c *testgen.Case) (*engine.Program, error) {
	var options []engine.Option
	for name, extent := range c.Extents {
		options = append(options, engine.Extent(name, fmt.Sprint(extent)))
	}
	for name, format := range c.Formats {
		options = append(options, engine.Format(name, format))
	}
	for name, fill := range c.Fills {
		options = append(options, engine.Fill(name, scalar.Of(fill)))
	}
	return eng.Prepare(c.Program, options...)
}

func (r *Rank) checkCase(ctx context.Context, program *engine.Program, c *testgen.Case, alone *storage.Tensor, seed uint64) (err error) {
	operands := map[string]*Tensor{}
	for _, name := range slices.Sorted(maps.Keys(c.Operands)) {
		choice := fnv.New64a()
		fmt.Fprint(choice, seed, name, seed)
		if operands[name], err = r.scatter(c.Operands[name], choice.Sum64()>>16); err != nil {
			return err
		}
	}
	e, err := r.Evaluate(ctx, program, operands)
	if err != nil {
		return err
	}
	for range 2 {
		result, err := r.gather(e.Tensors[c.Result])
		if err != nil {
			return err
		}
		if result.Format != alone.Format && !alone.Auto || result.Type() != alone.Type() {
			return fmt.Errorf("the result is %v, but one process gives %v", result, alone)
		}
		if err := errors.Join(c.Check(result), e.Repeat(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func TestRandomProgramsOnRanks(t *testing.T) {
	eng := interpreter(t)
	for _, family := range testgen.Families {
		t.Run(family.String(), func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(testenv.Count(10, 25)) {
				c := testgen.New(family, seed)
				operands := engine.Tensors{}
				for name, whole := range c.Operands {
					operands[name] = opaque.Seal[formats.Tensor](whole)
				}
				program, err := prepareCase(eng, c)
				if err != nil {
					t.Fatal(err)
				}
				alone, err := program.Run(t.Context(), operands)
				if err != nil {
					t.Fatalf("seed %d, in one process: %v\n%v", seed, err, c)
				}
				var plan strings.Builder
				err = onRanks(t, 2+int(seed%3), func(ctx context.Context, r *Rank) error {
					if r.Group.Rank == 0 {
						r.Explain = func(text string) { plan.WriteString(text) }
					}
					return r.checkCase(ctx, program, c, opaque.Open(alone), seed)
				})
				if family == testgen.Recurrences {
					if err == nil || !strings.Contains(err.Error(), c.Result+" cannot be partitioned") {
						t.Fatalf("seed %d: got %v, want a refusal by name\n%v", seed, err, c)
					}
				} else if err != nil {
					t.Fatalf("seed %d: %v\n%v%s", seed, err, c, &plan)
				}
			}
		})
	}
}
