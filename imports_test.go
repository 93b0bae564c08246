package taco_test

import (
	"os/exec"
	"strings"
	"testing"
)

// What only tests need must not reach a user's binary, through the command or any package that can be imported.
func TestTestingIsNotLinked(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil || !strings.Contains(string(output), "github.com/taco-go/taco ") {
		t.Fatalf("go list gives %v and\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		path, dependencies, _ := strings.Cut(line, " ")
		for dependency := range strings.FieldsSeq(dependencies) {
			if root, _, _ := strings.Cut(dependency, "/"); !strings.Contains(path, "/internal/") && (root == "testing" || strings.Contains(dependency, "/testkit/")) {
				t.Errorf("%s links %s", path, dependency)
			}
		}
	}
}
