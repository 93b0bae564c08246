// Package docs tests the manual, by running what its pages show.
//
// Each page has a folder of its own, in which its blocks run in order. Of an sh block,
// the commands that start with taco-go or with "go run ./cmd/taco-go" run, and must
// succeed. A go block that is a whole program is built and run. An output block is what
// the block before it must print. A bash block needs data, which a test of its own supplies.
package docs

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/taco-go/taco/internal/command"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	ourCommand  = regexp.MustCompile(`^ *(taco-go|go run \./cmd/taco-go)\s`)
	wholeGo     = regexp.MustCompile(`(?m)^package main$`)
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"taco-go": func() { os.Exit(command.Main()) }})
}

func TestPages(t *testing.T) {
	t.Setenv("TACO_CACHE_DIR", filepath.Join(t.TempDir(), "kernels"))
	t.Setenv("TACO_DATA_DIR", t.TempDir())
	// No page may reach the real collections.
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	t.Setenv("TACO_SUITESPARSE_URL", nowhere.URL)
	t.Setenv("TACO_FROSTT_URL", nowhere.URL)

	for _, path := range append(testenv.Must(filepath.Glob("../README.md")), testenv.Must(filepath.Glob("*.md"))...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			runPage(t, string(testenv.Must(os.ReadFile(path))))
		})
	}
}

func runPage(t *testing.T, page string) {
	dir, printed := t.TempDir(), ""
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; {
		case language == "sh":
			printed = ""
			for _, call := range calls(text) {
				printed += run(t, dir, "sh", "-c", call)
			}
		case language == "go" && wholeGo.MatchString(text):
			printed = run(t, dir, build(t, text))
		case language == "output" && text != printed:
			t.Errorf("the page shows\n%s\nbut the output is\n%s", text, printed)
		}
	}
}

// calls returns a block's calls of taco-go. One goes on past the end of a line
// after a backslash, or while the shell finds it incomplete.
func calls(block string) (found []string) {
	var call string
	for line := range strings.Lines(block) {
		if call == "" && !ourCommand.MatchString(line) {
			continue
		}
		if call += line; !strings.HasSuffix(call, "\\\n") && exec.Command("sh", "-n", "-c", call).Run() == nil {
			found, call = append(found, ourCommand.ReplaceAllString(call, "taco-go ")), ""
		}
	}
	if call != "" {
		found = append(found, call)
	}
	return found
}

func build(t *testing.T, source string) (program string) {
	program = filepath.Join(t.TempDir(), "main")
	if err := os.WriteFile(program+".go", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, "..", "go", "build", "-o", program, program+".go")
	return program
}

func run(t *testing.T, dir, program string, args ...string) (stdout string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	return string(output)
}
