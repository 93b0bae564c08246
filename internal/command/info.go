package command

import (
	"context"
	"errors"
)

func infoCommand(context.Context, console, []string) error { return errors.ErrUnsupported }
