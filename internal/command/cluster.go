package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/taco-go/taco/internal/cluster/distribute"
	"github.com/taco-go/taco/internal/cluster/mpi"
	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/run/parallel"
)

// cluster is the ranks that an MPI launcher started with one command line.
type cluster struct {
	*ranks.Group
	neighbours int // the ranks on this host
}

type clusterKey struct{}

// clusterOf returns the ranks that share a command, or nil if this process has it alone.
func clusterOf(ctx context.Context) *cluster {
	cl, _ := ctx.Value(clusterKey{}).(*cluster)
	return cl
}

// sharedSubcommands lists those that divide their work. The first rank runs the others.
var sharedSubcommands = []string{"convert", "sweep"}

// launched runs a command in a process that has a launcher's variables, and returns its
// exit status. The ranks share a job only if all of them have come to do that job.
func launched(ctx context.Context, c console, launch mpi.Launch, args []string) int {
	if mpi.IsWorker() {
		return asWorker(ctx, c, launch, args)
	}
	if r := survey(args); !r.onlyPrints() {
		status, err := launch.Delegate(ctx, r.describe())
		reason, alone := errors.AsType[mpi.Alone](err)
		if !alone {
			return cmp.Or(status, c.conclude(err))
		}
		c.warnAlone(launch, reason)
	}
	return c.conclude(dispatch(ctx, c, args))
}

// warnAlone says why a job is not shared. What all ranks know, only the first one says.
func (c console) warnAlone(launch mpi.Launch, reason mpi.Alone) {
	who := "this process runs its command alone"
	if reason == mpi.ErrDifferent || reason == errDifferentInputs {
		if who = "each runs its own command alone"; !launch.IsFirst() {
			return
		}
	}
	c.warn(fmt.Sprintf("%v, so %s; %s=none does that at once", reason, who, mpi.LibraryVariable))
}

// asWorker joins MPI, and runs the command as one of the ranks if they all have the same job.
func asWorker(ctx context.Context, c console, launch mpi.Launch, args []string) int {
	world, err := launch.Join()
	if errors.Is(err, mpi.ErrReported) {
		return 1
	} else if err != nil {
		return c.conclude(unlessFirstReports(ctx, launch, err))
	}
	var difference mpi.Alone
	several := world.Size() > 1
	status := c.conclude(ranks.Run(ctx, world, func(ctx context.Context, g *ranks.Group) (err error) {
		if difference, err = survey(args).compare(ctx, g, launch); err != nil || difference != "" || !several {
			return err
		}
		return asRank(ctx, c, g, args)
	}))
	status = cmp.Or(status, c.conclude(world.Leave(context.WithoutCancel(ctx))))
	if status != 0 || several && difference == "" {
		return status
	}
	if several {
		c.warnAlone(launch, difference)
	}
	return c.conclude(dispatch(ctx, c, args))
}

// unlessFirstReports holds back an error that the ranks have no way to agree on. It is
// likely the first rank's too, whose failure makes the launcher end the others.
func unlessFirstReports(ctx context.Context, launch mpi.Launch, err error) error {
	const patience = 3 * time.Second
	if launch.IsFirst() {
		return err
	}
	select {
	case <-ctx.Done():
		return ranks.ErrElsewhere
	case <-time.After(patience):
		return err
	}
}

// asRank lets only the first rank speak. It passes on those of the others' warnings that are news.
func asRank(ctx context.Context, c console, g *ranks.Group, args []string) error {
	share, err := g.ShareHost()
	if err != nil {
		return err
	}
	var said bytes.Buffer
	own := console{io.Discard, &said}
	if g.Rank == 0 {
		own = console{c.out, io.MultiWriter(c.errs, &said)}
	}
	if len(args) == 0 || subcommands[args[0]] == nil || slices.Contains(sharedSubcommands, args[0]) {
		parallel.Occupy(share.Threads)
		err = dispatch(context.WithValue(ctx, clusterKey{}, &cluster{g, share.Ranks}), own, args)
	} else if g.Rank == 0 {
		err = dispatch(ctx, c, args)
	}
	if err != nil {
		return err
	}
	all, err := ranks.Gather(g, said.String())
	heard := map[string]bool{}
	for rank, text := range all {
		for line := range strings.Lines(text) {
			if g.Rank == 0 && rank > 0 && !heard[line] && strings.HasPrefix(line, warningPrefix) {
				fmt.Fprint(c.errs, line)
			}
			heard[line] = true
		}
	}
	return err
}

// memoryShare returns this process's part of a host's memory limit, of which 0 is the default.
func (cl *cluster) memoryShare(limit int64) int64 {
	if cl == nil {
		return limit
	}
	return max(cmp.Or(limit, memory.Available())/int64(cl.neighbours), 1)
}

// shareHost fits the settings to a rank's part of its host.
func (s *settings) shareHost(cl *cluster) {
	if s.config.MemoryLimit = cl.memoryShare(s.config.MemoryLimit); cl != nil && s.config.Threads > 0 {
		parallel.Occupy(s.config.Threads)
	}
}

// rank returns this process's part in a distributed computation.
func (cl *cluster) rank(c console, memoryLimit int64, threads int) *distribute.Rank {
	return &distribute.Rank{Group: cl.Group, MemoryLimit: memoryLimit, Threads: threads, Large: distribute.DefaultLarge, Warn: c.warn}
}

// locate lets the first rank download a data set, so that the others find it there.
func (cl *cluster) locate(ctx context.Context, c console, name string) (string, error) {
	if cl.Rank == 0 {
		if _, err := locate(ctx, c, name); err != nil {
			return "", err
		}
	}
	if err := cl.Barrier(); err != nil {
		return "", err
	}
	return locate(ctx, c, name)
}
