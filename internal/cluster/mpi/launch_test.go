package mpi

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// launchWith returns the launch that the settings describe, and them alone.
func launchWith(t *testing.T, settings string) (Launch, bool) {
	for _, name := range []string{LibraryVariable, "PMIX_NAMESPACE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		t.Setenv(name, "")
	}
	for _, launcher := range launchers {
		for _, name := range launcher.marks {
			t.Setenv(name, "")
		}
	}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	return Launched()
}

func TestOnlyALauncherOfSeveralRanksCounts(t *testing.T) {
	for settings, want := range map[string]bool{
		"":                                   false,
		"OMPI_COMM_WORLD_SIZE=2":             true,
		"OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0": false,
		"PMI_SIZE=4":                         true,
		"PMI_PORT=localhost:1 PMI_ID=0":      true,
		"PMIX_RANK=0":                        true,
		"SLURM_STEP_NUM_TASKS=4":             true,
		"SLURM_STEP_NUM_TASKS=4 PMI_SIZE=1":  false,
		"SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0": false,
		"SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 PMIX_NAMESPACE=prterun":        true,
		"PMI_SIZE=4 TACO_MPI_LIBRARY=none":                                 false,
	} {
		if _, got := launchWith(t, settings); got != want {
			t.Errorf("%q: got %t", settings, got)
		}
	}
}

func TestTheUsersLibraryGoesBeforeTheSystems(t *testing.T) {
	folder := t.TempDir()
	own := filepath.Join(folder, "libmpi.so.12")
	if err := os.WriteFile(own, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for settings, want := range map[string][]string{
		"PMI_SIZE=2 MPI_LOCALNRANKS=2": {own, "libmpich.so.12"},
		"SLURM_STEP_NUM_TASKS=2":       {own, "libmpi.so.40"},
		"OMPI_COMM_WORLD_SIZE=2":       openMPINames,
	} {
		launch, _ := launchWith(t, settings+" LD_LIBRARY_PATH="+t.TempDir()+":"+folder)
		if got := launch.candidates(); !slices.Equal(got[:2], want) {
			t.Errorf("%s: got %v", settings, got)
		}
	}
}

func TestAMissingLibraryNamesTheWayOut(t *testing.T) {
	_, err := Launch{chosen: t.TempDir() + "/libmpi.so"}.load()
	if err == nil || !strings.Contains(err.Error(), LibraryVariable+"=none") {
		t.Fatal(err)
	}
}

func TestAnUnknownABIIsRefused(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler to make libraries with")
	}
	const mpich = "void MPIR_Dup_fn(void) {} int MPI_Abi_get_version(int *major, int *minor) { *major = *minor = "
	for source, want := range map[string]string{
		"void MPI_Init_thread(void) {}": "binary interface",
		mpich + "1; return 0; }":        "binary interface",
		mpich + "-1; return 0; }":       "it has no MPI_Init_thread",
	} {
		path := filepath.Join(t.TempDir(), "libmpi.so")
		compile := exec.Command("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path)
		compile.Stdin = strings.NewReader(source)
		if output, err := compile.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if _, err := (Launch{chosen: path}).load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", source, err)
		}
	}
}
