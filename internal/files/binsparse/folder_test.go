package binsparse

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// NumPy takes any byte but 0 for true, where a kernel would compute with the byte.
func TestBoolsLargeEnoughToMapAreZeroOrOne(t *testing.T) {
	container := &folder{path: t.TempDir()}
	defer container.close()
	content := append(npy.NewHeader(scalar.Bool, mapFrom).Bytes(), bytes.Repeat([]byte{0, 255}, mapFrom/2)...)
	if err := os.WriteFile(filepath.Join(container.path, "values.npy"), content, 0o666); err != nil {
		t.Fatal(err)
	}
	a := testenv.Must(container.array("values"))
	if got := testenv.Must(a.load(memory.NewBudget(0), 0, mapFrom)); !bytes.Equal(got.Bytes, bytes.Repeat([]byte{0, 1}, mapFrom/2)) {
		t.Errorf("the first bools are the bytes %v", got.Bytes[:4])
	}
}
