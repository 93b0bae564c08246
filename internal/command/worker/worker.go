// Package worker does work in a copy of this process, which can be ended at any moment. Nothing
// else stops C code that never returns, or gets its threads and its memory back.
//
// A socket links the two, and carries gobs: requests one way, replies the other. The end of the
// requests cancels the worker's context, and it exits soon after whether or not it is heeded.
// So it does not outlive its supervisor, however that ends.
package worker

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// variable gives a worker the descriptor of its end of the socket.
const variable = "TACO_WORKER"

// grace is the time that cancelled work gets to remove its temporary files and end a C compiler.
const grace = 500 * time.Millisecond

// Process is a worker, as its supervisor sees it.
type Process[Request, Reply any] struct {
	// Replies is closed when the worker has gone.
	Replies <-chan Reply

	cmd      *exec.Cmd
	link     *os.File
	requests *gob.Encoder
	said     bytes.Buffer // its standard error, which only a crash writes to
}

// Start runs this program again with the arguments, and with more variables in its environment.
func Start[Request, Reply any](args, environment []string) (*Process[Request, Reply], error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The worker inherits its end under the number that it has here. ExtraFiles would
	// renumber it, perhaps over a descriptor that the user has named as an input.
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(ends[1])
	unix.CloseOnExec(ends[0])
	link, replies := os.NewFile(uintptr(ends[0]), "worker"), make(chan Reply)
	p := &Process[Request, Reply]{Replies: replies, link: link, requests: gob.NewEncoder(link)}
	p.cmd = &exec.Cmd{Path: program, Args: slices.Concat(os.Args[:1], args), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: &p.said,
		Env: slices.Concat(os.Environ(), environment, []string{fmt.Sprint(variable, "=", ends[1])}), WaitDelay: grace}
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(err, link.Close())
	}
	go func() { receive(link, replies); close(replies) }()
	return p, nil
}

// receive passes on messages until the other side sends no more.
func receive[T any](link *os.File, messages chan<- T) {
	for decoder := gob.NewDecoder(link); ; {
		var message T
		if decoder.Decode(&message) != nil {
			return
		}
		messages <- message
	}
}

// Send hands the worker a request.
func (p *Process[Request, Reply]) Send(request Request) error { return p.requests.Encode(request) }

// Stop ends the worker, and waits until it has gone. If it had crashed or been killed, the error says how.
func (p *Process[Request, Reply]) Stop() error {
	defer p.link.Close()
	_ = p.closeRequests() // it may have gone already
	defer time.AfterFunc(2*grace, func() { _ = p.cmd.Process.Kill() }).Stop()
	for range p.Replies { // they come too late
	}
	err := p.cmd.Wait()
	if cause, _, _ := strings.Cut(strings.TrimSpace(p.said.String()), "\n"); err != nil && cause != "" {
		return fmt.Errorf("%w: %s", err, cause)
	}
	return err
}

func (p *Process[Request, Reply]) closeRequests() error {
	return unix.Shutdown(int(p.link.Fd()), unix.SHUT_WR)
}

// Started reports whether this process is a worker.
func Started() bool { return os.Getenv(variable) != "" }

// Serve handles a worker's requests, one at a time, until there are no more. A request may get any
// number of replies, from any goroutine. The process must exit when Serve returns.
func Serve[Request, Reply any](handle func(ctx context.Context, request Request, reply func(Reply))) error {
	descriptor, err := strconv.Atoi(os.Getenv(variable))
	if err = errors.Join(err, os.Unsetenv(variable)); err != nil {
		return fmt.Errorf("%s is not for users to set: %w", variable, err)
	}
	unix.CloseOnExec(descriptor)
	// A terminal signals the whole group, but it is for the supervisor to act on that.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	link, requests, idle := os.NewFile(uintptr(descriptor), "supervisor"), make(chan Request), make(chan struct{})
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(idle)
		reply := sender[Reply](link)
		for request := range requests {
			handle(ctx, request, reply)
		}
	}()
	receive(link, requests)
	cancel()
	close(requests)
	select {
	case <-idle:
	case <-time.After(grace):
	}
	return nil
}

func sender[T any](link *os.File) func(T) {
	var turn sync.Mutex
	encoder := gob.NewEncoder(link)
	return func(message T) {
		turn.Lock()
		defer turn.Unlock()
		_ = encoder.Encode(message) // a supervisor that has gone ends the requests too
	}
}
