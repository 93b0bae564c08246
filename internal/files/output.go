package files

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// isStandard reports whether a path stands for standard input or output: "-", perhaps
// with the extensions of a format.
func isStandard(path string) bool {
	return path == "-" || strings.HasPrefix(path, "-.") && !strings.Contains(path, "/")
}

// StreamPath returns the path that stands for the options' Input or Output, in the
// format of a file's name, of its extensions, or of those without the first dot.
func StreamPath(name string) string {
	own, compression := extensions("." + name[strings.LastIndex(name, "/")+1:])
	return strings.TrimSuffix("-"+own+compression, ".")
}

// IsStandardOutput reports whether writing to a path writes to standard output.
func IsStandardOutput(path string) bool { return isStandard(path) || path == "/dev/stdout" }

// IsStream reports whether a path is a stream or a device, which no file may replace.
func IsStream(path string) bool {
	if IsStandardOutput(path) || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// Output is a file being written. It is compressed as its name says, and gets that
// name only on Commit. A stream or a device is written directly.
type Output struct {
	ctx        context.Context
	path       string
	writer     io.Writer
	buffer     *bufio.Writer
	compressor io.WriteCloser
	file       *os.File // nil for a stream that is not ours to close
	temporary  string   // empty for a stream, and once the file has its name
	target     string
}

// Create starts a file, or standard output for "-". Writing fails once the context ends.
func Create(ctx context.Context, path string) (*Output, error) { return create(ctx, path, nil) }

func create(ctx context.Context, path string, standard io.Writer) (_ *Output, err error) {
	o := &Output{ctx: ctx, path: path}
	switch {
	case isStandard(path) && standard != nil:
		o.writer = standard
	case IsStandardOutput(path):
		o.writer = os.Stdout
	case IsStream(path):
		o.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	default:
		err = o.createTemporary()
	}
	if err != nil {
		return nil, WriteError(path, err)
	}
	if o.file != nil {
		o.writer = o.file
	}
	o.buffer = bufio.NewWriterSize(o.writer, 16<<10)
	o.writer = o.buffer
	if _, compression := extensions(path); compression != "" {
		err = fmt.Errorf("%s files are not written; use .gz or .zst", compression)
		if compress := codecFor(compression).compress; compress != nil {
			o.compressor, err = compress(o.buffer)
		}
		o.writer = o.compressor
	}
	if err != nil {
		o.Discard()
		return nil, WriteError(path, err)
	}
	return o, nil
}

func (o *Output) createTemporary() (err error) {
	o.target = resolved(o.path)
	old, statErr := os.Stat(o.target)
	if statErr == nil && old.IsDir() {
		return errors.New("it is a folder")
	}
	name := temporaryName(o.target)
	if o.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		return err
	}
	if o.temporary = name; statErr == nil {
		_ = o.file.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	return nil
}

// resolved follows links, so that the file behind one is replaced and the link stays.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

func temporaryName(target string) string {
	return filepath.Join(filepath.Dir(target), ".taco-"+rand.Text()[:12]+".tmp")
}

// WriteError makes an error name the file that the user asked for, and not a temporary one.
func WriteError(path string, err error) error {
	var atPath *fs.PathError
	var atLink *os.LinkError
	switch {
	case err == nil || strings.HasPrefix(err.Error(), "writing "+path+": "):
		return err
	case errors.As(err, &atPath):
		err = atPath.Err
	case errors.As(err, &atLink):
		err = atLink.Err
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

func (o *Output) Write(p []byte) (written int, err error) {
	for n := 0; len(p) > 0 && err == nil; p = p[n:] {
		if n, err = 0, o.ctx.Err(); err == nil {
			n, err = o.writer.Write(p[:min(len(p), 16<<20)])
			written += n
		}
	}
	return written, WriteError(o.path, err)
}

// Commit completes the file and gives it its name.
func (o *Output) Commit() error {
	defer o.Discard()
	err := o.ctx.Err()
	if o.compressor != nil && err == nil {
		err = o.compressor.Close()
	}
	if err == nil {
		err = o.buffer.Flush()
	}
	if o.file != nil {
		err = cmp.Or(err, o.file.Close())
	}
	if o.temporary != "" && err == nil {
		if err = os.Rename(o.temporary, o.target); err == nil {
			o.temporary = ""
		}
	}
	return WriteError(o.path, err)
}

// Discard removes what was written, unless it was committed.
func (o *Output) Discard() {
	if o.file != nil {
		o.file.Close()
	}
	if o.temporary != "" {
		os.Remove(o.temporary)
	}
	o.file, o.temporary = nil, ""
}

// Spool returns a file without a name, which vanishes however the process ends. It lies
// beside another file, or among the system's temporary files for "".
func Spool(beside string) (*os.File, error) {
	folder := ""
	if beside != "" {
		folder = filepath.Dir(beside)
	}
	file, err := os.CreateTemp(folder, ".taco-*.tmp")
	if err == nil {
		os.Remove(file.Name())
	}
	return file, err
}
