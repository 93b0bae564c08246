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
	Total, Done, Failed int

	out   io.Writer
	width int // 0 if there is no bar
	shown bool
	start time.Time
}

// NewProgress starts counting. It draws nothing unless out is a terminal.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{out: out, start: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		if p.width, _, _ = term.GetSize(int(file.Fd())); p.width <= 0 {
			p.width = 80
		}
	}
	return p
}

// Show draws the bar, with the name of the item in hand.
func (p *Progress) Show(name string) {
	const cells = 24
	if p.width == 0 {
		return
	}
	full := cells * p.Done / max(p.Total, 1)
	line := []rune(fmt.Sprintf("[%-*s] %d/%d, %d failed, %v  %s", cells, strings.Repeat("#", full),
		p.Done, p.Total, p.Failed, p.Elapsed().Round(time.Second), strings.Trim(strconv.Quote(name), `"`)))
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

// Count records a row.
func (p *Progress) Count(row Row) {
	if p.Done++; row.Error != "" {
		p.Failed++
	}
}

// Elapsed returns the time since counting began.
func (p *Progress) Elapsed() time.Duration { return time.Since(p.start) }
