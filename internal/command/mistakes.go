package command

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/lang/tree"
)

// This file finds the mistakes in a command line that no one flag shows, before any
// file is read.

// checkArguments makes sure that the arguments other than flags could be one program.
func checkArguments(texts []string) error {
	if len(texts) == 0 {
		return misusef(`expected a program, such as "y(i) = A(i,j) * x(j)"; see -help`)
	}
	first, last := texts[0], texts[len(texts)-1]
	_, notCount := strconv.Atoi(last)
	switch hint := suggest.Hint(first, keys(subcommands)); {
	case subcommands[first] != nil:
		return misusef("%s must come first, before any flag", first)
	case hint != "" && !strings.ContainsAny(first, "=("):
		return misusef("%s is neither a program nor a subcommand%s", first, hint)
	case len(texts) == 2 && notCount == nil:
		return misusef("%s stands alone; if it is the count for -time, write -time=%[1]s", last)
	case len(texts) > 1:
		return misusef("expected one program, in quotes, but %.40q is followed by %.40q", first, texts[1])
	}
	return nil
}

// checkFlags holds the flags against one another, and against the jobs that share them.
func checkFlags(c console, s *settings, jobs ...*job) error {
	if err := checkNames(s, jobs); err != nil {
		return err
	}
	if err := checkOutputs(s.outputs.paths(), len(jobs) == 1); err != nil {
		return err
	}
	for _, name := range slices.Concat(keys(s.inputs), keys(s.generated)) {
		_, read := s.inputs[name]
		if _, made := s.generated[name]; read && made {
			return misusef("%s is both read with -i and generated with -g", name)
		}
		if !slices.ContainsFunc(jobs, func(j *job) bool { return hasOperand(j.whole, name) }) {
			c.warn("the data for " + name + " is not used, since the program only writes it; -o saves a result")
		}
	}
	return nil
}

// checkNames refuses a flag for a name that none of the jobs has.
func checkNames(s *settings, jobs []*job) error {
	var tensors, all []string
	for _, j := range jobs {
		tensors, all = append(tensors, j.whole.Names()...), append(all, namesIn(j.whole)...)
	}
	for _, name := range s.tensorNames() {
		if !slices.Contains(tensors, name) {
			return misusef("a flag names %s, but the program has no such tensor%s", name, suggest.Hint(name, tensors))
		}
	}
	for _, name := range keys(s.extents) {
		if !slices.Contains(all, name) {
			return misusef("-d names %s, but the program has no such index or tensor%s", name, suggest.Hint(name, all))
		}
	}
	return nil
}

// checkOutputs refuses now what would fail after a long run. Several programs may write
// different tensors to one path, since only one of them runs on a file.
func checkOutputs(paths []string, oneProgram bool) error {
	taken := map[string]bool{}
	for _, path := range paths {
		if err := files.CheckOutput(path); err != nil {
			return misuse{err}
		}
		path = filepath.Clean(path)
		if taken[path] && !strings.HasPrefix(path, "-") && !strings.HasPrefix(path, "/dev/") && oneProgram {
			return misusef("two tensors would be written to %s", path)
		}
		taken[path] = true
	}
	return nil
}

// checkCalls keeps a misspelt function from passing for a tensor that has no data, as
// it would in a printed kernel. sqr(x(i)) is refused. sqr(i) only earns a warning, since
// TACO takes it, and so do scripts written for TACO.
func checkCalls(j *job) (err error) {
	warned := map[*tree.Tensor]bool{}
	for _, s := range j.whole.Statements {
		s.Body.Walk(func(n *tree.Node) {
			if !n.Reads() || n.Tensor.Resembles == "" {
				return
			}
			advice := fmt.Sprintf("did you mean %s? If %s is a tensor, say so, as with -f=%[2]s:dense", n.Tensor.Resembles, n.Tensor.Name)
			if len(n.Children()) > 0 {
				err = misuse{tree.Errorf(s.Source, n.Offset, "there is no function %s; %s", n.Tensor.Name, advice)}
			} else if n.Tensor.Order == 1 && !warned[n.Tensor] {
				j.warn(n.Tensor.Name + " is taken for a vector; " + advice)
				warned[n.Tensor] = true
			}
		})
	}
	return err
}
