package distribute

import (
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/storage"
)

// This file serves formats that are not plain. Ranks exchange only plain slabs, and each keeps an
// operand's slab in whichever format suits that. What a format with parts means, which is its padding
// and its checks, is a matter of the whole tensor, so every rank holds that. Only auto needs neither.

// plainly returns a function that packs in any format, given one that packs in plain ones.
func (r *Rank) plainly(pack func(files.PackOptions) (*Tensor, error)) func(files.PackOptions) (*Tensor, error) {
	return func(options files.PackOptions) (*Tensor, error) {
		asked := options.Format
		if asked == nil || asked.IsPlain() {
			return pack(options)
		}
		options.Format = nil
		t, err := pack(options)
		if err != nil {
			return nil, err
		}
		return r.restructured(t, storage.Conversion{Format: *asked})
	}
}

// restructured returns the tensor that t would be after a conversion to a format that is not plain.
func (r *Rank) restructured(t *Tensor, c storage.Conversion) (*Tensor, error) {
	if c.Format.IsAuto() {
		suited := *t
		suited.suits = true
		return &suited, nil
	}
	spans := make([]span, r.Group.Size)
	for rank := range spans {
		spans[rank].end = t.dims[t.mode]
	}
	whole, err := r.slab(t, t.mode, spans)
	if err != nil {
		return nil, err
	}
	structured := new(storage.Tensor)
	c.Drop = whole.Format.IsDense()
	if err := whole.ConvertInto(r.env(), structured, c); err != nil {
		return nil, err
	}
	return r.Adopt(structured)
}

// Adopt is Replicated for a tensor in any format.
func (r *Rank) Adopt(whole *storage.Tensor) (*Tensor, error) {
	plain, err := whole.Expanded(r.env())
	if err != nil {
		return nil, err
	}
	t := Replicated(plain)
	if plain != whole {
		t.structured, t.suits = whole, true
	}
	return t, nil
}
