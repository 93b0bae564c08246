package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// references holds the flags that say what results must be.
type references struct {
	expected           outputs
	relative, absolute *float64 // nil where no flag gives them
}

func (r *references) flags() []flag {
	return []flag{
		{"expect", "A:FILE", "compare a tensor with a file; without a name, the last result", r.expected.add},
		{"rtol", "X", "the relative error that -expect allows; by default 1e-7,\n1e-4 in single precision, and 0 for integers", setParsed(&r.relative, parseTolerance)},
		{"atol", "X", "the absolute error that it allows on top; by default 0", setParsed(&r.absolute, parseTolerance)},
	}
}

func parseTolerance(text string) (*float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !(x >= 0) || math.IsInf(x, 0) {
		return nil, errors.New("expected a number of at least 0, such as 1e-6")
	}
	return &x, nil
}

// attach makes the expected tensors outputs, with no path if they had none, so that they are computed and their names checked.
func (r *references) attach(s *settings) error {
	if len(r.expected) == 0 && cmp.Or(r.relative, r.absolute) != nil {
		return misusef("-rtol and -atol go with -expect=A:FILE")
	}
	if s.outputs == nil {
		s.outputs = outputs{}
	}
	for name, paths := range r.expected {
		for _, path := range paths {
			if slices.ContainsFunc(s.outputs.paths(), func(written string) bool { return filepath.Clean(written) == filepath.Clean(path) }) {
				return misusef("-o would replace %s, which -expect reads", path)
			}
		}
		s.outputs[name] = slices.Clone(s.outputs[name])
	}
	return nil
}

// mismatch is the error for a result that differs from its reference.
type mismatch string

func (m mismatch) Error() string { return string(m) }

// verify compares the tensors with an item's references.
func (r *references) verify(ctx context.Context, j *job, item sweep.Item, tensors engine.Tensors) error {
	for _, key := range keys(r.expected) {
		name := cmp.Or(key, j.whole.Result().Name)
		got := opaque.Open(tensors[name])
		if got == nil {
			continue // it is another program's
		}
		tolerance := sweep.Tolerance{Relative: *cmp.Or(r.relative, new(sweep.UsualRelative(got.Type()))), Absolute: *cmp.Or(r.absolute, new(0.0))}
		for _, path := range r.expected[key] {
			want, err := readReference(ctx, j, item.Expand(path), got)
			if err != nil {
				return fmt.Errorf("-expect: %w", err)
			}
			if difference := tolerance.Difference(got, want); difference != "" {
				return mismatch(fmt.Sprintf("%s differs from %s: %s", name, item.Expand(path), difference))
			}
		}
	}
	return nil
}

// readReference reads a file in a result's type if it can, so that text loses no digits of an int64 and gains none
// over a float32. A file that states no shape grows to the result's.
func readReference(ctx context.Context, j *job, path string, result *storage.Tensor) (*storage.Tensor, error) {
	options := files.ReadOptions{Order: new(result.Order()), Warn: j.warn}
	if result.Type() != scalar.Bool { // any number would pass for true
		options.Type = result.Type()
	}
	data, err := files.Read(ctx, j.env(), path, options)
	if err != nil && options.Type != 0 {
		options.Type = 0
		data, err = files.Read(ctx, j.env(), path, options)
	}
	if err != nil {
		return nil, err
	}
	dims := slices.Clone(data.Dims)
	if data.Open && len(dims) == result.Order() {
		for mode, extent := range result.Dims {
			dims[mode] = max(dims[mode], extent)
		}
	}
	return data.Pack(j.env(), files.PackOptions{Dims: dims})
}
