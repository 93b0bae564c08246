package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/taco-go/taco"
)

// marketFile writes a matrix of random entries, listed by rows, by columns or in no
// order. Three million of them make about 100 MB.
func marketFile(b *testing.B, order string, entries int) string {
	path, side := filepath.Join(b.TempDir(), order+".mtx"), entries/10
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	w, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprintf(w, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", side, side, entries)
	for n := range entries {
		i, j := n/10, n%10*(side/10)+random.IntN(side/10)
		switch order {
		case "columns":
			i, j = j, i
		case "shuffled":
			i, j = random.IntN(side), random.IntN(side)
		}
		fmt.Fprintln(w, i+1, j+1, random.NormFloat64())
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return path
}

func readFile(b *testing.B, path string) *taco.Tensor {
	t, err := taco.Read(path)
	if err != nil {
		b.Fatal(err)
	}
	return t
}

func setFileSize(b *testing.B, path string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		b.SetBytes(info.Size())
	}
}

func BenchmarkReadMatrixMarket(b *testing.B) {
	for _, c := range []struct {
		name, order string
		entries     int
	}{{"rows", "rows", 3e6}, {"columns", "columns", 3e6}, {"shuffled", "shuffled", 3e6}, {"small", "columns", 300}} {
		b.Run(c.name, func(b *testing.B) {
			path := marketFile(b, c.order, c.entries)
			setFileSize(b, path)
			b.ReportAllocs()
			for b.Loop() {
				readFile(b, path)
			}
		})
	}
}

func BenchmarkFileFormats(b *testing.B) {
	matrix := readFile(b, marketFile(b, "rows", 3e6))
	for _, name := range []string{"mtx", "tns", "mtx.gz", "mtx.zst", "rb", "npz", "bspnpy"} {
		path := filepath.Join(b.TempDir(), "matrix."+name)
		write := func(b *testing.B) {
			if err := taco.Write(path, matrix); err != nil {
				b.Fatal(err)
			}
		}
		b.Run("write/"+name, func(b *testing.B) {
			for b.Loop() {
				write(b)
			}
			setFileSize(b, path)
		})
		b.Run("read/"+name, func(b *testing.B) {
			write(b)
			setFileSize(b, path)
			for b.Loop() {
				readFile(b, path)
			}
		})
		os.RemoveAll(path)
	}
}
