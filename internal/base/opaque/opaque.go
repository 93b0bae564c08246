// Package opaque lets a public package hand out an internal value without
// promising anything about it. A public type is declared as a Box, which shows
// users no field and no method, and the module's own packages open it.
package opaque

// Box hides a value of type T.
type Box[T any] struct{ value *T }

// Seal hides value in the public type B.
func Seal[B ~struct{ value *T }, T any](value *T) *B {
	box := B(Box[T]{value})
	return &box
}

// Open returns the value in box, or nil if box is nil or zero.
func Open[B ~struct{ value *T }, T any](box *B) *T {
	if box == nil {
		return nil
	}
	return Box[T](*box).value
}
