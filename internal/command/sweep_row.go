package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/kernelcache"
)

// task is the data for one run of a trial.
type task struct {
	Item   sweep.Item
	Inputs map[string]string // files, by operand
	More   bool              // the next run is on the same item
}

// runner makes runs in this process.
type runner struct {
	console
	engines map[string]*engine.Engine // by their settings
	held    heldFiles
	// settled is the resident memory after garbage was last returned to the system.
	settled int64
}

func newRunner(c console) *runner { return &runner{console: c, engines: map[string]*engine.Engine{}} }

// engineFor lets the trials that configure an engine alike share one, and so its kernels.
func (r *runner) engineFor(s *settings) *engine.Engine {
	key := fmt.Sprint(s.config, s.dumped)
	if r.engines[key] == nil {
		r.engines[key] = s.newEngine(r.console)
	}
	return r.engines[key]
}

func (r *runner) stats() (sum kernelcache.Stats) {
	for _, eng := range r.engines {
		sum = addStats(sum, eng.Stats())
	}
	return sum
}

func (r *runner) close() {
	for _, eng := range r.engines {
		eng.Close()
	}
}

// blankRow returns the row of a run that has not started.
func (t *trial) blankRow(item sweep.Item) sweep.Row {
	return sweep.Row{Name: item.Name, Case: t.Case, Status: sweep.OK, Threads: t.config.Threads}
}

func failed(row sweep.Row, err error) sweep.Row {
	row.Status, row.Error = sweep.Failed, inFlags(err.Error())
	if _, ok := errors.AsType[mismatch](err); ok {
		row.Status = sweep.Wrong
	}
	return row
}

// row makes one run, and calls loaded once it has the operands. Whatever goes wrong is in the row.
func (r *runner) row(ctx context.Context, t *trial, work task, loaded func(*sweep.Input)) sweep.Row {
	row := t.blankRow(work.Item)
	r.turnTo(work.Item)
	if err := r.measure(ctx, t, work, &row, loaded); err != nil {
		row = failed(row, err)
	}
	row.Memory = memory.Resident()
	if !work.More {
		r.release()
	}
	r.settle(row.Memory)
	return row
}

func (r *runner) measure(ctx context.Context, t *trial, work task, row *sweep.Row, loaded func(*sweep.Input)) (err error) {
	defer func() {
		if fault := recover(); fault != nil { // a fault of ours in one run must not cost the others
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	j, err := r.jobFor(ctx, t, work)
	if err != nil {
		return err
	}
	operands, reading, err := r.held.load(ctx, j, work)
	if err != nil {
		return err
	}
	row.Input = t.describeInput(operands, reading)
	loaded(row.Input)
	if j, err = j.forOperands(operands); err != nil {
		return err
	}
	o, err := j.evaluate(ctx, operands)
	if err != nil {
		return err
	}
	if t.Operand == "" { // the setup may have made the program's operands
		row.Input = t.describeInput(operandsOf(j, operands), reading)
	}
	row.Result = describeResult(j, o)
	if err := storeFor(ctx, work.Item, inProcess{j, o.tensors}); err != nil {
		return err
	}
	return t.verify(ctx, j, work.Item, o.tensors)
}

// operandsOf returns the tensors that a job's timed program reads.
func operandsOf(j *job, tensors engine.Tensors) engine.Tensors {
	own := maps.Clone(tensors)
	maps.DeleteFunc(own, func(name string, _ *formats.Tensor) bool { return !hasOperand(treeOf(j.program), name) })
	return own
}

// describeInput takes the swept operand, or else the one with the most entries. It returns nil if there is none.
func (t *trial) describeInput(operands engine.Tensors, reading time.Duration) (input *sweep.Input) {
	for _, name := range keys(operands) {
		tensor := opaque.Open(operands[name])
		if name == t.Operand || t.Operand == "" && tensor != nil && (input == nil || tensor.Stored() > input.Entries) {
			input = &sweep.Input{Shape: tensor.Dims, Entries: tensor.Stored(), Read: reading}
		}
	}
	return input
}

func describeResult(j *job, o outcome) *sweep.Result {
	last, summary, times := opaque.Open(o.tensors[j.whole.Result().Name]), summarize(o), o.times
	if len(times) == 0 {
		times = []time.Duration{o.first}
	}
	result := &sweep.Result{Entries: last.Stored(), Checksum: sweep.Checksum(last), Timed: summary.runs, Compile: summary.compile,
		Median: summary.median, Min: milliseconds(slices.Min(times)), Max: milliseconds(slices.Max(times)), Stdev: summary.stdev}
	if last.Order() == 0 {
		result.Value = sweep.Number(last.At(nil))
	}
	return result
}

// storeFor writes an item's results, and makes their folders.
func storeFor(ctx context.Context, item sweep.Item, results inProcess) error {
	own := outputs{}
	for name, paths := range results.outputs {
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
func (r *runner) jobFor(ctx context.Context, t *trial, work task) (*job, error) {
	if len(t.jobs) == 1 { // the reader may adapt the file to it, as a column to a vector
		return t.jobs[0], nil
	}
	if r.held.order == 0 {
		header, err := files.Scan(ctx, t.jobs[0].env(), work.Inputs[t.Operand], files.ScanOptions{OnePass: true})
		if err != nil {
			return nil, err
		}
		defer header.Close()
		r.held.order = len(header.Dims)
	}
	return t.jobFor(work.Item.Path, r.held.order)
}

// turnTo drops what is held of another item.
func (r *runner) turnTo(item sweep.Item) {
	if r.held.item != item {
		r.release()
	}
	r.held.item, r.held.order = item, max(r.held.order, item.Order)
}

// release drops what is held. That was alive when memory last settled, and no longer is.
func (r *runner) release() {
	if len(r.held.files) > 0 {
		r.settled = 0
	}
	r.held = heldFiles{}
}

// settle returns a large run's memory to the system. The collector paces itself by
// what was last alive, so it would let the next run's pile up on top.
func (r *runner) settle(resident int64) {
	const slack = 64 << 20
	if resident > r.settled+slack {
		runtime.GC() // the programs' pooled workspaces outlive one collection
		debug.FreeOSMemory()
		r.settled = memory.Resident()
	}
}
