package worker

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"
)

// TestMain makes the test program its own worker, which does as each request says.
func TestMain(m *testing.M) {
	if !Started() {
		os.Exit(m.Run())
	}
	err := Serve(func(ctx context.Context, request string, reply func(string)) {
		reply("started on " + request)
		switch request {
		case "crash":
			panic("on purpose")
		case "stall":
			time.Sleep(time.Hour)
		case "wait":
			<-ctx.Done()
		}
	})
	if err != nil {
		os.Exit(1)
	}
}

func startOn(t *testing.T, requests ...string) *Process[string, string] {
	t.Helper()
	p, err := Start[string, string](nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, request := range requests {
		if err := p.Send(request); err != nil {
			t.Fatal(err)
		}
		if got := <-p.Replies; got != "started on "+request {
			t.Fatalf("%s gets the reply %q", request, got)
		}
	}
	return p
}

func TestStopEndsAnyWork(t *testing.T) {
	for _, last := range []string{"nothing", "wait", "stall"} {
		p := startOn(t, "first", last)
		if _ = p.Stop(); p.cmd.ProcessState == nil {
			t.Errorf("a worker that does %s lives on", last)
		}
	}
}

// A supervisor that is killed leaves only a closed socket.
func TestWorkerEndsWithItsSupervisor(t *testing.T) {
	p := startOn(t, "stall")
	if err := p.closeRequests(); err != nil {
		t.Fatal(err)
	}
	if err := p.cmd.Wait(); err != nil {
		t.Errorf("the worker ends with %v", err)
	}
}

func TestStopTellsOfACrash(t *testing.T) {
	p := startOn(t, "crash")
	if reply, alive := <-p.Replies; alive {
		t.Errorf("a crash replies %q", reply)
	}
	if err := p.Stop(); err == nil || !strings.HasSuffix(err.Error(), "panic: on purpose") {
		t.Errorf("got %v", err)
	}
}
