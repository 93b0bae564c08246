package datasets

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const index = `3
01-Jan-2020 00:00:00
Lab,beam,10,10,20,1,0,0,1,1,1,structural problem,22
Lab,roads,500,500,3000,1,1,0,0,1,1,undirected graph,3000
Web,links,900,800,50000,1,1,0,0,0,0,directed graph,50000
`

func compressed(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content)
	w.Close()
	return out.Bytes()
}

func bundle(members ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range members {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: 1})
		_, _ = w.Write([]byte("1"))
	}
	w.Close()
	return compressed(out.Bytes())
}

// tensorFile is long enough to be cut in several places.
func tensorFile(seed uint64) []byte {
	var text []byte
	for random := rand.New(rand.NewPCG(seed, 0)); len(text) < 20000; {
		text = fmt.Appendf(text, "%d %d 1\n", random.IntN(1e6), random.IntN(1e6))
	}
	return compressed(text)
}

// server records the requests that a handler on loopback gets.
type server struct {
	sync.Mutex
	requests []string
}

// serve points both collections at a handler, which is told how many requests came before.
func serve(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, number int)) (*server, Store) {
	s := new(server)
	running := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Lock()
		number := len(s.requests)
		s.requests = append(s.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Range")))
		s.Unlock()
		handle(w, r, number)
	}))
	t.Cleanup(running.Close)
	t.Setenv("TACO_SUITESPARSE_URL", running.URL)
	t.Setenv("TACO_FROSTT_URL", running.URL+"/")
	t.Setenv("TACO_DATA_DIR", t.TempDir())
	return s, Store{pause: time.Millisecond}
}

func (s *server) expect(t *testing.T, want ...string) {
	t.Helper()
	s.Lock()
	defer s.Unlock()
	if !slices.Equal(s.requests, want) {
		t.Errorf("the requests were %q, want %q", s.requests, want)
	}
}

func send(w http.ResponseWriter, r *http.Request, version string, content []byte) {
	w.Header().Set("ETag", `"`+version+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

// breaking drops the connection after so many bytes.
type breaking struct {
	http.ResponseWriter
	after int
}

func (b breaking) Write(p []byte) (int, error) {
	if len(p) <= b.after {
		return b.ResponseWriter.Write(p)
	}
	_, _ = b.ResponseWriter.Write(p[:b.after])
	b.ResponseWriter.(http.Flusher).Flush()
	return b.after, io.ErrShortWrite
}

func serveFiles(t *testing.T, files map[string][]byte) (*server, Store) {
	return serve(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if content, ok := files[r.URL.Path]; ok {
			send(w, r, "1", content)
		} else {
			http.NotFound(w, r)
		}
	})
}

func expectFile(t *testing.T, s Store, name string, want []byte) {
	t.Helper()
	path, err := s.Locate(t.Context(), name)
	if err != nil {
		t.Error(err)
	}
	if got, _ := os.ReadFile(path); !bytes.Equal(got, want) {
		t.Errorf("%s has %d bytes, which are not the server's %d", name, len(got), len(want))
	}
}

func expectFailure(t *testing.T, s Store, name, want string) {
	t.Helper()
	if _, err := s.Locate(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", name, err, want)
	}
}

func expectStored(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	_ = filepath.WalkDir(os.Getenv("TACO_DATA_DIR"), func(_ string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			got = append(got, entry.Name())
		}
		return nil
	})
	if !slices.Equal(got, want) {
		t.Errorf("the store holds %q, want %q", got, want)
	}
}

func TestNames(t *testing.T) {
	beam, links := bundle("../../escape", "beam/beam_b.mtx", "beam/beam.mtx"), bundle("links/links.rb")
	server, store := serveFiles(t, map[string][]byte{"/files/ssstats.csv": []byte(index), "/MM/Lab/beam.tar.gz": beam, "/RB/Web/links.tar.gz": links})
	expectFile(t, store, "suitesparse:Lab/beam", beam)
	expectFile(t, store, "suitesparse:Web/links", links)
	expectFile(t, store, "suitesparse:Web/links", links)
	expectFile(t, store, "suitesparse:3", links)
	expectFile(t, store, "SuiteSparse:BEAM", beam)
	server.expect(t, "/MM/Lab/beam.tar.gz", "/MM/Web/links.tar.gz", "/RB/Web/links.tar.gz", "/files/ssstats.csv")
	expectFile(t, store, "suitesparse:lab/beam", beam)
	expectFailure(t, store, "suitesparse:Lab/bean", "did you mean Lab/beam?")
	expectFailure(t, store, "suitesparse:Lab/roads", "/MM/Lab/roads.tar.gz: the server has no such file")
	expectFailure(t, store, "suitesparse:../beam", "no such data set")
	expectFailure(t, store, "suitesparse:Lab/*", "is a pattern")
	expectFailure(t, store, "frostt:nel-2", "did you mean nell-2?")
	expectStored(t, "beam.tar.gz", "links.tar.gz", "ssstats.csv")
	if path, err := store.Locate(t.Context(), "c:matrix.mtx"); path != "c:matrix.mtx" || err != nil {
		t.Errorf("a path became %q, %v", path, err)
	}
}

func TestPatterns(t *testing.T) {
	_, store := serveFiles(t, map[string][]byte{"/files/ssstats.csv": []byte(index)})
	for pattern, want := range map[string]string{
		"suitesparse:*":                          "Lab/beam Lab/roads Web/links",
		"suitesparse:Lab/*":                      "Lab/beam Lab/roads",
		"suitesparse:*s":                         "Lab/roads Web/links",
		"suitesparse:group=web":                  "Web/links",
		"suitesparse:*,kind=graph,entries=..3e3": "Lab/roads",
		"suitesparse:*,entries=21..22":           "Lab/beam",
		"frostt:*,entries=1e6..3.2e6":            "lbnl-network nips",
		"frostt:matmul_4*":                       "matmul_4-3-2 matmul_4-4-3 matmul_4-4-4",
		"frostt:13":                              "vast-2015-mc1-5d",
		"suitesparse:*,entries=5":                "error: expected a range",
		"suitesparse:*,rows=1..2":                "error: expected entries=",
		"suitesparse:*,kind=optics":              "error: no data set",
		"frostt:[":                               "error: syntax error",
	} {
		sets, err := store.Expand(t.Context(), pattern)
		var names []string
		for _, s := range sets {
			names = append(names, s.Local())
		}
		if text, fails := strings.CutPrefix(want, "error: "); fails && !strings.Contains(fmt.Sprint(err), text) || !fails && strings.Join(names, " ") != want {
			t.Errorf("%s gives %v, %v; want %s", pattern, names, err, want)
		}
	}
}

func TestResumesAsLongAsItGetsFurther(t *testing.T) {
	content := tensorFile(1)
	server, store := serve(t, func(w http.ResponseWriter, r *http.Request, _ int) { send(breaking{w, 1000}, r, "1", content) })
	var last [2]int64
	store.Progress = func(_ string, done, total int64) { last = [2]int64{done, total} }
	expectFile(t, store, "frostt:nips", content)
	want := []string{"/nips/nips.tns.gz"}
	for at := 1000; at < len(content); at += 1000 {
		want = append(want, fmt.Sprintf("/nips/nips.tns.gz bytes=%d-", at))
	}
	server.expect(t, want...)
	expectStored(t, "nips.tns.gz")
	if size := int64(len(content)); last != [2]int64{size, size} {
		t.Errorf("the last progress was %v of %d bytes", last, size)
	}
}

func TestLaterRunResumesOnlyTheSameVersion(t *testing.T) {
	for version, content := range map[string][]byte{"old": tensorFile(1), "new": tensorFile(2)} {
		server, store := serve(t, func(w http.ResponseWriter, r *http.Request, number int) {
			switch number {
			case 0:
				send(breaking{w, 700}, r, "old", tensorFile(1))
			case 1:
				w.WriteHeader(http.StatusForbidden)
			default:
				send(w, r, version, content)
			}
		})
		expectFailure(t, store, "frostt:nips", "403")
		expectStored(t, "nips.tns.gz.part", "nips.tns.gz.version")
		expectFile(t, store, "frostt:nips", content)
		server.expect(t, "/nips/nips.tns.gz", "/nips/nips.tns.gz bytes=700-", "/nips/nips.tns.gz bytes=700-")
	}
}

func TestAnInterruptedCheckKeepsTheDownload(t *testing.T) {
	content := tensorFile(1)
	server, store := serveFiles(t, map[string][]byte{"/nips/nips.tns.gz": content})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := store.Download(ctx, Resource{os.Getenv("TACO_FROSTT_URL"), "nips/nips.tns.gz", "frostt/nips.tns.gz", func(r io.Reader) error {
		cancel()
		n, err := io.Copy(io.Discard, r)
		if n > 0 {
			t.Errorf("the check read %d bytes after the interruption", n)
		}
		return err
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectFile(t, store, "frostt:nips", content)
	server.expect(t, "/nips/nips.tns.gz", fmt.Sprintf("/nips/nips.tns.gz bytes=%d-", len(content)))
}

func TestOutlastsAPoorServer(t *testing.T) {
	content := tensorFile(1)
	_, store := serve(t, func(w http.ResponseWriter, r *http.Request, number int) {
		switch number {
		case 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 1:
			<-r.Context().Done()
		case 2:
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		default:
			_, _ = w.Write(content)
		}
	})
	store.patience = 500 * time.Millisecond
	expectFile(t, store, "frostt:uber", content)
}

func TestBadDownloadsAreNotKept(t *testing.T) {
	damaged := tensorFile(1)
	damaged[len(damaged)-5]++
	_, store := serveFiles(t, map[string][]byte{
		"/nips/nips.tns.gz":   damaged,
		"/enron/enron.tns.gz": []byte("<html>Please sign in</html>"),
		"/MM/Lab/beam.tar.gz": bundle("beam/beam_b.mtx"),
		"/files/ssstats.csv":  []byte(index[:90]),
	})
	expectFailure(t, store, "frostt:nips", "checksum")
	expectFailure(t, store, "frostt:enron", "is not this data set")
	expectFailure(t, store, "suitesparse:Lab/beam", "no member beam/beam.mtx")
	expectFailure(t, store, "suitesparse:beam", "expected the number of matrices")
	expectStored(t)
}

func TestManyCallersDownloadOnce(t *testing.T) {
	content := tensorFile(1)
	server, store := serveFiles(t, map[string][]byte{"/nips/nips.tns.gz": content})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { expectFile(t, store, "frostt:nips", content) })
	}
	group.Wait()
	server.expect(t, "/nips/nips.tns.gz")
	expectStored(t, "nips.tns.gz")
}
