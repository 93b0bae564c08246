package command

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/files/convert"
)

// conversion is a convert command line.
type conversion struct {
	console
	inputs   []string
	settings string // the flags that all shards have in common
	output   string
	options  convert.Options
	shard    sweep.Shard
}

// run returns no result if another process writes the output.
func (c conversion) run(ctx context.Context) (*convert.Result, error) {
	cl := clusterOf(ctx)
	switch {
	case cl != nil && c.shard.Count > 0:
		return nil, misusef("the ranks share the parts already; use either -shard or mpiexec")
	case cl != nil:
		return c.runShared(ctx, cl)
	}
	parts, err := locateParts(ctx, c.console, c.inputs)
	if err != nil {
		return nil, err
	}
	if c.options.Memory = confine(c.options.Memory); c.shard.Count == 0 {
		return convert.Run(ctx, parts, c.output, c.options)
	}
	result, err := convert.RunShard(ctx, parts, c.output, c.shard, c.settings, c.options)
	if result == nil && err == nil {
		fmt.Fprintf(c.errs, "taco-go: this shard is done; the last of the %d to finish writes %s\n", c.shard.Count, c.output)
	}
	return result, err
}

// commonSettings spells the flags of a command line that has been parsed once, less those
// in which the shards of one conversion may differ.
func commonSettings(table []flag, args []string) string {
	var settings strings.Builder
	for _, g := range flagsGiven(table, args) {
		if !slices.Contains([]string{"shard", "memory", "nthreads"}, g.name) {
			fmt.Fprintf(&settings, "%s=%q", g.name, g.value)
		}
	}
	return settings.String()
}

// assignment is what the first rank tells the others.
type assignment struct {
	Parts   []convert.Part
	Scratch string
}

// runShared lets every rank read its share of the parts, and then the first one merge them.
func (c conversion) runShared(ctx context.Context, cl *cluster) (_ *convert.Result, err error) {
	var a assignment
	if cl.Rank == 0 {
		if a.Parts, err = locateParts(ctx, c.console, c.inputs); err != nil {
			return nil, err
		}
		if err := convert.CheckOutput(a.Parts, c.output); err != nil {
			return nil, err
		}
		if a.Scratch, err = c.options.MakeScratch(c.output); err != nil {
			return nil, err
		}
		defer os.RemoveAll(a.Scratch)
	}
	if a, err = ranks.FromFirst(cl.Group, a); err != nil {
		return nil, err
	}
	pieces := convert.Pieces(a.Scratch, cl.Size)
	if len(a.Parts) > 1 {
		err = c.gather(ctx, cl, a.Parts, pieces[cl.Rank])
	}
	if err != nil || cl.Rank > 0 {
		return nil, err
	}
	// The other ranks are idle from here on, and leave the host's memory to this one.
	if c.options.Memory = confine(c.options.Memory); len(a.Parts) > 1 {
		return convert.Merge(ctx, pieces, c.output, c.options)
	}
	c.warn("ranks share whole parts, and there is only one, so rank 0 converts it alone")
	return convert.Run(ctx, a.Parts, c.output, c.options)
}

func (c conversion) gather(ctx context.Context, cl *cluster, parts []convert.Part, piece string) error {
	if err := os.Mkdir(piece, 0o777); err != nil {
		return fmt.Errorf("%w; the output, or -scratch, must lie on a file system that all ranks share", err)
	}
	c.options.Memory = confine(cl.memoryShare(c.options.Memory))
	defer debug.SetMemoryLimit(math.MaxInt64)
	if err := convert.Gather(ctx, convert.Share(parts, sweep.Shard{Index: cl.Rank, Count: cl.Size}), piece, c.options); err != nil {
		return err
	}
	debug.FreeOSMemory()
	return cl.Barrier()
}
