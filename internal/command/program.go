package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/taco-go/taco/internal/lang/schedule"
)

const programUsage = `taco-go compiles tensor index notation over sparse formats to C, and runs it.

  taco-go "y(i) = A(i,j) * x(j)" -f=A:ds                      print the kernel
  taco-go "y(i) = A(i,j) * x(j)" -i=A:a.mtx -g=x:r -o=y:y.tns  run it

Other jobs, each with its own -help: sweep, convert, info, fetch, cache.`

// invocation is a command line that prints or runs one program.
type invocation struct {
	settings
	printing
	outputDir string
	timeFile  string
	help      *string
	version   bool
}

func (in *invocation) flags() []flag {
	return slices.Concat(in.settings.flags(), []flag{
		{"O", "DIR", "write every tensor into a folder, as .tns", setString(&in.outputDir)},
		{"write-time", "FILE", "write compile,0,mean,stdev,median in milliseconds", setString(&in.timeFile)},
	}, in.printing.flags(), []flag{
		{"cuda", "", "refused: taco-go has no GPU back end", func(string) error {
			return errors.New("taco-go generates C for processors only, and no CUDA; leave the flag out")
		}},
		{"help", "[scheduling]", "show this help, or that for -s", func(topic string) error {
			if in.help = &topic; topic != "" && topic != "scheduling" {
				return errors.New("expected -help or -help=scheduling; a subcommand has its own, as in taco-go convert -help")
			}
			return nil
		}},
		{"version", "", "show the version", setTrue(&in.version)},
	})
}

func programCommand(ctx context.Context, c console, args []string) error {
	var in invocation
	texts, err := parseFlags(in.flags(), args)
	switch {
	case err != nil:
		return err
	case in.help != nil && *in.help == "scheduling":
		fmt.Fprint(c.out, schedule.Help())
		return nil
	case in.help != nil || len(args) == 0 || slices.Equal(texts, []string{"help"}):
		fmt.Fprint(c.out, usage(programUsage, in.flags()))
		return nil
	case in.version || slices.Equal(texts, []string{"version"}):
		fmt.Fprintln(c.out, "taco-go", version())
		return nil
	}
	if err := checkArguments(texts); err != nil {
		return err
	}
	c.warnOfDroppedPaths(flagsGiven(in.flags(), args))
	in.shareHost(clusterOf(ctx))
	eng := in.newEngine(c)
	defer eng.Close()
	j, err := newJob(c, &in.settings, eng, texts[0])
	if err != nil {
		return err
	}
	if err := checkFlags(c, &in.settings, j); err != nil {
		return err
	}
	if in.defaultExtents(j.whole) {
		if j, err = newJob(c, &in.settings, eng, texts[0]); err != nil {
			return err
		}
	}
	return in.run(ctx, j)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (in *invocation) run(ctx context.Context, j *job) error {
	if in.timeFile != "" {
		in.repeats = max(in.repeats, 1)
	}
	in.keepsAll = in.outputDir != "" || len(in.edited) > 0
	wantsResult := len(in.outputs) > 0 || in.outputDir != "" || in.repeats > 0
	hasData, missing := len(in.inputs)+len(in.generated) > 0, j.missing(in.inputs)
	if err := checkCalls(j); err != nil {
		return err
	}
	switch {
	case missing != nil && wantsResult:
		return missing
	case missing != nil && hasData && !in.asked() && !in.explain:
		j.warn("the program is not run, since " + missing.Error())
	}
	runs := missing == nil && (wantsResult || hasData)
	if cl := clusterOf(ctx); cl != nil && runs {
		return in.runShared(ctx, j, cl)
	} else if cl != nil && cl.Rank > 0 {
		return nil // printing a kernel takes one rank
	}
	operands, err := j.load(ctx, in.inputs, missing != nil)
	if err != nil {
		return err
	}
	if j, err = j.forOperands(operands); err != nil {
		return err
	}
	if !runs {
		return in.print(j, operands, true)
	}
	o, err := j.evaluate(ctx, operands)
	if err != nil {
		return err
	}
	if err := in.print(j, operands, false); err != nil {
		return err
	}
	if err := in.compare(ctx, j, operands, o); err != nil {
		return err
	}
	return in.report(ctx, j, o, inProcess{j, o.tensors})
}

// report writes and shows what was asked for.
func (in *invocation) report(ctx context.Context, j *job, o outcome, h holder) error {
	if in.outputDir != "" {
		all := outputs{}
		for _, name := range h.names() {
			all[name] = []string{filepath.Join(in.outputDir, name+".tns")}
		}
		if err := os.MkdirAll(in.outputDir, 0o777); err != nil {
			return err
		}
		if err := j.store(ctx, all, h); err != nil {
			return err
		}
	}
	if err := j.store(ctx, in.outputs, h); err != nil {
		return err
	}
	if name := j.whole.Result().Name; len(in.outputs) == 0 && in.outputDir == "" {
		view, err := h.view(name)
		if err != nil {
			return err
		}
		fmt.Fprintln(j.out, name, "=", view)
	}
	if len(o.times) == 0 {
		return nil
	}
	t := summarize(o)
	out := j.out
	if in.outputs.useStandard() {
		out = j.errs
	}
	fmt.Fprintln(out, t)
	if in.timeFile == "" {
		return nil
	}
	return os.WriteFile(in.timeFile, []byte(t.csv()), 0o666)
}
