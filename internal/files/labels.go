package files

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/taco-go/taco/internal/storage"
)

// LabelFile returns the path of the file beside a tensor's that holds one mode's labels.
func LabelFile(tensor string, mode int) string {
	return fmt.Sprintf("%s.labels%d.csv", filepath.Clean(tensor), mode)
}

// LabelFiles returns the files of labels that lie beside a tensor's, by mode, or nil.
func LabelFiles(tensor string) (paths map[int]string) {
	if IsStream(tensor) {
		return nil
	}
	for mode := range storage.MaxOrder {
		if _, err := os.Stat(LabelFile(tensor, mode)); err == nil {
			if paths == nil {
				paths = map[int]string{}
			}
			paths[mode] = LabelFile(tensor, mode)
		}
	}
	return paths
}

// RetireLabels renames the label files of a tensor that has been written over, since they
// would misname the new one's entries. It deletes none: they may be the only copy, and
// may still fit. warn, which may be nil, is told of each.
func RetireLabels(tensor string, warn func(string)) error {
	for _, name := range []string{tensor, resolved(tensor)} {
		paths := LabelFiles(name)
		for _, mode := range slices.Sorted(maps.Keys(paths)) {
			switch err := os.Rename(paths[mode], paths[mode]+".old"); {
			case errors.Is(err, fs.ErrNotExist): // another rank was first
			case err != nil:
				return fmt.Errorf("%s is written, but the labels beside it are an earlier tensor's: %w", tensor, err)
			case warn != nil:
				warn(fmt.Sprintf("%s labelled the tensor that was replaced, and is now %[1]s.old", paths[mode]))
			}
		}
	}
	return nil
}
