package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files/datasets"
	"github.com/taco-go/taco/internal/lang/tree"
)

// sweeper is a sweep's command line, and the programs prepared from it.
type sweeper struct {
	settings
	console
	operand  string // the one that each file is read into
	patterns []string
	csv      string
	resume   bool
	shard    sweep.Shard
	help     bool

	fingerprint string // see fingerprintOf
	progress    *sweep.Progress
	engine      *engine.Engine
	jobs        map[int]*job // by the operand's order
	// settled is the resident memory after garbage was last returned to the system.
	settled int64
}

// newSweeper returns a sweeper whose warnings do not garble its progress bar.
func newSweeper(c console) *sweeper {
	progress := sweep.NewProgress(c.errs)
	return &sweeper{console: console{c.out, progress}, progress: progress}
}

func (s *sweeper) flags() []flag {
	return slices.Concat([]flag{
		{"each", "A:FILES", "read A from each file in a folder, or that a glob matches, or from\neach data set, as in suitesparse:*,entries=..1e6 or frostt:*", s.addPattern},
		{"csv", "FILE", "where the rows go; by default, standard output", setString(&s.csv)},
		{"resume", "", "keep the rows in that file, and run only the files that have none", setTrue(&s.resume)},
		{"shard", "K/N", "run the Kth of N shares of about equal size; they may use one CSV", func(value string) (err error) {
			s.shard, err = sweep.ParseShard(value)
			return err
		}},
	}, s.settings.flags(), []flag{{"help", "", "show this help", setTrue(&s.help)}})
}

func (s *sweeper) addPattern(value string) error {
	name, pattern, _ := strings.Cut(value, ":")
	switch {
	case name == "" || pattern == "":
		return errors.New("expected a name, a colon and a folder or a glob")
	case s.operand != "" && s.operand != name:
		return fmt.Errorf("only one tensor is swept, and that is %s; read the other with -i=%s:FOLDER/{name}.mtx", s.operand, name)
	}
	s.operand, s.patterns = name, append(s.patterns, pattern)
	return nil
}

// streams reports whether the table goes to standard output.
func (s *sweeper) streams() bool { return s.csv == "" || s.csv == "-" }

func (s *sweeper) checkOwnFlags() error {
	_, read := s.inputs[s.operand]
	_, made := s.generated[s.operand]
	switch {
	case s.operand == "":
		return misusef("name the files to run on, as in -each=A:FOLDER")
	case read || made:
		return misusef("%s is read with -each, so it takes neither -i nor -g", s.operand)
	case s.resume && s.streams():
		return misusef("-resume needs the table to go on with, as in -csv=FILE")
	}
	for _, path := range s.outputs.paths() {
		if !strings.Contains(path, sweep.Placeholder) {
			return misusef("every file's result would overwrite %s; put %s in its path", path, sweep.Placeholder)
		}
	}
	return nil
}

// prepare checks all that does not depend on a file, so that a mistake is one
// message and not a row for every file.
func (s *sweeper) prepare(texts []string) error {
	if len(texts) == 0 {
		return misusef("expected a program, in quotes; see taco-go sweep -help")
	}
	if err := s.checkOwnFlags(); err != nil {
		return err
	}
	// With an entry in inputs, the jobs know the name for a tensor's and as one that has data.
	if err := setNamed(&s.inputs, verbatim)(s.operand + ":"); err != nil {
		return err
	}
	s.engine, s.jobs = s.newEngine(s.console), map[int]*job{}
	for _, text := range texts {
		if err := s.addJob(text); err != nil {
			return err
		}
	}
	return checkFlags(s.console, &s.settings, slices.Collect(maps.Values(s.jobs))...)
}

func (s *sweeper) addJob(text string) error {
	j, err := newJob(s.console, &s.settings, s.engine, text)
	if err != nil {
		return err
	}
	inputs := j.whole.Inputs()
	at := slices.IndexFunc(inputs, func(t *tree.Tensor) bool { return t.Name == s.operand })
	if at < 0 {
		return misusef("-each names %s, but %q has no such operand%s", s.operand, text, suggest.Hint(s.operand, j.whole.Names()))
	}
	order := inputs[at].Order
	if s.jobs[order] != nil {
		return misusef("two programs give %s %d indices; a sweep takes one program for each order", s.operand, order)
	}
	s.jobs[order] = j
	return j.missing(s.inputs)
}

func (s *sweeper) close() {
	if s.engine != nil {
		s.engine.Close()
	}
}

// list returns the shard's items, whether they are done or not.
func (s *sweeper) list(ctx context.Context) ([]sweep.Item, error) {
	var items []sweep.Item
	for _, pattern := range s.patterns {
		found, err := s.find(ctx, pattern)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	if err := s.checkTableIsNoInput(items); err != nil {
		return nil, err
	}
	// The table, the results and each file's own operands may lie among the files.
	own := append(s.outputs.paths(), s.csv)
	for _, path := range s.inputs {
		if strings.Contains(path, sweep.Placeholder) {
			own = append(own, path)
		}
	}
	return s.shard.Of(sweep.Distinguish(sweep.Without(items, own))), nil
}

// checkTableIsNoInput refuses to write the table over a file that the sweep is to read,
// under any name. An earlier table that lies among the files is no input.
func (s *sweeper) checkTableIsNoInput(items []sweep.Item) error {
	table, _ := os.Stat(s.csv) // it need not exist yet
	if s.streams() || table == nil || !table.Mode().IsRegular() || sweep.IsTable(s.csv) {
		return nil
	}
	for _, item := range items {
		for _, path := range slices.AppendSeq([]string{item.Path}, maps.Values(s.inputs)) {
			if input, err := os.Stat(item.Expand(path)); err == nil && os.SameFile(input, table) {
				return misusef("-csv would replace %s, which is an input of the sweep; give the table another name", item.Expand(path))
			}
		}
	}
	return nil
}

// find returns the files or the data sets that a pattern selects. It downloads none of them.
func (s *sweeper) find(ctx context.Context, pattern string) (items []sweep.Item, err error) {
	if !datasets.IsName(pattern) {
		return sweep.Find(pattern)
	}
	sets, err := s.dataSets().Expand(ctx, pattern)
	for _, set := range sets {
		name := set.Name[strings.LastIndexAny(set.Name, ":/")+1:]
		items = append(items, sweep.Item{Name: name, Path: set.Name, Size: set.Entries, Order: len(set.Dims)})
	}
	return items, err
}

// openTable returns the table, and the items that have no row in it.
func (s *sweeper) openTable(items []sweep.Item) (*sweep.Table, []sweep.Item, error) {
	keep := sweep.KeepNone
	switch {
	case s.streams():
		table, err := sweep.Stream(s.out)
		return table, items, err
	case s.resume:
		keep = sweep.KeepAll
	case s.shard.Count > 1:
		keep = sweep.KeepOthers
	}
	table, kept, err := sweep.Open(s.csv, items, keep)
	return table, kept.Remaining(items, s.fingerprint, func(message string) { s.warn(s.csv + ": " + message) }), err
}
