package storage

import (
	"math/rand/v2"
	"testing"
)

func TestWhichFibersAreRagged(t *testing.T) {
	const rows = 10_000
	random := rand.New(rand.NewPCG(1, 0))
	for name, c := range map[string]struct {
		length func() int32
		want   bool
	}{
		"five to eight": {func() int32 { return 5 + random.Int32N(4) }, true},
		"all 27":        {func() int32 { return 27 }, false},
		"all five":      {func() int32 { return 5 }, false},
		"one or two":    {func() int32 { return 1 + random.Int32N(2) }, true},
		"mostly empty":  {func() int32 { return random.Int32N(20) / 19 }, false},
		"a power law":   {func() int32 { return 1 << random.Int32N(10) >> 2 }, true},
	} {
		pos := make([]int32, rows+1)
		for row := range rows {
			pos[row+1] = pos[row] + c.length()
		}
		matrix := &Tensor{Dims: []int64{rows, rows}, Format: NewFormat("ds"), Levels: []Level{{}, {ArrayOf(pos), ArrayOf(make([]int32, pos[rows]))}}}
		if matrix.IsRagged(1) != c.want {
			t.Errorf("fibers of %s: got %v", name, !c.want)
		}
	}
}
