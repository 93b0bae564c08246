package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/tree"
)

func TestScheduleMistakes(t *testing.T) {
	for schedule, want := range map[string]string{
		"reorder(i,zz)":                                "there is no index zz",
		"reorder(i,i)":                                 "named twice",
		"splat(i,a,b,4)":                               "did you mean split?",
		"split(i,a,b)":                                 "expected split(i,i0,i1,N)",
		"split(i,a,b,0)":                               "from 1 to",
		"split(i,j,b,4)":                               `"j" is not a name that is free`,
		"split(i,a,b,4),unroll(i,2)":                   "there is no index i",
		"split(i,a,b,4":                                "brackets do not match",
		"pos(j,p,Z)":                                   "has no tensor Z",
		"parallelize(j,CPUThread,NoRaces)":             "NoRaces is false: j is reduced",
		"parallelize(i,GPUBlock,NoRaces)":              "needs a GPU",
		"bound(i,b,3,MinExact)":                        "every index starts at 0",
		"unroll(i,64),unroll(j,64)":                    "more than 256 copies",
		"assemble(A,Insert)":                           "A is not a result",
		"mergeby(j,Galop)":                             "did you mean Gallop?",
		"precompute(A(i,j)+x(j),j,j)":                  "is no part of",
		"fuse(i,j,f),parallelize(f,CPUThread,NoRaces)": "NoRaces is false",
	} {
		program, err := shared().Prepare("y(i) = A(i,j) * x(j)", engine.Schedule(schedule))
		if err == nil {
			_, err = program.Explain(nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", schedule, err, want)
		}
	}
}

func TestBoundIsCheckedAgainstTheData(t *testing.T) {
	eng := privateEngine(t, engine.Config{Interpret: true})
	operands := engine.Tensors{"x": formats.Vector([]float64{1, 2, 3})}
	for bound, holds := range map[string]bool{"3,MaxExact": true, "4,MaxExact": false, "4,MaxConstraint": true, "2,MaxConstraint": false} {
		_, err := eng.Eval(t.Context(), "y(i) = x(i)", operands, engine.Schedule("bound(i,b,"+bound+")"))
		if holds != (err == nil) || !holds && !errors.Is(err, tree.ErrShape) {
			t.Errorf("%s: got %v", bound, err)
		}
	}
}
