package command

import (
	"context"
	"os"
	"path/filepath"

	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/files"
)

// checkPlotFolder refuses now what would fail after a long sweep.
func (s *sweeper) checkPlotFolder() error {
	if s.plot == "" {
		return nil
	}
	if filepath.Clean(s.plot) == filepath.Clean(s.csv) {
		return misusef("-plot and -csv both name %s", s.plot)
	}
	if info, err := os.Stat(filepath.Dir(s.plot)); err != nil || !info.IsDir() {
		return misusef("-plot=%s: there is no folder %s", s.plot, filepath.Dir(s.plot))
	}
	return nil
}

// draw writes the plot, if one is asked for, of all the rows that the table has for this sweep's cases.
func (s *sweeper) draw(ctx context.Context, table *sweep.Table) error {
	if s.plot == "" {
		return nil
	}
	return table.View(func(rows []sweep.Record) error {
		figure := sweep.Figure(rows, s.cases(), s.operand != "")
		if len(figure.Series) == 0 && s.shard.Count <= 1 {
			s.warn(s.plot + " is empty, since no run is ok and has entries")
		}
		content, err := figure.Render(s.plot)
		if err != nil {
			return err
		}
		out, err := files.Create(ctx, s.plot)
		if err != nil {
			return err
		}
		defer out.Discard()
		if _, err := out.Write(content); err != nil {
			return files.WriteError(s.plot, err)
		}
		return out.Commit()
	})
}
