package describe

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/taco-go/taco/internal/testkit/testenv" // for its seeds

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

func entriesAt(dims []int64, coords ...[]int64) *storage.Entries {
	e := &storage.Entries{Dims: dims, Values: storage.ArrayOf(slices.Repeat([]float64{1}, len(coords)))}
	for mode := range dims {
		column := make([]int64, len(coords))
		for n, c := range coords {
			column[n] = c[mode]
		}
		e.Coords = append(e.Coords, storage.ArrayOf(column))
	}
	return e
}

// modeByCounting is the definition of a Mode.
func modeByCounting(coords [][]int64, mode int) (m Mode) {
	used, fibers := map[int64]bool{}, map[string]int64{}
	for _, c := range coords {
		used[c[mode]] = true
		fibers[fmt.Sprint(c[:mode], c[mode+1:])]++
	}
	for _, length := range fibers {
		m.addFiber(length)
	}
	m.Used = int64(len(used))
	return m
}

func TestSummaryAgreesWithCountingAndPacking(t *testing.T) {
	ctx, env, fill := t.Context(), storage.NewEnv(0, 1), scalar.Zero(scalar.Float64)
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.SliceOfN(rapid.Int64Range(1, 5), 1, 4).Draw(t, "dims")
		point := rapid.Custom(func(t *rapid.T) (c []int64) {
			for _, extent := range dims {
				c = append(c, rapid.Int64Range(0, extent-1).Draw(t, "coordinate"))
			}
			return c
		})
		coords := rapid.SliceOfDistinct(point, func(c []int64) string { return fmt.Sprint(c) }).Draw(t, "coords")
		s, err := Summarize(ctx, env, entriesAt(dims, coords...), fill)
		if err != nil {
			t.Fatal(err)
		}
		for mode, got := range s.Modes {
			if want := modeByCounting(coords, mode); got != want {
				t.Errorf("mode %d is %+v, want %+v", mode, got, want)
			}
		}
		for _, size := range s.Sizes {
			packed, err := entriesAt(dims, coords...).Pack(env, size.Format, fill)
			if err != nil {
				t.Fatal(err)
			}
			if packed.Bytes() != size.Bytes {
				t.Errorf("%s takes %d bytes, but the summary says %d", size.Name, packed.Bytes(), size.Bytes)
			}
		}
	})
}

func TestHugeExtents(t *testing.T) {
	const last = storage.MaxExtent - 1
	e := entriesAt([]int64{last + 1, last + 1}, []int64{0, 0}, []int64{last, last})
	s, err := Summarize(t.Context(), storage.NewEnv(1<<20, 1), e, scalar.Zero(scalar.Float64))
	if err != nil || s.Sizes[0].Bytes != math.MaxInt64 {
		t.Fatalf("got %v, %v; want a dense size that saturates", s, err)
	}
	if got, want := Spy(e, 0, 1, 4).String(), "┌──┐\n│⠁⢀│\n└──┘\n"; got != want {
		t.Errorf("the plot is\n%swant\n%s", got, want)
	}
}

func TestImageShadesByCount(t *testing.T) {
	e := entriesAt([]int64{2, 2, 9}, []int64{0, 0, 0}, []int64{0, 0, 1}, []int64{1, 1, 0})
	picture := Spy(e, 0, 1, 8).Image(8)
	got := []color.Gray{picture.GrayAt(3, 3), picture.GrayAt(4, 3), picture.GrayAt(7, 7)}
	if want := []color.Gray{{Y: 0}, {Y: 255}, {Y: 160}}; !slices.Equal(got, want) {
		t.Errorf("the shades are %v, want %v", got, want)
	}
}
