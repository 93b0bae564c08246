package codegen_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testtensor"
)

func TestFilesHashRowsOfAVastExtent(t *testing.T) {
	const side = 12
	labels := testtensor.Colliding(side)
	operands := taco.Tensors{
		"A": testtensor.Spread(testtensor.Scattered(1, "dcsr", side), "dcsr", labels),
		"B": testtensor.Spread(testtensor.Scattered(2, "dcsr", side), "dcsr", labels),
	}
	var trials []trial
	for _, s := range []sample{
		{name: "sorted", program: "C(i,j) = sum[k](A(i,k) * (A(k,j) + B(k,j)))"},
		{name: "unsorted", program: "s = max[i,j](sum[k](A(i,k) * B(k,j)))"},
	} {
		program := s.prepare(t)
		source := opaque.Seal[taco.Source](testenv.Must(program.Source(operands)))
		if !strings.Contains(fmt.Sprint(source), "hashed row") {
			t.Errorf("no hashed row in\n%v", source)
		}
		trials = append(trials, trial{s.name, source, operands, testenv.Must(program.Run(t.Context(), operands))})
	}
	forCompilers(t, func(t *testing.T, _ int, command []string) { checkTrials(t, command, trials) })
}
