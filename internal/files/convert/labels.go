package convert

import (
	"context"
	"fmt"
	"os"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/storage"
)

// Labels names the file that holds one mode's labels.
type Labels struct {
	Mode   int
	Column string
	Path   string
}

// removeLabels removes those of the tensor that a conversion has replaced. If its name is
// a link, any beside the file behind it are retired.
func removeLabels(tensor string, warn func(string)) error {
	for _, path := range files.LabelFiles(tensor) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return files.RetireLabels(tensor, warn)
}

// readLabels adds a tensor's labels to keys. For each mode that has them, it returns each coordinate's code.
func readLabels(ctx context.Context, env storage.Env, tensor string, h files.Header, keys table.Keys) ([][]int64, error) {
	codes := make([][]int64, len(keys))
	for mode, path := range files.LabelFiles(tensor) {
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
		out, err := files.Create(context.WithoutCancel(ctx), files.LabelFile(tensor, mode))
		if err != nil {
			return nil, err
		}
		*l = append(*l, out)
		if err := m.WriteLabels(out); err != nil {
			return nil, err
		}
		saved = append(saved, Labels{mode, m.Name, files.LabelFile(tensor, mode)})
	}
	return saved, nil
}

func (l *labelOutputs) commit(tensor string, warn func(string)) error {
	err := removeLabels(tensor, warn)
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
