package distribute

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/storage"
)

// ordered returns this rank's slab of t along its first level, and every rank's span.
// The ranks' entries then follow one another in the order of storage.
func (r *Rank) ordered(t *Tensor) (*storage.Tensor, []span, error) {
	return r.along(t, t.local.Format.Mode(0))
}

// along returns this rank's slab of t along a mode, and every rank's span.
func (r *Rank) along(t *Tensor, mode int) (slab *storage.Tensor, spans []span, err error) {
	if spans = t.spans; spans == nil || mode != t.mode {
		if spans, err = r.balance(r.sampleTensor(t, mode), t.dims[mode], nil); err != nil {
			return nil, nil, err
		}
	}
	slab, err = r.slab(t, mode, spans)
	return slab, spans, err
}

// View returns the short view that storage.Tensor.String gives of the whole of t.
func (r *Rank) View(t *Tensor) (string, error) {
	const head, tail = 8, 3
	if t.spans == nil {
		return cmp.Or(t.structured, t.local).String(), nil
	}
	slab, spans, err := r.ordered(t)
	if err != nil {
		return "", err
	}
	var mine []string
	list := func(begin, end int) {
		for coords, entry := range slab.Range(begin, end) {
			coords = slices.Clone(coords)
			coords[slab.Format.Mode(0)] += spans[r.Group.Rank].begin
			mine = append(mine, fmt.Sprintf("(%s) %v", strings.ReplaceAll(strings.Trim(fmt.Sprint(coords), "[]"), " ", ","), slab.Values.At(entry)))
		}
	}
	count := slab.Values.Len()
	list(0, min(count, head+1))
	list(max(head+1, count-tail), count)
	all, err := ranks.Gather(r.Group, mine)
	lines := slices.Concat(all...)
	if t.stored() > head+tail+1 && err == nil {
		lines = slices.Concat(lines[:head], []string{"…"}, lines[len(lines)-tail:])
	}
	title := fmt.Sprintf("%s %v tensor in format %s, %d stored", storage.Shape(t.dims), slab.Type(), slab.Format, t.stored())
	if slab.Fill.Bool() && !slab.Format.IsDense() {
		title += fmt.Sprint(", fill ", slab.Fill)
	}
	return strings.Join(append([]string{title}, lines...), "\n  "), err
}
