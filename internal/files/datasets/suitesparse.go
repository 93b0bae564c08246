package datasets

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// matrixName matches Group/Name. Neither part can lead out of the store's folder.
var matrixName = regexp.MustCompile(`^\w[\w.+-]*/\w[\w.+-]*$`)

// bundleKinds lists the collection's folders, each with its matrices' extension, best first.
var bundleKinds = []struct{ folder, extension string }{{"MM", ".mtx"}, {"RB", ".rb"}}

func suiteSparseFile(remote string, check func(io.Reader) error) resource {
	server := cmp.Or(os.Getenv("TACO_SUITESPARSE_URL"), "https://sparse.tamu.edu")
	return resource{server: server, remote: remote, local: path.Join("suitesparse", remote), check: check}
}

func (s Store) suiteSparseIndex(ctx context.Context) ([]Set, error) {
	name, err := s.fetch(ctx, suiteSparseFile("files/ssstats.csv", func(r io.Reader) error {
		_, err := parseIndex(r)
		return err
	}))
	if err != nil {
		return nil, fmt.Errorf("the collection's index: %w", err)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sets, err := parseIndex(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; remove the file to download it again", name, err)
	}
	return sets, nil
}

// The columns of the index that matter here. Its nnz column leaves out explicit zeros.
const (
	groupColumn, nameColumn, rowsColumn, columnsColumn = 0, 1, 2, 3
	kindColumn, entriesColumn                          = 11, 12
)

// parseIndex reads a line with the count, a line with a date, and a line a matrix.
func parseIndex(r io.Reader) ([]Set, error) {
	reader := csv.NewReader(r)
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) < 2 || strings.TrimSpace(rows[0][0]) != strconv.Itoa(len(rows)-2) {
		return nil, errors.New("expected the number of matrices on the first line, a date, and a line for each")
	}
	sets := make([]Set, len(rows)-2)
	for n, row := range rows[2:] {
		if sets[n], err = parseIndexRow(row); err != nil {
			return nil, fmt.Errorf("line %d: %w", n+3, err)
		}
	}
	return sets, nil
}

func parseIndexRow(row []string) (Set, error) {
	if len(row) <= entriesColumn {
		return Set{}, fmt.Errorf("expected %d fields, found %d", entriesColumn+1, len(row))
	}
	name := row[groupColumn] + "/" + row[nameColumn]
	if !matrixName.MatchString(name) {
		return Set{}, fmt.Errorf("expected a group and a name, found %.80q", name)
	}
	rows, rowsErr := strconv.ParseInt(row[rowsColumn], 10, 64)
	columns, columnsErr := strconv.ParseInt(row[columnsColumn], 10, 64)
	entries, entriesErr := strconv.ParseInt(row[entriesColumn], 10, 64)
	set := Set{Name: "suitesparse:" + name, Group: row[groupColumn], Kind: row[kindColumn], Dims: []int64{rows, columns}, Entries: entries}
	return set, cmp.Or(rowsErr, columnsErr, entriesErr)
}

// fetchSuiteSparse needs the index only for a name that the server does not have as it is spelt.
func (s Store) fetchSuiteSparse(ctx context.Context, name string) (string, error) {
	var missing error
	if matrixName.MatchString(name) {
		var file string
		if file, missing = s.fetchBundle(ctx, name); !errors.Is(missing, errNotFound) {
			return file, missing
		}
	}
	all, err := s.suiteSparseIndex(ctx)
	if err != nil {
		return "", cmp.Or(missing, err)
	}
	set, err := chooseOne(all, name)
	switch {
	case err != nil:
		return "", err
	case set.local() == name:
		return "", missing
	}
	return s.fetchBundle(ctx, set.local())
}

func (s Store) fetchBundle(ctx context.Context, name string) (string, error) {
	var bundles []resource
	for _, kind := range bundleKinds {
		member := path.Join(path.Base(name), path.Base(name)+kind.extension)
		bundles = append(bundles, suiteSparseFile(path.Join(kind.folder, name+".tar.gz"), gzipped(holds(member))))
	}
	return s.fetch(ctx, bundles...)
}

// holds returns a check that an archive has a member.
func holds(member string) func(io.Reader) error {
	return func(r io.Reader) error {
		for archive := tar.NewReader(r); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return fmt.Errorf("the bundle has no member %s", member)
			}
			if err != nil || path.Clean(header.Name) == member {
				return err
			}
		}
	}
}
