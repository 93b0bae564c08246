package suitesparse_test

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/suitesparse"
)

func TestIndex(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "1\ntoday\nLab,beam,9,8,20,1,0,0,1,1,1,structural problem,22\n")
	}))
	defer server.Close()
	t.Setenv("TACO_SUITESPARSE_URL", server.URL)
	t.Setenv("TACO_DATA_DIR", t.TempDir())
	got, err := suitesparse.Index(t.Context())
	want := []suitesparse.Matrix{{Name: "Lab/beam", Kind: "structural problem", Rows: 9, Columns: 8, Entries: 22}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestFetchGivesABundleThatReads(t *testing.T) {
	const text = "%%MatrixMarket matrix coordinate real general\n9 8 1\n2 1 0.5\n"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		compressor := gzip.NewWriter(w)
		defer compressor.Close()
		bundle := tar.NewWriter(compressor)
		defer bundle.Close()
		_ = bundle.WriteHeader(&tar.Header{Name: "beam/beam.mtx", Size: int64(len(text))})
		_, _ = io.WriteString(bundle, text)
	}))
	defer server.Close()
	t.Setenv("TACO_SUITESPARSE_URL", server.URL)
	t.Setenv("TACO_DATA_DIR", t.TempDir())
	file := testenv.Must(os.Open(testenv.Must(suitesparse.Fetch(t.Context(), "Lab/beam"))))
	defer file.Close()
	if got := testenv.Must(suitesparse.Read(file)); !slices.Equal(got.Shape(), []int{9, 8}) || got.At(1, 0) != 0.5 {
		t.Errorf("got %v", got)
	}
}
