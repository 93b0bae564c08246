package command

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/convert"
	"github.com/taco-go/taco/internal/storage"
)

const convertUsage = `taco-go convert IN... OUT

Writes the entries of all inputs as one tensor, in the format that OUT's extension names.
An input is a file, a data set's name, or - for standard input. To turn a table into a tensor:

  taco-go convert day_*.tsv clicks.bspnpy -modes=user,ad,day -value=clicks`

func convertCommand(ctx context.Context, c console, args []string) error {
	var help bool
	var options convert.Options
	var shard sweep.Shard
	flags := append(convertFlags(&options), flag{"shard", "K/N", "read the Kth of N shares of the inputs; the last share to finish writes OUT", func(value string) (err error) {
		shard, err = sweep.ParseShard(value)
		return err
	}}, flag{"help", "", "show this help", setTrue(&help)})
	paths, err := parseFlags(flags, args)
	switch {
	case err != nil:
		return err
	case help:
		fmt.Fprint(c.out, usage(convertUsage, flags))
		return nil
	case len(paths) < 2:
		return misusef("expected taco-go convert IN... OUT")
	}
	inputs, output := paths[:len(paths)-1], paths[len(paths)-1]
	if err := files.CheckOutput(output); err != nil {
		return misuse{err}
	}
	var speaking sync.Mutex
	options.Warn = func(message string) {
		speaking.Lock()
		defer speaking.Unlock()
		c.warn(message)
	}
	result, err := conversion{c, inputs, commonSettings(flags, args), output, options, shard}.run(ctx)
	if result == nil || err != nil {
		return err
	}
	c.reportConversion(output, result)
	return nil
}

func locateParts(ctx context.Context, c console, inputs []string) ([]convert.Part, error) {
	paths, err := c.dataSets().Names(ctx, inputs)
	for n := 0; err == nil && n < len(paths); n++ {
		paths[n], err = locate(ctx, c, paths[n])
	}
	return convert.Parts(paths), err
}

// confine keeps the whole process within a limit, if there is one, and returns the part
// of it that data may take. The rest is for the program's own pages and for garbage.
func confine(limit int64) int64 {
	const program = 24 << 20
	if limit == 0 {
		return 0
	}
	heap := max(limit-program, limit/4)
	debug.SetMemoryLimit(max(heap, program/2))
	return max(1, heap/4*3)
}

// reportConversion tells what the output does not show.
func (c console) reportConversion(output string, r *convert.Result) {
	if r.Repeats > 0 || r.Labels != nil {
		fmt.Fprintf(c.errs, "taco-go: %s: shape %s, entries %d, repeats combined %d\n", output, storage.Shape(r.Dims), r.Entries, r.Repeats)
	}
	for _, labels := range r.Labels {
		fmt.Fprintf(c.errs, "taco-go: the labels of column %s are in %s\n", labels.Column, labels.Path)
	}
}
