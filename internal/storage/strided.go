package storage

import (
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// Strided is memory with gaps, such as a slice of a larger matrix: runs of Run
// elements, which start Stride elements apart.
//
// Kernels need their values side by side, so a tensor with such a Home is gathered
// when it is read. Its own Values only stage a result on the way there.
type Strided struct {
	Data        Array
	Run, Stride int
}

// holder returns the array and the element that hold the value at a position.
func (t *Tensor) holder(position int) (Array, int) {
	if t.Format.IsPattern() {
		return t.Values, 0
	}
	if home := t.Home; home != nil {
		return home.Data, position/home.Run*home.Stride + position%home.Run
	}
	return t.Values, position
}

// Value returns the value at a position.
func (t *Tensor) Value(position int) scalar.Value {
	array, n := t.holder(position)
	return array.At(n)
}

// SetValue changes the value at a position.
func (t *Tensor) SetValue(position int, v scalar.Value) {
	array, n := t.holder(position)
	array.Set(n, v)
}

// Gather overwrites packed with the present elements of t, which has a Home.
func (t *Tensor) Gather(budget *memory.Budget, packed *Tensor) error {
	packed.Reshape(t.Dims, t.Format)
	if err := packed.Values.Resize(budget, t.Type(), t.Stored()); err != nil {
		return err
	}
	packed.Fill = t.Fill
	t.Home.eachRun(packed.Values, func(home, run []byte) { copy(run, home) })
	return nil
}

// Packed returns t, or a gathered copy if it has a Home.
func (t *Tensor) Packed(budget *memory.Budget) (*Tensor, error) {
	if t.Home == nil {
		return t, nil
	}
	packed := new(Tensor)
	return packed, t.Gather(budget, packed)
}

// Scatter sends the result in t's Values to its Home, if it has one.
func (t *Tensor) Scatter() {
	if t.Home != nil {
		t.Home.eachRun(t.Values, func(home, run []byte) { copy(home, run) })
	}
}

func (s *Strided) eachRun(packed Array, visit func(home, run []byte)) {
	for from, to := 0, 0; to < packed.Len(); from, to = from+s.Stride, to+s.Run {
		visit(s.Data.Slice(from, from+s.Run).Bytes, packed.Slice(to, to+s.Run).Bytes)
	}
}
