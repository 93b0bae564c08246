package level

import (
	"testing"

	"github.com/taco-go/taco/internal/storage"
)

func TestEveryStoredKindHasCodeThatAgreesWithIt(t *testing.T) {
	for _, kind := range storage.Kinds() {
		if int(kind) >= len(levels) || levels[kind] == nil {
			t.Errorf("kind %c has no row in the table of levels", kind)
		} else if got, want := levels[kind].Properties(), (Properties{Full: kind.Full(), Counted: kind.HasPos(), Repeats: kind.Repeats()}); got != want {
			t.Errorf("kind %c is lowered as %+v, but stored as %+v", kind, got, want)
		}
	}
}
