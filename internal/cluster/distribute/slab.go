package distribute

import (
	"slices"

	"github.com/taco-go/taco/internal/storage"
)

// cut returns the slab of t in a span of any mode.
func cut(env storage.Env, t *storage.Tensor, mode int, s span) (*storage.Tensor, error) {
	switch {
	case s == span{0, t.Dims[mode]}:
		return t, nil
	case mode == t.Format.Mode(0):
		return t.Slab(env.Budget, s.begin, s.end)
	}
	var count int64
	for coords := range t.All() {
		if s.begin <= coords[mode] && coords[mode] < s.end {
			count++
		}
	}
	dims := slices.Clone(t.Dims)
	dims[mode] = s.length()
	entries, err := storage.NewEntries(env.Budget, dims, t.Type(), count)
	if err != nil {
		return nil, err
	}
	n := 0
	for coords, entry := range t.All() {
		if s.begin <= coords[mode] && coords[mode] < s.end {
			for m, crd := range entries.Coords {
				crd.SetInt(n, coords[m])
			}
			entries.Coords[mode].SetInt(n, coords[mode]-s.begin)
			entries.Values.Set(n, t.Values.At(entry))
			n++
		}
	}
	return entries.Pack(env, t.Format, t.Fill)
}
