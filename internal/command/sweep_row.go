package command

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// row runs the program on one item. Whatever goes wrong is in the row.
func (s *sweeper) row(ctx context.Context, item sweep.Item) sweep.Row {
	row := sweep.Row{Name: item.Name, Fingerprint: s.fingerprint}
	if err := s.measure(ctx, item, &row); err != nil {
		row.Error = inFlags(err.Error())
	}
	row.Memory = memory.Resident()
	s.settle(row.Memory)
	return row
}

func (s *sweeper) measure(ctx context.Context, item sweep.Item, row *sweep.Row) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // a fault of ours on one file must not cost the others
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	j, err := s.jobFor(ctx, item)
	if err != nil {
		return err
	}
	inputs := maps.Clone(s.inputs)
	for name, path := range inputs {
		inputs[name] = item.Expand(path)
	}
	if inputs[s.operand], err = locate(ctx, s.console, item.Path); err != nil { // a download is not reading
		return err
	}
	start := time.Now()
	operands, err := j.load(ctx, inputs, false)
	if err != nil {
		return err
	}
	swept := opaque.Open(operands[s.operand])
	row.Input = &sweep.Input{Shape: swept.Dims, Entries: swept.Stored(), Read: time.Since(start)}
	o, err := j.evaluate(ctx, operands)
	if err != nil {
		return err
	}
	result, run := opaque.Open(o.tensors[j.whole.Result().Name]), time.Duration(summarize(o).median*float64(time.Millisecond))
	row.Result = &sweep.Result{Entries: result.Stored(), Checksum: sweep.Checksum(result), Compile: o.compile, Run: run}
	return s.storeFor(ctx, item, inProcess{j, o.tensors})
}

// storeFor writes an item's results, and makes their folders.
func (s *sweeper) storeFor(ctx context.Context, item sweep.Item, results inProcess) error {
	own := outputs{}
	for name, paths := range s.outputs {
		for _, path := range paths {
			own[name] = append(own[name], item.Expand(path))
		}
	}
	for _, path := range own.paths() {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	return results.store(ctx, own, results)
}

// jobFor returns the program for an item's order.
func (s *sweeper) jobFor(ctx context.Context, item sweep.Item) (*job, error) {
	order := item.Order
	switch {
	case order > 0:
	case len(s.jobs) == 1: // the reader may adapt the file to it, as a column to a vector
		order = slices.Collect(maps.Keys(s.jobs))[0]
	default:
		header, err := files.Scan(ctx, storage.NewEnv(s.config.MemoryLimit, s.config.Threads), item.Path, files.ScanOptions{OnePass: true})
		if err != nil {
			return nil, err
		}
		defer header.Close()
		order = len(header.Dims)
	}
	if s.jobs[order] == nil {
		return nil, fmt.Errorf("%s has %d modes, and no program gives %s as many indices", item.Path, order, s.operand)
	}
	return s.jobs[order], nil
}

// settle returns a large file's memory to the system. The collector paces itself by
// what was last alive, so it would let the next file's pile up on top.
func (s *sweeper) settle(resident int64) {
	const slack = 64 << 20
	if resident > s.settled+slack {
		runtime.GC() // the programs' pooled workspaces outlive one collection
		debug.FreeOSMemory()
		s.settled = memory.Resident()
	}
}
