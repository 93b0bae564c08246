package ranks_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/cluster/ranks/rankstest"
)

func TestValuesReachTheirRanks(t *testing.T) {
	errs := rankstest.Simulate(t.Context(), 3, func(_ context.Context, g *ranks.Group) error {
		dealt, err := ranks.Deal(g, []int{g.Rank, 10 + g.Rank, 20 + g.Rank})
		if want := []int{10 * g.Rank, 10*g.Rank + 1, 10*g.Rank + 2}; err != nil || !slices.Equal(dealt, want) {
			return fmt.Errorf("dealt %v, %w; want %v", dealt, err, want)
		}
		gathered, err := ranks.Gather(g, make([]int, g.Rank))
		if got := fmt.Sprint(gathered); got != "[[] [0] [0 0]]" {
			return fmt.Errorf("gathered %s, %w", got, err)
		}
		return err
	})
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// The other ranks are at a meeting, in a long computation, or done.
func TestOneRankReportsAFailure(t *testing.T) {
	trouble := errors.New("trouble")
	errs := rankstest.Simulate(t.Context(), 5, func(ctx context.Context, g *ranks.Group) error {
		switch g.Rank {
		case 0:
			return g.Barrier()
		case 1:
			<-ctx.Done()
			return ctx.Err()
		case 2:
			return nil
		}
		return trouble
	})
	counts := map[error]int{}
	for _, err := range errs {
		counts[err]++
	}
	if counts[trouble] != 1 || counts[ranks.ErrElsewhere] != 4 {
		t.Fatal(errs)
	}
}
