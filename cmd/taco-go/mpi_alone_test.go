package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/cluster/ranks/rankstest"
)

// prelude gives a rank's script its number R and the command sum. The files x0.tns and
// x1.tns have one size, and sum to 4 and 8; each is also x.tns in the folder of its number.
const prelude = `R=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$PMI_ID}}
sum() { taco-go "s = x(i)" -interpret "$@"; }
`

func newScriptFolder(t *testing.T) rankFolder {
	f := rankFolder{t, t.TempDir()}
	f.run(exec.Command("sh", "-c", `mkdir 0 1; printf '1 1\n2 3\n' | tee 0/x.tns > x0.tns; printf '1 2\n2 6\n' | tee 1/x.tns > x1.tns`))
	return f
}

// expect checks the sums that a command prints, in any order, and that it warns so many times with some words.
func (f rankFolder) expect(cmd *exec.Cmd, sums string, warnings int, words string) {
	f.Helper()
	said := f.run(cmd)
	var got []string
	for line := range strings.Lines(said) {
		if sum, ok := strings.CutPrefix(line, "s = "); ok {
			got = append(got, strings.TrimSpace(sum))
		} else if strings.Contains(line, words) && strings.Contains(line, "TACO_MPI_LIBRARY=none") {
			warnings--
		} else {
			f.Errorf("unexpected line: %s", line)
		}
	}
	if slices.Sort(got); strings.Join(got, " ") != sums || warnings != 0 {
		f.Errorf("expected the sums %q, and %d more warnings with %q, in:\n%s", sums, warnings, words, said)
	}
}

func TestRanksShareOnlyOneJob(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the scripts use /proc")
	}
	// With this, the ranks seem to be on two hosts, and have only MPI to meet through.
	const apart = "export OMPI_COMM_WORLD_LOCAL_SIZE=1; unset MPI_LOCALNRANKS; "
	for _, c := range []struct {
		name, script, sums string
		warnings           int
		words              string
	}{
		{"arguments", "sum -i=x:x$R.tns", "4 8", 1, "arguments"},
		{"arguments on two hosts", apart + "sum -i=x:x$R.tns", "4 8", 1, "arguments"},
		{"folders", "cd $R; sum -i=x:x.tns", "4 8", 1, "folders"},
		{"environments", "TACO_CFLAGS=-O$R sum -i=x:x0.tns", "4 4", 1, "environments"},
		{"subcommand", "taco-go convert x$R.tns y$R.tns && TACO_MPI_LIBRARY=none sum -i=x:y$R.tns", "4 8", 1, "arguments"},
		{"one name for two files", "sum -i=x:/dev/fd/3 3< x$R.tns", "4 8", 1, "different data"},
		{"one name for two copies", "cp x0.tns copy$R; sum -i=x:/dev/fd/3 3< copy$R", "4", 0, ""},
		{"own pipes", "cat x$R.tns | sum -i=x:-", "4 8", 1, "different data"},
		{"a rank never comes", "[ $R = 0 ] || exit 0; TACO_MPI_WAIT=0.2 sum -i=x:x0.tns", "4", 1, "arrived"},
		{"the first never comes", "[ $R = 1 ] || exit 0; TACO_MPI_WAIT=0.2 sum -i=x:x1.tns", "8", 1, "arrived"},
		{"twice", "sum -i=x:x0.tns && sum -i=x:x1.tns", "4 8 8", 2, "first command"},
		{"printing", `[ $R = 1 ] || (taco-go -version && taco-go sweep -h && taco-go convert -help && sum &&
			taco-go "s = x(i) * y(i)" -i=x:x0.tns -print-compute) > printed && sum -i=x:x0.tns`, "4", 0, ""},
	} {
		for _, launcher := range rankstest.Launchers {
			t.Run(c.name+"/"+launcher.Name, func(t *testing.T) {
				t.Parallel()
				launcher.Require(t)
				newScriptFolder(t).expect(launcher.Command(t, 2, "sh", "-c", prelude+c.script), c.sums, c.warnings, c.words)
			})
		}
	}
}

func TestRanksShareTheLaunchersInput(t *testing.T) {
	t.Parallel()
	for _, launcher := range rankstest.Launchers {
		t.Run(launcher.Name, func(t *testing.T) {
			launcher.Require(t)
			cmd := launcher.Command(t, 2, "sh", "-c", prelude+"sum -i=x:-")
			cmd.Stdin = strings.NewReader("1 7\n")
			newScriptFolder(t).expect(cmd, "7", 0, "")
		})
	}
}

func TestLaunchersThatGiveNoSize(t *testing.T) {
	t.Parallel()
	for _, launcher := range rankstest.Launchers {
		t.Run(launcher.Name, func(t *testing.T) {
			launcher.Require(t)
			f := newScriptFolder(t)
			if launcher.Name == "openmpi" { // PMIX_RANK is left
				f.expect(launcher.Command(t, 2, "sh", "-c", prelude+"unset OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_RANK; sum -i=x:x0.tns"), "4", 0, "")
				return
			}
			byPort := func(script string) *exec.Cmd {
				return launcher.Command(t, 2, "-pmi-port", "-localhost", "127.0.0.1", "sh", "-c", prelude+script)
			}
			f.expect(byPort("sum -i=x:x0.tns"), "4", 0, "")
			f.expect(byPort("sum -i=x:x$R.tns"), "4 8", 1, "arguments")
			if runtime.GOOS == "linux" {
				f.expect(byPort("[ $R = 1 ] || TACO_MPI_WAIT=0.2 sum -i=x:x0.tns"), "4", 1, "arrived")
			}
		})
	}
}

// failingMPI is a library whose MPI_Init_thread does what INIT says.
const failingMPI = `#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
void MPI_Init_thread(void) { INIT; }
int MPIR_Dup_fn, MPI_Finalize, MPI_Comm_rank, MPI_Comm_size, MPI_Comm_set_errhandler, MPI_Error_string,
    MPI_Ialltoall, MPI_Iprobe, MPI_Irecv, MPI_Isend, MPI_Test;
`

func TestAJobOutlivesAnMPIThatDoesNotStart(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler to make libraries with")
	}
	for _, c := range []struct{ name, init, variables, words string }{
		{"exit", `fputs("-----\nno PMI\n  support\n", stderr); _exit(1)`, "SLURM_STEP_NUM_TASKS=2", "(no PMI support)"},
		{"abort", "abort()", "PMIX_RANK=1", "does not start"},
		{"hang", "for (;;) pause()", "OMPI_COMM_WORLD_SIZE=2 TACO_MPI_WAIT=0.2", "arrived"},
		{"closed connection", "abort()", "PMI_SIZE=2 PMI_FD=99", "not its connection"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newScriptFolder(t)
			if err := os.WriteFile(filepath.Join(f.dir, "mpi.c"), []byte(failingMPI), 0o666); err != nil {
				t.Fatal(err)
			}
			f.run(exec.Command("cc", "-shared", "-fPIC", "-DINIT="+c.init, "mpi.c", "-o", "mpi.so"))
			script := prelude + "export TACO_MPI_LIBRARY=./mpi.so " + c.variables + "; sum -i=x:- < x0.tns"
			f.expect(exec.Command("sh", "-c", script), "4", 1, c.words)
		})
	}
}

func TestANamedLibraryThatIsMissingIsAnError(t *testing.T) {
	said, status := newScriptFolder(t).try(exec.Command("sh", "-c", prelude+"export PMI_SIZE=2 TACO_MPI_LIBRARY=./no.so; sum -i=x:x0.tns"))
	if status != 1 || !strings.Contains(said, "no.so") || !strings.Contains(said, "TACO_MPI_LIBRARY=none") {
		t.Errorf("status %d:\n%s", status, said)
	}
}
