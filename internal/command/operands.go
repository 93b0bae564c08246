package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/generate"
	"github.com/taco-go/taco/internal/opaque"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/tree"
)

// generatedExtent is taken for an extent of generated data that nothing settles.
const generatedExtent = 42

// load reads the operands that paths names, and generates those that -g does. With
// partial, other operands may stay without data.
func (j *job) load(ctx context.Context, paths map[string]string, partial bool) (taco.Tensors, error) {
	env := j.env()
	shapes, atLeast := j.whole.UnknownShapes(), j.whole.UnknownShapes()
	contents := map[*tree.Tensor]*files.Data{}
	for _, t := range j.whole.Inputs() {
		path, ok := paths[t.Name]
		if !ok {
			continue
		}
		path, err := locate(ctx, j.console, path)
		if err != nil {
			return nil, err
		}
		data, err := files.Read(ctx, env, path, files.ReadOptions{Type: j.typeOf(t), Order: &t.Order, Warn: j.warn})
		if err != nil {
			return nil, err
		}
		if len(data.Dims) != t.Order {
			return nil, fmt.Errorf("%w: the program gives %s %d indices, but the shape of %s is %s", taco.ErrShape, t.Name, t.Order, path, storage.Shape(data.Dims))
		}
		if contents[t] = data; data.Open {
			copy(atLeast[t.Slot], data.Dims)
		} else {
			copy(shapes[t.Slot], data.Dims)
		}
	}
	fallback := int64(tree.Unknown)
	if len(contents) == 0 || partial {
		fallback = generatedExtent
	}
	if err := j.infer(shapes, atLeast, fallback); err != nil {
		return nil, err
	}
	operands := taco.Tensors{}
	for _, t := range j.whole.Inputs() {
		packed, err := j.pack(env, t, shapes[t.Slot], contents[t])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(paths[t.Name], t.Name), err)
		}
		if packed != nil {
			operands[t.Name] = opaque.Seal[taco.Tensor](packed)
		}
	}
	return operands, nil
}

// infer completes the shapes. Beside files, only a generated operand's own modes
// get a default, and only once the files have settled what they can.
func (j *job) infer(shapes, atLeast tree.Shapes, fallback int64) error {
	for {
		_, err := j.whole.Infer(shapes, atLeast, fallback)
		if err == nil || !j.defaultOneMode(shapes) {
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

// pack returns an operand from its file's data or its recipe, or nil if it has neither.
func (j *job) pack(env storage.Env, t *tree.Tensor, dims []int64, data *files.Data) (*storage.Tensor, error) {
	var format *storage.Format
	if text, ok := j.formats[t.Name]; ok {
		parsed, err := storage.ParseFormat(text, t.Order)
		if err != nil {
			return nil, err
		}
		format = &parsed
	}
	if data != nil {
		return data.Pack(env, files.PackOptions{Dims: dims, Format: format, Fill: j.fills[t.Name]})
	}
	recipe, ok := j.generated[t.Name]
	if !ok {
		return nil, nil
	}
	fill, err := storage.Fit(cmp.Or(j.fills[t.Name], scalar.Zero(scalar.Bool)), cmp.Or(j.typeOf(t), scalar.Float64))
	if err != nil {
		return nil, fmt.Errorf("the fill: %w", err)
	}
	return generate.Request{Recipe: recipe, Name: t.Name, Seed: j.seed, Dims: dims, Format: format, Fill: fill}.Make(env)
}

// store writes the tensors that paths names.
func (j *job) store(ctx context.Context, paths map[string]string, tensors taco.Tensors) error {
	for _, key := range keys(paths) {
		name := cmp.Or(key, j.whole.Result().Name)
		if tensors[name] == nil {
			continue // it is another program's, in a sweep
		}
		_, recordFill := j.fills[name]
		if err := files.Write(ctx, j.env(), paths[key], opaque.Open(tensors[name]), files.WriteOptions{RecordFill: recordFill}); err != nil {
			return err
		}
	}
	return nil
}
