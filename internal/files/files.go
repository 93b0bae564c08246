// Package files reads and writes tensors in the file formats that people have.
package files

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/npy"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// ReadOptions says how to read a file.
type ReadOptions struct {
	Type  scalar.Type  // 0 for the file's own
	Order *int         // the number of modes that the caller needs, if it knows
	Warn  func(string) // told of a guess that the user should check; may be nil
}

// Data is a file's content, not yet in its final format.
type Data struct {
	Dims []int64
	// Open says that the file states no shape, so that Dims are only lower bounds.
	Open    bool
	entries *storage.Entries
	tensor  *storage.Tensor
	fill    scalar.Value
}

// Read reads a file.
func Read(_ context.Context, env storage.Env, path string, options ReadOptions) (*Data, error) {
	if ext := filepath.Ext(path); ext == ".npy" || ext == ".npz" {
		return readNumPy(env, path, options)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && line[0] != '%' && line[0] != '#' {
			rows = append(rows, words)
		}
	}
	banner, _, _ := strings.Cut(string(text), "\n")
	d, elem := &Data{Open: !strings.HasPrefix(banner, "%%")}, scalar.Float64
	if strings.Contains(banner, "complex") {
		elem = scalar.Complex128
	}
	d.Dims = make([]int64, len(rows[0])-1)
	if !d.Open {
		for mode := range d.Dims {
			d.Dims[mode], _ = strconv.ParseInt(rows[0][mode], 10, 64)
		}
		rows = rows[1:]
	}
	wide := make([]int64, len(d.Dims))
	for mode := range wide {
		wide[mode] = cmp.Or(d.Dims[mode], storage.MaxExtent)
	}
	if d.entries, err = storage.NewEntries(env.Budget, wide, cmp.Or(options.Type, elem), int64(len(rows))); err != nil {
		return nil, err
	}
	for n, words := range rows {
		for mode := range d.Dims {
			c, _ := strconv.ParseInt(words[mode], 10, 64)
			d.Dims[mode] = max(d.Dims[mode], c)
			d.entries.Coords[mode].SetInt(n, c-1)
		}
		re, _ := strconv.ParseFloat(words[len(d.Dims)], 64)
		im := 0.0
		if elem == scalar.Complex128 {
			im, _ = strconv.ParseFloat(words[len(d.Dims)+1], 64)
		}
		d.entries.Values.Set(n, scalar.Of(complex(re, im)))
	}
	return d, nil
}

// PackOptions says how to store a file's content.
type PackOptions struct {
	Dims   []int64         // nil for the file's; may exceed them if the shape is Open
	Format *storage.Format // nil for one that suits the file
	Fill   scalar.Value    // of entries that the file does not list; the zero Value for the file's own, or 0
}

// Pack returns the tensor. It may be called once.
func (d *Data) Pack(env storage.Env, options PackOptions) (*storage.Tensor, error) {
	options.Fill = cmp.Or(options.Fill, d.fill)
	if t := d.tensor; t != nil {
		t.Fill = cmp.Or(options.Fill, t.Fill).Convert(t.Type())
		if options.Format == nil || *options.Format == t.Format {
			return t, nil
		}
		return t.Convert(env, *options.Format)
	}
	if d.entries.Dims = d.Dims; options.Dims != nil {
		d.entries.Dims = options.Dims
	}
	format := storage.Usual(d.entries.Dims, int64(d.entries.Len()))
	if options.Format != nil {
		format = *options.Format
	}
	fill, err := storage.Fit(cmp.Or(options.Fill, scalar.Zero(scalar.Bool)), d.entries.Values.Type)
	if err != nil {
		return nil, fmt.Errorf("the fill: %w", err)
	}
	return d.entries.Pack(env, format, fill)
}

// WriteOptions says how to write a file.
type WriteOptions struct {
	// RecordFill lets a text file record a fill other than zero in a comment, instead
	// of listing every entry that has it.
	RecordFill bool
}

// Write writes t in the format that path's extension names.
func Write(_ context.Context, env storage.Env, path string, t *storage.Tensor, options WriteOptions) (err error) {
	if write := map[string]func(storage.Env, io.Writer, *storage.Tensor) error{".npy": npy.Write, ".npz": npy.WriteArchive}[filepath.Ext(path)]; write != nil {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		return cmp.Or(write(env, file, t), file.Close())
	}
	if t.Fill.Bool() && !options.RecordFill {
		if t, err = t.Convert(env, storage.Uniform(storage.Dense, t.Order())); err != nil {
			return err
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	if filepath.Ext(path) != ".tns" {
		fmt.Fprintln(out, "%%MatrixMarket tensor coordinate real general")
		fmt.Fprintln(out, strings.Trim(fmt.Sprint(t.Dims), "[]"), t.Stored())
	}
	for coords, entry := range t.All() {
		for _, c := range coords {
			fmt.Fprint(out, c+1, " ")
		}
		fmt.Fprintf(out, "%s\n", t.Values.At(entry).Append(nil))
	}
	return cmp.Or(out.Flush(), file.Close())
}

func readNumPy(env storage.Env, path string, options ReadOptions) (*Data, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	var s npy.Sparse
	if filepath.Ext(path) == ".npy" {
		s.Tensor, err = npy.Read(env.Budget, io.NewSectionReader(file, 0, size), size)
	} else {
		s, err = npy.ReadArchive(env, file, size)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	d := &Data{tensor: s.Tensor, entries: s.Entries, fill: s.Fill}
	var values *storage.Array
	if s.Tensor != nil {
		d.Dims, values = s.Tensor.Dims, &s.Tensor.Values
	} else {
		d.Dims, values = s.Entries.Dims, &s.Entries.Values
	}
	*values, err = values.Converted(env.Budget, cmp.Or(options.Type, values.Type))
	return d, err
}
