package files

import (
	"context"
	"errors"
	"io"

	"github.com/taco-go/taco/internal/storage"
)

// Decode reads a stream as Read does a file with the extension, and packs it in the
// format that suits it.
func Decode(r io.Reader, extension string) (*storage.Tensor, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	env := storage.NewEnv(0, 0)
	data, err := Read(context.Background(), env, "-"+extension, ReadOptions{Input: r})
	if err != nil {
		return nil, err
	}
	return data.Pack(env, PackOptions{})
}

// Encode writes to a stream what Write would to a file with the extension.
func Encode(w io.Writer, extension string, t *storage.Tensor) error {
	if w == nil || t == nil {
		return errors.New("the writer or the tensor is nil, or the tensor has no shape")
	}
	return Write(context.Background(), storage.NewEnv(0, 0), "-"+extension, t, WriteOptions{Output: w})
}
