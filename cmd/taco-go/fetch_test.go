package main

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestFetch runs its scripts beside a server on loopback, which has one tensor and an index.
func TestFetch(t *testing.T) {
	site := http.NewServeMux()
	site.HandleFunc("/nips/nips.tns.gz", func(w http.ResponseWriter, _ *http.Request) {
		compressed := gzip.NewWriter(w)
		defer compressed.Close()
		_, _ = io.WriteString(compressed, "1 2 3\n2 1 4\n")
	})
	site.HandleFunc("/files/ssstats.csv", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "2\ntoday\nLab,beam,9,9,20,1,0,0,1,1,1,structural problem,22\nWeb,links,90,80,500,1,1,0,0,0,0,directed graph,500\n")
	})
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	testscript.Run(t, testscript.Params{Dir: filepath.Join("testdata", "fetch"), RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("TACO_FROSTT_URL", server.URL)
		env.Setenv("TACO_SUITESPARSE_URL", server.URL)
		env.Setenv("TACO_DATA_DIR", filepath.Join(env.WorkDir, "data"))
		env.Setenv("TACO_CACHE_DIR", filepath.Join(env.WorkDir, "cache"))
		return nil
	}})
}
