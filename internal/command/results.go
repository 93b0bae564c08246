package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/opaque"
)

// holder holds the tensors that a job has computed: in one process, or among ranks.
type holder interface {
	names() []string
	write(ctx context.Context, name, path string, options files.WriteOptions) error
	view(name string) (string, error)
}

// inProcess is the holder of a job that has no ranks.
type inProcess struct {
	*job
	tensors taco.Tensors
}

func (h inProcess) names() []string { return keys(h.tensors) }

func (h inProcess) write(ctx context.Context, name, path string, options files.WriteOptions) error {
	return files.Write(ctx, h.env(), path, opaque.Open(h.tensors[name]), options)
}

func (h inProcess) view(name string) (string, error) {
	return opaque.Open(h.tensors[name]).String(), nil
}

// store writes the tensors that paths names.
func (j *job) store(ctx context.Context, paths map[string]string, h holder) error {
	for _, key := range keys(paths) {
		name := cmp.Or(key, j.whole.Result().Name)
		if !slices.Contains(h.names(), name) {
			continue // it is another program's, in a sweep
		}
		_, recordFill := j.fills[name]
		if err := h.write(ctx, name, paths[key], files.WriteOptions{RecordFill: recordFill}); err != nil {
			return err
		}
	}
	return nil
}
