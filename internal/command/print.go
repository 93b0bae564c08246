package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/plan"
)

// printing holds the flags that show or write C.
type printing struct {
	shown   [views]bool
	written [views]string // a path for each
	prefix  string
	fused   bool
	plain   bool
	edited  []string // the paths of sources to run
	verify  bool
}

// view is something to show of a planned program.
type view int

// The views, in the order in which they are shown.
const (
	concreteView view = iota
	graphView
	assemblyView
	computeView
	evaluateView
	fileView
	views
)

var loopSchedule = regexp.MustCompile(`^(static|dynamic)(,[0-9]+)?$`)

func (p *printing) flags() []flag {
	return []flag{
		{"print-compute", "", "show the kernels that compute the result's values", setTrue(&p.shown[computeView])},
		{"print-assembly", "", "show the kernels that build the result's index", setTrue(&p.shown[assemblyView])},
		{"print-evaluate", "", "show the kernels that do both at once, as is the default", setTrue(&p.shown[evaluateView])},
		{"print-kernels", "", "show the whole C file that -write-source writes", setTrue(&p.shown[fileView])},
		{"print-concrete", "", "show the loop nests in index notation", setTrue(&p.shown[concreteView])},
		{"print-iteration-graph", "", "show the loops and the tensors' paths through them, for Graphviz", setTrue(&p.shown[graphView])},
		{"print-nocolor", "", "use no colour, even on a terminal", setTrue(&p.plain)},
		{"write-compute", "FILE", "write what -print-compute shows", setString(&p.written[computeView])},
		{"write-assembly", "FILE", "write what -print-assembly shows", setString(&p.written[assemblyView])},
		{"write-source", "FILE", "write one C99 file that evaluates the program with libc and libm alone", setString(&p.written[fileView])},
		{"read-source", "FILE", "run such a file, perhaps edited, and take the result from it", addParsed(&p.edited, nonEmpty)},
		{"verify", "", "fail unless -read-source gives the generated kernels' result", setTrue(&p.verify)},
		{"prefix", "TEXT", "start the name of each C function with this", func(value string) error {
			p.prefix = value
			return codegen.CheckPrefix(value)
		}},
		{"c", "", "make compute build the index too, as evaluate does", setTrue(&p.fused)},
		{"schedule", "KIND,N", "static or dynamic, with a chunk size: accepted, and without effect,\nsince threads take chunks of about equal entries", func(value string) error {
			if !loopSchedule.MatchString(value) {
				return errors.New("expected static or dynamic, and perhaps a comma and a chunk size; scheduling commands go in -s")
			}
			return nil
		}},
	}
}

// print shows what the flags ask for. With byDefault, nothing is run, and it shows
// the kernels unless they ask for something else.
func (p *printing) print(j *job, operands engine.Tensors, byDefault bool) error {
	if p.verify && len(p.edited) == 0 {
		j.warn("-verify has nothing to compare without -read-source")
	}
	if byDefault && len(p.edited) > 0 {
		return cmp.Or(j.missing(j.inputs), misusef("-read-source runs a program, so ask for its result with -o, or for -time"))
	}
	shown := p.shown
	if byDefault && j.explain {
		text, err := j.program.Explain(operands)
		if fmt.Fprint(j.out, text); err != nil {
			return err
		}
	} else if byDefault && !p.asked() {
		shown[evaluateView] = true
	}
	if !slices.Contains(shown[:], true) && !p.asked() {
		return nil
	}
	planned, err := j.program.Source(operands)
	if err != nil {
		return err
	}
	separator := ""
	for v := range views {
		if shown[v] {
			text := p.render(planned, v)
			if v >= assemblyView && !p.plain && wantsColour(j.out) {
				text = coloured(text)
			}
			fmt.Fprint(j.out, separator, text)
			separator = "\n"
		}
		if p.written[v] != "" {
			if err := writeText(p.written[v], p.render(planned, v)); err != nil {
				return err
			}
		}
	}
	return nil
}

// asked reports whether any flag asks for a view.
func (p *printing) asked() bool { return p.shown != [views]bool{} || p.written != [views]string{} }

func (p *printing) render(planned *plan.Program, v view) string {
	switch {
	case v == concreteView:
		return planned.Concrete()
	case v == graphView:
		return planned.Graph()
	case v == fileView:
		return codegen.File(planned, p.prefix, p.fused)
	case v == assemblyView:
		return codegen.Listing(planned, p.prefix, codegen.Assembly)
	case v == computeView && !p.fused:
		return codegen.Listing(planned, p.prefix, codegen.Computation)
	}
	return codegen.Listing(planned, p.prefix, codegen.Evaluation)
}

// writeText writes a file that is too short to be worth cancelling.
func writeText(path, text string) error {
	out, err := files.Create(context.Background(), path)
	if err != nil {
		return err
	}
	defer out.Discard()
	if _, err := io.WriteString(out, text); err != nil {
		return err
	}
	return out.Commit()
}
