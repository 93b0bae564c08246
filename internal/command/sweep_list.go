package command

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/command/chart"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/files/datasets"
)

// list returns the items of all shards, whether they are done or not.
func (s *sweeper) list(ctx context.Context) ([]sweep.Item, error) {
	var items []sweep.Item
	if s.operand == "" {
		items = []sweep.Item{{}}
	}
	for _, pattern := range s.patterns {
		found, err := s.find(ctx, pattern)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	read := s.distinctPaths((*trial).readPaths)
	if err := checkIsNoInput("csv", s.csv, sweep.IsTable, items, read); err != nil {
		return nil, err
	}
	if err := checkIsNoInput("plot", s.plot, chart.IsPlot, items, read); err != nil || s.operand == "" {
		return items, err
	}
	// The table, the plot, the results and each file's own operands and references may lie among the files.
	read = slices.DeleteFunc(read, func(path string) bool { return !strings.Contains(path, sweep.Placeholder) })
	own := slices.Concat(s.distinctPaths((*trial).writtenPaths), read, []string{s.csv, s.plot})
	return sweep.Distinguish(sweep.Without(items, slices.DeleteFunc(own, func(path string) bool { return path == "" }))), nil
}

func (s *sweeper) distinctPaths(of func(*trial) []string) (paths []string) {
	for _, t := range s.trials {
		paths = append(paths, of(t)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// checkIsNoInput refuses to write the table or the plot over a file that the sweep is to read,
// under any name. An earlier one that lies among the files is no input.
func checkIsNoInput(flag, output string, isEarlier func(path string) bool, items []sweep.Item, read []string) error {
	old, _ := os.Stat(output) // it need not exist yet
	if output == "-" || old == nil || !old.Mode().IsRegular() || isEarlier(output) {
		return nil
	}
	for _, item := range items {
		for _, path := range append([]string{item.Path}, read...) {
			if input, err := os.Stat(item.Expand(path)); err == nil && os.SameFile(input, old) {
				return misusef("-%s would replace %s, which is an input of the sweep; give it another name", flag, item.Expand(path))
			}
		}
	}
	return nil
}

// find returns the files or the data sets that a pattern selects. It downloads none of them.
func (s *sweeper) find(ctx context.Context, pattern string) (items []sweep.Item, err error) {
	if !datasets.IsName(pattern) {
		return sweep.Find(pattern)
	}
	sets, err := s.dataSets().Expand(ctx, pattern)
	for _, set := range sets {
		name := set.Name[strings.LastIndexAny(set.Name, ":/")+1:]
		items = append(items, sweep.Item{Name: name, Path: set.Name, Size: set.Entries, Order: len(set.Dims)})
	}
	return items, err
}

// downloads remembers those that have failed for the item in hand, so that its other cases do not wait for them again.
type downloads struct {
	item     sweep.Item
	failures map[string]error
}

// locateInputs returns the files of a run's operands. It downloads those that are data
// sets, which counts neither as reading nor against the time limit.
func (s *sweeper) locateInputs(ctx context.Context, t *trial, item sweep.Item) (map[string]string, error) {
	if item.Order > 0 {
		if _, err := t.jobFor(item.Path, item.Order); err != nil {
			return nil, err
		}
	}
	if s.downloads.item != item || s.downloads.failures == nil {
		s.downloads = downloads{item, map[string]error{}}
	}
	inputs, failures := map[string]string{}, s.downloads.failures
	for _, name := range keys(t.inputs) {
		path := item.Expand(t.inputs[name])
		if name == t.Operand {
			path = item.Path
		}
		if failures[path] == nil && t.has(name) {
			inputs[name], failures[path] = locate(ctx, s.console, path)
		}
		if failures[path] != nil {
			return nil, failures[path]
		}
	}
	return inputs, nil
}
