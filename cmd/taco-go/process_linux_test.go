package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// process is a command in a folder of its own, whose standard error is kept.
type process struct {
	*exec.Cmd
	t    *testing.T
	said bytes.Buffer
}

func newProcess(t *testing.T, folder string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(t.Context(), args[0], args[1:]...), t: t}
	p.Dir, p.Stderr = folder, &p.said
	p.Env = append(os.Environ(), "TMPDIR="+folder, "TACO_CACHE_DIR="+filepath.Join(t.TempDir(), "cache"))
	return p
}

func (p *process) check(err error) {
	if p.t.Helper(); err != nil {
		p.t.Fatal(err, p.said.String())
	}
}

// startOnPipe starts the process, and returns once it has opened the named pipe to read.
func (p *process) startOnPipe(name string) *os.File {
	path := filepath.Join(p.Dir, name)
	p.check(syscall.Mkfifo(path, 0o600))
	p.check(p.Start())
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	p.check(err)
	return pipe
}

// expect waits for a status, and for one line that holds the text or else for silence.
func (p *process) expect(status int, text string) {
	p.t.Helper()
	_ = p.Wait() // the status tells
	said := p.said.String()
	if p.ProcessState.ExitCode() != status || !strings.Contains(said, text) || strings.Count(said, "\n") != min(len(text), 1) {
		p.t.Errorf("%q: %v, with %.400q; want status %d, with %q", p.Args, p.ProcessState, said, status, text)
	}
}

func (p *process) expectNoTemporaries() {
	p.t.Helper()
	if left, _ := filepath.Glob(filepath.Join(p.Dir, ".taco-*")); left != nil {
		p.t.Errorf("%q left %q", p.Args, left)
	}
}

func TestFullOutputIsAFailure(t *testing.T) {
	for _, args := range [][]string{{"y(i) = x(i)"}, {"s = x(i)", "-g=x:d", "-interpret"}, {"-version"}, {"convert", "-help"}, {"cache", "info"}} {
		p := newProcess(t, t.TempDir(), append([]string{"taco-go"}, args...)...)
		full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
		p.check(err)
		p.Stdout = full
		p.check(p.Start())
		p.expect(1, "writing to standard output: no space left")
		full.Close()
	}
}

func TestClosedPipeLeavesNothing(t *testing.T) {
	p := newProcess(t, t.TempDir(), "taco-go", "convert", "-", "-.tns", "-modes=1")
	reader, writer, err := os.Pipe()
	p.check(err)
	defer writer.Close()
	reader.Close()
	p.Stdin, p.Stdout = strings.NewReader("1\n2\n"), writer
	p.check(p.Start())
	p.expect(141, "")
	p.expectNoTemporaries()
}

func TestHangupLeavesNothing(t *testing.T) {
	p := newProcess(t, t.TempDir(), "taco-go", "convert", "-grid=false", "in.csv", "out.tns")
	pipe := p.startOnPipe("in.csv")
	defer pipe.Close()
	p.check(p.Process.Signal(syscall.SIGHUP))
	p.check(p.Process.Signal(syscall.SIGHUP))
	for err := error(nil); err == nil; { // until the command stops reading
		_, err = io.WriteString(pipe, strings.Repeat("1,1\n", 1024))
	}
	p.expect(1, "hangup")
	p.expectNoTemporaries()
}

func TestHangupStaysIgnored(t *testing.T) {
	p := newProcess(t, t.TempDir(), "sh", "-c", "trap '' HUP; exec taco-go convert in.csv out.tns")
	pipe := p.startOnPipe("in.csv")
	p.check(p.Process.Signal(syscall.SIGHUP))
	fmt.Fprint(pipe, "i,value\n1,1\n2,1\n")
	pipe.Close()
	p.expect(0, "")
}

// The command maps x, and then waits for k while x is cut short.
func TestMappedFileShrinks(t *testing.T) {
	for name, args := range map[string][]string{
		"in C":             {"s = x(i) * k", "-nthreads=4"},
		"in Go":            {"s = x(i) * k", "-interpret"},
		"in a system call": {"s = extent(x,0) * k", "-interpret", "-o=x:x.npy"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			p := newProcess(t, folder, "taco-go", "s = x(i)", "-g=x:u", "-d=x:600000", "-interpret", "-o=x:x.bspnpy")
			p.check(p.Run())
			p = newProcess(t, folder, append([]string{"taco-go", "-i=x:x.bspnpy", "-i=k:k.tns"}, args...)...)
			pipe := p.startOnPipe("k.tns")
			p.check(os.Truncate(filepath.Join(folder, "x.bspnpy", "values.npy"), 1<<16))
			fmt.Fprintln(pipe, 2)
			pipe.Close()
			p.expect(1, "taco-go: x.bspnpy/values.npy shrank")
		})
	}
}
