package kernelcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/taco-go/taco/internal/bundle"
)

// How long files stay.
const (
	maxIdle       = 90 * 24 * time.Hour
	touchInterval = time.Hour // between two records of an entry's use
	maxUnfinished = time.Hour // after which a half-written file has no writer
)

const magic = "taco-go kernel\n"

// ownName matches the files that a Store makes, and so the only ones that it deletes.
var ownName = regexp.MustCompile(`^[0-9a-f]{64}\.taco-kernel(\.\d+)?$`)

// Store keeps libraries in a folder. Any number of processes may use one at once:
// an entry appears by a rename, is checked against its checksum before use, and may
// vanish at any time, which costs a compile. For the same reason a store that cannot
// be read or written is no error to a Cache.
type Store struct {
	dir      string
	maxBytes int64
}

// NewStore returns the store in dir, which is made when it is first written. Each write
// prunes it to maxBytes.
func NewStore(dir string, maxBytes int64) *Store {
	if absolute, err := filepath.Abs(dir); err == nil { // the process may change its folder
		dir = absolute
	}
	return &Store{dir, maxBytes}
}

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// Check returns the reason why the store is not used, if there is one. Whoever can
// write to it can run code as its user, so nobody else may be able to.
func (s *Store) Check() error {
	info, err := os.Stat(s.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", s.dir)
	case !isPrivate(info):
		return fmt.Errorf("%s is not trusted, since another user owns it or can write to it; use a folder of your own, after chmod go-w", s.dir)
	}
	return nil
}

func isPrivate(info fs.FileInfo) bool {
	owner, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(owner.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}

func (s *Store) path(k key) string {
	return filepath.Join(s.dir, hex.EncodeToString(k[:])+".taco-kernel")
}

// header ties an entry's content to its name.
func header(k key, content []byte) []byte {
	sum := sha256.Sum256(append(k[:], content...))
	return append([]byte(magic), sum[:]...)
}

// read returns an entry's content, or nil, and records its use.
func (s *Store) read(k key) []byte {
	content, used := s.peek(k)
	if now := time.Now(); content != nil && now.Sub(used).Abs() > touchInterval {
		_ = os.Chtimes(s.path(k), now, now) // at worst it is dropped early
	}
	return content
}

func (s *Store) peek(k key) (content []byte, used time.Time) {
	if s == nil || s.Check() != nil {
		return nil, used
	}
	file, err := os.Open(s.path(k))
	if err != nil {
		return nil, used
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !isPrivate(info) || info.Size() > s.maxBytes || info.Size() < int64(len(magic)+sha256.Size) {
		return nil, used
	}
	whole := make([]byte, info.Size())
	content = whole[len(magic)+sha256.Size:]
	if _, err := file.ReadAt(whole, 0); err != nil || !bytes.HasPrefix(whole, header(k, content)) {
		return nil, used
	}
	return content, info.ModTime()
}

func (s *Store) write(k key, content []byte) {
	if s == nil || os.MkdirAll(s.dir, 0o700) != nil || s.Check() != nil {
		return
	}
	file, err := os.CreateTemp(s.dir, filepath.Base(s.path(k))+".*")
	if err != nil {
		return
	}
	_, err = file.Write(append(header(k, content), content...))
	if errors.Join(err, file.Close()) != nil || os.Rename(file.Name(), s.path(k)) != nil {
		_ = os.Remove(file.Name()) // or else a later Prune does
	}
	_, _ = s.Prune() // the next write tries again
}

func (s *Store) has(k key) bool {
	if s == nil {
		return false
	}
	_, err := os.Stat(s.path(k))
	return err == nil && s.Check() == nil
}

func (s *Store) get(k key) (bundle.Kernel, bool) { return decodeEntry(s.read(k)) }

func decodeEntry(entry []byte) (bundle.Kernel, bool) {
	kernels, err := bundle.Decode(entry)
	if err != nil || len(kernels) != 1 {
		return bundle.Kernel{}, false
	}
	return kernels[0], true
}

func (s *Store) put(k key, kernel bundle.Kernel) {
	if s == nil {
		return
	}
	if entry, err := bundle.Encode([]bundle.Kernel{kernel}); err == nil {
		s.write(k, entry)
	}
}

// Kernels yields the sound entries of this release, the most recently used first. That counts as no use of them.
func (s *Store) Kernels() iter.Seq[bundle.Kernel] {
	return func(yield func(bundle.Kernel) bool) {
		files, _ := s.files() // a store that cannot be read holds nothing
		for _, file := range files {
			var k key
			if _, err := hex.Decode(k[:], []byte(strings.Split(file.Name(), ".")[0])); err != nil {
				continue
			}
			entry, _ := s.peek(k)
			if kernel, ok := decodeEntry(entry); ok && !yield(kernel) {
				return
			}
		}
	}
}

// Usage is a number of entries and their size.
type Usage struct {
	Entries int
	Bytes   int64
}

// files lists the store's own files, the most recently used first.
func (s *Store) files() ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if !ownName.MatchString(entry.Name()) || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil { // another process may have removed it
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files, err
}

// Usage returns what the store holds.
func (s *Store) Usage() (usage Usage, err error) {
	files, err := s.files()
	for _, file := range files {
		usage = Usage{usage.Entries + 1, usage.Bytes + file.Size()}
	}
	return usage, err
}

// Prune removes the entries unused for 90 days, and then the least recently used
// until the rest fit. It returns what it removed.
func (s *Store) Prune() (Usage, error) {
	var kept int64
	return s.remove(func(file fs.FileInfo) bool {
		idle, unfinished := time.Since(file.ModTime()), filepath.Ext(file.Name()) != ".taco-kernel"
		if unfinished {
			return idle > maxUnfinished
		}
		if file.Size() > s.maxBytes { // it must not take all the older ones with it
			return true
		}
		kept += file.Size()
		return kept > s.maxBytes || idle > maxIdle
	})
}

// Clear removes every entry, and returns what it removed.
func (s *Store) Clear() (Usage, error) { return s.remove(func(fs.FileInfo) bool { return true }) }

func (s *Store) remove(doomed func(fs.FileInfo) bool) (removed Usage, err error) {
	files, err := s.files()
	for _, file := range files {
		if !doomed(file) {
			continue
		}
		if failure := os.Remove(filepath.Join(s.dir, file.Name())); failure == nil {
			removed = Usage{removed.Entries + 1, removed.Bytes + file.Size()}
		} else if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return removed, err
}
