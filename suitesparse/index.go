package suitesparse

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/files/datasets"
)

// Matrix is what the collection's index says of one matrix.
type Matrix struct {
	Name          string // with its group, as in "HB/west0067"
	Kind          string // such as "structural problem"
	Rows, Columns int
	Entries       int // with explicit zeros, and both triangles of a symmetric matrix
}

// Index lists the collection's matrices in the order of their ids, which start
// at 1. The first call downloads the index, as [Fetch] does a matrix.
func Index(ctx context.Context) ([]Matrix, error) {
	sets, err := datasets.Store{}.Expand(ctx, collection+":*")
	var matrices []Matrix
	for _, s := range sets {
		matrices = append(matrices, Matrix{s.Local(), s.Kind, int(s.Dims[0]), int(s.Dims[1]), int(s.Entries)})
	}
	return matrices, err
}

func loadIndex(ctx context.Context, store datasets.Store) ([]datasets.Set, error) {
	name, err := store.Download(ctx, onServer("files/ssstats.csv", func(r io.Reader) error {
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
func parseIndex(r io.Reader) ([]datasets.Set, error) {
	reader := csv.NewReader(r)
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) < 2 || strings.TrimSpace(rows[0][0]) != strconv.Itoa(len(rows)-2) {
		return nil, errors.New("expected the number of matrices on the first line, a date, and a line for each")
	}
	sets := make([]datasets.Set, len(rows)-2)
	for n, row := range rows[2:] {
		if sets[n], err = parseIndexRow(row); err != nil {
			return nil, fmt.Errorf("line %d: %w", n+3, err)
		}
	}
	return sets, nil
}

func parseIndexRow(row []string) (datasets.Set, error) {
	if len(row) <= entriesColumn {
		return datasets.Set{}, fmt.Errorf("expected %d fields, found %d", entriesColumn+1, len(row))
	}
	name := row[groupColumn] + "/" + row[nameColumn]
	if !matrixName.MatchString(name) {
		return datasets.Set{}, fmt.Errorf("expected a group and a name, found %.80q", name)
	}
	rows, rowsErr := strconv.ParseInt(row[rowsColumn], 10, 64)
	columns, columnsErr := strconv.ParseInt(row[columnsColumn], 10, 64)
	entries, entriesErr := strconv.ParseInt(row[entriesColumn], 10, 64)
	set := datasets.Set{Name: collection + ":" + name, Group: row[groupColumn], Kind: row[kindColumn], Dims: []int64{rows, columns}, Entries: entries}
	return set, cmp.Or(rowsErr, columnsErr, entriesErr)
}
