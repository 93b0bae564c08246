// Package command is the taco-go command: it reads flags, loads and stores files,
// and leaves the work to the library.
//
// Each subcommand has a table of flags, which both parses its arguments and lays out
// its help. Running a program and sweeping one share their settings, and make of them
// a job: a prepared program that can load operands, evaluate and store results, for
// any files. Mistakes that need no data are found before any is read.
//
// Under an MPI launcher the ranks share a job if they all have the same one. The files named
// *_ranks.go hold what differs then, and only the first rank speaks.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/taco-go/taco/internal/cluster/mpi"
	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// console is where a command reports.
type console struct {
	out, errs io.Writer
}

const warningPrefix = "taco-go: warning:"

func (c console) warn(message string) { fmt.Fprintln(c.errs, warningPrefix, inFlags(message)) }

// subcommands holds the jobs other than running a program, by name.
var subcommands = map[string]func(ctx context.Context, c console, args []string) error{
	"cache":   cacheCommand,
	"convert": convertCommand,
	"fetch":   fetchCommand,
	"info":    infoCommand,
	"sweep":   sweepCommand,
}

// misuse is an error in the command line itself.
type misuse struct{ error }

func (m misuse) Unwrap() error { return m.error }

func misusef(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

// Main runs the command, and returns its exit status: 0, 1 for a failure, or 2 for a misuse.
func Main() int {
	ctx, stop := untilSignal()
	defer stop()
	memory.ExitOnFault("taco-go:")
	parallel.Occupy(parallel.Cores())
	out := &standardOutput{file: os.Stdout}
	c := console{out, os.Stderr}
	if status := run(ctx, c); status != 0 {
		return status
	}
	return c.conclude(out.finish())
}

// run runs the command line, alone or as one of several ranks.
func run(ctx context.Context, c console) int {
	if launch, ok := mpi.Launched(); ok {
		return launched(ctx, c, launch, os.Args[1:])
	}
	return c.conclude(dispatch(ctx, c, os.Args[1:]))
}

// conclude reports an error, unless another rank does, and returns the exit status.
func (c console) conclude(err error) int {
	// The launcher's status is then that of the rank that knows what went wrong.
	if err == nil || errors.Is(err, ranks.ErrElsewhere) {
		return 0
	}
	if readerLeft(err) {
		return brokenPipeStatus
	}
	fmt.Fprintln(c.errs, "taco-go:", inFlags(memory.ExplainFault(err).Error()))
	if _, ok := errors.AsType[misuse](err); ok {
		return 2
	}
	return 1
}

func dispatch(ctx context.Context, c console, args []string) error {
	if len(args) > 0 && subcommands[args[0]] != nil {
		return subcommands[args[0]](ctx, c, args[1:])
	}
	return programCommand(ctx, c, args)
}
