package command

import (
	"context"
	"errors"
	"fmt"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/kernelcache"
)

const cacheUsage = `taco-go cache info|prune|clear

Shows or empties the kernels kept on disk, in TACO_CACHE_DIR or the user's cache folder.
prune removes those unused for 90 days, and the oldest beyond the bound; clear removes all.`

func cacheCommand(_ context.Context, c console, args []string) error {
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
	if len(args) != 1 || actions[args[0]] == nil {
		return misusef("expected taco-go cache info, prune or clear")
	}
	if err := store.Check(); err != nil {
		c.warn(err.Error())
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
