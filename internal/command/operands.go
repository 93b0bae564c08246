package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/command/generate"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// generatedExtent is taken for an extent of generated data that nothing settles.
const generatedExtent = 42

// content is what a file holds, ready to be packed into a T.
type content[T any] struct {
	dims   []int64
	open   bool           // the file states no shape, so dims are lower bounds
	labels []table.Labels // by mode, if the file is a table
	pack   func(files.PackOptions) (T, error)
}

// supplier says how operands come to be of type T: in one process, or among ranks.
type supplier[T any] struct {
	env    storage.Env
	locate func(ctx context.Context, c console, name string) (string, error)
	read   func(path string, options files.ReadOptions) (content[T], error)
	adopt  func(generated *storage.Tensor) (T, error)
}

// load reads the operands that paths names, and generates those that -g does. With
// partial, other operands may stay without data.
func (j *job) load(ctx context.Context, paths map[string]string, partial bool) (engine.Tensors, error) {
	if limit := j.config.MemoryLimit; limit > 0 {
		// Parquet's decoders leave garbage, which could otherwise grow as large as the operands.
		const least = 16 << 20
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(max(limit, least)))
	}
	return fileSupplier(ctx, j.env()).load(ctx, j, paths, partial)
}

// fileSupplier returns the supplier for one process.
func fileSupplier(ctx context.Context, env storage.Env) supplier[*formats.Tensor] {
	seal := opaque.Seal[formats.Tensor, storage.Tensor]
	read := func(path string, options files.ReadOptions) (content[*formats.Tensor], error) {
		data, err := files.Read(ctx, env, path, options)
		if err != nil {
			return content[*formats.Tensor]{}, err
		}
		return content[*formats.Tensor]{data.Dims, data.Open, data.Labels, func(options files.PackOptions) (*formats.Tensor, error) {
			packed, err := data.Pack(env, options)
			return seal(packed), err
		}}, nil
	}
	adopt := func(t *storage.Tensor) (*formats.Tensor, error) { return seal(t), nil }
	return supplier[*formats.Tensor]{env, locate, read, adopt}
}

func (s supplier[T]) load(ctx context.Context, j *job, paths map[string]string, partial bool) (map[string]T, error) {
	contents, err := s.readAll(ctx, j, paths)
	if err != nil {
		return nil, err
	}
	labels := sharedLabels{apart: j.whole.IsOutline()}
	if j, err = forOrders(j, contents, func(data content[T]) int { return len(data.dims) }); err != nil {
		return nil, err
	}
	shapes, atLeast := j.whole.UnknownShapes(), j.whole.UnknownShapes()
	labels.groups = groupModes(j.whole)
	for _, t := range j.whole.Inputs() {
		data := contents[t.Name]
		if data.open {
			copy(atLeast[t.Slot], data.dims)
		} else {
			copy(shapes[t.Slot], data.dims)
		}
		labels.add(t, data.labels)
	}
	places, err := labels.unite(s.env.Budget, atLeast)
	if err != nil {
		return nil, err
	}
	fallback := int64(tree.Unknown)
	if len(contents) == 0 || partial {
		fallback = generatedExtent
	}
	if err := j.infer(shapes, atLeast, fallback); err != nil {
		return nil, err
	}
	operands := map[string]T{}
	for _, t := range j.whole.Inputs() {
		data, read := contents[t.Name]
		if _, made := j.generated[t.Name]; !read && !made {
			continue
		}
		if operands[t.Name], err = s.pack(j, t, shapes[t.Slot], data, places[t]); err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(paths[t.Name], t.Name), err)
		}
	}
	return operands, nil
}

// readAll returns the content of each operand that paths names.
func (s supplier[T]) readAll(ctx context.Context, j *job, paths map[string]string) (map[string]content[T], error) {
	contents, groups := map[string]content[T]{}, groupModes(j.whole)
	for _, t := range j.whole.Inputs() {
		path, ok := paths[t.Name]
		if !ok {
			continue
		}
		path, err := s.locate(ctx, j.console, path)
		if err != nil {
			return nil, err
		}
		if contents[t.Name], err = s.readOperand(j, t, path, groups[t.Slot]); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

func (s supplier[T]) readOperand(j *job, t *tree.Tensor, path string, groups []int) (content[T], error) {
	options := files.ReadOptions{Type: j.typeOf(t), Warn: j.warn, Table: table.Options{Value: j.values[t.Name], Grid: j.grids[t.Name]}}
	if order, stated := j.joined.StatedOrder(t); stated {
		options.Order, options.Table.Groups = &order, ownGroups(groups)
	}
	if j.whole.IsOutline() && !t.Measured { // which modes share an index depends on the orders
		options.Table.Groups = []int{}
	}
	data, err := s.read(path, options)
	switch {
	case err != nil && t.Picks && j.types[t.Name] == 0:
		err = fmt.Errorf("%s is read as integers, since it stands in a tensor's brackets: %w; to round a coordinate down, cast it with int64()", t.Name, err)
	case err != nil:
	case t.Open && options.Order != nil && *options.Order != len(data.dims):
		err = fmt.Errorf("%w: -f or -d gives %s order %d, but the shape of %s is %s; the formats csf, coo and dense suit every order",
			tree.ErrShape, t.Name, *options.Order, path, storage.Shape(data.dims))
	case !t.Open && !t.Accepts(len(data.dims)):
		err = fmt.Errorf("%w: %s has order %d in the program, but the shape of %s is %s", tree.ErrShape, t.Name, t.Order, path, storage.Shape(data.dims))
	}
	return data, err
}

// infer completes the shapes. Beside files, only a generated operand's own modes
// get a default, and only once the files have settled what they can.
func (j *job) infer(shapes, atLeast tree.Shapes, fallback int64) error {
	for {
		_, err := j.whole.Infer(shapes, atLeast, fallback)
		switch _, unsettled := errors.AsType[tree.UnsettledError](err); {
		case unsettled && j.defaultOneMode(shapes):
		case unsettled && j.whole.Scatters(): // the run may yet settle it, and will say so if not
			return nil
		default:
			return err
		}
	}
}

func (j *job) defaultOneMode(shapes tree.Shapes) bool {
	for _, t := range j.whole.Inputs() {
		if _, made := j.generated[t.Name]; made && slices.Contains(shapes[t.Slot], tree.Unknown) {
			shapes[t.Slot][slices.Index(shapes[t.Slot], tree.Unknown)] = generatedExtent
			return true
		}
	}
	return false
}

// typeOf returns the type that an operand is to have, or 0 for its file's.
func (j *job) typeOf(t *tree.Tensor) scalar.Type {
	if t.Picks {
		return cmp.Or(j.types[t.Name], scalar.Int64)
	}
	return j.types[t.Name]
}

// pack returns an operand from its file's content, or else from its recipe.
func (s supplier[T]) pack(j *job, t *tree.Tensor, dims []int64, data content[T], places [][]int64) (none T, err error) {
	var format *storage.Format
	if text, ok := j.formats[t.Name]; ok {
		parsed, err := storage.ParseFormat(text, t.Order)
		if err != nil {
			return none, err
		}
		format = &parsed
	}
	if data.pack != nil {
		return data.pack(files.PackOptions{Dims: slices.Concat(dims, data.dims[len(dims):]), Format: format, Fill: j.fills[t.Name], Places: places})
	}
	fill, err := storage.Fit(cmp.Or(j.fills[t.Name], scalar.Zero(scalar.Bool)), cmp.Or(j.typeOf(t), scalar.Float64))
	if err != nil {
		return none, fmt.Errorf("the fill: %w", err)
	}
	generated, err := generate.Request{Recipe: j.generated[t.Name], Name: t.Name, Seed: j.seed, Dims: dims, Format: format, Fill: fill}.Make(s.env)
	if err != nil {
		return none, err
	}
	return s.adopt(generated)
}

// defaultExtents states an extent for each index that nothing could settle, if all
// data is generated. It reports whether there was one.
func (s *settings) defaultExtents(p *tree.Program) (added bool) {
	if len(s.inputs) > 0 || len(s.generated) == 0 {
		return false
	}
	settled := map[string]bool{}
	for _, statement := range p.Statements {
		for _, v := range statement.Vars {
			windowed := slices.ContainsFunc(statement.Windows, func(w tree.Window) bool { return w.Var == v })
			settled[v.Name] = settled[v.Name] || v.Hidden() || v.Unnamed || windowed || len(v.Walks)+len(v.Bounds) > 0 || v.Stated != nil
		}
	}
	for name, done := range settled {
		if done {
			continue
		}
		if added = true; s.extents == nil {
			s.extents = map[string]string{}
		}
		s.extents[name] = fmt.Sprint(generatedExtent)
	}
	return added
}
