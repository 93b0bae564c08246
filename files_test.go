package taco_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/files/hdf5"
)

func ExampleRead() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "ids.mtx")
	_ = os.WriteFile(path, []byte("%%MatrixMarket matrix coordinate integer general\n3 1 1\n2 1 9007199254740993\n"), 0o666)

	ids, err := taco.Read(path, taco.ReadOrder(1), taco.ReadType(formats.Int64), taco.ReadFormat("dense"), taco.ReadFill(int64(-1)))
	fmt.Println(ids, err)
	// Output:
	// 3 int64 tensor in format d, 3 stored
	//   (0) -1
	//   (1) 9007199254740993
	//   (2) -1 <nil>
}

func TestARecordedFillReadsBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "far.mtx")
	far, err := formats.Full(math.Inf(1), "ss", 1<<30, 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	if err := taco.Write(path, far); err == nil || !strings.Contains(err.Error(), "with taco.RecordFill") {
		t.Errorf("listing every entry gives %v", err)
	}
	if err := taco.Write(path, far, taco.RecordFill()); err != nil {
		t.Fatal(err)
	}
	if got, err := taco.Read(path); err != nil || !math.IsInf(formats.Fill[float64](got), 1) {
		t.Errorf("read %v, %v", got, err)
	}
	if _, err := taco.Read(path, taco.ReadOrder(1)); !errors.Is(err, taco.ErrShape) {
		t.Errorf("the wrong order gives %v", err)
	}
	if _, err := taco.Read(path, taco.ReadFormat("dd")); !errors.Is(err, taco.ErrMemory) {
		t.Errorf("a dense format gives %v", err)
	}
	if _, err := taco.Read(path + ".gz"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if taco.Write(path, nil) == nil {
		t.Error("a nil tensor was written")
	}
}

func TestAGuessIsReportedToWhoeverAsks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "from-zero.tns")
	if err := os.WriteFile(path, []byte("0 1 5\n2 0 6\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	var warnings []string
	a, err := taco.Read(path, taco.ReadWarnings(func(message string) { warnings = append(warnings, message) }))
	if err != nil || a.At(2, 0) != 6 || len(warnings) != 1 || !strings.Contains(warnings[0], "from 0") {
		t.Errorf("read %v, %v, with the warnings %q", a, err, warnings)
	}
}

func TestWriteRetiresOldLabels(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.tns")
	ones, err := formats.Full(1.0, "d", 2)
	if err := errors.Join(err, os.WriteFile(path+".labels0.csv", []byte("user\nann\nbob\n"), 0o666), taco.Write(path, ones)); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(path + ".*"); len(left) != 1 || left[0] != path+".labels0.csv.old" {
		t.Errorf("beside the tensor lie %q", left)
	}
}

func ExampleReadFrom() {
	ctx := context.Background()
	rows, err := taco.ReadFrom(ctx, strings.NewReader("+1 1:0.5 3:2\n-1 2:1\n"), "train.svm")
	if err != nil {
		log.Fatal(err)
	}
	if err := taco.WriteTo(ctx, os.Stdout, ".mtx", rows); err != nil {
		log.Fatal(err)
	}
	// Output:
	// %%MatrixMarket matrix coordinate real general
	// 2 3 3
	// 1 1 0.5
	// 1 3 2
	// 2 2 1
}

func TestStreamsCarryWhatFilesDo(t *testing.T) {
	a, err := taco.ReadFrom(t.Context(), strings.NewReader("1 2 5\n3 1 -1\n"), "")
	if err != nil {
		t.Fatal(err)
	}
	names := []string{".mtx", "ttx", "in/a.b.TNS.gz", ".rb", ".npy", ".npz.zst", "a.csv", "tsv.gz", ".parquet"}
	if hdf5.Available() == nil {
		names = append(names, ".h5")
	}
	for _, name := range names {
		var stream bytes.Buffer
		path := filepath.Join(t.TempDir(), "a."+filepath.Base(name))
		if err := errors.Join(taco.WriteTo(t.Context(), &stream, name, a), taco.Write(path, a)); err != nil {
			t.Fatal(err)
		}
		if file, _ := os.ReadFile(path); !bytes.Equal(file, stream.Bytes()) {
			t.Errorf("%s: the stream differs from the file", name)
		}
		got, err := taco.ReadFrom(t.Context(), iotest.OneByteReader(&stream), name, taco.ReadType(formats.Int8), taco.ReadFormat("dense"))
		if err != nil || got.Type() != formats.Int8 || got.At(0, 1) != 5 || got.At(2, 0) != -1 {
			t.Errorf("%s: read %v, %v", name, got, err)
		}
	}
}

func TestAStreamsFailureIsReturned(t *testing.T) {
	ones, _ := formats.Full(1.0, "d", 2)
	broken := errors.New("broken")
	reader, writer := io.Pipe()
	reader.CloseWithError(broken)
	for _, name := range []string{".mtx", ".npz", ".csv.gz", ".parquet"} {
		if _, err := taco.ReadFrom(t.Context(), iotest.ErrReader(broken), name); !errors.Is(err, broken) {
			t.Errorf("reading %s gives %v", name, err)
		}
		if err := taco.WriteTo(t.Context(), writer, name, ones); !errors.Is(err, broken) {
			t.Errorf("writing %s gives %v", name, err)
		}
	}
	if err := taco.WriteTo(t.Context(), io.Discard, ".bspnpy", ones); err == nil || !strings.Contains(err.Error(), "folder") {
		t.Errorf("writing a folder gives %v", err)
	}
	if _, err := taco.ReadFrom(t.Context(), nil, ""); err == nil || taco.WriteTo(t.Context(), nil, "", ones) == nil {
		t.Error("a nil stream was taken for the standard one")
	}
}
