// Package ranks lets the processes of one job act together: they exchange data, share
// their hosts, and fail as one.
//
// Every rank makes the same collective calls in the same order, and each call opens
// with a meeting of all ranks. A rank that fails simply returns its error, up to Run,
// which attends one more meeting to say so. The others learn of it at whichever call
// they have reached, and return too. So code that uses a Group handles errors as any
// Go code does, its deferred cleaning runs, and no rank is left waiting.
package ranks

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taco-go/taco/internal/storage"
)

// Transport carries bytes between ranks.
type Transport interface {
	Rank() int
	Size() int
	// Meet waits for all ranks. It cuts send into an equal part for each, and fills
	// receive with the parts that are meant for this one.
	Meet(ctx context.Context, send, receive []byte) error
	// Transfer moves messages of any length. Those between two ranks pair up in order.
	Transfer(ctx context.Context, send, receive []Message) error
	// Raise closes every rank's Alarm soon, without waiting for that.
	Raise() error
	Alarm() <-chan struct{}
}

// Message is bytes to send to a rank, or room for bytes from it.
type Message struct {
	Peer  int
	Bytes []byte
}

// ErrElsewhere stands for an error that another rank reports.
var ErrElsewhere = errors.New("another rank has failed")

// grace is how long a rank that has been interrupted still waits for the others,
// which may be dead.
const grace = 500 * time.Millisecond

// What a rank says of itself at a meeting.
const (
	working = iota
	alarmed
	failed
)

// Group is the ranks of a job, as one of them sees it. It serves one goroutine.
type Group struct {
	Rank, Size int
	transport  Transport
	waiting    context.Context
	ended      error // why there can be no more meetings
	reporter   int   // the first rank that has failed, once that is known
}

// Run runs work as one rank of a job. If work fails on any rank, its context is
// cancelled on the others; one rank then returns its error, and the rest ErrElsewhere.
func Run(ctx context.Context, transport Transport, work func(context.Context, *Group) error) error {
	waiting, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, func() { giveUp(context.Cause(ctx)) }) })()
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-transport.Alarm():
			cancel(ErrElsewhere)
		case <-running.Done():
		}
	}()
	g := &Group{Rank: transport.Rank(), Size: transport.Size(), transport: transport, waiting: waiting}
	err := work(running, g)
	if err != nil && errors.Is(context.Cause(running), ErrElsewhere) {
		err = ErrElsewhere
	}
	return g.finish(err)
}

// finish holds the last meeting, unless a failure has made another the last.
func (g *Group) finish(err error) error {
	state := int64(working)
	switch {
	case g.ended != nil:
		return g.ended
	case errors.Is(err, ErrElsewhere):
		state = alarmed
	case err != nil:
		state = failed
		if g.transport.Raise() != nil {
			return err
		}
	}
	_, ended := g.meet(state, make([]int64, g.Size))
	if state == failed && (g.reporter == g.Rank || !errors.Is(ended, ErrElsewhere)) {
		return err
	}
	return ended
}

func (g *Group) meet(state int64, numbers []int64) ([]int64, error) {
	if g.ended != nil {
		return nil, g.ended
	}
	send, receive := make([]int64, 0, 2*g.Size), make([]int64, 2*g.Size)
	for _, number := range numbers {
		send = append(send, state, number)
	}
	if g.ended = g.transport.Meet(g.waiting, storage.ArrayOf(send).Bytes, storage.ArrayOf(receive).Bytes); g.ended != nil {
		return nil, g.ended
	}
	theirs := make([]int64, g.Size)
	for rank := g.Size - 1; rank >= 0; rank-- {
		if theirs[rank] = receive[2*rank+1]; receive[2*rank] == failed {
			g.reporter, g.ended = rank, ErrElsewhere
		}
	}
	return theirs, g.ended
}

// Swap sends a number to each rank, and returns the one that each has sent here.
func (g *Group) Swap(numbers []int64) ([]int64, error) { return g.meet(working, numbers) }

// Count returns every rank's number.
func (g *Group) Count(number int64) ([]int64, error) {
	return g.Swap(slices.Repeat([]int64{number}, g.Size))
}

// Barrier returns once every rank has come this far without an error.
func (g *Group) Barrier() error {
	_, err := g.Count(0)
	return err
}

// Transfer moves messages whose lengths both ends know.
func (g *Group) Transfer(send, receive []Message) error {
	if err := g.Barrier(); err != nil {
		return err
	}
	return g.transfer(send, receive)
}

func (g *Group) transfer(send, receive []Message) error {
	g.ended = g.transport.Transfer(g.waiting, send, receive)
	return g.ended
}
