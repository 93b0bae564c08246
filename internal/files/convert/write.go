package convert

import (
	"context"
	"slices"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/storage"
)

// write streams entries to the output. A table gets the labels in its rows, and any
// other file beside it. Nothing gets its name until everything has been written.
func (m *merger) write(ctx context.Context, env storage.Env, output string, h files.Header, format storage.Format, entries stream) (*Result, error) {
	options := m.writeOptions()
	options.Keys, h.Count = m.keys, -1
	w, err := files.NewWriter(ctx, env, output, h, format, options)
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	result := &Result{Dims: h.Dims}
	err = entries(func(batch *storage.Entries) error {
		batch.Dims = h.Dims
		result.Entries += int64(batch.Len())
		return w.Write(batch)
	})
	if err != nil {
		return nil, err
	}
	var beside labelOutputs
	defer beside.discard()
	switch labelled := slices.ContainsFunc(m.keys, func(m *table.Mode) bool { return m.Labelled }); {
	case files.IsTable(output):
	case labelled && files.IsStream(output):
		m.warn("the labels are not saved, since the output is a stream")
	default:
		if result.Labels, err = beside.write(ctx, output, m.keys); err != nil {
			return nil, err
		}
	}
	if err := w.Commit(); err != nil {
		return nil, err
	}
	return result, beside.commit(output, m.Warn)
}
