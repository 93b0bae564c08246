package command

import (
	"context"
	"errors"
)

func convertCommand(context.Context, console, []string) error { return errors.ErrUnsupported }
