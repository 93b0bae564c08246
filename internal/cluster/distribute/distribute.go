// Package distribute runs a program on the ranks of a job, each of which holds a part
// of the data.
//
// It knows nothing of loops or kernels. It rewrites each checked statement into
// smaller ones, which the ordinary engine plans and runs on every rank:
//
//   - One index is chosen (choose.go), and cut into a range for each rank, with about
//     equal entries in each (balance.go).
//   - Each rank gets the slab of each operand that its range can reach (move.go). That
//     may be a slab with a margin, as for a stencil, or the whole operand.
//   - The statement is shifted so that the range starts at 0 (task.go). A rank thus
//     solves a complete problem of smaller extent, and fills need no special care.
//   - If the index is the result's, the ranks' results are slabs of it, and stay where
//     they are. If it is reduced over, the reduction alone is computed, the partial
//     results are combined by range with its own operator (combine.go), and the rest of
//     the statement is then treated as a statement of its own (evaluate.go).
//
// Every decision is made from figures that all ranks share, so that they make the same
// collective calls. Files are read and written in parts too (read.go and mapped.go,
// write.go and pieces.go).
package distribute

import (
	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/storage"
)

// Rank is one process's part in a job. Every rank must make the same calls.
type Rank struct {
	Group       *ranks.Group
	MemoryLimit int64 // for each step on this rank; 0 for the machine's
	Threads     int   // 0 for the machine's
	// Large is the size in bytes from which no rank should hold an operand whole.
	Large   int64
	Warn    func(string)
	Explain func(string) // told how each statement is partitioned; may be nil
}

// DefaultLarge suits Rank.Large: less is read sooner than it is exchanged.
const DefaultLarge = 1 << 20

func (r *Rank) env() storage.Env { return storage.NewEnv(r.MemoryLimit, r.Threads) }
