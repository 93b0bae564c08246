package frostt_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/frostt"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

func TestFetchTakesEveryNameInTheCatalogue(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		compressor := gzip.NewWriter(w)
		defer compressor.Close()
		if strings.HasSuffix(r.URL.Path, "/nell/nell-2.tns.gz") {
			_, _ = io.WriteString(compressor, "2 3 4 1\n")
		} else {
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
	file := testenv.Must(os.Open(paths["nell-2"]))
	defer file.Close()
	if got := testenv.Must(frostt.Read(file)).Shape(); !slices.Equal(got, []int{2, 3, 4}) {
		t.Errorf("nell-2 has the shape %v, which is not that of the server's file", got)
	}
}
