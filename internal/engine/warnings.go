package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file tells Config.Warn of what is legal, but seldom meant.

// maxWarnings bounds what one program says, and so what it remembers having said.
const maxWarnings = 64

// warnings is what a program needs to warn of each thing once.
type warnings struct {
	tensorOnly map[string]bool // the tensors' names that no index has too; only read after Prepare

	mutex    sync.Mutex
	reported map[subject]bool
}

// subject is what a warning is about.
type subject struct {
	kind warningKind
	name string
}

type warningKind uint8

const (
	unusedName warningKind = iota
	nameOfIndex
	boolCoordinates
	vastSpace
	idleSchedule
	noKernel
)

func tensorOnlyNames(program *tree.Program) map[string]bool {
	names := map[string]bool{}
	for _, name := range program.Names() {
		names[name] = true
	}
	for _, name := range program.Indices() {
		delete(names, name)
	}
	return names
}

// warnOnce reports what explain returns, unless the subject has been spoken of.
func (p *Program) warnOnce(about subject, explain func() error) {
	w := &cmp.Or(p.origin, p).warnings
	w.mutex.Lock()
	fresh := !w.reported[about] && len(w.reported) < maxWarnings
	if fresh {
		if w.reported == nil {
			w.reported = map[subject]bool{}
		}
		w.reported[about] = true
	}
	w.mutex.Unlock()
	if fresh {
		p.engine.config.Warn(explain())
	}
}

// checkNames warns of the caller's tensors that the program does not take as they
// seem meant. An extra operand is common and harmless, but in the state of an update
// it is likely a misspelt result.
func (p *Program) checkNames(tensors Tensors, updates bool) {
	if p.engine.config.Warn == nil {
		return
	}
	for name, t := range tensors {
		if p.warnings.tensorOnly[name] || opaque.Open(t) == nil {
			continue
		}
		ref := p.tree.Last(name)
		switch {
		case ref != nil && ref.Order > 0: // nobody takes an index for a vector
		case p.tree.HasIndex(name):
			p.warnOnce(subject{nameOfIndex, name}, func() error {
				return fmt.Errorf("the program takes %s for an index, not for the tensor of that name; "+
					"to use the tensor's value there, give it another name in a statement before, as in at = %[1]s", name)
			})
		case updates:
			p.warnOnce(subject{unusedName, name}, func() error {
				return fmt.Errorf("the program neither reads nor writes %s, so Update leaves it as it is%s",
					name, suggest.Hint(name, slices.Sorted(maps.Keys(p.warnings.tensorOnly))))
			})
		}
	}
}

// checkPicks warns of bools that a statement takes for the coordinates 0 and 1, where NumPy takes a mask.
func (f *frame) checkPicks(s *statement) {
	for _, ref := range s.picks {
		if f.engine.config.Warn != nil && f.promised(ref) == nil && f.tensors[ref.Slot].Type() == scalar.Bool {
			f.warnOnce(subject{boolCoordinates, ref.Name}, func() error {
				return fmt.Errorf("%s holds bools, and as coordinates they are 0 and 1, not a mask; "+
					"to mask, use where(), and to pick, cast them with int64()", ref.Name)
			})
		}
	}
}

// checkCost warns of a plan that will take long for walking far more than its operands.
func (p *Program) checkCost(s *statement, v *variant) {
	if v.warning != "" && p.engine.config.Warn != nil {
		p.warnOnce(subject{vastSpace, s.Text}, func() error { return errors.New(v.warning) })
	}
}

// dropSchedule takes the schedule from a recurrence, whose order it could only break, and warns of that.
func (p *Program) dropSchedule(s *tree.Statement, spec *plan.Spec) {
	if spec.Schedule != nil && p.engine.config.Warn != nil {
		p.warnOnce(subject{idleSchedule, s.Text}, func() error {
			return fmt.Errorf("the schedule does not apply to %q, since a recurrence has its own order", s.Text)
		})
	}
	spec.Schedule = nil
}
