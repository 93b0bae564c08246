package hdf5

import (
	"strings"
	"testing"
)

var lzfSamples = map[string]string{
	"\x01ab\x20\x01\x00c": "ababac",
	"\x00a\xe0\x03\x00":   strings.Repeat("a", 13),
	"\x02ab":              "",
	"\x00a\x20\x01":       "",
	"\x00a\xe0\x03":       "",
	"\x00a\x20":           "",
}

func TestLZF(t *testing.T) {
	for packed, want := range lzfSamples {
		if got := string(expandLZF([]byte(packed))); got != want {
			t.Errorf("%q expands to %q, want %q", packed, got, want)
		}
	}
}

func FuzzLZF(f *testing.F) {
	for packed := range lzfSamples {
		f.Add([]byte(packed))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		const densest = (7 + 255 + 2) / 3
		if got := len(expandLZF(packed)); got > densest*len(packed) {
			t.Errorf("%d bytes expand to %d", len(packed), got)
		}
	})
}
