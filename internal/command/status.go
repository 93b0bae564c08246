package command

import (
	"fmt"
	"io"
	"time"
)

// statusLine is one line of a terminal that is rewritten now and then.
type statusLine struct {
	to    io.Writer
	last  time.Time
	shown bool
}

const statusInterval, eraseLine = 200 * time.Millisecond, "\r\x1b[K"

func (s *statusLine) showIteration(loop string, done, count int64) {
	if time.Since(s.last) < statusInterval {
		return
	}
	s.last, s.shown = time.Now(), true
	if fmt.Fprintf(s.to, "%staco-go: %.40s: iteration %d", eraseLine, loop, done); count > 0 {
		fmt.Fprintf(s.to, " of %d", count)
	}
}

func (s *statusLine) clear() {
	if s.shown {
		fmt.Fprint(s.to, eraseLine)
	}
}
