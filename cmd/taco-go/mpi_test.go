package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/cluster/ranks/rankstest"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// rankFolder is where commands run, alone or under a launcher.
type rankFolder struct {
	*testing.T
	dir string
}

// try returns what a command prints, and its exit status.
func (f rankFolder) try(cmd *exec.Cmd) (string, int) {
	f.Helper()
	cmd.Dir, cmd.Env = f.dir, append(cmd.Environ(), "TACO_CACHE_DIR="+filepath.Join(f.dir, "kernels"))
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		f.Fatal(err)
	}
	return string(output), cmd.ProcessState.ExitCode()
}

func (f rankFolder) run(cmd *exec.Cmd) string {
	f.Helper()
	output, status := f.try(cmd)
	if status != 0 {
		f.Fatalf("%v: status %d\n%s", cmd, status, output)
	}
	return output
}

func (f rankFolder) read(name string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(f.dir, name))))
}

// The results are whole numbers, and so do not depend on the order of their sums. S has
// fewer rows than there are ranks, and E no entries, so some slabs are empty.
var (
	rankProgram = []string{`spmv(i) = A(i,j) * x(j); transposed(j) = x(j) - A(i,j) * x(i); product(i,j) = B(i,k) * B(k,j)
		added(i,j) = A(i,j) + B(i,j); xor(i,j) = logical_xor(A(i,j), B(i,j)); inner = A(i,j) * B(i,j)
		m0(i,r) = T(i,j,k) * U(j,r) * U(k,r); m1(j,r) = T(i,j,k) * U(i,r) * U(k,r); m2(k,r) = T(i,j,k) * U(i,r) * U(j,r)
		few(i,j) = S(i,k) * S(j,k); none(j) = E(i,j) * x(i)
		open(...) = T(...,k) * max[...](A(...))`,
		"-i=A:A.mtx", "-i=B:B.bspnpy", "-i=T:T.tns.gz", "-i=S:S.bspnpy", "-i=E:E.bspnpy", "-g=x:d", "-g=U:r", "-t=U:int64", "-d=r:4"}
	rankResults = []string{"spmv", "transposed", "product", "added", "xor", "inner", "m0", "m1", "m2", "few", "none", "open"}
)

func rankCommand(prefix string) []string {
	line := append([]string{"taco-go"}, rankProgram...)
	for _, name := range rankResults {
		line = append(line, fmt.Sprintf("-o=%s:%s-%[1]s.ttx", name, prefix))
	}
	return line
}

func rankCounts() []int {
	if testenv.Thorough() {
		return []int{1, 2, 3, 4}
	}
	return []int{3}
}

func TestUnderMPI(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	data := []string{"s = A(i,j) + B(i,j) + E(i,j) + T(k,l,m) + S(n,o)", "-interpret", "-d=A:700,700", "-d=T:30,30,30", "-d=S:2,50",
		"-g=A:s:0.3", "-g=B:s:0.01", "-g=T:s:0.1", "-g=S:s:0.8", "-g=E:s:0", "-t=A:int64", "-t=B:int64", "-t=T:int64", "-t=S:int64",
		"-o=A:A.mtx", "-o=B:B.bspnpy", "-o=T:T.tns.gz", "-o=S:S.bspnpy", "-o=E:E.bspnpy"}
	f, alone := rankFolder{t, dir}, rankCommand("alone")
	f.run(exec.Command("taco-go", data...))
	f.run(exec.Command(alone[0], alone[1:]...))
	for _, launcher := range rankstest.Launchers {
		t.Run(launcher.Name, func(t *testing.T) {
			launcher.Require(t)
			f := rankFolder{t, dir}
			for _, size := range rankCounts() {
				prefix := fmt.Sprint(launcher.Name, size)
				if said := f.run(launcher.Command(t, size, rankCommand(prefix)...)); said != "" {
					t.Errorf("%d ranks say %s", size, said)
				}
				for _, name := range rankResults {
					if got, want := f.read(prefix+"-"+name+".ttx"), f.read("alone-"+name+".ttx"); got != want {
						t.Errorf("%s on %d ranks:\n%.300s\nalone:\n%.300s", name, size, got, want)
					}
				}
			}
			f.checkReports(launcher)
			f.checkFailure(launcher)
			f.checkSweep(launcher)
			f.checkExperiment(launcher)
			f.checkConvert(launcher)
		})
	}
}

func (f rankFolder) checkReports(launcher rankstest.Launcher) {
	line := []string{"taco-go", "y(i) = A(i,j) * x(j)", "-i=A:A.mtx", "-g=x:d"}
	view := f.run(exec.Command(line[0], line[1:]...))
	said := f.run(launcher.Command(f, 2, append(line, "-explain", "-time=2")...))
	for _, want := range []string{view, "partitioned on i among 2 ranks", "x is replicated", "evaluate, 2 times"} {
		if strings.Count(said, want) != 1 {
			f.Errorf("expected %q once in:\n%s", want, said)
		}
	}
}

// Only the last rank's share of the file is bad.
func (f rankFolder) checkFailure(launcher rankstest.Launcher) {
	if err := os.WriteFile(filepath.Join(f.dir, "bad.tns"), []byte(strings.Repeat("1 2 3\n", 200000)+"1 x 3\n"), 0o666); err != nil {
		f.Fatal(err)
	}
	said, status := f.try(launcher.Command(f, 3, "taco-go", "C(i,j) = A(i,j)", "-i=A:bad.tns", "-o=C:never.tns"))
	_, err := os.Stat(filepath.Join(f.dir, "never.tns"))
	if status != 1 || strings.Count(said, "taco-go:") != 1 || !strings.Contains(said, "bad.tns:200001") || err == nil {
		f.Errorf("status %d, output file %v:\n%s", status, err, said)
	}
}

func (f rankFolder) checkSweep(launcher rankstest.Launcher) {
	said := f.run(launcher.Command(f, 3, "taco-go", "sweep", "y(i) = A(i,j) * x(j)", "-each=A:*.bspnpy", "-each=A:A.mtx", "-g=x:d", "-csv=sweep.csv"))
	var rows []string
	for line := range strings.Lines(f.read("sweep.csv")) {
		rows = append(rows, strings.Join(strings.Split(line, ",")[:2], " "))
	}
	slices.Sort(rows)
	if got := strings.Join(rows, ", "); got != "A ok, B ok, E ok, S ok, name status" || strings.Count(said, "4 files") != 1 {
		f.Errorf("%s\n%s", got, said)
	}
}

// The ranks share the cases of one file, each with a worker that must stay out of MPI.
func (f rankFolder) checkExperiment(launcher rankstest.Launcher) {
	said := f.run(launcher.Command(f, 2, "taco-go", "sweep", "-program=count:s = {k} + 0 * sum[i,j](A(i,j))", "-vary=k:11,12,13", "-each=A:A.mtx",
		"-timeout=5m", "-interpret", "-plot=sweep.svg"))
	for _, k := range []string{"11", "12", "13"} {
		if strings.Count(said, ",count,"+k+",") != 1 || !strings.Contains(said, "3 ok") || !strings.Contains(f.read("sweep.svg"), "count, k="+k) {
			f.Errorf("the table or the plot lacks k=%s:\n%s", k, said)
		}
	}
}

func (f rankFolder) checkConvert(launcher rankstest.Launcher) {
	line := []string{"taco-go", "convert", "A.mtx", "B.bspnpy", "E.bspnpy"}
	f.run(exec.Command(line[0], append(line[1:], "alone.mtx")...))
	f.run(launcher.Command(f, 2, append(line, "shared.mtx")...))
	if left := testenv.Must(filepath.Glob(filepath.Join(f.dir, ".taco*"))); f.read("shared.mtx") != f.read("alone.mtx") || left != nil {
		f.Errorf("the ranks convert to another file than one process does, or leave %v", left)
	}
}
