package command

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/command/edited"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/loader"
)

// compare runs the edited sources that the flags name, beside the generated kernels.
// The last one's result replaces the outcome's.
func (p *printing) compare(ctx context.Context, j *job, operands engine.Tensors, o outcome) error {
	if len(p.edited) == 0 {
		return nil
	}
	planned, err := j.program.Source(operands)
	if err != nil {
		return err
	}
	if planned.HasStructure() {
		return misusef("an edited source is called through TACO's entry points, which know only plain formats")
	}
	inputs, err := inputsOf(j.env(), planned, operands, o.tensors)
	if err != nil {
		return err
	}
	name, out := planned.Tree.Result().Name, j.out
	if j.outputs.useStandard() {
		out = j.errs
	}
	generated := o.tensors[name]
	for _, path := range p.edited {
		theirs, err := p.runEdited(ctx, j, path, planned, inputs, opaque.Open(generated).Dims)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if len(theirs.times) > 0 {
			fmt.Fprintf(out, "%s: %v; %.3g times the generated kernels' median\n", path, summarize(theirs), summarize(theirs).median/summarize(o).median)
		}
		if o.tensors[name] = theirs.tensors[name]; !p.verify {
			continue
		}
		if !formats.EqualApprox(generated, o.tensors[name], tolerance(planned.Result().Type)) {
			return fmt.Errorf("%s gives another result than the generated kernels\ngenerated: %v\n%[1]s: %[3]v", path, opaque.Open(generated), opaque.Open(o.tensors[name]))
		}
		fmt.Fprintf(out, "%s gives the same result as the generated kernels\n", path)
	}
	return nil
}

// tolerance allows for sums that are taken in another order.
func tolerance(t scalar.Type) float64 {
	return map[scalar.Type]float64{scalar.Float32: 1e-3, scalar.Float64: 1e-9}[t.Real()]
}

// inputsOf returns a program's operands in order. One that is only updated, and was
// not given, starts empty, in the shape that it has among the results.
func inputsOf(env storage.Env, planned *plan.Program, operands, results engine.Tensors) (inputs []*storage.Tensor, err error) {
	for _, ref := range planned.Inputs() {
		t, layout := opaque.Open(operands[ref.Name]), planned.Layouts[ref.Slot]
		if t == nil {
			if t, err = storage.Empty(env, opaque.Open(results[ref.Name]).Dims, layout.Format, layout.Fill.Convert(layout.Type)); err != nil {
				return nil, err
			}
		}
		inputs = append(inputs, t)
	}
	return inputs, nil
}

// runEdited evaluates one file once, and then as often as -time asks.
func (p *printing) runEdited(ctx context.Context, j *job, path string, planned *plan.Program, inputs []*storage.Tensor, dims []int64) (o outcome, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return o, err
	}
	// A library that has started OpenMP's threads cannot be unloaded safely.
	flags := append(strings.Fields(os.Getenv("TACO_CFLAGS")), "-fno-openmp", "-Werror=implicit-function-declaration")
	compiler, err := loader.Find(cmp.Or(os.Getenv("TACO_CC"), os.Getenv("CC"), "cc"), flags)
	if err != nil {
		return o, err
	}
	start := time.Now()
	file, err := edited.Load(ctx, compiler, path, string(text), p.prefix, planned)
	if err != nil {
		return o, err
	}
	defer file.Close()
	o.compile = time.Since(start)
	for n := 0; n <= j.repeats && ctx.Err() == nil; n++ {
		result, took, err := file.Run(j.env(), inputs, dims)
		if err != nil {
			return o, err
		}
		if o.tensors = (engine.Tensors{planned.Tree.Result().Name: opaque.Seal[formats.Tensor](result)}); n > 0 {
			o.times = append(o.times, took)
		}
	}
	return o, context.Cause(ctx)
}
