package sweep

import (
	"math"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// vector stores the values that differ from its fill, which is 0.
func vector(values ...scalar.Value) *storage.Tensor {
	env := storage.NewEnv(0, 1)
	array := must(storage.NewArray(env.Budget, values[0].Type, int64(len(values))))
	for n, value := range values {
		array.Set(n, value)
	}
	dense := storage.NewDense([]int64{int64(len(values))}, storage.Uniform(storage.Dense, 1), array)
	return must(dense.Convert(env, must(storage.ParseFormat("s", 1))))
}

func floats(values ...float64) *storage.Tensor {
	var all []scalar.Value
	for _, x := range values {
		all = append(all, scalar.Of(x))
	}
	return vector(all...)
}

func filled(t *storage.Tensor, fill float64) *storage.Tensor {
	t.Fill = scalar.Of(fill)
	return t
}

func TestDifference(t *testing.T) {
	nan, inf, loose := math.NaN(), math.Inf(1), Tolerance{Relative: 0.1}
	for _, c := range []struct {
		Tolerance
		got, want  *storage.Tensor
		difference string
	}{
		{Tolerance{}, floats(1, 0, nan, inf), floats(1, 0, nan, inf), ""},
		{Tolerance{}, floats(1, 2), vector(scalar.Of(int64(1)), scalar.Of(int64(2))), ""},
		{Tolerance{}, vector(scalar.Of(true), scalar.Of(false)), floats(1, 0), ""},
		{Tolerance{}, vector(scalar.Of(true)), floats(2), "at (0) it is true, not 2"},
		{Tolerance{}, vector(scalar.Of(int64(1<<53 + 1))), vector(scalar.Of(int64(1 << 53))), "at (0) it is 9007199254740993, not 9007199254740992"},
		{Tolerance{}, vector(scalar.Of(1 + 2i)), floats(1), "at (0) it is complex(1,2), not 1"},
		{loose, floats(109, -91), floats(100, -100), ""},
		{loose, floats(111), floats(100), "at (0) it is 111, not 100"},
		{loose, floats(1e-9), floats(0), "at (0) it is 1e-09, not 0"},
		{Tolerance{Absolute: 1e-8}, floats(1e-9, 0), floats(0, 1e-9), ""},
		{loose, floats(0, 0, 1), floats(0, 5, inf), "at (2) it is 1, not inf; 2 values differ"},
		{loose, floats(nan), floats(1), "at (0) it is nan, not 1"},
		{loose, floats(1), floats(1, 0), "its shape is 1, not 2"},
		{loose, filled(floats(0, 2), 1), floats(1, 2), ""},
		{loose, filled(floats(0, 2), 1), floats(0, 2), "where neither has an entry it is 1, not 0"},
	} {
		if got := c.Difference(c.got, c.want); got != c.difference {
			t.Errorf("%v against %v: got %q, want %q", c.got, c.want, got, c.difference)
		}
	}
}

func TestNumber(t *testing.T) {
	for want, value := range map[string]scalar.Value{"1": scalar.Of(true), "0.1": scalar.Of(float32(0.1)), "-9007199254740993": scalar.Of(int64(-1<<53 - 1)),
		"(1+2j)": scalar.Of(1 + 2i), "(0-0.5j)": scalar.Of(-0.5i)} {
		if got := Number(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
