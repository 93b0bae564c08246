package taco

import (
	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/plan"
)

// Explain says in words how the program would be evaluated, without running it.
// Any operand may be missing: it is then as the options describe it, or else a dense
// tensor of float64.
func (p *Program) Explain(operands Tensors) (string, error) { return p.inner.Explain(operands) }

// Source is a program as C, with the program's own names.
type Source opaque.Box[plan.Program]

// Source returns the program as C, for operands of the given ones' formats, types and
// fills. Their sizes guide the plan, but the code serves any whose extents stay on the
// same side of 2^31. Operands may be missing, as for Explain.
func (p *Program) Source(operands Tensors) (*Source, error) {
	planned, err := p.inner.Source(operands)
	if err != nil {
		return nil, err
	}
	return opaque.Seal[Source](planned), nil
}

// String returns the kernels that do the work, to be read.
func (s *Source) String() string { return codegen.Listing(opaque.Open(s), "", codegen.Evaluation) }

// File returns one C99 file that evaluates the program, and needs only libc and libm.
// Its opening lines document its entry points. Each of its external names starts with
// prefix, which is empty or an identifier.
func (s *Source) File(prefix string) (string, error) {
	if err := codegen.CheckPrefix(prefix); err != nil {
		return "", err
	}
	return codegen.File(opaque.Open(s), prefix, false), nil
}
