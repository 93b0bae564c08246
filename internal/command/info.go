package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"path/filepath"
	"strings"

	"github.com/taco-go/taco/internal/command/describe"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/storage"
)

const infoUsage = `taco-go info FILE

Describes the tensor in a file or a data set, and plots where its entries lie.
A mode's fibers run along it: those of a matrix's mode 1 are its rows.`

// The longer side of a plot, in characters and in pixels.
const plotColumns, plotPixels = 40, 1024

func infoCommand(ctx context.Context, c console, args []string) error {
	var help bool
	var picture string
	var axes []int64
	table := []flag{
		{"spy", "FILE.png", "save the plot as a picture, instead of printing it", setString(&picture)},
		{"axes", "M,N", "the modes to plot, down and across; 0,1 by default", setParsed(&axes, parseAxes)},
		{"help", "", "show this help", setTrue(&help)},
	}
	paths, err := parseFlags(table, args)
	c.warnOfDroppedPaths(flagsGiven(table, args))
	switch {
	case err != nil:
		return err
	case help:
		fmt.Fprint(c.out, usage(infoUsage, table))
		return nil
	case len(paths) != 1:
		return misusef("expected taco-go info FILE")
	case picture != "" && !strings.EqualFold(filepath.Ext(picture), ".png"):
		return misusef("-spy writes a PNG picture, so the name must end in .png")
	}
	entries, summary, err := describeFile(ctx, c, paths[0])
	if err != nil {
		return err
	}
	down, across, err := plotAxes(axes, len(entries.Dims))
	if err != nil {
		return err
	}
	fmt.Fprint(c.out, summary)
	if picture != "" {
		return savePlot(ctx, picture, describe.Spy(entries, down, across, plotPixels))
	}
	if len(entries.Dims) > 0 {
		columns := max(1, min(plotColumns, cmp.Or(terminalWidth(c.out), plotColumns+2)-2))
		fmt.Fprint(c.out, "\n", describe.Spy(entries, down, across, 2*columns))
	}
	return nil
}

func describeFile(ctx context.Context, c console, name string) (*storage.Entries, *describe.Summary, error) {
	path, err := locate(ctx, c, name)
	if err != nil {
		return nil, nil, err
	}
	env := storage.NewEnv(0, 0)
	data, err := files.Read(ctx, env, path, files.ReadOptions{Warn: c.warn})
	if err != nil {
		return nil, nil, err
	}
	t, err := data.Pack(env, files.PackOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	entries, err := describe.Entries(env, t)
	if err != nil {
		return nil, nil, err
	}
	summary, err := describe.Summarize(ctx, env, entries, t.Fill)
	if err == nil && !t.Format.IsDense() {
		summary.Candidates, err = t.Candidates(env)
	}
	return entries, summary, err
}

func parseAxes(text string) ([]int64, error) {
	axes, err := parseShape(text)
	if err != nil || len(axes) != 2 {
		return nil, errors.New("expected two modes, as in 0,2")
	}
	return axes, nil
}

// plotAxes returns the modes to plot. A vector runs across.
func plotAxes(asked []int64, order int) (down, across int, err error) {
	switch {
	case asked == nil && order == 1:
		return -1, 0, nil
	case asked == nil:
		return 0, 1, nil
	case max(asked[0], asked[1]) >= int64(order):
		return 0, 0, misusef("-axes names mode %d, but the tensor has %d, numbered from 0", max(asked[0], asked[1]), order)
	}
	return int(asked[0]), int(asked[1]), nil
}

func savePlot(ctx context.Context, path string, plot *describe.Plot) error {
	out, err := files.Create(ctx, path)
	if err != nil {
		return err
	}
	defer out.Discard()
	if err := png.Encode(out, plot.Image(plotPixels)); err != nil {
		return err
	}
	return out.Commit()
}
