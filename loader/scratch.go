package loader

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

const scratchPrefix = "taco-go-build-"

var scratchName = regexp.MustCompile("^" + scratchPrefix + `\d+$`)

// scratchParents lists where a temporary folder may go. Like a C compiler, it has
// others to try when TMPDIR is unusable.
func scratchParents() []string { return []string{os.TempDir(), "/tmp", "/var/tmp", "/dev/shm"} }

// makeScratch makes a private folder, which the caller must remove.
func makeScratch() (dir string, first error) {
	tidy()
	for _, parent := range scratchParents() {
		dir, err := os.MkdirTemp(parent, scratchPrefix)
		if err == nil {
			return dir, nil
		}
		first = cmp.Or(first, err)
	}
	return "", first
}

var tidy = sync.OnceFunc(func() { removeAbandoned(os.TempDir()) })

// removeAbandoned removes the folders of processes that were killed outright while compiling.
func removeAbandoned(parent string) {
	const longestCompile = time.Hour
	entries, _ := os.ReadDir(parent) // tidying is a courtesy, and the next process tries again
	for _, entry := range entries {
		if !entry.IsDir() || !scratchName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > longestCompile {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}
