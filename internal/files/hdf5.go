package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/taco-go/taco/internal/files/binsparse"
	"github.com/taco-go/taco/internal/files/hdf5"
	"github.com/taco-go/taco/internal/storage"
)

// This file joins package hdf5 to the table of formats, and finds the tensor in a file.
// The library reads and writes only files that have names, so other bytes pass through a temporary one.

func openHDF5(s *Source) (*content, error) {
	f, err := s.openAsHDF5()
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, f.Close)
	o, err := chooseObject(f.Root, s.member)
	if err != nil {
		return nil, err
	}
	return hdf5Reader(o)(s, o)
}

func (s *Source) openAsHDF5() (*hdf5.File, error) {
	if err := hdf5.Available(); err != nil {
		return nil, err
	}
	if s.plain != nil && s.regular != "" {
		return hdf5.Open(s.regular)
	}
	copied, err := os.CreateTemp("", ".taco-*.tmp")
	if err != nil {
		return nil, err
	}
	defer os.Remove(copied.Name())
	_, err = io.Copy(copied, s)
	if err = cmp.Or(err, copied.Close()); err != nil {
		return nil, err
	}
	return hdf5.Open(copied.Name())
}

// usualMembers are where AnnData and Cell Ranger keep their main matrices.
var usualMembers = []string{"X", "matrix"}

// chooseObject returns the tensor that was asked for, or else the file's main one or its only one.
func chooseObject(root *hdf5.Object, member string) (*hdf5.Object, error) {
	if member != "" && !root.Has(member) {
		return nil, fmt.Errorf("the file has no member %q; %s", member, listTensors(findTensors(root)))
	}
	group, err := root.Member(cmp.Or(member, "."))
	if err != nil || hdf5Reader(group) != nil {
		return group, err
	}
	for _, name := range usualMembers {
		if o, err := group.Member(name); group.Has(name) && (err != nil || hdf5Reader(o) != nil) {
			return o, err
		}
	}
	found := findTensors(group)
	if len(found) != 1 || group.HasAttribute(annDataKind) && member == "" { // whose other arrays are no stand-in for X
		return nil, errors.New("expected one tensor; " + listTensors(found))
	}
	return found[0], nil
}

// findTensors looks through the first few hundred members, the shallowest first. Links may make them endless.
func findTensors(group *hdf5.Object) (found []*hdf5.Object) {
	for groups, left := []*hdf5.Object{group}, 512; len(groups) > 0; groups = groups[1:] {
		for _, name := range groups[0].Members(left) {
			left--
			switch o, err := groups[0].Member(name); {
			case err != nil: // a link that leads nowhere
			case hdf5Reader(o) == nil:
				groups = append(groups, o)
			case !o.IsDataset || o.HoldsNumbers():
				found = append(found, o)
			}
		}
	}
	return found
}

func listTensors(found []*hdf5.Object) string {
	const most = 12
	if len(found) == 0 {
		return "it holds no Binsparse tensor, no CSR or CSC group, and no dataset of numbers"
	}
	var paths []string
	for _, o := range found[:min(len(found), most)] {
		paths = append(paths, o.Path)
	}
	if len(found) > most {
		paths = append(paths, "…")
	}
	return "add one of these to the file's name: " + strings.Join(paths, " ")
}

func writeHDF5(s *sink, t *storage.Tensor) error {
	if err := hdf5.Available(); err != nil {
		return err
	}
	var vectors []hdf5.Vector
	descriptor, err := binsparse.LayOut(s.env.Budget, t, func(name string, elements storage.Array) {
		vectors = append(vectors, hdf5.Vector{Name: name, Elements: elements})
	})
	if err != nil {
		return err
	}
	folder := ""
	if !IsStream(s.path) {
		folder = filepath.Dir(s.path)
	}
	written, err := os.CreateTemp(folder, ".taco-*.tmp")
	if err != nil {
		return err
	}
	defer written.Close()
	err = hdf5.Write(written.Name(), binsparse.Key, descriptor, vectors)
	if err = cmp.Or(err, os.Remove(written.Name())); err != nil {
		return err
	}
	return s.toFile(func(w io.Writer) error {
		_, err := io.Copy(w, written)
		return err
	})
}
