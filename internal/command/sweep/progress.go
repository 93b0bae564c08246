package sweep

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"
)

// Progress counts a sweep's rows, and keeps a bar on the last line of a terminal.
// What is written through it replaces the bar, until that is next drawn.
type Progress struct {
	Total int
	Counts

	out   io.Writer
	width int // 0 if there is no bar
	shown bool
	start time.Time
}

// NewProgress starts counting. It draws nothing unless out is a terminal.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{Counts: Counts{}, out: out, start: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		if p.width, _, _ = term.GetSize(int(file.Fd())); p.width <= 0 {
			p.width = 80
		}
	}
	return p
}

// Show draws the bar, with the name of the run in hand.
func (p *Progress) Show(name string) {
	const cells = 24
	if p.width == 0 {
		return
	}
	full := cells * p.Done() / max(p.Total, 1)
	line := []rune(fmt.Sprintf("[%-*s] %d/%d, %d failed, %v  %s", cells, strings.Repeat("#", full),
		p.Done(), p.Total, p.Done()-p.Counts[OK], p.Elapsed().Round(time.Second), strings.Trim(strconv.Quote(name), `"`)))
	fmt.Fprint(p.out, "\r", string(line[:min(len(line), p.width-1)]), eraseToEnd)
	p.shown = true
}

const eraseToEnd = "\x1b[K"

// Hide erases the bar.
func (p *Progress) Hide() {
	if p.shown {
		fmt.Fprint(p.out, "\r", eraseToEnd)
		p.shown = false
	}
}

func (p *Progress) Write(text []byte) (int, error) {
	p.Hide()
	return p.out.Write(text)
}

// Counts holds the number of rows with each status.
type Counts map[Status]int

// Done returns the number of all rows.
func (c Counts) Done() (sum int) {
	for _, count := range c {
		sum += count
	}
	return sum
}

func (c Counts) String() string {
	text := fmt.Sprintf("%d ok, %d failed", c[OK], c[Failed])
	if c[Wrong] > 0 {
		text += fmt.Sprintf(", %d wrong", c[Wrong])
	}
	if c[TimedOut] > 0 {
		text += fmt.Sprintf(", %d timed out", c[TimedOut])
	}
	return text
}

// Elapsed returns the time since counting began.
func (p *Progress) Elapsed() time.Duration { return time.Since(p.start) }
