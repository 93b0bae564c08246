package command

import (
	"context"
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/kernelcache"
)

const cacheUsage = `taco-go cache info|prune|clear
taco-go cache export FILE

Shows or empties the kernels kept on disk, in TACO_CACHE_DIR or the user's cache folder.
prune removes those unused for 90 days, and the oldest beyond the bound; clear removes all.
export writes them as one bundle, which TACO_KERNELS=FILE loads where there is no C compiler.
For a bundle that other processors can run, set TACO_CPU, as to x86-64-v2,x86-64-v3, while
running the programs and while exporting.`

func cacheCommand(ctx context.Context, c console, args []string) error {
	var help bool
	table := []flag{{"help", "", "show this help", setTrue(&help)}}
	args, err := parseFlags(table, args)
	if err != nil {
		return err
	}
	if help {
		fmt.Fprint(c.out, usage(cacheUsage, table))
		return nil
	}
	store := engine.Config{}.Store()
	if store == nil {
		return errors.New("there is no cache folder; set TACO_CACHE_DIR")
	}
	actions := map[string]func() (kernelcache.Usage, error){"info": store.Usage, "prune": store.Prune, "clear": store.Clear}
	exports := len(args) == 2 && args[0] == "export"
	if !exports && (len(args) != 1 || actions[args[0]] == nil) {
		return misusef("expected taco-go cache info, prune, clear or export FILE")
	}
	if err := store.Check(); err != nil {
		c.warn(err.Error())
	}
	if exports {
		return exportKernels(ctx, c, args[1])
	}
	used, err := actions[args[0]]()
	if err != nil {
		return err
	}
	verb := "removed"
	if args[0] == "info" {
		verb = "holds"
	}
	fmt.Fprintf(c.out, "%s: %s %d kernels, %s\n", store.Dir(), verb, used.Entries, memory.Size(used.Bytes))
	return nil
}

func exportKernels(ctx context.Context, c console, path string) error {
	kernels, err := engine.Config{}.StoredKernels()
	if err != nil {
		return err
	}
	file, err := files.Create(ctx, path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := engine.WriteBundle(file, kernels); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	if !files.IsStream(path) {
		fmt.Fprintf(c.out, "%s: kernels: %s\n", path, bundle.Describe(kernels))
	}
	return nil
}
