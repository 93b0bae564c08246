package command

import (
	"context"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/storage"
)

func convertCommand(ctx context.Context, c console, args []string) error {
	paths, err := parseFlags(nil, args)
	if err != nil {
		return err
	}
	if len(paths) != 2 {
		return misusef("expected taco-go convert IN OUT")
	}
	input, err := locate(ctx, c, paths[0])
	if err != nil {
		return err
	}
	env := storage.NewEnv(0, 0)
	data, err := files.Read(ctx, env, input, files.ReadOptions{Warn: c.warn})
	if err != nil {
		return err
	}
	t, err := data.Pack(env, files.PackOptions{})
	if err != nil {
		return err
	}
	return files.Write(ctx, env, paths[1], t, files.WriteOptions{RecordFill: true})
}
