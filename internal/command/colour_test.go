package command

import (
	"os"
	"testing"
)

func TestColoured(t *testing.T) {
	got := coloured("for (int64_t i2 = 0; // if 1\n")
	if want := "\x1b[35mfor\x1b[0m (\x1b[34mint64_t\x1b[0m i2 = \x1b[32m0\x1b[0m; \x1b[90m// if 1\x1b[0m\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColourNeedsATerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("there is no terminal to open:", err)
	}
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	if t.Setenv("NO_COLOR", ""); !wantsColour(terminal) {
		t.Error("a terminal gets no colour")
	}
	if t.Setenv("NO_COLOR", "1"); wantsColour(terminal) {
		t.Error("NO_COLOR is ignored")
	}
}
