package rankstest

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
)

// Launcher starts processes under one MPI. They talk through shared memory and
// loopback alone.
type Launcher struct {
	Name string
	env  []string
}

// Launchers lists the MPIs, by the names that Debian gives them.
var Launchers = []Launcher{
	{"openmpi", []string{"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_osc=sm", "OMPI_MCA_btl_vader_single_copy_mechanism=none",
		"OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_plm=isolated", "OMPI_MCA_orte_execute_quiet=1", "OMPI_MCA_odls_base_sigkill_timeout=0"}},
	{"mpich", []string{"HYDRA_LAUNCHER=fork", "HYDRA_IFACE=lo", "UCX_TLS=self,posix", "FI_PROVIDER=shm"}},
}

// Require skips the test unless this MPI is installed.
func (l Launcher) Require(t testing.TB) {
	if _, err := exec.LookPath(l.program()); err != nil {
		t.Skipf("%s is not installed, so nothing is tested under that MPI", l.program())
	}
}

func (l Launcher) program() string { return "mpiexec." + l.Name }

// Command returns the command that runs a program as so many ranks.
func (l Launcher) Command(t testing.TB, size int, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), l.program(), append([]string{"-n", strconv.Itoa(size)}, command...)...)
	// A launcher that is killed outright would leave its ranks behind.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Env = l.Environ(t)
	return cmd
}

// Environ returns an environment for this MPI, with a temporary folder of the test's own.
func (l Launcher) Environ(t testing.TB) []string {
	return slices.Concat(os.Environ(), l.env, []string{"TMPDIR=" + t.TempDir()})
}
