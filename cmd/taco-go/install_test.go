package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/testkit/testenv"
)

const (
	modulePath = "github.com/taco-go/taco"
	release    = "v0.0.1"
)

const importer = `package main

import (
	"context"
	"fmt"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
)

func main() {
	fmt.Println(taco.Eval(context.Background(), "s = x(i) * x(i)", taco.Tensors{"x": formats.Vector([]float64{3, 4})}))
}
`

// user is someone with a folder and an environment, and nothing of the checkout.
type user struct {
	*testing.T
	home string
	env  []string
}

// newUser returns a user with an empty module cache, who can reach only the given
// folders as module proxies.
func newUser(t *testing.T, proxies ...string) user {
	home := t.TempDir()
	return user{t, home, append(os.Environ(),
		"GOENV=off", "GOWORK=off", "GOTOOLCHAIN=local", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "CGO_ENABLED=0",
		// Trimmed paths let the build cache serve every new module cache.
		"GOFLAGS=-modcacherw -trimpath", "GOPROXY=file://"+strings.Join(proxies, ",file://"),
		"GOMODCACHE="+filepath.Join(home, "modules"), "GOBIN="+home, "TACO_CACHE_DIR="+filepath.Join(home, "kernels"),
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+filepath.Join(home, "gitconfig"))}
}

func (u user) run(command string, args ...string) string {
	u.Helper()
	cmd := exec.CommandContext(u.Context(), command, args...)
	cmd.Dir, cmd.Env = u.home, u.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		u.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func (u user) write(name, text string) {
	if err := os.WriteFile(filepath.Join(u.home, name), []byte(text), 0o600); err != nil {
		u.Fatal(err)
	}
}

// publish tags the checkout's files in a new repository, which stands in for the public one.
func (u user) publish(checkout string) {
	repository := filepath.Join(u.home, "repository")
	u.run("git", "config", "--global", "url.file://"+repository+".insteadOf", "https://"+modulePath)
	u.run("git", "init", "--bare", repository)
	git := []string{"-C", checkout, "--git-dir", repository, "--work-tree", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"}
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message", "Release"}, {"tag", release}} {
		u.run("git", slices.Concat(git, args)...)
	}
}

func (u user) installAndMultiply() {
	u.run("go", "install", modulePath+"/cmd/taco-go@"+release)
	u.write("A.tns", "1 1 2\n1 3 5\n2 2 7\n")
	warnings := u.run(filepath.Join(u.home, "taco-go"), "y(i) = A(i,j) * x(j)", "-i=A:A.tns", "-g=x:d", "-o=y:y.tns")
	if got := u.run("cat", "y.tns"); got != "1 17\n2 14\n" || warnings != "" {
		u.Errorf("the installed command wrote %q, and said %q", got, warnings)
	}
}

// TestInstall needs no network: the module cache that built the test has every dependency.
func TestInstall(t *testing.T) {
	if !testenv.Thorough() {
		t.Skip("it builds the module twice, so only a thorough run has it")
	}
	places := strings.Split(user{T: t}.run("go", "env", "GOMOD", "GOMODCACHE"), "\n")
	checkout, dependencies := filepath.Dir(places[0]), filepath.Join(places[1], "cache", "download")

	fromGit := newUser(t, dependencies)
	fromGit.env = append(fromGit.env, "GONOPROXY="+modulePath)
	fromGit.publish(checkout)
	fromGit.installAndMultiply()

	// The go command has just made the archive that a proxy would serve.
	fromArchive := newUser(t, filepath.Join(fromGit.home, "modules", "cache", "download"), dependencies)
	fromArchive.installAndMultiply()

	author := fromArchive
	author.home = t.TempDir()
	author.write("main.go", importer)
	author.run("go", "mod", "init", "example.com/importer")
	author.run("go", "get", modulePath+"@"+release)
	if got := author.run("go", "run", "."); !strings.HasSuffix(got, "25 <nil>\n") {
		t.Errorf("a module that imports the library prints %q", got)
	}
}
