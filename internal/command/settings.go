package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/command/generate"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/lower"
)

// settings holds the flags that running a program and sweeping one share.
type settings struct {
	formats   map[string]string
	types     map[string]scalar.Type
	fills     map[string]scalar.Value // the zero Value stands for auto
	extents   map[string]string
	inputs    map[string]string
	values    map[string][]string // the columns of an input's values
	grids     map[string]*bool
	outputs   outputs
	keepsAll  bool // every result is needed, and not only those in outputs and the last
	generated map[string]generate.Recipe
	seed      uint64
	options   []engine.Option // those that name no tensor
	operators []string        // the sources among the options
	schedule  []string
	setup     []string
	repeats   int // timed evaluations
	explain   bool
	dumped    []string // the stages and passes whose results are shown
	config    engine.Config
}

func (s *settings) flags() []flag {
	return []flag{
		{"f", "A:FORMAT", "a letter a level: d dense, s compressed, u compressed with repeats,\nq singleton, c singleton with repeats; then the mode order, as in\nds:1,0; or csr, csc, dcsr, dcsc, coo, csf, dense;\nor bsr(R,C), dia, symmetric, pattern, joined by +; or auto", setNamed(&s.formats, verbatim)},
		{"t", "A:TYPE", "element type, such as float32, int64, bool or complex128", setNamed(&s.types, scalar.ParseType)},
		{"d", "i:N", "the extent of an index, or as A:10,20 of a tensor; may use extent(A,1)", setNamed(&s.extents, verbatim)},
		{"fill", "A:VALUE", "the value of entries that are not stored; auto on a result", setNamed(&s.fills, parseFill)},
		{"i", "A:FILE", "read a tensor", setNamed(&s.inputs, nonEmpty)},
		{"value", "A:COLUMN", "the column that holds a file's values, or two for complex ones", setNamed(&s.values, parseColumns)},
		{"grid", "A[:false]", "whether a text table is a dense matrix, and not a list of coordinates", func(text string) error {
			if !strings.Contains(text, ":") {
				text += ":"
			}
			return setNamed(&s.grids, parseOptional)(text)
		}},
		{"o", "A:FILE", "write a tensor; without a name, the last result", s.outputs.add},
		{"g", "A:METHOD", "generate data: d dense, u ones, r random, s sparse, h hypersparse,\nl rows, v columns, f bands, b blocks; a density may follow, as in s:0.01", setNamed(&s.generated, generate.Parse)},
		{"seed", "N", "the seed for generated data", func(value string) (err error) {
			if s.seed, err = strconv.ParseUint(value, 10, 64); err != nil {
				return errors.New("expected a whole number")
			}
			return nil
		}},
		{"op", "SOURCE", "operators written in C, or @FILE", s.addOperator},
		{"prop", "NAME:LIST", "an operator's properties, as in f:identity=0,commutative", func(value string) error {
			name, list, ok := strings.Cut(value, ":")
			if s.options = append(s.options, engine.Properties(name, list)); !ok {
				return errors.New("expected an operator's name, a colon and its properties")
			}
			return nil
		}},
		{"s", "COMMANDS", "a schedule, such as split(i,i0,i1,32); see -help=scheduling", addParsed(&s.schedule, verbatim)},
		{"setup", "PROGRAM", "statements that prepare operands, run once and not timed", addParsed(&s.setup, nonEmpty)},
		{"time", "[N]", "time N evaluations, after a warm-up that is not timed", func(value string) error {
			return setCount(&s.repeats, 1)(cmp.Or(value, "1"))
		}},
		{"nthreads", "N", "the most threads to use", setCount(&s.config.Threads, 0)},
		{"memory", "SIZE", "the most memory to use for tensors, as in 4G", func(value string) (err error) {
			s.config.MemoryLimit, err = memory.ParseSize(value)
			return err
		}},
		{"explain", "", "describe the plan in words", setTrue(&s.explain)},
		{"interpret", "", "run without a C compiler", setTrue(&s.config.Interpret)},
		{"skip-pass", "NAMES", "leave out some of the compiler's passes, or all", addNames(&s.config.Debug.Skip, "pass", lower.Passes())},
		{"dump-after", "NAMES", "show the compiler's IR after some of its stages and passes, or all", addNames(&s.dumped, "stage or pass", lower.Stages())},
	}
}

func parseFill(text string) (scalar.Value, error) {
	if text == "auto" {
		return scalar.Value{}, nil
	}
	return scalar.Parse(text)
}

func (s *settings) addOperator(value string) error {
	if path, ok := strings.CutPrefix(value, "@"); ok {
		source, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		value = string(source)
	} else if strings.HasSuffix(value, ".c") && !strings.Contains(value, "{") {
		return fmt.Errorf("expected C source; to read it from a file, write -op=@%s", value)
	}
	s.options, s.operators = append(s.options, engine.Operator(value)), append(s.operators, value)
	return nil
}

// tensorNames returns every name that a flag takes for a tensor's.
func (s *settings) tensorNames() []string {
	names := slices.Concat(keys(s.formats), keys(s.types), keys(s.fills), keys(s.inputs), keys(s.values), keys(s.grids), keys(s.outputs), keys(s.generated))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == lastResult })
}

func keys[T any](table map[string]T) []string { return slices.Sorted(maps.Keys(table)) }

// describe returns the options that the flags give for one tensor.
func (s *settings) describe(name string) []engine.Option {
	var options []engine.Option
	if format, ok := s.formats[name]; ok {
		options = append(options, engine.Format(name, format))
	}
	if t, ok := s.types[name]; ok {
		options = append(options, engine.Type(name, t))
	}
	if fill := s.fills[name]; fill.Type != 0 {
		if fill.Type == scalar.Bool { // true stands for 1, and does not make a tensor one of bools
			fill = fill.Convert(scalar.Int64)
		}
		options = append(options, engine.Fill(name, fill))
	}
	return options
}

// newEngine returns an engine that warns and dumps on the console.
func (s *settings) newEngine(c console) *engine.Engine {
	config := s.config
	config.Warn = func(err error) { c.warn(fmt.Sprint(err)) }
	if len(s.dumped) > 0 {
		config.Debug.Dump = (&dumper{out: c.errs, after: s.dumped}).dump
	}
	return engine.New(config)
}
