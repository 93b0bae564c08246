package target

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/taco-go/taco/internal/base/suggest"
)

// CPU is a kind of processor that kernels are compiled for: the host's own, or a portable one
// that many can stand in for. Equal CPUs get equal code from one compiler.
type CPU struct {
	Name     string // HostName, or that of a portable one
	OS, Arch string // as Go names them
	// Model and Features, which are words, describe a host.
	Model, Features string
	Machine
}

// HostName names the processor of the process that compiles.
const HostName = "host"

// portable is a row for each portable CPU, from the least able to the most.
var portable = []struct {
	name, arch string
	Machine
	present func() bool
}{
	{"x86-64-v2", "amd64", Typical.withVectors(16, 16).withoutStreams(), hasV2},
	{"x86-64-v3", "amd64", Typical, hasV3},
	{"x86-64-v4", "amd64", Typical.withVectors(64, 32).withL2(1 << 20), hasV4},
	{"armv8-a", "arm64", Typical.withVectors(16, 32).withoutStreams(), func() bool { return true }},
}

func (m Machine) withVectors(bytes, registers int) Machine {
	m.VectorBytes, m.VectorRegisters = bytes, registers
	return m
}

func (m Machine) withL2(bytes int) Machine {
	m.L2 = bytes
	return m
}

func (m Machine) withoutStreams() Machine {
	m.Streams = false
	return m
}

// Each level has a few more instructions than package cpu tells of. No processor has these without those.
func hasV2() bool {
	x := &cpu.X86
	return x.HasSSE3 && x.HasSSSE3 && x.HasSSE41 && x.HasSSE42 && x.HasPOPCNT && x.HasCX16
}

func hasV3() bool {
	x := &cpu.X86
	return hasV2() && x.HasAVX && x.HasAVX2 && x.HasBMI1 && x.HasBMI2 && x.HasFMA
}

func hasV4() bool {
	x := &cpu.X86
	return hasV3() && x.HasAVX512F && x.HasAVX512BW && x.HasAVX512CD && x.HasAVX512DQ && x.HasAVX512VL
}

// HostCPU returns the processor that this process runs on.
var HostCPU = sync.OnceValue(func() CPU {
	model, features := hostProcessor()
	return CPU{HostName, runtime.GOOS, runtime.GOARCH, model, features, Host()}
})

// ParseCPUs returns those of a list that commas part.
func ParseCPUs(list string) (cpus []CPU, err error) {
	known := []CPU{HostCPU()}
	names := []string{HostName}
	for _, p := range portable {
		known, names = append(known, CPU{Name: p.name, OS: runtime.GOOS, Arch: p.arch, Machine: p.Machine}), append(names, p.name)
	}
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		at := slices.Index(names, name)
		if at < 0 {
			return nil, fmt.Errorf("there is no processor %s; the names are %s%s", name, strings.Join(names, ", "), suggest.Hint(name, names))
		}
		cpus = append(cpus, known[at])
	}
	return Sorted(cpus), nil
}

// Baseline names the least able portable CPU that this process can run.
func Baseline() string {
	for _, p := range portable {
		if p.arch == runtime.GOARCH {
			return p.name
		}
	}
	return HostName
}

// Sorted puts the most able first, and drops repeats.
func Sorted(cpus []CPU) []CPU {
	slices.SortFunc(cpus, func(a, b CPU) int {
		return cmp.Or(b.rank()-a.rank(), len(b.Features)-len(a.Features), cmp.Compare(a.Identity(), b.Identity()))
	})
	return slices.Compact(cpus)
}

// rank returns the row of a portable CPU. A host ranks above them all, and this one highest.
func (c CPU) rank() int {
	for n, p := range portable {
		if p.name == c.Name {
			return n
		}
	}
	if c == HostCPU() {
		return len(portable) + 1
	}
	return len(portable)
}

// Runs reports whether this process can run code that was compiled for c.
func (c CPU) Runs() bool {
	if c.OS != runtime.GOOS || c.Arch != runtime.GOARCH {
		return false
	}
	if row := c.rank(); row < len(portable) {
		return portable[row].present()
	}
	present := strings.Fields(HostCPU().Features)
	return c.Name == HostName && !slices.ContainsFunc(strings.Fields(c.Features), func(feature string) bool { return !slices.Contains(present, feature) })
}

// Flags tells gcc or clang to compile for c.
func (c CPU) Flags() (flags []string) {
	// Kernels are shaped for the widest vectors. On some processors both compilers would use only half of each, and run out of registers.
	if c.Arch == "amd64" {
		flags = append(flags, fmt.Sprint("-mprefer-vector-width=", 8*c.VectorBytes))
	}
	switch {
	case c.Name != HostName:
		return append(flags, "-march="+c.Name)
	case c.Arch == "amd64" && c.VectorBytes == 32: // tuned for some of these, gcc splits stores in two, and takes fused multiply-adds apart
		return append(flags, "-march=native", "-mtune=generic")
	case c.Arch == "amd64":
		return append(flags, "-march=native")
	}
	return append(flags, "-mcpu=native")
}

// Identity differs for any two CPUs that do.
func (c CPU) Identity() string {
	return fmt.Sprintln(c.Name, c.OS, c.Arch, c.Model, c.Features, c.Machine)
}

// String names c for a message.
func (c CPU) String() string {
	name := c.Name
	if c.Name == HostName {
		name = fmt.Sprintf("one kind of processor alone (%s)", cmp.Or(c.Model, c.Arch))
	}
	if c.OS != runtime.GOOS {
		name += " under " + c.OS
	}
	return name
}
