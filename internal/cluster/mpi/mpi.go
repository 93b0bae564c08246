// Package mpi binds the little of MPI that package ranks needs. It loads Open MPI or
// MPICH at run time, without cgo, and only in a process that a launcher started.
//
// A launcher's variables do not prove that other ranks are coming, or that MPI will start.
// So a process calls Delegate, which counts the ranks where it can and leaves MPI to a
// worker process; the worker calls Join. If anything fails, the first process is unharmed.
//
// One goroutine, locked to its thread, makes every call. None of the calls blocks:
// MPI's own waits spin, which would starve the ranks that still have work wherever
// there are fewer cores than ranks.
//
// Data passes through two buffers that live as long as the process. On a network with
// remote memory access, MPI remembers the physical pages behind each large buffer, and
// watches libc to learn when they are given up. Go gives up pages without libc, so MPI
// would read and write the old pages of any address that Go had used twice.
package mpi

import (
	"context"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/taco-go/taco/internal/cluster/ranks"
)

// The tags of messages.
const (
	dataTag = iota
	alarmTag
)

const (
	threadFunneled = 1       // MPI_THREAD_FUNNELED in both families
	maxPiece       = 1 << 20 // bytes in one of MPI's messages; few enough to stay in the cache
	alarmInterval  = 50 * time.Millisecond
	busyPeriod     = 100 * time.Microsecond // of a wait for other ranks, before it starts to sleep
	longestSleep   = time.Millisecond
)

// World is the processes that were launched together. It is a ranks.Transport.
type World struct {
	lib           *library
	rank, size    int
	outbox, inbox []byte // each has room for one piece
	calls         chan func()
	alarm         chan struct{}
	heard         bool // alarm is closed
	raised        bool // this rank has sent an alarm
	alarms        []*request
	// abandoned keeps the buffers of unfinished requests alive, since MPI may still use them.
	abandoned []*request
}

// request is an operation under way. Its handle has room for either family's.
type request struct {
	handle  uint64
	done    int32
	buffers [2][]byte
}

// start loads MPI and initialises it. A process can do that once.
func (l Launch) start() (*World, error) {
	w := &World{outbox: make([]byte, maxPiece), inbox: make([]byte, maxPiece), calls: make(chan func()), alarm: make(chan struct{})}
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := w.initialise(l)
		if started <- err; err == nil {
			w.serve()
		}
	}()
	return w, <-started
}

func (w *World) initialise(l Launch) (err error) {
	if w.lib, err = l.load(); err != nil {
		return err
	}
	var provided, rank, size int32
	if err := w.lib.call("MPI_Init_thread", 0, 0, threadFunneled, uintptr(unsafe.Pointer(&provided))); err != nil {
		return err
	}
	for _, err := range []error{
		w.lib.call("MPI_Comm_set_errhandler", w.lib.world, w.lib.errorsReturn),
		w.lib.call("MPI_Comm_rank", w.lib.world, uintptr(unsafe.Pointer(&rank))),
		w.lib.call("MPI_Comm_size", w.lib.world, uintptr(unsafe.Pointer(&size))),
	} {
		if err != nil {
			return err
		}
	}
	w.rank, w.size = int(rank), int(size)
	return l.checkPlace(w.rank, w.size)
}

// serve makes the calls that it is handed, and listens for an alarm between them.
func (w *World) serve() {
	ticker := time.NewTicker(alarmInterval)
	defer ticker.Stop()
	for w.lib != nil {
		select {
		case call := <-w.calls:
			call()
		case <-ticker.C:
			w.listen()
		}
	}
}

func (w *World) listen() {
	var found int32
	err := w.lib.call("MPI_Iprobe", uintptr(w.lib.anySource), alarmTag, w.lib.world, uintptr(unsafe.Pointer(&found)), w.lib.noStatus)
	if err == nil && found != 0 && !w.heard {
		w.heard = true
		close(w.alarm)
	}
}

// do runs call on MPI's thread.
func (w *World) do(call func() error) error {
	result := make(chan error)
	w.calls <- func() { result <- call() }
	return <-result
}

// Rank returns this process's number.
func (w *World) Rank() int { return w.rank }

// Size returns the number of processes.
func (w *World) Size() int { return w.size }

// Meet is as for ranks.Transport.
func (w *World) Meet(ctx context.Context, send, receive []byte) error {
	return w.do(func() error { return w.meet(ctx, send, receive) })
}

func (w *World) meet(ctx context.Context, send, receive []byte) error {
	r, each := &request{buffers: [2][]byte{send, receive}}, uintptr(len(send)/w.size)
	err := w.lib.call("MPI_Ialltoall", uintptr(unsafe.Pointer(&send[0])), each, w.lib.byteType,
		uintptr(unsafe.Pointer(&receive[0])), each, w.lib.byteType, w.lib.world, uintptr(unsafe.Pointer(&r.handle)))
	if err != nil {
		return err
	}
	return w.wait(ctx, []*request{r}, true)
}

// Transfer is as for ranks.Transport. In round d, each rank sends to the one d places
// after it and receives from the one d places before, so none waits for a later round.
func (w *World) Transfer(ctx context.Context, send, receive []ranks.Message) error {
	outgoing, incoming := w.piecesByPeer(send), w.piecesByPeer(receive)
	return w.do(func() error {
		for distance := range w.size {
			to, from := (w.rank+distance)%w.size, (w.rank-distance+w.size)%w.size
			for n := range max(len(outgoing[to]), len(incoming[from])) {
				if err := w.swap(ctx, nth(outgoing[to], n), to, nth(incoming[from], n), from); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// piecesByPeer cuts messages to fit the buffers. Both ends cut a message alike.
func (w *World) piecesByPeer(messages []ranks.Message) [][][]byte {
	pieces := make([][][]byte, w.size)
	for _, m := range messages {
		pieces[m.Peer] = slices.AppendSeq(pieces[m.Peer], slices.Chunk(m.Bytes, maxPiece))
	}
	return pieces
}

func nth(pieces [][]byte, n int) []byte {
	if n < len(pieces) {
		return pieces[n]
	}
	return nil
}

// swap sends one piece and receives another. Either may be nil.
func (w *World) swap(ctx context.Context, out []byte, to int, in []byte, from int) error {
	var requests []*request
	if in != nil {
		r, err := w.post("MPI_Irecv", w.inbox[:len(in)], from, dataTag)
		if err != nil {
			return w.abandon(err, r)
		}
		requests = append(requests, r)
	}
	if out != nil {
		r, err := w.post("MPI_Isend", w.outbox[:copy(w.outbox, out)], to, dataTag)
		if requests = append(requests, r); err != nil {
			return w.abandon(err, requests...)
		}
	}
	if err := w.wait(ctx, requests, false); err != nil {
		return err
	}
	copy(in, w.inbox)
	return nil
}

// abandon gives up on requests, and returns the reason.
func (w *World) abandon(reason error, requests ...*request) error {
	w.abandoned = append(w.abandoned, requests...)
	return reason
}

// post starts to send or to receive.
func (w *World) post(function string, buffer []byte, peer, tag int) (*request, error) {
	r := &request{buffers: [2][]byte{buffer}}
	return r, w.lib.call(function, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), w.lib.byteType,
		uintptr(peer), uintptr(tag), w.lib.world, uintptr(unsafe.Pointer(&r.handle)))
}

// wait polls until the requests are done. Data moves only while both ends poll, so
// just a wait for ranks that may be busy elsewhere sleeps.
func (w *World) wait(ctx context.Context, requests []*request, sleeps bool) error {
	for start := time.Now(); len(requests) > 0; {
		r := requests[0]
		err := w.lib.call("MPI_Test", uintptr(unsafe.Pointer(&r.handle)), uintptr(unsafe.Pointer(&r.done)), w.lib.noStatus)
		switch waited := time.Since(start); {
		case err != nil:
		case r.done != 0:
			requests = requests[1:]
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case sleeps && waited > busyPeriod:
			time.Sleep(min(waited/16, longestSleep))
		default:
			err = w.lib.call("sched_yield")
		}
		if err != nil {
			return w.abandon(err, requests...)
		}
	}
	return nil
}

// Raise is as for ranks.Transport.
func (w *World) Raise() error {
	return w.do(func() error {
		w.raised = true
		for peer := range w.size {
			r, err := w.post("MPI_Isend", make([]byte, 1), peer, alarmTag)
			if err != nil {
				return err
			}
			w.alarms = append(w.alarms, r)
		}
		return nil
	})
}

// Alarm is as for ranks.Transport.
func (w *World) Alarm() <-chan struct{} { return w.alarm }

// Leave finalises MPI, together with every other rank. A world with unfinished
// requests cannot be finalised: its launcher ends the ranks once one has exited.
func (w *World) Leave(ctx context.Context) error {
	return w.do(func() error {
		defer func() { w.lib = nil }()
		if len(w.abandoned) > 0 {
			return nil
		}
		if err := w.drainAlarms(ctx); err != nil {
			return err
		}
		return w.lib.call("MPI_Finalize")
	})
}

// drainAlarms receives the alarms, since MPI allows no message to be left over.
func (w *World) drainAlarms(ctx context.Context) error {
	mine, theirs := make([]byte, w.size), make([]byte, w.size)
	if w.raised {
		mine = slices.Repeat([]byte{1}, w.size)
	}
	if err := w.meet(ctx, mine, theirs); err != nil {
		return err
	}
	for peer, raised := range theirs {
		if raised == 0 {
			continue
		}
		r, err := w.post("MPI_Irecv", make([]byte, 1), peer, alarmTag)
		if err != nil {
			return err
		}
		w.alarms = append(w.alarms, r)
	}
	return w.wait(ctx, w.alarms, false)
}
