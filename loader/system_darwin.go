package loader

import (
	"errors"
)

func openAnonymous([]byte) (*Library, error) { return nil, errors.ErrUnsupported }

// isWhole leaves the rest to the linker, which here checks a library's size itself.
func isWhole(image []byte) bool { return len(image) > 0 }
