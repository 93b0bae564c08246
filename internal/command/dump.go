package command

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// dumper serves -dump-after. A dump has a paragraph for each step or kernel, and leaves
// out those that are as the dump before had them, so that it shows what a pass has done.
type dumper struct {
	out   io.Writer
	after []string

	mutex    sync.Mutex
	previous []string
}

func (d *dumper) dump(after string, result fmt.Stringer) {
	if !slices.Contains(d.after, after) {
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	all := slices.DeleteFunc(strings.Split(strings.TrimSpace(result.String()), "\n\n"), func(text string) bool { return text == "" })
	changed := slices.DeleteFunc(slices.Clone(all), func(text string) bool { return slices.Contains(d.previous, text) })
	d.previous = all
	heading := "# after " + after
	switch {
	case len(all) == 0:
		heading += ": no kernels"
	case len(changed) == 0:
		heading += ": no change"
	case len(changed) < len(all):
		heading += fmt.Sprintf(": %d of %d changed", len(changed), len(all))
	}
	fmt.Fprintln(d.out, heading)
	for _, text := range changed {
		fmt.Fprintf(d.out, "%s\n\n", text)
	}
}
