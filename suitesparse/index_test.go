package suitesparse_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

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
