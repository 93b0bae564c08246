package property

import (
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
)

// otherSizes draws sizes of the same shape, from far smaller to far greater, that need not agree with one another.
func otherSizes(real plan.Sizes) plan.Sizes {
	random := rand.New(rand.NewPCG(crc64.Checksum(fmt.Append(nil, real.Shape, real.Extents, real.Levels), crc64.MakeTable(crc64.ISO)), 0))
	most := []int{1, 2, 8, 20, 31}[random.IntN(5)]
	extent := func(class plan.Class) plan.Class {
		if class == 0 || class > 31 {
			return class
		}
		return plan.Class(1 + random.IntN(most))
	}
	sizes := real
	sizes.Statistics, sizes.Step, sizes.Extents, sizes.Levels, sizes.Blind = nil, random.IntN(2) == 0, nil, nil, nil
	for _, class := range real.Extents {
		sizes.Extents = append(sizes.Extents, extent(class))
	}
	for _, levels := range real.Levels {
		levels = slices.Clone(levels)
		for n, l := range levels {
			levels[n] = plan.Level{Crd: l.Crd, Extent: extent(l.Extent), Positions: plan.Class(random.IntN(2 * most)), Longest: plan.Class(random.IntN(most + 1))}
		}
		sizes.Levels, sizes.Blind = append(sizes.Levels, levels), append(sizes.Blind, false)
	}
	return sizes
}

func TestAPlanForOtherSizesGivesTheSameResult(t *testing.T) {
	engines := []*engine.Engine{
		newEngine(t, engine.Config{Interpret: true, StandIn: otherSizes}),
		newEngine(t, engine.Config{Interpret: true, StandIn: otherSizes, Threads: 3, AlwaysChunk: true}),
	}
	forRandomCases(t, testenv.Count(20, 600), func(t *rapid.T, c *testgen.Case) { checkCase(t, engines[rapid.IntRange(0, 1).Draw(t, "chunked")], c) })
}
