package storage

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// largeCases are big enough to be divided into buckets and packed in parts.
var largeCases = []struct {
	name   string
	dims   []int64
	format string
	draw   func(r *rand.Rand, n int, extent int64) int64
}{
	{"uniform", []int64{5000, 9000}, "ds", uniform},
	{"many repeats", []int64{30, 40, 50}, "sds:2,0,1", uniform},
	{"wide keys", []int64{1 << 62, 3, 1 << 61}, "ucq:1,2,0", uniform},
	{"one crowded fiber", []int64{1 << 20, 1 << 33}, "ss", func(r *rand.Rand, n int, extent int64) int64 {
		if n%10 > 0 && extent == 1<<20 {
			return 7
		}
		return r.Int64N(extent)
	}},
	{"dense", []int64{300, 400}, "dd:1,0", uniform},
}

func uniform(r *rand.Rand, _ int, extent int64) int64 { return r.Int64N(extent) }

func TestLargeListsSortStablyAndPack(t *testing.T) {
	const count = 120_000
	for _, c := range largeCases {
		t.Run(c.name, func(t *testing.T) {
			env, random := NewEnv(0, 3), rand.New(rand.NewPCG(3, 4))
			format, _ := ParseFormat(c.format, len(c.dims))
			e, _ := NewEntries(env.Budget, c.dims, scalar.Int64, count)
			keys, sums := make([][3]int64, count), map[[3]int64]int64{}
			for n := range keys {
				for level, mode := range format.Modes() {
					keys[n][level] = c.draw(random, n, c.dims[mode])
					e.Coords[mode].SetInt(n, keys[n][level])
				}
				e.Values.SetInt(n, int64(n))
				sums[keys[n]] += int64(n)
			}
			if err := e.Sort(env, format.Modes()); err != nil {
				t.Fatal(err)
			}
			for n := 1; n < count; n++ {
				a, b := e.Values.Int(n-1), e.Values.Int(n)
				if order := slices.Compare(keys[a][:], keys[b][:]); order > 0 || order == 0 && a >= b {
					t.Fatalf("entry %d at %v comes before entry %d at %v", a, keys[a], b, keys[b])
				}
			}
			packed, err := e.Pack(env, format, scalar.Zero(scalar.Int64))
			if err == nil {
				err = packed.Validate()
			}
			if err != nil {
				t.Fatal(err)
			}
			checkSums(t, env, packed, sums)
		})
	}
}

func checkSums(t *testing.T, env Env, packed *Tensor, sums map[[3]int64]int64) {
	listed, _ := packed.Entries(env)
	for n := range listed.Len() {
		var key [3]int64
		for level := range packed.Levels {
			key[level] = listed.Coords[packed.Format.Mode(level)].Int(n)
		}
		if got := listed.Values.Int(n); got != sums[key] {
			t.Fatalf("the entry at %v is %d, want %d", key, got, sums[key])
		}
		delete(sums, key)
	}
	if len(sums) > 0 {
		t.Errorf("%d entries are lost", len(sums))
	}
}
