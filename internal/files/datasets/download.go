package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sys/unix"
)

const (
	tries           = 4 // in a row that get no further
	defaultPause    = 500 * time.Millisecond
	defaultPatience = time.Minute // with a silent server
)

// ErrNotFound is wrapped by the error of a download that the server does not have.
var ErrNotFound = errors.New("the server has no such file")

// lasting marks a failure that another try would not mend.
type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }

// Resource is a file on a server.
type Resource struct {
	Server, Remote string // its address, in two parts
	Local          string // its path within the store
	Check          func(content io.Reader) error
}

func (r Resource) url() string { return strings.TrimSuffix(r.Server, "/") + "/" + r.Remote }

// Gzipped extends a check to compressed content. Reading to the end verifies the checksum.
func Gzipped(check func(io.Reader) error) func(io.Reader) error {
	return func(r io.Reader) error {
		content, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		if err := check(content); err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, content)
		return err
	}
}

// Download returns the path of the first of the alternatives that the store has, or
// else downloads the first that the server has.
func (s Store) Download(ctx context.Context, alternatives ...Resource) (string, error) {
	dir, err := downloadFolder()
	if err != nil {
		return "", err
	}
	for _, r := range alternatives {
		if target := filepath.Join(dir, r.Local); exists(target) {
			return target, nil
		}
	}
	var failure error
	for _, r := range alternatives {
		d := download{Store: s, Resource: r, target: filepath.Join(dir, r.Local)}
		err := d.run(ctx)
		if err == nil {
			return d.target, nil
		}
		if err = fmt.Errorf("%s: %w", r.url(), err); !errors.Is(err, ErrNotFound) {
			return "", err
		}
		failure = cmp.Or(failure, err)
	}
	return "", failure
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// download brings one resource to target. The bytes so far lie in target.part,
// whose lock makes other processes wait, and the server's name for their version
// in target.version, so that a later try never appends to another file's start.
type download struct {
	Store
	Resource
	target string
	part   *os.File
	size   int64 // of part
	total  int64
}

func (d *download) versionFile() string { return d.target + ".version" }

func (d *download) run(ctx context.Context) (err error) {
	if err := os.MkdirAll(filepath.Dir(d.target), 0o777); err != nil {
		return err
	}
	if d.part, err = openLocked(ctx, d.target+".part"); err != nil {
		return err
	}
	defer d.close()
	if exists(d.target) {
		return nil // another process was first
	}
	if d.size, err = d.part.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	if err := d.retry(ctx); err != nil {
		return err
	}
	if err := d.part.Sync(); err != nil {
		return err
	}
	_ = os.Remove(d.versionFile())
	return os.Rename(d.part.Name(), d.target)
}

// close leaves a part behind only if there is something to resume.
func (d *download) close() {
	if d.size == 0 {
		_, _ = os.Remove(d.versionFile()), os.Remove(d.part.Name())
	}
	d.part.Close()
}

// openLocked waits for the lock on a file, which its holder may rename or remove meanwhile.
func openLocked(ctx context.Context, name string) (*os.File, error) {
	for {
		file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		// A file system without locks fails in another way, and is used unlocked.
		if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) && isAt(file, name) {
			return file, nil
		}
		file.Close()
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func isAt(file *os.File, name string) bool {
	open, _ := file.Stat()
	named, _ := os.Stat(name)
	return os.SameFile(open, named)
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

// retry keeps trying for as long as the tries get further, however often a line breaks.
func (d *download) retry(ctx context.Context) error {
	for failures, furthest := 0, d.size; ; {
		err := d.try(ctx)
		if failures++; d.size > furthest {
			failures, furthest = 1, d.size
		}
		if _, hopeless := errors.AsType[lasting](err); err == nil || hopeless || failures == tries || ctx.Err() != nil {
			return err
		}
		if d.Warn != nil {
			d.Warn(fmt.Sprintf("%s: %v; trying again", d.url(), err))
		}
		if err := sleep(ctx, cmp.Or(d.pause, defaultPause)<<(failures-1)); err != nil {
			return err
		}
	}
}

func (d *download) try(ctx context.Context) error {
	if err := d.transfer(ctx); err != nil {
		return err
	}
	switch err := d.Check(interruptible{ctx, io.NewSectionReader(d.part, 0, d.size)}); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return cmp.Or(d.restart(), fmt.Errorf("the download is damaged, or is not this data set: %w", err))
	}
	d.report(d.size)
	return nil
}

// interruptible stops reading when its context ends, since checking a large file takes minutes.
type interruptible struct {
	ctx    context.Context
	reader io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.reader.Read(p)
}

func (d *download) restart() error {
	d.size = 0
	if err := d.part.Truncate(0); err != nil {
		return lasting{err}
	}
	return nil
}

// transfer asks for the bytes that part lacks, and appends them.
func (d *download) transfer(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := cmp.Or(d.patience, defaultPatience)
	silence := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server was silent for %v", patience)) })
	defer silence.Stop()
	response, err := d.request(ctx)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusRequestedRangeNotSatisfiable && d.size > 0 {
		return nil // an earlier run got every byte, or else the check will fail
	}
	if err := d.accept(response); err != nil {
		return err
	}
	for block := make([]byte, 1<<18); err == nil; {
		var n int
		n, err = response.Body.Read(block)
		silence.Reset(patience)
		if _, err := d.part.WriteAt(block[:n], d.size); err != nil {
			return lasting{err}
		}
		if d.size += int64(n); d.size != d.total {
			d.report(d.total)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (d *download) request(ctx context.Context) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url(), nil)
	if err != nil {
		return nil, lasting{err}
	}
	// Offsets must count the file's own bytes.
	request.Header.Set("Accept-Encoding", "identity")
	if d.size > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.size))
		if version, _ := os.ReadFile(d.versionFile()); len(version) > 0 {
			request.Header.Set("If-Range", string(version))
		}
	}
	response, err := http.DefaultClient.Do(request)
	return response, cmp.Or(errors.Unwrap(err), err) // without the address, which Download adds
}

// accept readies part for the body of a response, or says why there is none.
func (d *download) accept(response *http.Response) error {
	refusal := fmt.Errorf("the server answered %s", response.Status)
	switch code := response.StatusCode; {
	case code == http.StatusPartialContent && strings.HasPrefix(response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.size)):
	case code == http.StatusOK:
		if err := cmp.Or(d.restart(), d.saveVersion(response.Header)); err != nil {
			return err
		}
	case code == http.StatusPartialContent:
		return cmp.Or(d.restart(), refusal)
	case code == http.StatusNotFound:
		return lasting{ErrNotFound}
	case code >= 500, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return refusal
	default:
		return lasting{refusal}
	}
	if d.total = response.ContentLength; d.total >= 0 {
		d.total += d.size
	}
	return nil
}

func (d *download) saveVersion(header http.Header) error {
	version := header.Get("ETag")
	if version == "" || strings.HasPrefix(version, "W/") { // If-Range takes no weak tag
		version = header.Get("Last-Modified")
	}
	if err := os.WriteFile(d.versionFile(), []byte(version), 0o666); err != nil {
		return lasting{err}
	}
	return nil
}

func (d *download) report(total int64) {
	if d.Progress != nil {
		d.Progress(path.Base(d.Remote), d.size, total)
	}
}
