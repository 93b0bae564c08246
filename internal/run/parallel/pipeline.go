package parallel

import (
	"sync"
	"sync/atomic"
)

// Stages is what one worker of a pipeline does with each piece of a stream.
type Stages struct {
	Take func() bool  // claims the next piece, if there is one; one worker at a time
	Work func()       // runs beside the other workers
	Give func() error // runs for one piece at a time, in the order of taking
}

// Pipeline works on a stream's pieces at once and delivers them in order, until the
// stream ends or a delivery fails. A worker holds one piece at a time, so each can
// keep its own buffers in the stages that it gets from start.
func Pipeline(workers int, start func() Stages) error {
	var taking sync.Mutex
	var failure atomic.Pointer[error]
	latest := make(chan struct{}) // closed once the piece last taken is delivered
	close(latest)
	fork(workers, func(int) {
		for stages := start(); ; {
			taking.Lock()
			if failure.Load() != nil || !stages.Take() {
				taking.Unlock()
				return
			}
			turn, done := latest, make(chan struct{})
			latest = done
			taking.Unlock()
			stages.Work()
			if <-turn; failure.Load() == nil {
				if err := stages.Give(); err != nil {
					failure.Store(&err)
				}
			}
			close(done)
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
