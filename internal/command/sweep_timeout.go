package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/taco-go/taco/internal/cluster/mpi"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/command/worker"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/kernelcache"
)

// A kernel cannot always be cancelled, and one that ran on would take a core and memory
// from every later run. So runs with a time limit are made in a worker process. It serves
// one after another, and is replaced when one overruns or crashes.

// runRequest asks a worker for one run.
type runRequest struct {
	Spec  trialSpec
	Task  task
	Cores int // that the worker may keep busy
}

// runReply is news of a run. The last has its row.
type runReply struct {
	Out, Errs []byte       // text for the console
	Stage     string       // what the run starts on now, with the whole time limit before it
	Input     *sweep.Input // comes with a stage, once it is known
	Row       *sweep.Row
	Stats     kernelcache.Stats // comes with the row, and covers all of the worker's runs
}

// supervisor makes runs in a worker.
type supervisor struct {
	console
	worker           *worker.Process[runRequest, runReply] // nil until one is needed
	current, earlier kernelcache.Stats                     // of this worker, and of all before it
}

// row returns an error only if no worker can be started, or the context ends.
func (s *supervisor) row(ctx context.Context, t *trial, work task) (_ sweep.Row, err error) {
	if s.worker == nil {
		if s.worker, err = worker.Start[runRequest, runReply]([]string{"sweep"}, []string{mpi.LibraryVariable + "=none"}); err != nil {
			return sweep.Row{}, fmt.Errorf("-timeout needs a second process: %w", err)
		}
	}
	_ = s.worker.Send(runRequest{t.trialSpec, work, parallel.Cores()}) // if it has gone, its replies end
	row, stage := t.blankRow(work.Item), ""
	var expired <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return row, context.Cause(ctx)
		case <-expired:
			_ = s.dismiss() // however it ends, the row is the same
			row.Status, row.Error = sweep.TimedOut, fmt.Sprintf("%s took longer than %v", stage, t.timeout)
			return row, nil
		case reply, alive := <-s.worker.Replies:
			switch {
			case !alive:
				return failed(row, fmt.Errorf("the process that made this run has ended: %w", cmp.Or(s.dismiss(), io.ErrUnexpectedEOF))), nil
			case reply.Row != nil:
				s.current = reply.Stats
				return *reply.Row, nil
			case reply.Stage != "":
				row.Input, stage, expired = reply.Input, reply.Stage, time.After(t.timeout)
			case reply.Out != nil:
				_, _ = s.out.Write(reply.Out) // the console keeps its own failures
			default:
				_, _ = s.errs.Write(reply.Errs)
			}
		}
	}
}

// dismiss ends the worker, if there is one. If it had crashed, the error says how.
func (s *supervisor) dismiss() error {
	if s.worker == nil {
		return nil
	}
	err := s.worker.Stop()
	s.current.Loaded = 0
	s.worker, s.current, s.earlier = nil, kernelcache.Stats{}, s.stats()
	return err
}

func (s *supervisor) stats() kernelcache.Stats { return addStats(s.earlier, s.current) }

// serveRuns is all that a worker does.
func serveRuns() error {
	var r *runner
	trials := map[string]*trial{} // by fingerprint
	return worker.Serve(func(ctx context.Context, request runRequest, reply func(runReply)) {
		if r == nil {
			parallel.Occupy(request.Cores)
			r = newRunner(console{relay(func(text []byte) { reply(runReply{Out: text}) }), relay(func(text []byte) { reply(runReply{Errs: text}) })})
		}
		var err error
		key := request.Spec.Case.Fingerprint
		if trials[key] == nil {
			trials[key], err = r.prepare(request.Spec)
		}
		if err != nil { // the supervisor has prepared the same, so this is a fault of ours
			reply(runReply{Row: new(failed(sweep.Row{Name: request.Task.Item.Name, Case: request.Spec.Case}, err)), Stats: r.stats()})
			return
		}
		reply(runReply{Stage: "reading"})
		row := r.row(ctx, trials[key], request.Task, func(input *sweep.Input) { reply(runReply{Stage: "the run", Input: input}) })
		reply(runReply{Row: &row, Stats: r.stats()})
	})
}

// relay is a writer that passes its text on.
type relay func(text []byte)

func (send relay) Write(text []byte) (int, error) {
	send(text)
	return len(text), nil
}
