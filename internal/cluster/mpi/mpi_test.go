package mpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/cluster/ranks/rankstest"
)

// TestMain makes the test binary a rank when it is launched as one.
func TestMain(m *testing.M) {
	launch, ok := Launched()
	if !ok || !slices.Contains(os.Args, "rank") {
		os.Exit(m.Run())
	}
	world, err := launch.start()
	if err == nil {
		err = ranks.Run(context.Background(), world, exchangeThenFail)
		err = errors.Join(err, world.Leave(context.Background()))
	}
	fmt.Print(err.Error() + "\n")
}

func exchangeThenFail(ctx context.Context, g *ranks.Group) error {
	// The messages differ in their numbers of pieces, and one is empty. No two pieces are alike.
	message := func(from, to int) []byte {
		content := make([]byte, from*maxPiece+to*(maxPiece/2+1))
		_, _ = rand.NewChaCha8([32]byte{byte(from), byte(to)}).Read(content) // it never fails
		return content
	}
	parts := make([][]byte, g.Size)
	for to := range parts {
		parts[to] = message(g.Rank, to)
	}
	parts, err := g.Exchange(parts)
	for from, part := range parts {
		if !bytes.Equal(part, message(from, g.Rank)) {
			return fmt.Errorf("the message from %d to %d is wrong", from, g.Rank)
		}
	}
	if err := errors.Join(err, g.Barrier()); err != nil {
		return err
	}
	if g.Rank == 1 {
		return errors.New("failed as planned")
	}
	<-ctx.Done()
	return ctx.Err()
}

func TestMessagesGoInPiecesAndAFailureStopsAll(t *testing.T) {
	for _, launcher := range rankstest.Launchers {
		t.Run(launcher.Name, func(t *testing.T) {
			launcher.Require(t)
			output, err := launcher.Command(t, 3, os.Args[0], "rank").CombinedOutput()
			lines := slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(output)), "\n"))
			if want := []string{ranks.ErrElsewhere.Error(), ranks.ErrElsewhere.Error(), "failed as planned"}; err != nil || !slices.Equal(lines, want) {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
