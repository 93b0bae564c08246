package taco

import (
	"context"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/opaque"
	"github.com/taco-go/taco/internal/storage"
)

// Read reads a tensor from a file.
func Read(path string) (*Tensor, error) {
	env := storage.NewEnv(0, 0)
	data, err := files.Read(context.Background(), env, path, files.ReadOptions{})
	if err != nil {
		return nil, err
	}
	t, err := data.Pack(env, files.PackOptions{})
	if err != nil {
		return nil, err
	}
	return opaque.Seal[Tensor](t), nil
}

// Write writes a tensor in the format that path's extension names.
func Write(path string, t *Tensor) error {
	return files.Write(context.Background(), storage.NewEnv(0, 0), path, opaque.Open(t), files.WriteOptions{})
}
