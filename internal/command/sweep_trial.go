package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
)

// trialSpec is a case with its programs and its flags, all filled in. A worker prepares its own trial from it.
type trialSpec struct {
	Case       sweep.Case
	Operand    string // the swept one, if there are files
	Texts      []string
	Args       []string
	Cores      int // the threads, unless a flag says otherwise
	Neighbours int // the ranks that share the host's memory, or 0 without MPI
}

// trial is a case that is ready to run on any file.
type trial struct {
	trialSpec
	settings
	references
	timeout time.Duration // 0 for none
	jobs    []*job        // one for each order of the swept operand
}

func (t *trial) flags() []flag {
	return slices.Concat([]flag{
		{"timeout", "TIME", "give up on a run that takes longer, as in 60s or 5m", setParsed(&t.timeout, parseTimeout)},
	}, t.references.flags(), t.settings.flags())
}

// parseTimeout takes a bare number for seconds.
func parseTimeout(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit <= 0 {
		return 0, errors.New("expected a time above 0, such as 500ms, 60s or 2h")
	}
	return limit, nil
}

// prepare returns the trial that a spec describes.
func (r *runner) prepare(spec trialSpec) (*trial, error) {
	t := &trial{trialSpec: spec}
	if err := t.applyFlags(); err != nil {
		return nil, err
	}
	eng := r.engineFor(&t.settings)
	if err := t.addJobs(r.console, eng); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(t.jobs, func(j *job) bool { return t.defaultExtents(j.whole) }) {
		if err := t.addJobs(r.console, eng); err != nil {
			return nil, err
		}
	}
	t.Case.Fingerprint = t.fingerprint()
	return t, nil
}

func (t *trial) applyFlags() error {
	if _, err := parseFlags(t.flags(), t.Args); err != nil {
		return err
	}
	if t.config.Threads = cmp.Or(t.config.Threads, t.Cores); t.Neighbours > 0 {
		t.config.MemoryLimit = (&cluster{neighbours: t.Neighbours}).memoryShare(t.config.MemoryLimit)
	}
	if err := t.attach(&t.settings); err != nil || t.Operand == "" {
		return err
	}
	_, read := t.inputs[t.Operand]
	if _, made := t.generated[t.Operand]; read || made {
		return misusef("%s is read with -each, so it takes neither -i nor -g", t.Operand)
	}
	// With an entry in inputs, the jobs know the name for a tensor's and as one that has data.
	return setNamed(&t.inputs, verbatim)(t.Operand + ":")
}

func (t *trial) addJobs(c console, eng *engine.Engine) error {
	t.jobs = nil
	for _, text := range t.Texts {
		jobs, err := jobMaker{t, c, eng, text}.jobs()
		if err != nil {
			return err
		}
		for _, j := range jobs {
			switch order := t.orderIn(j); {
			case t.Operand == "" && len(t.jobs) > 0:
				return misusef("programs with one name, or none, are for files of different orders; without -each, name each as in -program=NAME:TEXT")
			case t.jobOfOrder(order) != nil && order == anyOrder:
				return misusef("two programs take %s of any order; name each, as in -program=NAME:TEXT", t.Operand)
			case t.jobOfOrder(order) != nil:
				return misusef("two programs give %s %d indices; a sweep takes one program for each order, or any number with -program=NAME:TEXT", t.Operand, order)
			}
			t.jobs = append(t.jobs, j)
		}
	}
	return nil
}

// check returns an error unless a job reads the swept operand, and has data for all others.
func (t *trial) check(j *job, text string) error {
	if t.Operand != "" && !hasOperand(j.whole, t.Operand) {
		return misusef("-each names %s, but %q has no such operand%s", t.Operand, text, suggest.Hint(t.Operand, j.whole.Names()))
	}
	return j.missing(t.inputs)
}

// anyOrder is that of an operand whose ... may stand for any number of indices.
const anyOrder = -1

// orderIn returns the indices that a job gives the swept operand, or 0 if there is none.
func (t *trial) orderIn(j *job) int {
	inputs := j.whole.Inputs()
	at := slices.IndexFunc(inputs, func(in *tree.Tensor) bool { return in.Name == t.Operand })
	if at < 0 {
		return 0
	}
	if !inputs[at].Open {
		return inputs[at].Order
	}
	takes := func(order int) bool {
		_, err := forOrders(j, map[string]int{t.Operand: order}, func(order int) int { return order })
		return err == nil
	}
	// Indices that are written out for another tensor may leave the ... only one length.
	if order := inputs[at].Order; takes(order) && !takes(order+1) {
		return order
	}
	return anyOrder
}

func (t *trial) jobOfOrder(order int) *job {
	if at := slices.IndexFunc(t.jobs, func(j *job) bool { return t.orderIn(j) == order }); at >= 0 {
		return t.jobs[at]
	}
	return nil
}

// jobFor returns the program for a file with so many modes: the one written for that order, or else for any.
func (t *trial) jobFor(path string, order int) (*job, error) {
	if j := cmp.Or(t.jobOfOrder(order), t.jobOfOrder(anyOrder)); j != nil {
		return j, nil
	}
	return nil, fmt.Errorf("%s has %d modes, and no program gives %s as many indices", path, order, t.Operand)
}

// has reports whether any of the jobs has a tensor, which may be lastResult.
func (t *trial) has(name string) bool {
	return name == lastResult || slices.ContainsFunc(t.jobs, func(j *job) bool { return slices.Contains(j.whole.Names(), name) })
}

// readPaths returns those of -i and -expect.
func (t *trial) readPaths() []string {
	return slices.AppendSeq(t.expected.paths(), maps.Values(t.inputs))
}

// writtenPaths returns those of -o, but for the tensors that only other programs have.
func (t *trial) writtenPaths() (paths []string) {
	for _, name := range keys(t.outputs) {
		if t.has(name) {
			paths = append(paths, t.outputs[name]...)
		}
	}
	return paths
}
