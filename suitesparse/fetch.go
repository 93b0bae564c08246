package suitesparse

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"

	"github.com/taco-go/taco/internal/files/datasets"
)

const collection = "suitesparse"

// Names such as suitesparse:HB/west0067 serve wherever a file does.
func init() { datasets.Register(collection, datasets.Collection{List: loadIndex, Fetch: download}) }

// Fetch returns the path of the bundle that holds a matrix such as "HB/west0067".
// Unless the folder TACO_DATA_DIR has it, it is downloaded from the collection's
// site, or from TACO_SUITESPARSE_URL if that is set.
func Fetch(ctx context.Context, name string) (string, error) {
	return datasets.Store{}.Locate(ctx, collection+":"+name)
}

// matrixName matches Group/Name. Neither part can lead out of the store's folder.
var matrixName = regexp.MustCompile(`^\w[\w.+-]*/\w[\w.+-]*$`)

// bundleKinds lists the collection's folders, each with its matrices' extension, best first.
var bundleKinds = []struct{ folder, extension string }{{"MM", ".mtx"}, {"RB", ".rb"}}

func onServer(remote string, check func(io.Reader) error) datasets.Resource {
	server := cmp.Or(os.Getenv("TACO_SUITESPARSE_URL"), "https://sparse.tamu.edu")
	return datasets.Resource{Server: server, Remote: remote, Local: path.Join(collection, remote), Check: check}
}

// download needs the index only for a name that the server does not have as it is spelt.
func download(ctx context.Context, store datasets.Store, name string) (string, error) {
	var missing error
	if matrixName.MatchString(name) {
		var file string
		if file, missing = downloadBundle(ctx, store, name); !errors.Is(missing, datasets.ErrNotFound) {
			return file, missing
		}
	}
	all, err := loadIndex(ctx, store)
	if err != nil {
		return "", cmp.Or(missing, err)
	}
	set, err := datasets.ChooseOne(all, name)
	switch {
	case err != nil:
		return "", err
	case set.Local() == name:
		return "", missing
	}
	return downloadBundle(ctx, store, set.Local())
}

func downloadBundle(ctx context.Context, store datasets.Store, name string) (string, error) {
	var bundles []datasets.Resource
	for _, kind := range bundleKinds {
		member := path.Join(path.Base(name), path.Base(name)+kind.extension)
		bundles = append(bundles, onServer(path.Join(kind.folder, name+".tar.gz"), datasets.Gzipped(holds(member))))
	}
	return store.Download(ctx, bundles...)
}

// holds returns a check that an archive has a member.
func holds(member string) func(io.Reader) error {
	return func(r io.Reader) error {
		for archive := tar.NewReader(r); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return fmt.Errorf("the bundle has no member %s", member)
			}
			if err != nil || path.Clean(header.Name) == member {
				return err
			}
		}
	}
}
