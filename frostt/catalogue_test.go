package frostt_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/taco-go/taco/frostt"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestFetchTakesEveryNameInTheCatalogue(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		compressor := gzip.NewWriter(w)
		defer compressor.Close()
		switch {
		case strings.HasSuffix(r.URL.Path, "/nell/nell-2.tns.gz"):
			_, _ = io.WriteString(compressor, "2 3 4 1\n")
		case r.URL.Path == "/1998DARPA/1998darpa.tns.gz":
			archive := tar.NewWriter(compressor)
			defer archive.Close()
			_ = archive.AddFS(fstest.MapFS{"._1998DARPA.tns": {Data: []byte{0, 5}}, "1998DARPA.tns": {Data: []byte("2\t3\t4\t1\n")}})
		default:
			_, _ = io.WriteString(compressor, "1 1\n")
		}
	}))
	defer server.Close()
	t.Setenv("TACO_FROSTT_URL", server.URL)
	t.Setenv("TACO_DATA_DIR", t.TempDir())
	paths := map[string]string{}
	for _, set := range frostt.Catalogue() {
		paths[set.Name] = testenv.Must(frostt.Fetch(t.Context(), set.Name))
	}
	for _, name := range []string{"nell-2", "1998darpa"} {
		file := bytes.NewReader(testenv.Must(os.ReadFile(paths[name])))
		if got := testenv.Must(frostt.Read(file)).Shape(); !slices.Equal(got, []int{2, 3, 4}) {
			t.Errorf("%s has the shape %v, which is not that of the server's file", name, got)
		}
	}
}
