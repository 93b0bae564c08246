package mpi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"time"
)

// The answers in a roll call, which a host's first rank gives.
const (
	allAlike byte = iota
	someDiffer
	someAbsent
)

// callRoll finds out without MPI whether all of this host's ranks have come, and with one
// command. Once a rank has begun to start MPI, it cannot back out cleanly: the
// launcher fails the job, or ends it, as soon as another rank exits without having done so.
func (l Launch) callRoll(ctx context.Context, command string, limit time.Duration) error {
	identity, neighbours := l.identity(), number(l.launcher.host.size)
	if neighbours < 2 || identity == "" || runtime.GOOS != "linux" {
		return nil
	}
	// The address is abstract: it needs no folder that the ranks share, and leaves nothing behind.
	address := fmt.Sprintf("@taco-go-%.16x", sha256.Sum256(fmt.Append(nil, identity, os.Getuid())))
	if neighbours != l.size {
		command = "" // ranks on other hosts would not learn of a difference, and would wait in MPI
	}
	digest := sha256.Sum256([]byte(command))
	var answer byte
	if number(l.launcher.host.rank) == 0 {
		answer = takeRoll(ctx, address, digest, neighbours-1, limit)
	} else {
		answer = answerRoll(ctx, address, digest, limit)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case answer == someDiffer:
		return ErrDifferent
	case answer == someAbsent:
		return absent(limit)
	}
	return nil
}

// takeRoll hears the other ranks' digests, and gives them all the answer that it returns.
func takeRoll(ctx context.Context, address string, digest [sha256.Size]byte, others int, limit time.Duration) (answer byte) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", address)
	if err != nil {
		return someAbsent
	}
	defer listener.Close()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var present []net.Conn
	defer func() {
		for _, rank := range present {
			_, _ = rank.Write([]byte{answer}) // a rank that has gone needs none
			_ = rank.Close()
		}
	}()
	for range others {
		rank, err := listener.Accept()
		if err != nil {
			return someAbsent
		}
		present = append(present, rank)
		var theirs [sha256.Size]byte
		if !readBefore(ctx, rank, theirs[:]) {
			return someAbsent
		}
		if theirs != digest {
			answer = someDiffer
		}
	}
	return answer
}

// answerRoll gives the first rank a digest, and returns its answer.
func answerRoll(ctx context.Context, address string, digest [sha256.Size]byte, limit time.Duration) byte {
	const retry = 10 * time.Millisecond
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < limit; time.Sleep(retry) {
		if first, err := new(net.Dialer).DialContext(ctx, "unix", address); err == nil {
			return ask(ctx, first, digest, limit)
		}
	}
	return someAbsent
}

func ask(ctx context.Context, first net.Conn, digest [sha256.Size]byte, limit time.Duration) byte {
	defer first.Close()
	// The first rank's time runs out before this one's, so that it decides for all.
	ctx, cancel := context.WithTimeout(ctx, limit+time.Second)
	defer cancel()
	var answer [1]byte
	if _, err := first.Write(digest[:]); err != nil || !readBefore(ctx, first, answer[:]) {
		return someAbsent
	}
	return answer[0]
}

// readBefore reports whether it could fill the buffer before the context ended.
func readBefore(ctx context.Context, from net.Conn, buffer []byte) bool {
	defer context.AfterFunc(ctx, func() { _ = from.SetReadDeadline(time.Now()) })()
	_, err := io.ReadFull(from, buffer)
	return err == nil
}
