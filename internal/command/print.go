package command

import (
	"context"
	"fmt"

	"github.com/taco-go/taco"
)

// printing holds the flags that show or write C.
type printing struct{}

func (*printing) flags() []flag { return nil }

// print shows what the flags ask for. With byDefault, nothing is run, and it shows
// the kernels unless they ask for something else.
func (*printing) print(j *job, operands taco.Tensors, byDefault bool) error {
	if !byDefault {
		return nil
	}
	show := j.program.Source
	if j.explain {
		show = j.program.Explain
	}
	text, err := show(operands)
	fmt.Fprint(j.out, text)
	return err
}

// compare runs the edited sources that the flags name, beside the generated kernels.
func (*printing) compare(context.Context, *job, taco.Tensors, outcome) error { return nil }
