// Package convert turns files of any size and number into one tensor's file.
//
// It works in two halves. Gather reads parts in parallel, and leaves their entries
// and keys in a piece: a scratch folder that any process can take up. Merge settles
// the keys of all pieces, sorts the entries in runs that fit in memory, merges the
// runs, combines repeats, and streams the result to the writer. Entries keep the
// order of their parts throughout, so the output has the same bits whatever the
// memory, the threads and the sharing of parts among pieces.
package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/taco-go/taco/internal/base/natural"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// Options says how to convert. The zero Options keeps what the inputs have.
type Options struct {
	Table      table.Options // but for its Type and Warn
	Combine    Combiner
	Type       scalar.Type
	Format     string  // of the output's levels, as storage.ParseFormat reads it
	Dims       []int64 // which must hold every part
	Fill       scalar.Value
	RecordFill bool  // see files.WriteOptions
	Memory     int64 // for all blocks of data; 0 for the machine's
	Threads    int
	Scratch    string       // the folder in which Run makes its own; "" for the output's
	Warn       func(string) // may be nil; is called from several goroutines
}

// Part is one input, and its place among all of them.
type Part struct {
	Path   string
	Number int
	source *files.Source // if it is open already
}

// Parts puts paths in natural order.
func Parts(paths []string) []Part {
	var parts []Part
	for number, path := range slices.SortedFunc(slices.Values(paths), natural.Compare) {
		parts = append(parts, Part{Path: path, Number: number})
	}
	return parts
}

// Result describes what was written.
type Result struct {
	Dims    []int64
	Entries int64
	Repeats int64    // the entries that were combined with earlier ones
	Labels  []Labels // that were saved beside the output
}

// Run converts parts to one output.
func Run(ctx context.Context, parts []Part, output string, o Options) (*Result, error) {
	if err := CheckOutput(parts, output); err != nil {
		return nil, err
	}
	if len(parts) == 1 && o.suitsCopying(parts[0].Path) {
		env := storage.NewEnv(0, o.Threads)
		source, err := files.OpenSource(ctx, env, parts[0].Path, o.readOptions())
		if err != nil {
			return nil, err
		}
		defer source.Close()
		if source.IsTable() && !source.IsGrid() { // its keys are to be saved
			parts = []Part{{parts[0].Path, parts[0].Number, source}}
		} else if result, err := o.copy(ctx, env, source, output); !errors.Is(err, memory.ErrExhausted) || files.IsStream(parts[0].Path) || files.IsStream(output) {
			return result, err
		}
	}
	scratch, err := o.MakeScratch(output)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := Gather(ctx, parts, scratch, o); err != nil {
		return nil, err
	}
	return Merge(ctx, []string{scratch}, output, o)
}

var digits = regexp.MustCompile(`\d+`)

// CheckOutput refuses an output in no known format, and one that looks like the last
// match of a pattern such as day_*.tsv, after which the real output was forgotten.
func CheckOutput(parts []Part, output string) error {
	unlike := func(p Part) bool { return digits.ReplaceAllString(p.Path, "0") != digits.ReplaceAllString(output, "0") }
	if _, err := os.Stat(output); err == nil && len(parts) > 1 && !slices.ContainsFunc(parts, unlike) {
		return fmt.Errorf("%s exists and looks like one more part; put the output's name last, or remove that file to have it written", output)
	}
	return files.CheckOutput(output)
}

// MakeScratch makes a folder for a piece, which the caller removes. It lies beside the
// output, since the system's temporary folder is often small or held in memory.
func (o Options) MakeScratch(output string) (string, error) {
	parent := o.Scratch
	if parent == "" && !files.IsStream(output) {
		parent = filepath.Dir(filepath.Clean(output))
	}
	scratch, err := os.MkdirTemp(parent, ".taco-*.tmp")
	if err != nil {
		return "", fmt.Errorf("making a scratch folder for %s: %w", output, err)
	}
	return scratch, nil
}

func (o Options) readOptions() files.ReadOptions {
	return files.ReadOptions{Type: o.Type, Warn: o.Warn, Integers: true, Table: o.Table}
}

func (o Options) writeOptions() files.WriteOptions {
	return files.WriteOptions{RecordFill: o.RecordFill}
}

// suitsCopying reports whether reading the whole input and writing it does all that is asked.
// That is faster than going through a piece, and keeps a binary file's format.
func (o Options) suitsCopying(input string) bool {
	return o.Memory == 0 && o.Combine.fold == nil && o.Dims == nil && o.Table.Nodes == nil && files.LabelFiles(input) == nil
}

func (o Options) copy(ctx context.Context, env storage.Env, source *files.Source, output string) (*Result, error) {
	input := source.Name
	data, err := source.Data()
	if source.Close(); err != nil {
		return nil, err
	}
	options := files.PackOptions{Fill: o.Fill}
	if o.Format != "" {
		format, err := storage.ParseFormat(o.Format, len(data.Dims))
		if err != nil {
			return nil, err
		}
		options.Format = &format
	}
	t, err := data.Pack(env, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", input, err)
	}
	if err := files.Write(ctx, env, output, t, o.writeOptions()); err != nil {
		return nil, err
	}
	return &Result{Dims: t.Dims, Entries: t.Stored()}, removeLabels(output, o.Warn)
}

// budgets parts the memory between the labels and everything else.
func (o Options) budgets() (labels *memory.Budget, rest int64) {
	all := cmp.Or(o.Memory, memory.Available())
	return memory.NewBudget(max(1, all/4*3)), max(1, all/4)
}
