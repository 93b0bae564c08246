package command

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/taco-go/taco/internal/cluster/mpi"
	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/command/sweep"
)

const errDifferentInputs mpi.Alone = "the ranks find different data under the same names"

// compare returns how the ranks' jobs differ, or "" if they do not. All ranks get the same answer.
func (r request) compare(ctx context.Context, g *ranks.Group, launch mpi.Launch) (mpi.Alone, error) {
	if differing, err := disputed(g, []string{r.describe()}, func(text string) string { return text }); err != nil {
		return "", err
	} else if differing != nil {
		return mpi.ErrDifferent, nil
	}
	var inputs []input
	for _, name := range r.inputs() {
		inputs = append(inputs, filesOf(name, launch))
	}
	if same, err := sameInputs(ctx, g, inputs); err != nil || same {
		return "", err
	}
	return errDifferentInputs, nil
}

// sameInputs reports whether the ranks see the same files, or copies of them. It reads
// only those that agree in their names and sizes but are not one file.
func sameInputs(ctx context.Context, g *ranks.Group, inputs []input) (bool, error) {
	if differing, err := disputed(g, inputs, byFile(inputFile.nameAndSize)); err != nil || differing != nil {
		return false, err
	}
	copies, err := disputed(g, inputs, byFile(inputFile.stamp))
	if err != nil {
		return false, err
	}
	differing, err := disputed(g, copies, byFile(func(f inputFile) string { return f.digest(ctx) }))
	return differing == nil, cmp.Or(context.Cause(ctx), err)
}

// disputed returns the items that some rank describes otherwise than the first one. An
// empty description is no dispute, except from the first rank, which may be the only reader.
func disputed[T any](g *ranks.Group, items []T, describe func(T) string) (differing []T, err error) {
	mine := make([]uint64, len(items))
	for n, item := range items {
		if text := describe(item); text != "" {
			sum := sha256.Sum256([]byte(text))
			mine[n] = binary.BigEndian.Uint64(sum[:])
		}
	}
	all, err := ranks.Gather(g, mine)
	for n, item := range items {
		if slices.ContainsFunc(all, func(theirs []uint64) bool { return theirs[n] != 0 && theirs[n] != all[0][n] }) {
			differing = append(differing, item)
		}
	}
	return differing, err
}

// input is the files that one path or glob stands for.
type input []inputFile

// byFile describes an input by a line for each of its files.
func byFile(describe func(inputFile) string) func(input) string {
	return func(in input) string {
		var text strings.Builder
		for _, f := range in {
			fmt.Fprintln(&text, describe(f))
		}
		return text.String()
	}
}

// inputFile is a file that a command may read.
type inputFile struct {
	path string
	fs.FileInfo
}

// filesOf returns what this rank finds under a name. The standard
// input that the launcher provides is none, since that is the first rank's to read.
func filesOf(name string, launch mpi.Launch) (found input) {
	if name == "-" || strings.HasPrefix(name, "-.") || name == "/dev/stdin" {
		info, err := os.Stdin.Stat()
		if err != nil || info.Mode()&fs.ModeDevice != 0 || !info.Mode().IsRegular() && !launch.IsOwnPipe(info) {
			return nil
		}
		return input{{"", info}}
	}
	paths := []string{name}
	items, _ := sweep.Find(name) // what is missing is for the job to report
	for _, item := range items {
		// A tensor that is a folder is one item.
		arrays, _ := os.ReadDir(item.Path)
		for _, array := range arrays {
			paths = append(paths, filepath.Join(item.Path, array.Name()))
		}
		paths = append(paths, item.Path)
	}
	for _, path := range slices.Compact(paths) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			found = append(found, inputFile{path, info})
		}
	}
	return found
}

func (f inputFile) nameAndSize() string { return fmt.Sprintf("%q %d", f.path, f.Size()) }

// stamp identifies a file. It leaves out the device, which each host numbers in its own way.
func (f inputFile) stamp() string {
	var inode uint64
	if stat, ok := f.Sys().(*syscall.Stat_t); ok {
		inode = stat.Ino
	}
	if !f.Mode().IsRegular() { // a pipe's time changes as it is written
		return fmt.Sprint(inode)
	}
	return fmt.Sprint(inode, f.ModTime().UnixNano())
}

// digest returns a hash of a file's content, or its stamp if it cannot be read twice, or at all.
func (f inputFile) digest(ctx context.Context) string {
	const chunk = 16 << 20
	if f.path == "" || !f.Mode().IsRegular() {
		return f.stamp()
	}
	file, err := os.Open(f.path)
	if err != nil {
		return f.stamp()
	}
	defer file.Close()
	hash := sha256.New()
	// Reading at offsets leaves alone the position of a descriptor that /dev/fd shares.
	for content := io.NewSectionReader(file, 0, f.Size()); err == nil && ctx.Err() == nil; {
		_, err = io.CopyN(hash, content, chunk)
	}
	if !errors.Is(err, io.EOF) {
		return f.stamp()
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
