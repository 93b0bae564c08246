package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/storage"
)

// This file joins .bspnpy folders to the table of formats.
// They pass through neither a Source's bytes nor an Output.

// IsFolder reports whether a path to write names a .bspnpy folder.
func IsFolder(path string) bool {
	extension, _ := extensions(path)
	return extension == ".bspnpy"
}

func openFolder(s *Source) (*content, error) {
	if _, err := os.Stat(filepath.Join(s.path, binsparse.DescriptorName)); err != nil || !s.folder {
		return nil, errors.New("expected a tensor's file, or a folder that holds Parquet files or " + binsparse.DescriptorName)
	}
	f, err := binsparse.Open(s.env.Budget, s.path)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, f.Close)
	return binsparseContent(s, f)
}

// folderStream writes a .bspnpy.
type folderStream struct {
	folder *Folder
	writer *binsparse.Writer
}

func newFolderStream(s *sink, h Header, layout storage.Format) (*folderStream, error) {
	folder, err := CreateFolder(s.ctx, s.path)
	if err != nil {
		return nil, err
	}
	writer, err := binsparse.NewWriter(s.ctx, folder.Path, h.Dims, layout, h.Fill)
	if err != nil {
		folder.Discard()
	}
	return &folderStream{folder, writer}, err
}

func streamFolder(s *sink, h Header, layout storage.Format) (stream, error) {
	return newFolderStream(s, h, layout)
}

func writeFolder(s *sink, t *storage.Tensor) error {
	f, err := newFolderStream(s, s.header(t), t.Format)
	if err != nil {
		return err
	}
	defer f.discard()
	if err := f.writer.WriteTensor(t); err != nil {
		return err
	}
	return f.commit()
}

func (f *folderStream) write(batch *storage.Entries) error { return f.writer.Write(batch) }

func (f *folderStream) commit() error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	return f.folder.Commit()
}

func (f *folderStream) discard() {
	f.writer.Abandon()
	f.folder.Discard()
}

// Folder is a .bspnpy folder being written.
type Folder struct {
	Path string // where to put the files until Commit

	ctx          context.Context
	path, target string
}

// CreateFolder starts a folder. It will replace only an empty one, or one that holds a tensor.
func CreateFolder(ctx context.Context, path string) (*Folder, error) {
	if _, compression := extensions(path); compression != "" || IsStream(path) {
		return nil, WriteError(path, errors.New("a .bspnpy is a folder, and can be neither compressed nor a stream"))
	}
	f := &Folder{ctx: ctx, path: path, target: resolved(path)}
	if members, err := os.ReadDir(f.target); !errors.Is(err, fs.ErrNotExist) && (err != nil || len(members) > 0) {
		if _, err := os.Stat(filepath.Join(f.target, binsparse.DescriptorName)); err != nil {
			return nil, WriteError(path, errors.New("something other than a tensor's folder has that name"))
		}
	}
	f.Path = temporaryName(f.target)
	if err := os.Mkdir(f.Path, 0o777); err != nil {
		return nil, WriteError(path, err)
	}
	return f, nil
}

// Commit gives the folder its name.
func (f *Folder) Commit() error {
	defer f.Discard()
	if err := f.ctx.Err(); err != nil {
		return WriteError(f.path, err)
	}
	// A folder cannot be renamed over another, so the old one steps aside first.
	old := temporaryName(f.target)
	if err := os.Rename(f.target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return WriteError(f.path, err)
	}
	if err := os.Rename(f.Path, f.target); err != nil {
		_ = os.Rename(old, f.target) // there may have been none
		return WriteError(f.path, err)
	}
	return WriteError(f.path, os.RemoveAll(old))
}

// Discard removes what was written, unless it was committed.
func (f *Folder) Discard() { os.RemoveAll(f.Path) }
