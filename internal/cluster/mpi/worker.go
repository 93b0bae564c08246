package mpi

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// MPI_Init cannot be cancelled, and ends the process when it fails. So the process that
// the launcher started stays out of MPI, and supervises a copy of itself, the worker.
//
// A socket links the two. While the worker starts MPI, the socket is its standard output and
// error. It then sends the byte ready, and takes up the job once it gets that byte back.

// workerVariable gives a worker the descriptor of its end of the socket.
const workerVariable = "TACO_MPI_WORKER"

const ready = 0

// IsWorker reports whether Delegate started this process.
func IsWorker() bool { return os.Getenv(workerVariable) != "" }

// supervise runs a worker, and returns its exit status.
func supervise(ctx context.Context, limit time.Duration) (int, error) {
	worker, link, err := startWorker()
	if err != nil {
		return 0, Alone("no process can be started for MPI: " + err.Error())
	}
	defer link.Close()
	if err := awaitReady(ctx, link, limit); err != nil {
		_ = worker.Process.Kill() // it may have ended already
		_ = worker.Wait()
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { _ = worker.Process.Signal(syscall.SIGTERM) })()
	_, _ = link.Write([]byte{ready}) // Wait tells if the worker has gone
	if err := worker.Wait(); worker.ProcessState == nil || !worker.ProcessState.Exited() {
		return 0, fmt.Errorf("this rank's process has ended: %w", err)
	}
	return worker.ProcessState.ExitCode(), nil
}

func startWorker() (*exec.Cmd, *os.File, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	// The worker inherits its end under the number that it has here. ExtraFiles would
	// renumber it, perhaps over the launcher's socket or a file of the user's.
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	defer unix.Close(ends[1])
	unix.CloseOnExec(ends[0])
	err = unix.SetNonblock(ends[0], true) // for deadlines
	link := os.NewFile(uintptr(ends[0]), "worker")
	worker := &exec.Cmd{Path: program, Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Env: append(os.Environ(), fmt.Sprint(workerVariable, "=", ends[1]))}
	if err == nil {
		err = worker.Start()
	}
	if err != nil {
		return nil, nil, errors.Join(err, link.Close())
	}
	return worker, link, nil
}

// awaitReady returns nil once the worker has started MPI.
func awaitReady(ctx context.Context, link *os.File, limit time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(waiting, func() { _ = link.SetReadDeadline(time.Now()) })()
	said, err := bufio.NewReader(link).ReadString(ready)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		_, _ = os.Stderr.WriteString(said[:len(said)-1]) // the library's own warnings
		return nil
	case said == "" && waiting.Err() != nil:
		return absent(limit)
	}
	return Alone(fmt.Sprintf("MPI does not start (%.400s)", cmp.Or(oneLine(said), "the library has crashed")))
}

// oneLine takes the layout out of a library's message.
func oneLine(text string) string {
	return strings.TrimSpace(regexp.MustCompile(`(\s|[-*=]{3,})+`).ReplaceAllString(text, " "))
}

// ErrReported stands for a worker's failure to start MPI, of which its supervisor has been told.
var ErrReported = errors.New("MPI does not start")

// Join loads MPI and initialises it, in a worker.
func (l Launch) Join() (*World, error) {
	descriptor := number(workerVariable)
	unix.CloseOnExec(descriptor)
	link := os.NewFile(uintptr(descriptor), "supervisor")
	proceed := follow(link)
	restore, err := divertOutput(descriptor)
	if err = cmp.Or(err, os.Unsetenv(workerVariable)); err != nil {
		return nil, err
	}
	world, err := l.start()
	restore()
	// A library that the user has named and that cannot be used is a mistake to correct.
	if _, mistake := errors.AsType[unusable](err); err != nil && (!mistake || l.chosen == "") {
		fmt.Fprintln(link, err)
		return nil, errors.Join(ErrReported, unix.Shutdown(descriptor, unix.SHUT_WR))
	}
	_, _ = link.Write([]byte{ready}) // follow sees to a supervisor that has gone
	<-proceed
	return world, err
}

// follow ties the worker's life to its supervisor's, and returns a channel that closes when it may proceed.
func follow(link *os.File) <-chan struct{} {
	// A signal may arrive twice, from the launcher and from the supervisor, so it is for
	// the supervisor to take a second one as the order to end at once.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	proceed := make(chan struct{})
	go func() {
		if _, err := link.Read(make([]byte, 1)); err == nil {
			close(proceed)
			_, _ = io.Copy(io.Discard, link)
		}
		_ = unix.Kill(os.Getpid(), unix.SIGKILL)
	}()
	return proceed
}

// divertOutput sends what C code prints to a descriptor, until restore is called.
func divertOutput(to int) (restore func(), err error) {
	saved := map[int]int{}
	for _, stream := range []int{unix.Stdout, unix.Stderr} {
		if saved[stream], err = unix.FcntlInt(uintptr(stream), unix.F_DUPFD_CLOEXEC, 0); err != nil {
			return nil, err
		}
		if err := unix.Dup2(to, stream); err != nil {
			return nil, err
		}
	}
	return func() {
		for stream, original := range saved {
			_ = unix.Dup2(original, stream) // both are open
			_ = unix.Close(original)
		}
	}, nil
}
