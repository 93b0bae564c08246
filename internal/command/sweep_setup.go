package command

import (
	"slices"

	"github.com/taco-go/taco/internal/engine"
)

// jobMaker joins one of a trial's programs to the setups that go with it. A sweep over
// tensors of several orders has setups for each, and those cannot be parts of one program.
type jobMaker struct {
	*trial
	console console
	engine  *engine.Engine
	text    string
}

// jobs returns one job with all the setups if they agree. Otherwise it returns a job for each
// order of the swept operand that some of the setups lead from to the program.
func (m jobMaker) jobs() ([]*job, error) {
	whole, disagreement := newJob(m.console, &m.settings, m.engine, m.text)
	if disagreement == nil {
		return []*job{whole}, m.check(whole, m.text)
	}
	if m.Operand == "" || len(m.setup) == 0 {
		return nil, disagreement
	}
	if err := m.checkApart(); err != nil {
		return nil, err
	}
	var jobs []*job
	for _, seed := range m.setup {
		if slices.ContainsFunc(jobs, func(j *job) bool { return slices.Contains(j.settings.setup, seed) }) {
			continue
		}
		j := m.grow(seed)
		if m.check(j, m.text) == nil && !slices.ContainsFunc(jobs, func(other *job) bool { return m.orderIn(other) == m.orderIn(j) }) {
			jobs = append(jobs, j)
		}
	}
	if jobs == nil {
		return nil, disagreement
	}
	return jobs, nil
}

// checkApart finds the mistakes that are no matter of what goes with what.
func (m jobMaker) checkApart() error {
	if _, err := m.with(nil, m.text); err != nil {
		return err
	}
	for _, setup := range m.setup {
		alone := job{settings: &m.settings, engine: m.engine}
		if _, err := alone.prepare(setup, nil); err != nil {
			return misusef("-setup: %w", err)
		}
	}
	return nil
}

// grow returns the job with the seed if that agrees with the program, and then with each other setup that still agrees.
func (m jobMaker) grow(seed string) *job {
	grown, _ := m.with(nil, m.text) // checkApart has made it once
	for _, next := range slices.Concat([]string{seed}, m.setup) {
		chosen := slices.DeleteFunc(slices.Clone(m.setup), func(setup string) bool {
			return setup != next && !slices.Contains(grown.settings.setup, setup)
		})
		if j, err := m.with(chosen, m.text); err == nil {
			grown = j
		}
	}
	return grown
}

func (m jobMaker) with(setups []string, text string) (*job, error) {
	own := m.settings
	own.setup = setups
	return newJob(m.console, &own, m.engine, text)
}

// checkSetupsUsed refuses a setup that goes with none of the jobs, since that is a mistake in it.
func checkSetupsUsed(setups []string, jobs []*job) error {
	for _, setup := range setups {
		if !slices.ContainsFunc(jobs, func(j *job) bool { return slices.Contains(j.settings.setup, setup) }) {
			return misusef("-setup=%.80q goes with no program: it and they give some tensor different numbers of indices", setup)
		}
	}
	return nil
}
