package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// BenchmarkConvert times the command as it turns four parts into a .bspnpy folder, and
// reports the peak resident memory of the whole process. The tensor is over ten times the limit.
func BenchmarkConvert(b *testing.B) {
	const limit = "-memory=64M"
	command := newSite(b).program
	coordinates := func(r *rand.Rand) string {
		return fmt.Sprintf("%d %d %d %.3f\n", 1+r.IntN(1e6), 1+r.IntN(1e6), 1+r.IntN(1e6), r.Float64())
	}
	clicks := func(r *rand.Rand) string {
		return fmt.Sprintf("user%d\t%08x\t%d\t%d\n", r.IntN(1e5), uint32(r.IntN(1e4))*2654435761, 1+r.IntN(30), r.IntN(5))
	}
	for _, input := range []struct {
		extension string
		line      func(*rand.Rand) string
		flags     []string
	}{
		{"tns", coordinates, nil},
		{"tsv", clicks, []string{"-modes=1,2,3", "-value=4"}},
	} {
		b.Run(input.extension, func(b *testing.B) {
			args := append(writeParts(b, input.extension, input.line), input.flags...)
			b.Run("limited", func(b *testing.B) { timeConversion(b, command, append(args, limit)) })
			b.Run("unlimited", func(b *testing.B) { timeConversion(b, command, args) })
		})
	}
}

const convertedParts, convertedEntries = 4, 30_000_000

func writeParts(b *testing.B, extension string, line func(*rand.Rand) string) (paths []string) {
	dir, random := b.TempDir(), rand.New(rand.NewPCG(1, 2))
	for n := range convertedParts {
		file, err := os.Create(filepath.Join(dir, fmt.Sprintf("day_%d.%s", n, extension)))
		if err != nil {
			b.Fatal(err)
		}
		out := bufio.NewWriter(file)
		for range convertedEntries / convertedParts {
			_, _ = out.WriteString(line(random)) // Flush reports the error
		}
		if err := out.Flush(); err != nil {
			b.Fatal(err)
		}
		file.Close()
		paths = append(paths, file.Name())
	}
	return paths
}

func timeConversion(b *testing.B, command string, args []string) {
	tensor := filepath.Join(b.TempDir(), "out.bspnpy")
	var peak, size int64
	for b.Loop() {
		run := exec.Command(command, append(append([]string{"convert"}, args...), tensor)...)
		if output, err := run.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		peak = max(peak, peakOf(run))
	}
	arrays, _ := filepath.Glob(filepath.Join(tensor, "*"))
	for _, path := range arrays {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
	b.ReportMetric(float64(size)/(1<<20), "tensor-MiB")
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/convertedEntries, "ns/entry")
}
