package command

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/run/parallel"
)

// prepare makes a trial of each case. It checks all that does not depend on a file, so
// that a mistake is one message and not a row for every file.
func (s *sweeper) prepare(texts []string, cl *cluster) error {
	if err := s.checkOwnFlags(texts); err != nil {
		return err
	}
	if len(texts) > 0 {
		s.programs = sweep.Programs{{Texts: texts}}
	}
	cases, err := sweep.Cases(s.programs, s.variables)
	if err != nil {
		return misuse{err}
	}
	sources, threads := operatorSources{}, 0
	for n, c := range cases {
		t, err := s.trialFor(c, s.programs[n%len(s.programs)], sources, cl)
		if err != nil {
			return inCase(c, err)
		}
		s.trials, threads = append(s.trials, t), max(threads, t.config.Threads)
	}
	if cl != nil {
		parallel.Occupy(threads)
	}
	if err := s.checkTrials(); err != nil {
		return err
	}
	if err := s.checkPlaceholders(sources); err != nil {
		return err
	}
	return s.checkOutputsDiffer()
}

// inCase says which case an error is of, if there are cases to tell apart.
func inCase(c sweep.Case, err error) error {
	if c.String() == "" {
		return err
	}
	return fmt.Errorf("for %v: %w", c, err)
}

func (s *sweeper) trialFor(c sweep.Case, p sweep.Program, sources operatorSources, cl *cluster) (*trial, error) {
	spec := trialSpec{Case: c, Operand: s.operand, Cores: parallel.Cores()}
	if cl != nil {
		spec.Neighbours = cl.neighbours
	}
	for _, text := range p.Texts {
		spec.Texts = append(spec.Texts, c.Fill(text))
	}
	for _, template := range s.templates {
		arg, err := sources.inline(c, c.Fill(template))
		if err != nil {
			return nil, misusef("%.80s: %w", template, err)
		}
		spec.Args = append(spec.Args, arg)
	}
	return s.runner.prepare(spec)
}

// operatorSources holds the files that -op names, by path. Each is read once, since it may be a pipe.
type operatorSources map[string]string

// inline puts a file's source, filled for the case, in place of its name in -op. It returns other flags as they are.
func (sources operatorSources) inline(c sweep.Case, arg string) (string, error) {
	path, ok := strings.CutPrefix(arg, "-op=@")
	if !ok {
		return arg, nil
	}
	if _, known := sources[path]; !known {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		sources[path] = string(source)
	}
	return "-op=" + c.Fill(sources[path]), nil
}

// checkTrials holds the flags against all the programs at once, since a flag need suit only one of them.
func (s *sweeper) checkTrials() error {
	once := console{s.out, unrepeated{s.errs, map[string]bool{}}}
	for group := range slices.Chunk(s.trials, len(s.programs)) {
		var jobs []*job
		for _, t := range group {
			jobs = append(jobs, t.jobs...)
		}
		for _, t := range group {
			if err := cmp.Or(checkSetupsUsed(t.setup, jobs), checkFlags(once, &t.settings, jobs...)); err != nil {
				return inCase(sweep.Case{Bindings: t.Case.Bindings}, err)
			}
		}
	}
	return nil
}

// unrepeated drops a message that it has passed on before.
type unrepeated struct {
	to   io.Writer
	said map[string]bool
}

func (u unrepeated) Write(message []byte) (int, error) {
	if u.said[string(message)] {
		return len(message), nil
	}
	u.said[string(message)] = true
	return u.to.Write(message)
}

// checkPlaceholders refuses one where nothing can fill it, and warns of a variable that has none.
func (s *sweeper) checkPlaceholders(sources operatorSources) error {
	for _, text := range append([]string{s.csv, s.plot}, s.patterns...) {
		if s.trials[0].Case.Fill(text) != text {
			return misusef("all runs share -each, -csv and -plot, so nothing is filled in %s; -i may name a file for each value", text)
		}
	}
	for _, t := range s.trials {
		for _, path := range slices.Concat(t.readPaths(), t.outputs.paths()) {
			if s.operand == "" && strings.Contains(path, sweep.Placeholder) {
				return misusef("%s in %s stands for the name of a file from -each, and there is none", sweep.Placeholder, path)
			}
		}
	}
	texts := slices.AppendSeq(slices.Clone(s.templates), maps.Values(sources))
	for _, p := range s.programs {
		texts = append(texts, p.Texts...)
	}
	for _, v := range s.variables {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, v.Placeholder()) }) {
			s.warn(fmt.Sprintf("%s is in no program and no flag, so -vary=%s only repeats the runs; use it as in -nthreads=%[1]s", v.Placeholder(), v.Name))
		}
	}
	return nil
}

// checkOutputsDiffer refuses a path that two runs would write.
func (s *sweeper) checkOutputsDiffer() error {
	writers := map[string]*trial{}
	for _, t := range s.trials {
		for _, path := range t.writtenPaths() {
			switch other := cmp.Or(writers[filepath.Clean(path)], t); {
			case s.operand != "" && !strings.Contains(path, sweep.Placeholder):
				return misusef("every file's result would overwrite %s; put %s in its path", path, sweep.Placeholder)
			case other != t:
				return misusef("the results for %v would overwrite those for %v in %s; put {%s} in its path", t.Case, other.Case, path, t.Case.Distinction(other.Case))
			}
			writers[filepath.Clean(path)] = t
		}
	}
	return nil
}
