package convert

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/table"
)

// Labels names the file that holds one mode's labels.
type Labels struct {
	Mode   int
	Column string
	Path   string
}

func labelFile(tensor string, mode int) string {
	return fmt.Sprintf("%s.labels%d.csv", filepath.Clean(tensor), mode)
}

// labelFiles returns the files of labels that lie beside a tensor's, by mode, or nil.
func labelFiles(tensor string) (paths map[int]string) {
	for mode := 0; mode < storage.MaxOrder && !files.IsStream(tensor); mode++ {
		if _, err := os.Stat(labelFile(tensor, mode)); err == nil {
			if paths == nil {
				paths = map[int]string{}
			}
			paths[mode] = labelFile(tensor, mode)
		}
	}
	return paths
}

// removeLabels removes those of the tensor that a new one has replaced.
func removeLabels(tensor string) error {
	for _, path := range labelFiles(tensor) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// readLabels adds a tensor's labels to keys. For each mode that has them, it returns each coordinate's code.
func readLabels(ctx context.Context, env storage.Env, tensor string, h files.Header, keys table.Keys) ([][]int64, error) {
	codes := make([][]int64, len(keys))
	for mode, path := range labelFiles(tensor) {
		if mode >= len(keys) {
			return nil, fmt.Errorf("%s belongs to another tensor, since %s has %d modes", path, tensor, len(keys))
		}
		file, err := files.OpenSource(ctx, env, path, files.ReadOptions{})
		if err != nil {
			return nil, err
		}
		codes[mode], err = keys[mode].ReadLabels(path, file)
		if file.Close(); err != nil {
			return nil, err
		}
		if !h.Open && int64(len(codes[mode])) != h.Dims[mode] {
			return nil, fmt.Errorf("%s has %d labels, but the shape of %s is %s", path, len(codes[mode]), tensor, storage.Shape(h.Dims))
		}
	}
	return codes, nil
}

// labelOutputs holds files of labels that are written, and wait for their tensor to get its name.
type labelOutputs []*files.Output

func (l *labelOutputs) write(ctx context.Context, tensor string, keys table.Keys) (saved []Labels, err error) {
	for mode, m := range keys {
		if !m.Labelled {
			continue
		}
		// Once the tensor has its name, an interruption must not keep the labels from theirs.
		out, err := files.Create(context.WithoutCancel(ctx), labelFile(tensor, mode))
		if err != nil {
			return nil, err
		}
		*l = append(*l, out)
		if err := m.WriteLabels(out); err != nil {
			return nil, err
		}
		saved = append(saved, Labels{mode, m.Name, labelFile(tensor, mode)})
	}
	return saved, nil
}

func (l *labelOutputs) commit(tensor string) error {
	err := removeLabels(tensor)
	for n := 0; err == nil && n < len(*l); n++ {
		err = (*l)[n].Commit()
	}
	return err
}

func (l *labelOutputs) discard() {
	for _, out := range *l {
		out.Discard()
	}
}
