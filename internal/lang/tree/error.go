package tree

import (
	"fmt"

	public "github.com/taco-go/taco/internal/tree"
)

// Error is a mistake at a place in a program's text.
type Error = public.Error

// Errorf returns an *Error.
func Errorf(source string, offset int, format string, args ...any) error {
	return &Error{Source: source, Offset: min(offset, len(source)), Message: fmt.Sprintf(format, args...)}
}
