package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// This file holds the ways in which a run is cut short from outside: signals, and a
// standard output that takes no more.

// untilSignal returns a context that a signal ends, so that temporary files get removed.
func untilSignal() (context.Context, context.CancelFunc) {
	// While SIGPIPE is caught, writing to a closed pipe fails, and does not end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
		deferHangup()
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// A kernel that never ends cannot be cancelled, so a second signal ends the process.
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// deferHangup lets SIGHUP end the process only after time to clean up. A terminal that
// closes may send it twice, and leaves nobody to send another.
func deferHangup() {
	const grace = 10 * time.Second
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		<-hangups
		time.Sleep(grace)
		signal.Reset(syscall.SIGHUP)
		_ = syscall.Kill(os.Getpid(), syscall.SIGHUP) // a process may always signal itself
	}()
}

// standardOutput remembers its first failure, so that nothing that prints has to check.
type standardOutput struct {
	file    *os.File
	failure error
}

func (o *standardOutput) Write(text []byte) (n int, err error) {
	if o.failure == nil {
		n, o.failure = o.file.Write(text)
	}
	return n, o.failure
}

// Fd lets a caller ask whether the output is a terminal.
func (o *standardOutput) Fd() uintptr { return o.file.Fd() }

// finish returns an error if any output was lost. A network file system may tell of
// that only when a descriptor is closed.
func (o *standardOutput) finish() error {
	if o.failure != nil {
		return fmt.Errorf("writing to standard output: %w", errors.Unwrap(o.failure))
	}
	if duplicate, err := unix.Dup(int(o.Fd())); err == nil {
		if err := unix.Close(duplicate); err != nil {
			return fmt.Errorf("writing to standard output: %w", err)
		}
	}
	return nil
}

// brokenPipeStatus is what a shell shows for a process that SIGPIPE has ended.
const brokenPipeStatus = 128 + int(syscall.SIGPIPE)

// readerLeft reports whether an error comes of standard output's reader having had
// enough, as head has. That calls for no message.
func readerLeft(err error) bool {
	if !errors.Is(err, syscall.EPIPE) {
		return false
	}
	out := []unix.PollFd{{Fd: int32(syscall.Stdout), Events: unix.POLLOUT}}
	_, err = unix.Poll(out, 0)
	return err == nil && out[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
