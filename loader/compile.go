package loader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// CompileError is a failure of the C compiler.
type CompileError struct {
	Command string
	Output  string
	Err     error // how it ended
}

func (e *CompileError) Error() string {
	ending := e.Err.Error()
	if exit, ok := errors.AsType[*exec.ExitError](e.Err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() && status.Signal() == syscall.SIGKILL {
			ending += ", perhaps for lack of memory"
		}
	}
	return strings.TrimSpace(fmt.Sprintf("the C compiler failed (%s): %s\n%s", ending, e.Command, e.Output))
}

func (e *CompileError) Unwrap() error { return e.Err }

// Compile builds source into a shared library, and returns the library's bytes.
func (c *Compiler) Compile(ctx context.Context, source string) ([]byte, error) {
	dir, err := makeScratch()
	if err != nil {
		return nil, fmt.Errorf("making a folder for the C compiler: %w", err)
	}
	defer os.RemoveAll(dir)
	library := filepath.Join(dir, "kernel.so")
	cmd := exec.CommandContext(ctx, c.command[0], slices.Concat(c.command[1:], []string{"-shared", "-o", library, "-x", "c", "-", "-lm"})...)
	var output firstBytes
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(source), &output, &output
	cmd.Env = append(os.Environ(), "TMPDIR="+dir) // so that a killed compiler leaves nothing behind
	// The work is done by the compiler's children, so cancelling ends its whole group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	if err = cmd.Run(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var image []byte
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a wrapper's server may hold the pipes open
		if image, err = os.ReadFile(library); err != nil || !isWhole(image) {
			err = errors.New("exit status 0, but no whole library")
		}
	}
	if err != nil {
		return nil, &CompileError{strings.Join(cmd.Args, " "), string(output), err}
	}
	return image, nil
}

// firstBytes keeps the start of what is written to it, where a compiler states the cause.
type firstBytes []byte

func (b *firstBytes) Write(text []byte) (int, error) {
	const most = 8 << 10
	*b = append(*b, text[:min(len(text), most-len(*b))]...)
	return len(text), nil
}
