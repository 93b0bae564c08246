package command

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// timing sums up an outcome's times, in milliseconds.
type timing struct {
	runs                         int
	compile, mean, stdev, median float64
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// summarize uses the timed evaluations, or the first one if there are none.
func summarize(o outcome) timing {
	times := slices.Sorted(slices.Values(o.times))
	if len(times) == 0 {
		times = append(times, o.first)
	}
	t := timing{runs: len(times), compile: milliseconds(o.compile)}
	t.median = milliseconds(times[len(times)/2]+times[(len(times)-1)/2]) / 2
	for _, d := range times {
		t.mean += milliseconds(d) / float64(t.runs)
	}
	for _, d := range times {
		t.stdev += math.Pow(milliseconds(d)-t.mean, 2) / float64(t.runs)
	}
	t.stdev = math.Sqrt(t.stdev)
	return t
}

func (t timing) String() string {
	return fmt.Sprintf("compile %.4g ms; evaluate, %d times: mean %.4g ms, stdev %.2g ms, median %.4g ms", t.compile, t.runs, t.mean, t.stdev, t.median)
}

// csv has TACO's columns. The second is the time to assemble, which is part of evaluating here.
func (t timing) csv() string {
	return fmt.Sprintf("%.6f,0,%.6f,%.6f,%.6f\n", t.compile, t.mean, t.stdev, t.median)
}
