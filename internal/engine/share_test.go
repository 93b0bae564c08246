package engine_test

import (
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// sharesIndex reports whether two matrices have the same memory for their positions.
func sharesIndex(a, b *formats.Tensor) bool {
	return &a.Levels()[1].Crd32[0] == &b.Levels()[1].Crd32[0]
}

func TestAFunctionOfTheEntriesSharesTheirIndex(t *testing.T) {
	const side, width = 1 << 15, 9
	logarithm, other := testenv.Must(shared().Prepare("C(i,j) = log1p(A(i,j))")), testenv.Must(shared().Prepare("C(i,j) = A(j,i)"))
	run := func(a *formats.Tensor) *formats.Tensor {
		return testenv.Must(logarithm.Run(t.Context(), engine.Tensors{"A": a}))
	}
	original := band(side, width)
	wrapped := testenv.Must(formats.FromLevels("csr", original.Shape(), original.Levels(), testenv.Must(formats.Values[float64](original))))
	want := run(wrapped)
	if sharesIndex(want, wrapped) {
		t.Error("a result has arrays that the caller owns")
	}
	if !sharesIndex(run(original), original) {
		t.Error("the index is copied")
	}
	for overwritten := range 2 {
		a := band(side, width)
		pair, wanted := []*formats.Tensor{a, run(a)}, []*formats.Tensor{original, want}
		if err := other.RunInto(t.Context(), pair[overwritten], engine.Tensors{"A": original}); err != nil || !formats.Equal(pair[1-overwritten], wanted[1-overwritten]) {
			t.Errorf("writing over tensor %d changes the other: %v", overwritten, err)
		}
	}
	testenv.Must(formats.Values[float64](original))[side] = 0
	if got := run(original); got.Stored() != side*width-1 || original.Stored() != side*width || !formats.Equal(got, run(wrapped)) {
		t.Errorf("with a value that gives the fill, the result is %v", got)
	}
}
