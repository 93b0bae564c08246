package distribute

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func tensorsForFiles(t *testing.T) map[string]*storage.Tensor {
	zero := scalar.Zero(scalar.Float64)
	return map[string]*storage.Tensor{
		"csr":     generated(t, "A", "s:0.2", "csr", zero, 30, 20),
		"csc":     generated(t, "A", "s:0.02", "csc", scalar.Zero(scalar.Complex128), 30, 20),
		"coo":     generated(t, "A", "s:0.1", "coo", scalar.Zero(scalar.Bool), 9, 8, 7),
		"csf":     generated(t, "A", "s:0.1", "sss:2,0,1", scalar.Zero(scalar.Int16), 9, 8, 7),
		"filled":  generated(t, "A", "s:0.2", "dcsr", scalar.Of(1.5), 6, 7),
		"dense":   generated(t, "A", "r", "dense", zero, 5, 4),
		"fortran": generated(t, "A", "r", "dd:1,0", scalar.Zero(scalar.Float32), 2, 3),
		"vector":  generated(t, "A", "r", "dense", zero, 2),
		"empty":   generated(t, "A", "s:0", "csr", zero, 5, 4),
	}
}

// contentOf returns the bytes of a file, uncompressed, or of each file in a folder.
func contentOf(t *testing.T, path string) string {
	var content strings.Builder
	if members, err := os.ReadDir(path); err == nil {
		for _, member := range members {
			content.WriteString(member.Name() + contentOf(t, filepath.Join(path, member.Name())))
		}
		return content.String()
	}
	source := testenv.Must(files.OpenSource(t.Context(), storage.NewEnv(0, 1), path, files.ReadOptions{}))
	defer source.Close()
	return string(testenv.Must(io.ReadAll(source)))
}

func TestRanksWriteAndReadWhatOneProcessDoes(t *testing.T) {
	dir := t.TempDir()
	for name, tensor := range tensorsForFiles(t) {
		for n, extension := range []string{".tns", ".mtx", ".ttx", ".tns.gz", ".mtx.zst", ".npy", ".npy.gz", ".bspnpy", ".npz"} {
			alone, shared := filepath.Join(dir, name+extension), filepath.Join(dir, name+"-shared"+extension)
			options := files.WriteOptions{RecordFill: n%2 == 1}
			if err := files.Write(t.Context(), storage.NewEnv(0, 1), alone, tensor, options); err != nil {
				t.Fatal(err)
			}
			err := onRanks(t, 2+n%3, func(ctx context.Context, r *Rank) error {
				scattered, err := r.scatter(tensor, uint64((tensor.Order()+1)*977*n+n%tensor.Order()))
				if err != nil {
					return err
				}
				if err := r.Write(ctx, shared, scattered, options); err != nil {
					return err
				}
				return r.compareReading(ctx, alone, tensor.Order())
			})
			if err != nil {
				t.Errorf("%s%s: %v", name, extension, err)
			} else if got, want := contentOf(t, shared), contentOf(t, alone); got != want {
				t.Errorf("%s%s: got\n%.300q\nwant\n%.300q", name, extension, got, want)
			}
		}
	}
}

// compareReading reads a file in shares, however small it is.
func (r *Rank) compareReading(ctx context.Context, path string, order int) error {
	r.Large = 0
	options := files.ReadOptions{Order: &order}
	data, err := r.Read(ctx, path, options)
	if err != nil {
		return err
	}
	distributed, err := data.Pack(files.PackOptions{})
	if err != nil {
		return err
	}
	got, err := r.gather(distributed)
	if err != nil {
		return err
	}
	want := testenv.Must(testenv.Must(files.Read(ctx, r.env(), path, options)).Pack(r.env(), files.PackOptions{}))
	if !formats.Equal(opaque.Seal[formats.Tensor](got), opaque.Seal[formats.Tensor](want)) || got.Type() != want.Type() || distributed.spans == nil {
		return fmt.Errorf("read %v\nin %v; want %v", got, distributed.spans, want)
	}
	return got.Validate()
}

func TestSharesOfTextAgreeOnTheWholeFile(t *testing.T) {
	rows := strings.Repeat("2 3 1\n1 1 2\n", 20)
	for _, c := range []struct {
		name, text string
		order      int
		fault      string
	}{
		{"late-zero.tns", rows + "0 1 5\n", 2, ""},
		{"late-extent.tns", rows + "9 5000000000 5\n", 2, ""},
		{"column.tns", "1 1 4\n5 1 6\n3 1 7\n", 1, ""},
		{"symmetric.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 1 4\n3 1 5\n3 2 6\n", 2, ""},
		{"late-zero.txt", "# Nodes: 9 Edges: 21\n" + strings.Repeat("2 3\n", 20) + "0 1\n", 2, ""},
		{"out.sym", "% sym positive\n" + rows + "1 7 5\n", 2, ""},
		{"named.edgelist", "a b {}\nb c {'weight': 2}\nc d {}\n", 2, ""},
		{"grid.csv", "0.5,0,2\n1,4,5\n0,0,1\n", 2, ""},
		{"short.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 41\n" + rows, 2, "41 entries"},
		{"bad.tns", rows + rows + "1 x 1\n", 2, "bad.tns:81"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.text), 0o666); err != nil {
			t.Fatal(err)
		}
		err := onRanks(t, 3, func(ctx context.Context, r *Rank) error { return r.compareReading(ctx, path, c.order) })
		if (err == nil) != (c.fault == "") || err != nil && strings.Count(err.Error(), c.fault) != 1 {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestStreamsPassThroughTheFirstRank(t *testing.T) {
	const text = "1 1 4\n2 3 5\n4 1 6\n5 3 7\n"
	var out bytes.Buffer
	err := onRanks(t, 3, func(ctx context.Context, r *Rank) error {
		data, err := r.Read(ctx, "-", files.ReadOptions{Input: strings.NewReader(text)})
		if err != nil {
			return err
		}
		tensor, err := data.Pack(files.PackOptions{})
		if err != nil {
			return err
		}
		return r.Write(ctx, "-", tensor, files.WriteOptions{Output: &out})
	})
	if err != nil || out.String() != text {
		t.Fatalf("%v\n%s", err, &out)
	}
}

func TestAFailureWhileWritingLeavesNothing(t *testing.T) {
	tensor := tensorsForFiles(t)["csr"]
	for _, name := range []string{"a.tns", "a.npy", "a.bspnpy"} {
		dir := t.TempDir()
		err := onRanks(t, 3, func(ctx context.Context, r *Rank) error {
			scattered, err := r.scatter(tensor, 3000)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			if r.Group.Rank == 2 {
				cancel()
			}
			return r.Write(ctx, filepath.Join(dir, name), scattered, files.WriteOptions{})
		})
		if left := testenv.Must(os.ReadDir(dir)); err == nil || len(left) > 0 {
			t.Errorf("%s: %v, and %v is left", name, err, left)
		}
	}
}
