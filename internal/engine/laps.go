package engine

import (
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/run/exec"
	"github.com/taco-go/taco/kernelcache"
)

// This file runs a loop of short statements in C alone, while nothing changes that a plan counts on. After an iteration in
// which every statement has repeated its calls steadily, the next two are recorded. They make a lap, since
// a variable that cannot be written in place takes turns with its spare.

const (
	iterationsInLap = 2
	// One call plays so many laps, and so much work, at most; so that cancellation is heard soon.
	mostLaps    = 64
	longestPlay = 2e6
)

// lapping is what a frame knows of the innermost loop that is running.
type lapping struct {
	lap       exec.Lap
	steady    int   // how many iterations in a row have repeated all their calls steadily
	disturbed bool  // the present one has not
	played    bool  // it is the last of some whole laps
	repeated  []int // the statements in the lap, by number
	pins      []*kernelcache.Kernel
}

// disturbLap gives up the lap, and the present iteration's part in the next.
func (p *lapping) disturbLap() {
	p.lap.Erase()
	clear(p.pins)
	p.steady, p.disturbed, p.repeated, p.pins = 0, true, p.repeated[:0], p.pins[:0]
}

// addToLap records the nth statement, which has just repeated its calls.
func (f *frame) addToLap(n int, kernel *kernelcache.Kernel) {
	l, s := &f.lastRuns[n], f.statements[n]
	f.lap.Add(&l.repetition, kernel.Functions, l.to.tensor)
	if s.Loop.Condition == s.Statement {
		f.lap.Require(l.repetition.Result())
	}
	f.repeated, f.pins = append(f.repeated, n), append(f.pins, kernel)
}

// endIteration starts a lap after the first steady iteration.
func (p *lapping) endIteration() {
	if !p.disturbed && !p.played {
		if p.steady++; p.steady == 1 {
			p.lap.Start()
		}
	}
	p.disturbed, p.played = false, false
}

// playLaps plays the lap if it is complete. So many iterations are left, unless the loop has a condition. The iteration in
// which the player stops is left for the caller to finish, even if none of its statements remain. It returns how many
// came before that one, and the first statement that has yet to run.
func (f *frame) playLaps(l *tree.Loop, left int64) (iterations int64, next int) {
	if f.steady <= iterationsInLap {
		return 0, 0
	}
	body, laps, work := f.repeated[:len(f.repeated)/iterationsInLap], mostLaps, 1.0
	for _, n := range body {
		laps, work = min(laps, f.lastRuns[n].left/iterationsInLap), work+iterationsInLap*f.lastRuns[n].variant.work
	}
	if laps = min(laps, int(longestPlay/work)+1); l.Count != nil {
		laps = int(min(int64(laps), left/iterationsInLap))
	}
	jobs := 0
	if laps > 0 && len(body) > 0 {
		whilePinned(f.pins[:len(body)], func() { jobs, f.played = f.lap.Play(laps) })
	}
	for k, n := range body {
		f.countRuns(n, (jobs+len(body)-1-k)/len(body))
	}
	if jobs > 0 {
		iterations, next = int64((jobs-1)/len(body)), body[(jobs-1)%len(body)]+1
	}
	if !f.played {
		f.disturbLap()
	}
	return iterations, next
}
