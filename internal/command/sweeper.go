package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/command/chart"
	"github.com/taco-go/taco/internal/command/sweep"
)

// sweeper is a sweep's command line, and the trials prepared from it.
type sweeper struct {
	console
	operand   string // the one that each file is read into; "" if there are no files
	patterns  []string
	programs  sweep.Programs
	variables sweep.Variables
	templates []string // the flags of a trial, with their placeholders
	csv, plot string
	resume    bool
	shard     sweep.Shard
	help      bool

	trials     []*trial
	runner     *runner     // makes the runs that have no time limit
	supervisor *supervisor // and those that have one
	downloads  downloads
	progress   *sweep.Progress
	skipped    int // the runs that the table had rows for
}

// newSweeper returns a sweeper whose warnings do not garble its progress bar.
func newSweeper(c console) *sweeper {
	progress := sweep.NewProgress(c.errs)
	c = console{c.out, progress}
	return &sweeper{console: c, progress: progress, runner: newRunner(c), supervisor: &supervisor{console: c}}
}

func (s *sweeper) flags() []flag {
	return slices.Concat([]flag{
		{"each", "A:FILES", "read A from each file in a folder, or that a glob matches, or from\neach data set, as in suitesparse:*,entries=..1e6 or frostt:*", s.addPattern},
		{"program", "NAME:TEXT", "one of the programs, whose name fills {program}; or NAME:@FILE,\nor @FILE with a line NAME: TEXT for each", s.programs.Add},
		{"vary", "NAME:V1,V2", "run with each value in place of {NAME}, in programs and flags", s.variables.Add},
		{"csv", "FILE", "where the rows go; by default, standard output", setString(&s.csv)},
		{"plot", "FILE", "draw time against entries, as .svg or .png", func(path string) error {
			s.plot = path
			return chart.CheckPath(path)
		}},
		{"resume", "", "keep the rows in the CSV, and make only the runs that have none", setTrue(&s.resume)},
		{"shard", "K/N", "run the Kth of N shares of about equal size; they may use one CSV", setParsed(&s.shard, sweep.ParseShard)},
	}, s.trialFlags(), []flag{{"help", "", "show this help", setTrue(&s.help)}})
}

// trialFlags only notes the flags, since they cannot be read until their placeholders are filled.
func (s *sweeper) trialFlags() []flag {
	table := new(trial).flags()
	for n, f := range table {
		table[n].set = func(value string) error {
			if f.value != "" {
				value = "=" + value
			}
			s.templates = append(s.templates, "-"+f.name+value)
			return nil
		}
	}
	return table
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

// checkOwnFlags takes the arguments that are no flags.
func (s *sweeper) checkOwnFlags(texts []string) error {
	switch {
	case len(texts) == 0 && len(s.programs) == 0:
		return misusef("expected a program, in quotes; see taco-go sweep -help")
	case len(texts) > 0 && len(s.programs) > 0:
		return misusef("%.40q stands beside -program; give it a name too, as in -program=NAME:TEXT, with all of that in quotes", texts[0])
	case s.operand == "" && len(s.programs)+len(s.variables) == 0:
		return misusef("name the files to run on, as in -each=A:FOLDER, or values to run with, as in -vary=n:100,1000")
	case s.resume && s.streams():
		return misusef("-resume needs the table to go on with, as in -csv=FILE")
	}
	return s.checkPlotFolder()
}

func (s *sweeper) cases() (cases []sweep.Case) {
	for _, t := range s.trials {
		cases = append(cases, t.Case)
	}
	return cases
}

func (s *sweeper) close() {
	_ = s.supervisor.dismiss() // its rows are in the table
	s.runner.close()
}
