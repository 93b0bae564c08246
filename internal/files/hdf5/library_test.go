package hdf5

import (
	"strings"
	"testing"
)

func TestWithoutTheLibraryThePackageIsNamed(t *testing.T) {
	for cause, names := range map[string][]string{"none was found": {"libabsent.so.1", "libabsent.so.2"}, "/absent/libhdf5.so": {"/absent/libhdf5.so"}} {
		_, err := load(names)
		for _, want := range []string{cause, "hdf5-tools", LibraryVariable} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the error is %v, want one with %q", err, want)
			}
		}
	}
}

func TestTheLibraryCanBeSwitchedOff(t *testing.T) {
	t.Setenv(LibraryVariable, "none")
	if _, err := load(candidates()); err == nil || !strings.Contains(err.Error(), "refused") {
		t.Errorf("the error is %v", err)
	}
}
