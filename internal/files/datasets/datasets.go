// Package datasets turns names such as suitesparse:HB/west0067 and frostt:nell-2
// into files on this machine.
//
// It knows no collection itself. Packages frostt and suitesparse each register one, which
// lists its data sets and says where each is published; whoever takes names imports both.
//
// A download is kept as it came, since the readers decompress and search bundles in
// memory, so no name from a server or an archive ever becomes a path. A file gets its
// final name only after it has been checked, so a file that exists is complete, and needs
// no network.
package datasets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/taco-go/taco/internal/base/suggest"
)

// Set describes one data set, as its collection does.
type Set struct {
	Name    string // with the collection's prefix, as Locate takes it
	Group   string
	Kind    string
	Dims    []int64
	Entries int64
}

// Collection is a public source of tensors.
type Collection struct {
	List func(context.Context, Store) ([]Set, error)
	// Fetch returns the file of one data set, whose name has no prefix.
	Fetch func(ctx context.Context, s Store, name string) (path string, err error)
}

var collections = map[string]Collection{}

// Register makes names that start with prefix and a colon stand for a collection's data
// sets. It is for a package's initialisation, and is not safe at any other time.
func Register(prefix string, c Collection) { collections[prefix] = c }

// Store keeps downloads in the user's folder for them, which any number of processes
// may share. The zero Store is ready for use.
type Store struct {
	// Progress, if set, is called as the bytes of a download arrive, and last with
	// done equal to total. Until then total is negative if the server does not say.
	Progress func(file string, done, total int64)
	// Warn, if set, is told of each failure that leads to another try.
	Warn func(string)

	pause, patience time.Duration // zero but in tests
}

// downloadFolder returns the folder that downloads go to.
func downloadFolder() (string, error) {
	if dir := os.Getenv("TACO_DATA_DIR"); dir != "" {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for downloads; set TACO_DATA_DIR: %w", err)
	}
	return filepath.Join(cache, "taco-go-data"), nil
}

// split parts a name into its collection's prefix and the rest.
func split(name string) (prefix, rest string, ok bool) {
	prefix, rest, ok = strings.Cut(name, ":")
	prefix = strings.ToLower(prefix)
	_, known := collections[prefix]
	return prefix, rest, ok && known
}

// IsName reports whether text names data sets, and so is not a path.
func IsName(text string) bool {
	_, _, ok := split(text)
	return ok
}

// Locate returns the file that a data set's name stands for, and downloads it if
// need be. Any other text is a path, and is returned as it is.
func (s Store) Locate(ctx context.Context, name string) (string, error) {
	prefix, rest, ok := split(name)
	if !ok {
		return name, nil
	}
	if isPattern(rest) {
		return "", fmt.Errorf("%s is a pattern, but one data set is needed here; taco-go fetch -list shows what it matches", name)
	}
	path, err := collections[prefix].Fetch(ctx, s, rest)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return path, nil
}

// Names replaces each pattern among paths and names with the names that it selects.
func (s Store) Names(ctx context.Context, texts []string) ([]string, error) {
	var names []string
	for _, text := range texts {
		if _, rest, ok := split(text); !ok || !isPattern(rest) {
			names = append(names, text)
			continue
		}
		sets, err := s.Expand(ctx, text)
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			names = append(names, set.Name)
		}
	}
	return names, nil
}

// Expand returns the data sets that a name or a pattern selects, in their
// collection's order, and downloads none of them. Selecting nothing is an error.
// A pattern looks like suitesparse:HB/*,entries=1000..1e6,kind=structural.
func (s Store) Expand(ctx context.Context, pattern string) ([]Set, error) {
	prefix, rest, ok := split(pattern)
	if !ok {
		return nil, fmt.Errorf("%q is not a data set's name, such as suitesparse:HB/west0067 or frostt:nell-2", pattern)
	}
	sets, err := s.expand(ctx, collections[prefix], rest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	return sets, nil
}

func (s Store) expand(ctx context.Context, c Collection, pattern string) ([]Set, error) {
	wanted, err := parseSelection(pattern)
	if err != nil {
		return nil, err
	}
	all, err := c.List(ctx, s)
	if err != nil {
		return nil, err
	}
	return choose(all, wanted, pattern)
}

// choose returns the sets that a selection matches, or an error with the nearest name.
func choose(all []Set, wanted selection, text string) ([]Set, error) {
	var sets []Set
	var names []string
	for n, set := range all {
		if wanted.matches(set, n+1) {
			sets = append(sets, set)
		}
		names = append(names, set.spellings()...)
	}
	switch {
	case sets != nil:
		return sets, nil
	case isPattern(text):
		return nil, errors.New("no data set in the collection matches")
	}
	return nil, errors.New("the collection has no such data set" + suggest.Hint(text, names))
}

// ChooseOne returns the single set that a name or a number stands for.
func ChooseOne(all []Set, name string) (Set, error) {
	sets, err := choose(all, selection{name: name}, name)
	if err != nil {
		return Set{}, err
	}
	if len(sets) > 1 {
		return Set{}, fmt.Errorf("it could be %s or %s", sets[0].Name, sets[1].Name)
	}
	return sets[0], nil
}

// Local returns the set's name within its collection.
func (s Set) Local() string {
	_, rest, _ := strings.Cut(s.Name, ":")
	return rest
}

// spellings returns the names that select the set: with its group, and without.
func (s Set) spellings() []string {
	return []string{s.Local(), strings.TrimPrefix(s.Local(), s.Group+"/")}
}
