package files

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/storage"
)

// checkSamples saves each sample, and reads and scans it.
func checkSamples(t *testing.T, samples []sample) {
	folder := t.TempDir()
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) { checkSample(t, save(t, folder, s.name, s.content), s) })
	}
}

func checkSample(t *testing.T, path string, s sample) {
	options, warnings := s.options, ""
	options.Warn = func(message string) { warnings += message }
	got, err := load(t, storage.NewEnv(16<<20, 2), path, options)
	if checkOutcome(t, got, err, s.want); err != nil {
		if !strings.Contains(err.Error(), s.name) {
			t.Errorf("%q does not name the file", err)
		}
		return
	}
	if !strings.Contains(warnings, s.warning) || s.warning == "" && warnings != "" {
		t.Errorf("the warnings are %q, want %q", warnings, s.warning)
	}
	joined, err := scanned(path, ScanOptions{ReadOptions: s.options, Shares: 2})
	if must(t, err); spell(joined) != spell(got) {
		t.Errorf("scanning gives %s", spell(joined))
	}
}
