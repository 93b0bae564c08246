package files

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/natural"
	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/files/table"
)

// parquetParts returns the Parquet files at any depth in a folder that is no Binsparse tensor,
// by their paths within it, in natural order. As in Spark and Arrow, names that start with "."
// or "_" are bookkeeping, unless they give a partition's key.
func parquetParts(folder string) (parts []string, _ error) {
	if _, err := os.Stat(filepath.Join(folder, binsparse.DescriptorName)); err == nil {
		return nil, nil
	}
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		switch name := entry.Name(); {
		case entry.IsDir() && (name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=")):
			return fs.SkipDir
		case entry.IsDir() || name[0] == '.' || name[0] == '_':
			return nil
		}
		is, err := isParquetFile(filepath.Join(folder, path))
		if is {
			parts = append(parts, path)
		}
		return err
	})
	slices.SortFunc(parts, natural.Compare)
	return parts, err
}

// isParquetFile goes by the name, so that a damaged part is not passed over, or else by the content.
func isParquetFile(path string) (bool, error) {
	if strings.EqualFold(filepath.Ext(path), ".parquet") {
		return true, nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, int64(len(table.ParquetMagic))))
	return isParquet(head), err
}
