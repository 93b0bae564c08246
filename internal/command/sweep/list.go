// Package sweep is the bookkeeping for running programs over many files: which files and
// cases there are, who takes which, and the table with a row for each pair.
//
// It runs nothing itself. A Run is a piece of work, a Row is what became of it,
// and both are plain data, so that any process may turn the one into the other.
package sweep

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Item is one file of a sweep. A sweep without files has the zero Item alone.
type Item struct {
	Name  string // unique within the sweep
	Path  string // or the name of a data set
	Size  int64  // in any unit that the items share
	Order int    // the number of modes where a catalogue states it, or else 0
}

// Expand replaces {name} in a path.
func (item Item) Expand(path string) string { return strings.ReplaceAll(path, Placeholder, item.Name) }

// Placeholder stands for an item's name in a path.
const Placeholder = "{name}"

// Find returns the files that a path or a glob matches, and those below the folders
// that it matches. Hidden files are left out.
func Find(pattern string) ([]Item, error) {
	roots := []string{pattern}
	if _, err := os.Stat(pattern); err != nil {
		if roots, err = filepath.Glob(pattern); err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		roots = slices.DeleteFunc(roots, func(path string) bool { return isHidden(path) && !isHidden(pattern) })
	}
	var items []Item
	for _, root := range roots {
		items = appendFiles(items, filepath.Clean(root), nil, root == pattern)
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("there are no files in %s", pattern)
	}
	return items, nil
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

// appendFiles follows links, but not back into a folder above. What it cannot
// open becomes an item too, so that its row tells why. A folder of Parquet parts is
// one tensor, unless it was named as the folder to sweep.
func appendFiles(items []Item, path string, above []fs.FileInfo, named bool) []Item {
	item := Item{Name: stem(path), Path: path}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return append(items, item)
	case info.Mode().IsRegular():
		item.Size = info.Size()
		return append(items, item)
	case !info.IsDir(), slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return items
	}
	entries, err := os.ReadDir(path)
	start := len(items)
	for _, entry := range entries {
		if !isHidden(entry.Name()) {
			items = appendFiles(items, filepath.Join(path, entry.Name()), append(above, info), false)
		}
	}
	if extension := filepath.Ext(path); err == nil && extension != ".bspnpy" && (named || extension != ".parquet") {
		return items
	}
	for _, part := range items[start:] { // this folder is one tensor
		item.Size += part.Size
	}
	return append(items[:start], item)
}

// stem returns a file's name without its format's extension or its compression's.
func stem(path string) string {
	name := filepath.Base(path)
	if extension := filepath.Ext(name); slices.Contains([]string{".gz", ".bz2", ".zst", ".xz"}, strings.ToLower(extension)) {
		name = strings.TrimSuffix(name, extension)
	}
	if bare := strings.TrimSuffix(name, filepath.Ext(name)); bare != "" {
		return bare
	}
	return name
}

// Without drops the items that are the sweep's own files: those that one of the
// paths names, for any item.
func Without(items []Item, paths []string) []Item {
	own := map[string]bool{}
	for _, path := range paths {
		for _, item := range items {
			if expanded := absolute(item.Expand(path)); expanded != absolute(item.Path) || !strings.Contains(path, Placeholder) {
				own[expanded] = true
			}
		}
	}
	return slices.DeleteFunc(items, func(item Item) bool { return own[absolute(item.Path)] })
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// Distinguish returns each item once, in order of path. Those that share a name are
// named instead by as much of the end of their paths as tells them apart.
func Distinguish(items []Item) []Item {
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Path, b.Path) })
	seen := map[string]bool{}
	items = slices.DeleteFunc(items, func(item Item) (again bool) {
		path := absolute(item.Path)
		again, seen[path] = seen[path], true
		return again
	})
	for depth, tied := 1, true; tied; depth++ {
		counts := map[string]int{}
		for _, item := range items {
			counts[item.Name]++
		}
		tied = len(counts) < len(items)
		for n, item := range items {
			if counts[item.Name] > 1 {
				parts := strings.Split(absolute(item.Path), "/")
				items[n].Name = strings.Join(parts[max(len(parts)-depth, 0):], "/")
			}
		}
	}
	return items
}
