package command

import (
	"context"
	"reflect"
	"time"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
)

// heldFiles keeps the operands of one run for the next on the same item, since reading a
// large file takes far longer than most programs do.
type heldFiles struct {
	item  sweep.Item
	order int // of the item's file, or 0 if that is not known yet
	files map[string]*heldFile
}

// heldFile is a file that has been read and packed, with the options that it would take to get the same again.
type heldFile struct {
	content[*formats.Tensor] // without pack, which serves once
	reading                  files.ReadOptions
	packing                  files.PackOptions
	memoryLimit              int64
	tensor                   *formats.Tensor
	took                     time.Duration
}

// load returns a job's operands, and the time that loading them takes with none held.
func (h *heldFiles) load(ctx context.Context, j *job, work task) (engine.Tensors, time.Duration, error) {
	l := &reloader{supplier: fileSupplier(ctx, j.env()), memoryLimit: j.config.MemoryLimit, earlier: h.files, later: map[string]*heldFile{}}
	through, start := l.supplier, time.Now()
	through.read, h.files = l.reread, nil
	operands, err := through.load(ctx, j, work.Inputs, false)
	if work.More {
		h.files = l.later
	}
	return operands, time.Since(start) + l.spared, err
}

// reloader reads files through those that the run before has left.
type reloader struct {
	supplier[*formats.Tensor]
	memoryLimit    int64
	earlier, later map[string]*heldFile // by path
	spared         time.Duration
}

func (l *reloader) reread(path string, options files.ReadOptions) (content[*formats.Tensor], error) {
	held := l.earlier[path]
	delete(l.earlier, path)
	if held == nil || held.memoryLimit != l.memoryLimit || !reflect.DeepEqual(held.reading, withoutWarn(options)) {
		return l.readAndHold(path, options)
	}
	data := held.content
	data.pack = func(packing files.PackOptions) (*formats.Tensor, error) {
		if reflect.DeepEqual(held.packing, packing) {
			l.later[path], l.spared = held, l.spared+held.took
			return held.tensor, nil
		}
		held.tensor = nil // its memory is needed
		again, err := l.readAndHold(path, options)
		if err != nil {
			return nil, err
		}
		return again.pack(packing)
	}
	return data, nil
}

func (l *reloader) readAndHold(path string, options files.ReadOptions) (content[*formats.Tensor], error) {
	start := time.Now()
	data, err := l.read(path, options)
	held, pack := &heldFile{content: data, reading: withoutWarn(options), memoryLimit: l.memoryLimit, took: time.Since(start)}, data.pack
	held.pack = nil
	data.pack = func(packing files.PackOptions) (_ *formats.Tensor, err error) {
		start := time.Now()
		if held.tensor, err = pack(packing); err == nil {
			held.packing, held.took, l.later[path] = packing, held.took+time.Since(start), held
		}
		return held.tensor, err
	}
	return data, err
}

// withoutWarn makes options comparable, as functions are not.
func withoutWarn(options files.ReadOptions) files.ReadOptions {
	options.Warn = nil
	return options
}
