package command

import (
	"context"
	"errors"
)

func sweepCommand(context.Context, console, []string) error { return errors.ErrUnsupported }
