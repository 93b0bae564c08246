package command

import (
	"context"
	"errors"
)

func fetchCommand(context.Context, console, []string) error { return errors.ErrUnsupported }

// locate returns the file that a path or a data set's name stands for.
func locate(_ context.Context, _ console, path string) (string, error) { return path, nil }
