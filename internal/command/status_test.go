package command

import (
	"strings"
	"testing"
	"time"
)

func TestALongLoopShowsItsIterations(t *testing.T) {
	var shown strings.Builder
	line := statusLine{to: &shown, last: time.Now().Add(time.Hour)}
	line.showIteration("repeat 9", 1, 9)
	if line.clear(); shown.Len() > 0 {
		t.Errorf("a short loop shows %q", &shown)
	}
	for _, count := range []int64{9, 0} {
		line.last = time.Time{}
		line.showIteration("repeat 9", 2, count)
	}
	const want = eraseLine + "taco-go: repeat 9: iteration 2 of 9" + eraseLine + "taco-go: repeat 9: iteration 2" + eraseLine
	if line.clear(); shown.String() != want {
		t.Errorf("got %q, want %q", &shown, want)
	}
}
