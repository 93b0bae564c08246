package mpi

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// LibraryVariable names the environment variable that holds the path of the MPI
	// library, or "none" to make each process work alone.
	LibraryVariable = "TACO_MPI_LIBRARY"
	// WaitVariable names the one that holds the seconds for which a rank waits for the others to arrive.
	WaitVariable = "TACO_MPI_WAIT"
)

// launcher describes a kind of launcher by the variables that it sets.
type launcher struct {
	marks     []string // all of these are set
	rank      string
	size      string // "" where only MPI can tell
	host      hostVariables
	libraries []string
}

// hostVariables names those that give a rank's place among the ranks on its host, if there are any.
type hostVariables struct{ rank, size string }

var (
	openMPIHost = hostVariables{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}
	mpichHost   = hostVariables{"MPI_LOCALRANKID", "MPI_LOCALNRANKS"}
)

// launchers is searched in order. Slurm is last, since an mpiexec inside one of its steps inherits its variables.
var launchers = []launcher{
	{[]string{"OMPI_COMM_WORLD_SIZE"}, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", openMPIHost, openMPINames},
	{[]string{"PMI_SIZE", "MPI_LOCALNRANKS"}, "PMI_RANK", "PMI_SIZE", mpichHost, mpichNames},
	{[]string{"PMI_SIZE"}, "PMI_RANK", "PMI_SIZE", hostVariables{}, slices.Concat(mpichNames, openMPINames)},
	{[]string{"PMI_PORT", "PMI_ID"}, "PMI_ID", "", mpichHost, mpichNames},
	{[]string{"PMIX_RANK"}, "PMIX_RANK", "", hostVariables{}, slices.Concat(openMPINames, mpichNames)},
	{[]string{"SLURM_STEP_NUM_TASKS"}, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", hostVariables{}, slices.Concat(openMPINames, mpichNames)},
}

// Launch is what the environment says of the launcher that started this process. It may
// be untrue: a process also inherits such variables from launches that are no concern of its own.
type Launch struct {
	launcher   launcher
	rank, size int    // size is 0 if it is not known
	chosen     string // the library that the user has named
}

// Launched reports whether a launcher may have started this process as one of several.
func Launched() (Launch, bool) {
	at := slices.IndexFunc(launchers, func(l launcher) bool {
		return !slices.ContainsFunc(l.marks, func(name string) bool { return os.Getenv(name) == "" })
	})
	if at < 0 {
		return Launch{}, false
	}
	kind := launchers[at]
	if kind.rank == "PMIX_RANK" && strings.HasPrefix(os.Getenv("PMIX_NAMESPACE"), "slurm.") {
		kind.size = "SLURM_STEP_NUM_TASKS"
	}
	l := Launch{launcher: kind, rank: number(kind.rank), size: number(kind.size), chosen: os.Getenv(LibraryVariable)}
	return l, (l.size > 1 || kind.size == "") && l.chosen != "none"
}

// number returns a variable's value, or 0 if that is not a number.
func number(variable string) int {
	n, _ := strconv.Atoi(os.Getenv(variable))
	return n
}

// IsFirst reports whether this process is to be rank 0.
func (l Launch) IsFirst() bool { return l.rank == 0 }

// patience returns how long a rank waits for the others to arrive. A larger job takes longer to start.
func (l Launch) patience() (time.Duration, error) {
	text := os.Getenv(WaitVariable)
	if text == "" {
		return 20*time.Second + time.Duration(l.size/10)*time.Second, nil
	}
	limit, err := time.ParseDuration(text + "s")
	if err != nil || limit <= 0 {
		return 0, fmt.Errorf("%s=%s: expected a number of seconds above 0", WaitVariable, text)
	}
	return limit, nil
}

// identity returns text that the ranks of one launch on one host share, or "" if the launcher gives none.
func (l Launch) identity() string {
	if l.usesDescriptor() {
		return peerOf(number("PMI_FD"))
	}
	var text string
	for _, name := range []string{"PMIX_NAMESPACE", "PMIX_SERVER_URI2", "PMIX_SERVER_TMPDIR", "PMI_PORT", "SLURM_JOB_ID", "SLURM_STEP_ID"} {
		if value := os.Getenv(name); value != "" {
			text += name + "=" + value + "\n"
		}
	}
	return text
}

// usesDescriptor reports whether MPI would talk to the launcher through an inherited socket.
func (l Launch) usesDescriptor() bool {
	return l.launcher.rank == "PMI_RANK" && os.Getenv("PMI_FD") != ""
}

// checkPlace finds out a library that cannot talk to the launcher, and so takes each process for a whole job.
func (l Launch) checkPlace(rank, size int) error {
	if size == cmp.Or(l.size, size) && l.rank < size {
		return nil
	}
	return fmt.Errorf("the library takes this process for rank %d of %d, so the launch is over or the library is not the launcher's, "+
		"whose path %s can give", rank, size, LibraryVariable)
}
