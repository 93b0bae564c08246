package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
)

// outputs holds the paths to write, by tensor.
type outputs map[string][]string

// lastResult stands in outputs for the name that the last statement assigns to.
const lastResult = ""

// add takes NAME:FILE, or FILE for the last result.
func (o *outputs) add(value string) (err error) {
	one := map[string]string{}
	if strings.Contains(value, ":") {
		err = setNamed(&one, nonEmpty)(value)
	} else {
		one[lastResult], err = nonEmpty(value)
	}
	if *o == nil {
		*o = outputs{}
	}
	for name, path := range one {
		if !slices.Contains((*o)[name], path) {
			(*o)[name] = append((*o)[name], path)
		}
	}
	return err
}

func (o outputs) paths() (all []string) {
	for _, name := range keys(o) {
		all = append(all, o[name]...)
	}
	return all
}

// useStandard reports whether a tensor goes to standard output, which nothing else may then share.
func (o outputs) useStandard() bool { return slices.ContainsFunc(o.paths(), files.IsStandardOutput) }

// holder holds the tensors that a job has computed: in one process, or among ranks.
type holder interface {
	names() []string
	write(ctx context.Context, name, path string, options files.WriteOptions) error
	view(name string) (string, error)
}

// inProcess is the holder of a job that has no ranks.
type inProcess struct {
	*job
	tensors engine.Tensors
}

func (h inProcess) names() []string { return keys(h.tensors) }

func (h inProcess) write(ctx context.Context, name, path string, options files.WriteOptions) error {
	return files.Write(ctx, h.env(), path, opaque.Open(h.tensors[name]), options)
}

func (h inProcess) view(name string) (string, error) {
	return opaque.Open(h.tensors[name]).String(), nil
}

// store writes the tensors that paths names.
func (j *job) store(ctx context.Context, paths outputs, h holder) error {
	for _, key := range keys(paths) {
		name := cmp.Or(key, j.whole.Result().Name)
		if !slices.Contains(h.names(), name) {
			continue // it is another program's, in a sweep
		}
		_, recordFill := j.fills[name]
		for _, path := range paths[key] {
			if err := h.write(ctx, name, path, files.WriteOptions{RecordFill: recordFill}); err != nil {
				return err
			}
			if err := files.RetireLabels(path, j.warn); err != nil {
				return err
			}
		}
	}
	return nil
}
