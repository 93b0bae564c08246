// Package rankstest runs the ranks of a job for tests: as goroutines, or as
// processes under the MPIs that are installed.
package rankstest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/taco-go/taco/internal/cluster/ranks"
)

// Simulate runs work on so many ranks in this process, and returns each one's error.
func Simulate(ctx context.Context, size int, work func(context.Context, *ranks.Group) error) []error {
	n := &network{size: size, alarm: make(chan struct{})}
	for range size * size {
		n.wires = append(n.wires, make(chan []byte, backlog))
	}
	errs := make([]error, size)
	var running sync.WaitGroup
	for rank := range size {
		running.Go(func() { errs[rank] = ranks.Run(ctx, endpoint{n, rank}, work) })
	}
	running.Wait()
	return errs
}

// backlog exceeds the messages that one rank sends another between two meetings.
const backlog = 256

type network struct {
	size   int
	wires  []chan []byte // by sender, then receiver
	alarm  chan struct{}
	raised sync.Once
}

type endpoint struct {
	*network
	rank int
}

func (e endpoint) Rank() int              { return e.rank }
func (e endpoint) Size() int              { return e.size }
func (e endpoint) Alarm() <-chan struct{} { return e.alarm }

func (e endpoint) Raise() error {
	e.raised.Do(func() { close(e.alarm) })
	return nil
}

func (e endpoint) Meet(ctx context.Context, send, receive []byte) error {
	parts := func(all []byte) (messages []ranks.Message) {
		for part := range slices.Chunk(all, len(all)/e.size) {
			messages = append(messages, ranks.Message{Peer: len(messages), Bytes: part})
		}
		return messages
	}
	return e.Transfer(ctx, parts(send), parts(receive))
}

func (e endpoint) Transfer(ctx context.Context, send, receive []ranks.Message) error {
	for _, m := range send {
		if len(m.Bytes) > 0 {
			e.wires[e.rank*e.size+m.Peer] <- slices.Clone(m.Bytes)
		}
	}
	for _, m := range receive {
		if len(m.Bytes) == 0 {
			continue
		}
		select {
		case sent := <-e.wires[m.Peer*e.size+e.rank]:
			if copy(m.Bytes, sent); len(sent) != len(m.Bytes) {
				return fmt.Errorf("rank %d sent %d bytes where rank %d expected %d", m.Peer, len(sent), e.rank, len(m.Bytes))
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
