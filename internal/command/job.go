package command

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// job is a program prepared under the settings, to be run on any files.
type job struct {
	*settings
	console
	engine  *engine.Engine
	setup   *engine.Program // nil if there is none
	program *engine.Program
	// whole is the setup followed by the program. Its inputs are what needs data.
	whole  *tree.Program
	joined *engine.Program // of which whole is the tree
}

// newJob prepares a program. It lets flags pass that name what the program lacks;
// checkNames finds those.
func newJob(c console, s *settings, eng *engine.Engine, text string) (j *job, err error) {
	j = &job{settings: s, console: c, engine: eng}
	if j.program, err = j.prepare(text, s.schedule); err != nil {
		return nil, misuse{err}
	}
	if j.joined = j.program; len(s.setup) > 0 {
		const between = "\n;\n" // on a line of its own, which no error quotes
		setup := strings.Join(s.setup, between)
		if j.setup, err = j.prepare(setup, nil); err != nil {
			return nil, misusef("-setup: %w", err)
		}
		if j.joined, err = j.prepare(setup+between+text, nil); err != nil {
			return nil, misuse{err}
		}
	}
	j.whole = treeOf(j.joined)
	return j.withoutFiles(), nil
}

func treeOf(p *engine.Program) *tree.Program { return opaque.Open(p.Notation()) }

// prepare reads the text twice: once to learn its names, and once with the flags for them.
func (j *job) prepare(text string, schedule []string) (*engine.Program, error) {
	options := slices.Clone(j.options)
	for _, name := range j.tensorNames() {
		options = append(options, engine.Declare(name))
	}
	bare, err := j.engine.Prepare(text, options...)
	if err != nil {
		return nil, err
	}
	for _, name := range treeOf(bare).Names() {
		options = append(options, j.describe(name)...)
	}
	for _, name := range namesIn(treeOf(bare)) {
		if size, ok := j.extents[name]; ok && (len(j.settings.setup) == 0 || canMeasure(treeOf(bare), size)) {
			options = append(options, engine.Extent(name, size))
		}
	}
	for _, commands := range schedule {
		options = append(options, engine.Schedule(commands))
	}
	return j.engine.Prepare(text, options...)
}

var measured = regexp.MustCompile(`extent\s*\(\s*([^\s,]+)`)

// canMeasure reports whether a program has every operand whose extent a size uses.
// Where it has not, the size is meant for the setup alone, or the reverse.
func canMeasure(p *tree.Program, size string) bool {
	return !slices.ContainsFunc(measured.FindAllStringSubmatch(size, -1), func(match []string) bool {
		return !hasOperand(p, match[1])
	})
}

func hasOperand(p *tree.Program, name string) bool {
	return slices.ContainsFunc(p.Inputs(), func(t *tree.Tensor) bool { return t.Name == name })
}

// namesIn returns the names of a program's tensors and indices.
func namesIn(p *tree.Program) []string { return append(p.Names(), p.Indices()...) }

// missing returns an error that names the operands without data, or nil.
func (j *job) missing(files map[string]string) error {
	var names []string
	var hint string
	for _, t := range j.whole.Inputs() {
		_, read := files[t.Name]
		if _, made := j.generated[t.Name]; !read && !made && !t.Optional {
			names, hint = append(names, t.Name), cmp.Or(hint, t.FunctionHint())
		}
	}
	if names == nil {
		return nil
	}
	return misusef("there is no data for %s: read it with -i=%s:FILE, or generate it with -g=%[2]s:r%s", strings.Join(names, ", "), names[0], hint)
}

func (j *job) env() storage.Env { return storage.NewEnv(j.config.MemoryLimit, j.config.Threads) }

// outcome is what evaluating a job gives.
type outcome struct {
	tensors engine.Tensors // the last value of every name
	compile time.Duration
	first   time.Duration   // the first evaluation, without compile
	times   []time.Duration // those that -time asks for
}

// wanted returns a place for each result that is to be shown, written or compared.
func (j *job) wanted() engine.Tensors {
	program, results := treeOf(j.program), engine.Tensors{}
	for _, t := range program.Tensors {
		if _, written := j.outputs[t.Name]; t == program.Last(t.Name) && !t.Input && (written || j.keepsAll || t == program.Result()) {
			results[t.Name] = new(formats.Tensor)
		}
	}
	return results
}

// traced returns a context under which runs explain themselves, if that is asked, and
// long loops show their progress on a terminal. The function clears that away.
func (j *job) traced(ctx context.Context) (context.Context, func()) {
	var trace engine.Trace
	if j.explain {
		trace.Plan = func(text string) { fmt.Fprint(j.out, text) }
	}
	line := statusLine{to: j.errs, last: time.Now()}
	if terminalWidth(j.errs) > 0 {
		trace.Iteration = line.showIteration
	}
	if trace.Plan != nil || trace.Iteration != nil {
		ctx = engine.WithTrace(ctx, trace)
	}
	return ctx, line.clear
}

// evaluate runs the setup, the program, and the timed repetitions.
func (j *job) evaluate(ctx context.Context, operands engine.Tensors) (outcome, error) {
	traced, finish := j.traced(ctx)
	defer finish()
	if j.setup != nil {
		prepared, err := j.setup.RunAll(traced, operands)
		if err != nil {
			return outcome{}, err
		}
		maps.Copy(operands, prepared)
	}
	before, start := j.engine.Stats().CompileTime, time.Now()
	results := j.wanted()
	if err := j.program.RunSome(traced, results, operands); err != nil {
		return outcome{}, err
	}
	o := outcome{tensors: maps.Clone(operands), compile: j.engine.Stats().CompileTime - before}
	o.first = time.Since(start) - o.compile
	for name, result := range results {
		if opaque.Open(result) == nil {
			return outcome{}, tree.NoValue(name)
		}
	}
	maps.Copy(o.tensors, results)
	var err error
	o.times, err = j.timeRepeats(ctx, results, operands, o.first)
	return o, err
}

// timeRepeats makes the evaluations that -time asks for. The first into results that exist is planned
// anew, which can take far longer than a short one does, so then it is not among them.
func (j *job) timeRepeats(ctx context.Context, results, operands engine.Tensors, first time.Duration) (times []time.Duration, err error) {
	if j.repeats > 0 && first < time.Second {
		err = j.program.RunSome(ctx, results, operands)
	}
	for err == nil && len(times) < j.repeats {
		start := time.Now()
		err = j.program.RunSome(ctx, results, operands)
		times = append(times, time.Since(start))
	}
	return times, err
}
