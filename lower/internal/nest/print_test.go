package nest_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

var update = flag.Bool("update", false, "write the golden dumps anew")

// checkDumps reads an archive in which each entry's name is a program and its settings,
// and its text is the nests once they are scheduled.
func checkDumps(t *testing.T, path string) {
	archive := testenv.Must(txtar.ParseFile(path))
	for n, entry := range archive.Files {
		program, settings, _ := strings.Cut(entry.Name, " | ")
		dumps := testplan.Dumps(t, engine.Config{}, program, settings)
		if scheduled := strings.Contains(settings, "s="); scheduled == (dumps["plan"] == dumps["schedule"]) {
			t.Errorf("%s: a nest should be rewritten just if there is a schedule", entry.Name)
		}
		if archive.Files[n].Data = []byte(dumps["schedule"]); !*update && dumps["schedule"] != string(entry.Data) {
			t.Errorf("%s: got\n%swant\n%sIf that is meant, run the test with -update.", entry.Name, dumps["schedule"], entry.Data)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNestsArePrinted(t *testing.T) { checkDumps(t, "testdata/nests.txtar") }

func TestSchedulesRewriteNests(t *testing.T) { checkDumps(t, "testdata/schedules.txtar") }
