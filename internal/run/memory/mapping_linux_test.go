package memory

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/taco-go/taco/internal/testkit/testenv"
)

// The range that the tests map starts and ends inside a page.
const offset, size = 70001, 5<<20 + 3

// numbered returns a file with no zero in it, and its content.
func numbered(t *testing.T) (*os.File, []byte) {
	content := make([]byte, offset+size)
	for n := range content {
		content[n] = byte(1 + n%251)
	}
	file := testenv.Must(os.Create(filepath.Join(t.TempDir(), "numbered")))
	t.Cleanup(func() { file.Close() })
	testenv.Must(file.Write(content))
	return file, content
}

func isMapped(file *os.File) bool {
	return bytes.Contains(testenv.Must(os.ReadFile("/proc/self/maps")), []byte(file.Name()))
}

func TestWritesToAMappingStayPrivate(t *testing.T) {
	file, content := numbered(t)
	mapped := testenv.Must(Map(file, offset, size))
	if !bytes.Equal(mapped, content[offset:]) || cap(mapped) != size {
		t.Fatalf("the mapping, of %d bytes with room for %d, is not the file's range", len(mapped), cap(mapped))
	}
	clear(mapped)
	if !bytes.Equal(testenv.Must(os.ReadFile(file.Name())), content) {
		t.Error("the file has changed")
	}
}

func TestAMappingLastsAsLongAsAnySliceOfIt(t *testing.T) {
	file, content := numbered(t)
	tail := testenv.Must(Map(file, offset, size))[size-10:]
	for range 3 {
		debug.FreeOSMemory()
	}
	if !isMapped(file) || !bytes.Equal(tail, content[len(content)-10:]) {
		t.Fatal("the mapping has gone while a slice of it is in use")
	}
	for deadline := time.Now().Add(time.Minute); isMapped(file); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the mapping outlives its last slice")
		}
	}
}

func TestTheHeapGetsCleanBlocksBack(t *testing.T) {
	file, _ := numbered(t)
	for round := range 20 {
		testenv.Must(Map(file, offset, size))[round] = 0xff
		debug.FreeOSMemory()
		if fresh := testenv.Must(Make[byte](NewBudget(0), size)); bytes.Count(fresh, []byte{0}) != size {
			t.Fatalf("round %d: new memory is not zero", round)
		}
	}
}

func TestAFileThatCannotBeMappedIsAnError(t *testing.T) {
	folder := testenv.Must(os.Open(t.TempDir()))
	defer folder.Close()
	if _, err := Map(folder, 0, size); err == nil {
		t.Error("a folder is mapped")
	}
}
