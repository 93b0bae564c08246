package parallel_test

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taco-go/taco/internal/run/parallel"
)

func TestATeamRunsEachTaskOnceOnWorkersOfItsOwn(t *testing.T) {
	var team parallel.Team
	for round := range 2000 {
		workers, runs, busy := 1+round%4, make([]atomic.Int32, round%9), make([]atomic.Bool, 1+round%4)
		err := team.Tasks(workers, len(runs), func(worker, task int) error {
			if busy[worker].Swap(true) {
				return errors.New("two goroutines are one worker")
			}
			runs[task].Add(1)
			busy[worker].Store(false)
			return nil
		})
		for task := range runs {
			if err != nil || runs[task].Load() != 1 {
				t.Fatalf("task %d ran %d times: %v", task, runs[task].Load(), err)
			}
		}
	}
}

func TestEveryListGetsItsHelpers(t *testing.T) {
	var team parallel.Team
	for range 300 {
		meeting := make(chan bool) // which one worker alone would wait at for ever
		if err := team.Tasks(2, 2, func(_, task int) error {
			if task == 0 {
				meeting <- true
			} else {
				<-meeting
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnErrorEndsAListAndHelpersEndByThemselves(t *testing.T) {
	before, failure := runtime.NumGoroutine(), errors.New("failure")
	var started atomic.Int32
	if err := parallel.Tasks(3, 1000, func(_, _ int) error { started.Add(1); return failure }); !errors.Is(err, failure) || started.Load() > 3 {
		t.Errorf("%d tasks started, and gave %v", started.Load(), err)
	}
	for runtime.NumGoroutine() > before { // the test's own limit ends this if they stay
		time.Sleep(time.Millisecond)
	}
}
