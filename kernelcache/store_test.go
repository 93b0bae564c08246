package kernelcache

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/taco-go/taco/internal/testkit/testenv"
)

var image = bytes.Repeat([]byte("code"), 50)

// newStore has room for three entries.
func newStore(t *testing.T) *Store {
	return NewStore(filepath.Join(t.TempDir(), "a", "b"), int64(3*(len(header(key{}, nil))+len(image))))
}

func age(path string, days time.Duration) error {
	return os.Chtimes(path, time.Time{}, time.Now().Add(-days*24*time.Hour))
}

func TestEveryDamageIsFound(t *testing.T) {
	s, k := newStore(t), key{1}
	if s.write(k, image); !bytes.Equal(s.read(k), image) {
		t.Fatal("the entry does not read back")
	}
	whole := testenv.Must(os.ReadFile(s.path(k)))
	for at := range whole {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			if check(t, os.WriteFile(s.path(k), damaged, 0o600)); s.read(k) != nil {
				t.Fatalf("damage at byte %d went unseen", at)
			}
		}
	}
	if check(t, os.WriteFile(s.path(key{2}), whole, 0o600)); s.read(key{2}) != nil {
		t.Error("an entry served under another's name")
	}
}

func TestTrust(t *testing.T) {
	s, k := newStore(t), key{1}
	s.write(k, image)
	for _, path := range []string{s.Dir(), s.path(k)} {
		mode := testenv.Must(os.Stat(path)).Mode().Perm()
		if mode&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
		for _, others := range []os.FileMode{0o020, 0o002} {
			if check(t, os.Chmod(path, mode|others)); s.read(k) != nil {
				t.Errorf("trusted %s with mode %v", path, mode|others)
			}
		}
		check(t, os.Chmod(path, mode))
	}
	check(t, os.Chmod(s.Dir(), 0o777))
	if s.write(key{2}, image); s.Check() == nil || testenv.Must(s.Usage()).Entries != 1 {
		t.Error("wrote to a folder that others can write to")
	}
}

func TestUnusableFolderCostsOnlySpeed(t *testing.T) {
	r := newRig(t)
	check(t, os.Mkdir(filepath.Join(r.dir, "locked"), 0o500))
	for _, dir := range []string{"cc", "cc/below", "locked", "locked/below"} {
		r.store = NewStore(filepath.Join(r.dir, dir), 1<<20)
		c := r.cache(roomy)
		r.use(c, 1, Compiled)
		r.use(c, 1, FromMemory)
	}
}

func TestBounds(t *testing.T) {
	s := newStore(t)
	holds := func(want ...byte) {
		t.Helper()
		for n := range byte(6) {
			if _, err := os.Stat(s.path(key{n})); (err == nil) != slices.Contains(want, n) {
				t.Errorf("entry %d: %v; want entries %v", n, err, want)
			}
		}
	}
	for n := range byte(3) {
		s.write(key{n}, image)
		check(t, age(s.path(key{n}), time.Duration(10-n)))
	}
	s.read(key{0})
	s.write(key{3}, image)
	holds(0, 2, 3)
	s.write(key{4}, bytes.Repeat(image, 9))
	holds(0, 2, 3)

	abandoned, begun := s.path(key{5})+".123", s.path(key{5})+".456"
	others := []string{filepath.Join(s.Dir(), "thesis.txt"), filepath.Join(s.Dir(), "my.taco-kernel"), s.path(key{5}) + ".bak"}
	for _, path := range append(others, abandoned) {
		check(t, os.WriteFile(path, nil, 0o600), age(path, 1000))
	}
	check(t, os.WriteFile(begun, nil, 0o600), age(s.path(key{2}), 91), age(s.path(key{3}), 89))
	if removed := testenv.Must(s.Prune()); removed.Entries != 2 {
		t.Errorf("pruned %+v", removed)
	}
	holds(0, 3)
	testenv.Must(s.Clear())
	if left := testenv.Must(os.ReadDir(s.Dir())); len(left) != len(others) {
		t.Errorf("clearing left %v", left)
	}
}
