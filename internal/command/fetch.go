package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	_ "github.com/taco-go/taco/frostt" // for the names of its data sets
	"github.com/taco-go/taco/internal/files/datasets"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
	_ "github.com/taco-go/taco/suitesparse" // for the names of its matrices
)

const fetchUsage = `taco-go fetch NAME...

Downloads data sets into TACO_DATA_DIR, unless they are there, and prints their paths.
A name such as suitesparse:HB/west0067 or frostt:nell-2 also serves wherever a file does.
A pattern selects many: 'suitesparse:*,group=HB,kind=structural,entries=1000..1e6'.`

func fetchCommand(ctx context.Context, c console, args []string) error {
	var help, list bool
	table := []flag{
		{"list", "", "describe the data sets, and download none", setTrue(&list)},
		{"help", "", "show this help", setTrue(&help)},
	}
	names, err := parseFlags(table, args)
	switch {
	case err != nil:
		return err
	case help:
		fmt.Fprint(c.out, usage(fetchUsage, table))
		return nil
	case len(names) == 0:
		return misusef("expected taco-go fetch NAME, such as suitesparse:HB/west0067 or frostt:nell-2")
	}
	for _, name := range names {
		if !datasets.IsName(name) {
			return misusef("%q is not a data set's name, such as suitesparse:HB/west0067 or frostt:nell-2", name)
		}
	}
	if list {
		return listDataSets(ctx, c, names)
	}
	return fetchDataSets(ctx, c, names)
}

// fetchDataSets goes on after a failure, so that one bad file does not cost a night's downloads.
func fetchDataSets(ctx context.Context, c console, patterns []string) error {
	names, err := c.dataSets().Names(ctx, patterns)
	failures := []error{err}
	for _, name := range names {
		path, err := locate(ctx, c, name)
		if err == nil {
			fmt.Fprintln(c.out, path)
		}
		if failures = append(failures, err); ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func listDataSets(ctx context.Context, c console, patterns []string) error {
	var all []datasets.Set
	for _, pattern := range patterns {
		sets, err := c.dataSets().Expand(ctx, pattern)
		if err != nil {
			return err
		}
		all = append(all, sets...)
	}
	out := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "name\tshape\tentries\tkind")
	for _, s := range all {
		fmt.Fprintf(out, "%s\t%s\t%d\t%s\n", s.Name, storage.Shape(s.Dims), s.Entries, s.Kind)
	}
	return out.Flush()
}

// locate returns the file that a path or a data set's name stands for.
func locate(ctx context.Context, c console, path string) (string, error) {
	return c.dataSets().Locate(ctx, path)
}

// dataSets returns the user's store, reporting on the console.
func (c console) dataSets() datasets.Store {
	return datasets.Store{Progress: c.downloadProgress(), Warn: c.warn}
}

// downloadProgress rewrites one line on a terminal. A log gets a line now and then.
func (c console) downloadProgress() func(file string, done, total int64) {
	interval, start, end := 30*time.Second, "", "\n"
	if terminalWidth(c.errs) > 0 {
		interval, start, end = statusInterval, eraseLine, ""
	}
	last := time.Now()
	return func(file string, done, total int64) {
		switch {
		case done == total:
			fmt.Fprintf(c.errs, "%staco-go: downloaded %s, %s\n", start, file, memory.Size(done))
		case time.Since(last) < interval:
			return
		case total < 0:
			fmt.Fprintf(c.errs, "%staco-go: downloading %s: %s%s", start, file, memory.Size(done), end)
		default:
			fmt.Fprintf(c.errs, "%staco-go: downloading %s: %s of %s%s", start, file, memory.Size(done), memory.Size(total), end)
		}
		last = time.Now()
	}
}

// terminalWidth returns the columns of the terminal that w is, or 0.
func terminalWidth(w io.Writer) int {
	file, ok := w.(descriptor)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}
