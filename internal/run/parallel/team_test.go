package parallel_test

import (
	"errors"
	"fmt"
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
		do := team.Tasks
		if round/36%2 == 1 {
			do = team.Shares
		}
		err := do(workers, len(runs), func(worker, task int) error {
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

func TestAWorkerStartsOnItsOwnShareAndStealsFromTheBack(t *testing.T) {
	var team parallel.Team
	var order [2][]int
	started, released := make(chan bool), make(chan bool)
	err := team.Shares(2, 8, func(worker, task int) error {
		switch order[worker] = append(order[worker], task); task {
		case 4: // the helper stays here until the caller has done the rest
			close(started)
			<-released
		case 3:
			<-started
		case 5:
			close(released)
		}
		return nil
	})
	if got, want := fmt.Sprint(order), "[[0 1 2 3 7 6 5] [4]]"; err != nil || got != want {
		t.Errorf("the workers ran %s, not %s: %v", got, want, err)
	}
}
