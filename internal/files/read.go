package files

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// ReadOptions says how to read a file.
type ReadOptions struct {
	Type  scalar.Type  // 0 for the file's own
	Order *int         // the number of modes that the caller needs, if it knows
	Warn  func(string) // told of a guess that the user should check; may be nil
	// Integers makes int64 the own type of a text file that says it holds integers,
	// where it is otherwise float64.
	Integers bool
	Input    io.Reader // what "-" reads; nil for standard input
	// Table says how to read rows and columns, but for its Type, Order and Warn.
	Table table.Options
}

// Data is a file's content, not yet in its final format.
type Data struct {
	Header
	tensor  *storage.Tensor // or else
	entries *storage.Entries
	kept    bool // see content
	// triangle says that each of the entries stands for its mirror image too.
	triangle bool
}

// Read reads a file, or standard input for "-".
func Read(ctx context.Context, env storage.Env, path string, options ReadOptions) (*Data, error) {
	s, err := OpenSource(ctx, env, path, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Data()
}

// Data reads an unread source whole.
func (s *Source) Data() (*Data, error) {
	d, err := s.data()
	return d, s.blame(err)
}

func (s *Source) data() (*Data, error) {
	c, err := s.content()
	if err != nil {
		return nil, err
	}
	d := &Data{entries: c.entries, kept: c.kept}
	if c.load != nil && (c.symmetry == general || c.scan == nil) {
		d.tensor, err = c.load()
	} else if c.scan != nil {
		d.entries, err = c.collect(s.env.Budget)
	}
	if err == nil {
		err = s.finish()
	}
	if err != nil {
		return nil, err
	}
	d.Header = c.Header
	if err := d.retype(s.env); err != nil {
		return nil, err
	}
	surplus := c.surplus(s.options.Order)
	if d.triangle = c.symmetry == symmetric && surplus == nil && d.isOneSided(); !d.triangle {
		err = d.mirror(s.env, c.symmetry)
	}
	if err != nil {
		return nil, err
	}
	if err := d.squeeze(s.env, surplus); err != nil {
		return nil, err
	}
	if d.entries != nil {
		d.entries.OnWrap = s.wrappingWarner()
	}
	return d, nil
}

// collect gathers what a scan yields.
func (c *content) collect(budget *memory.Budget) (*storage.Entries, error) {
	all := &collector{budget: budget, likely: c.likely, most: c.Count, Entries: emptyEntries(c.Dims, c.Type)}
	if c.symmetry != general {
		all.likely, all.most = 2*all.likely, memory.Product(2, max(all.most, 0))
	}
	if err := c.scan(all.add); err != nil {
		return nil, err
	}
	e := all.finish()
	for mode := 0; c.Shift != 0 && mode < len(e.Coords); mode++ {
		// The shift may carry the greatest coordinate beyond a narrow type.
		crd, err := e.Coords[mode].AsIndices(budget, storage.CoordinateType(c.Dims[mode]))
		if err != nil {
			return nil, err
		}
		shift(crd, c.Shift)
		e.Coords[mode] = crd
	}
	return e, nil
}

func (d *Data) retype(env storage.Env) (err error) {
	if t := d.tensor; t != nil && t.Type() != d.Type && t.Format.IsMapped() { // whose padding is told by its values
		if d.tensor, err = t.Expanded(env); err != nil {
			return err
		}
	}
	var values *storage.Array
	if d.tensor != nil {
		values = &d.tensor.Values
	} else {
		values = &d.entries.Values
	}
	converted, err := values.Converted(env.Budget, d.Type)
	*values = converted
	return err
}

// list makes d hold entries, and no longer a tensor.
func (d *Data) list(env storage.Env) (err error) {
	if d.tensor != nil {
		d.entries, err = d.tensor.Entries(env)
		d.tensor = nil
	}
	return err
}

// squeeze leaves out modes of extent 1.
func (d *Data) squeeze(env storage.Env, modes []int) error {
	if len(modes) == 0 {
		return nil
	}
	d.Dims = without(d.Dims, modes)
	if d.tensor != nil && d.tensor.Format.IsDense() {
		readOnly := d.tensor.ReadOnly
		d.tensor = storage.NewDense(d.Dims, storage.Uniform(storage.Dense, len(d.Dims)), d.tensor.Values)
		d.tensor.ReadOnly = readOnly
		return nil
	}
	if err := d.list(env); err != nil {
		return err
	}
	d.entries.Coords = without(d.entries.Coords, modes)
	return nil
}

// PackOptions says how to store a file's content.
type PackOptions struct {
	Dims   []int64         // nil for the file's; may exceed them if the shape is Open
	Format *storage.Format // nil for one that suits the file
	Fill   scalar.Value    // of entries that the file does not list; the zero Value for the file's own, or 0
	// Places holds, for a mode whose labels are numbered anew, the place of each among all. Dims must hold them.
	Places [][]int64
}

// Renumber moves entries to their Places.
func (o PackOptions) Renumber(e *storage.Entries) {
	for mode, places := range o.Places {
		for n, crd := 0, e.Coords[mode]; places != nil && n < crd.Len(); n++ {
			crd.SetInt(n, places[crd.Int(n)])
		}
	}
}

// Pack returns the tensor. It may be called once.
func (d *Data) Pack(env storage.Env, options PackOptions) (*storage.Tensor, error) {
	fill, err := storage.Fit(cmp.Or(options.Fill, d.Fill), d.Type)
	if err != nil {
		return nil, fmt.Errorf("the fill: %w", err)
	}
	dims := d.Dims
	if options.Dims != nil {
		dims = options.Dims
	}
	if !slices.EqualFunc(dims, d.Dims, func(wanted, own int64) bool { return wanted == own || d.Open && wanted > own }) {
		return nil, fmt.Errorf("the file's shape is %s, not %s", storage.Shape(d.Dims), storage.Shape(dims))
	}
	if d.triangle && (options.Format == nil || !options.Format.Structure().Symmetric.IsSet()) {
		if err := d.mirror(env, symmetric); err != nil {
			return nil, err
		}
		d.triangle = false
	}
	format := d.usualFormat(dims)
	if options.Format != nil && (!options.Format.IsAuto() || !d.Dense) { // a sparse copy would have other entries
		format = *options.Format
	}
	t, e := d.tensor, d.entries
	d.tensor, d.entries = nil, nil // whoever keeps d must not keep the arrays
	if t != nil {
		return packTensor(env, t, format, fill)
	}
	options.Renumber(e)
	if e.Dims = slices.Clone(dims); d.Dense && !format.IsDense() {
		e.Drop(fill)
	}
	if d.triangle {
		return e.PackTriangle(env, format, fill)
	}
	return e.Pack(env, format, fill)
}

// packTensor gives a tensor that a file held its format and its fill. Where the file's own structure is asked for, that takes no copy.
func packTensor(env storage.Env, t *storage.Tensor, format storage.Format, fill scalar.Value) (_ *storage.Tensor, err error) {
	if s := t.Format.Structure(); s.NoFill {
		if s.NoFill = format.Structure().NoFill; format == t.Format.With(s) && fill.Same(t.Fill) {
			return t.Restructured(env, s), nil
		}
		if t, err = t.Expanded(env); err != nil {
			return nil, err
		}
	}
	t.Fill, t.Reused = fill, false
	return t.As(env, format)
}

func (d *Data) usualFormat(dims []int64) storage.Format {
	switch {
	case d.tensor != nil && d.kept && !d.tensor.Format.IsMapped():
		return d.tensor.Format.Plain()
	case d.Dense:
		return storage.Uniform(storage.Dense, len(dims))
	case d.tensor != nil:
		return storage.Usual(dims, d.tensor.Stored())
	}
	return storage.Usual(dims, int64(d.entries.Len()))
}
