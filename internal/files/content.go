package files

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/files/text"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Header is what a file says of its tensor.
type Header struct {
	Dims []int64
	// Open says that the file states no shape, so that Dims are only lower bounds.
	Open bool
	Type scalar.Type
	Fill scalar.Value // of the entries that are not listed
	// Count is the entries that the file claims to list, before any are mirrored, or -1.
	Count int64
	// Dense says that the file lists every element, so that its zeros are no structure.
	Dense bool
	// Shift is 1 if the file turned out to count from 0. See [ScanOptions.OnePass].
	Shift int64
	Graph Graph
	// Labels holds each mode's labels, or none, if a table's options have Groups.
	Labels []table.Labels
}

// content is what a format's reader returns. It has entries, or else one or both of
// the ways to get them, of which only one is used.
type content struct {
	Header
	entries *storage.Entries
	load    func() (*storage.Tensor, error) // returns a valid tensor
	scan    func(yield) error

	symmetry symmetry
	// unsettled says that Dims and Shift are known only after a scan.
	unsettled bool
	// likely is how many entries to make room for, as far as the file's size bears out.
	likely int64
	// shared says that scan keeps to the share that the source's options name.
	shared bool
	// order is the number of modes that a matrix stands for, if a note says so.
	order *int
	// kept says that a loaded tensor's format was its author's choice.
	kept bool
	// floats says that the file declares its values floats, so that none is an integer that gets rounded.
	floats bool
}

// content reads the header.
func (s *Source) content() (*content, error) {
	if err := s.refuseStranger(); err != nil {
		return nil, err
	}
	zipped := isZip(s.head())
	c, err := s.opener()(s)
	if err != nil && zipped && IsTable(s.path) {
		return nil, errWorkbook
	}
	if err != nil {
		return nil, err
	}
	c.Type = cmp.Or(s.options.Type, c.Type)
	c.Fill = cmp.Or(c.Fill, scalar.Zero(c.Type))
	if c.symmetry != general && (len(c.Dims) != 2 || c.Dims[0] != c.Dims[1]) {
		return nil, fmt.Errorf("only a square matrix can be %s, and the shape is %s", c.symmetry, storage.Shape(c.Dims))
	}
	return c, nil
}

// opener returns the reader for a source. Among text, the layout of the lines overrides the name.
func (s *Source) opener() func(*Source) (*content, error) {
	switch f := inputFormat(s); {
	case s.IsTable():
		return openRows
	case f.rows != nil:
		return openTNS
	default:
		return f.open
	}
}

// strangers are files that people take for tensors.
var strangers = []struct{ start, what string }{
	{"<!doctype", "a web page, perhaps the error from a download"},
	{"<html", "a web page, perhaps the error from a download"},
	{"<?xml", "an XML document, perhaps the error from a download"},
	{"version https://git-lfs", "a Git LFS pointer; fetch the data with git lfs pull"},
	{"matlab ", "a MATLAB file; save the matrix in Matrix Market form"},
}

func (s *Source) refuseStranger() error {
	head := bytes.TrimSpace(s.head())
	for _, stranger := range strangers {
		if len(head) >= len(stranger.start) && bytes.EqualFold(head[:len(stranger.start)], []byte(stranger.start)) && !isBoeing(s.head()) {
			return errors.New("expected a tensor, found " + stranger.what)
		}
	}
	return nil
}

// valueType returns the type to read a text file's numbers in.
func (s *Source) valueType(numbers int, integer scalar.Type) scalar.Type {
	switch {
	case s.options.Type != 0:
		return s.options.Type
	case numbers == 2:
		return scalar.Complex128
	case s.options.Integers && integer != 0:
		return integer
	}
	return scalar.Float64
}

// body makes c's scan read the rest of a text's lines, or the share of them that was
// asked for if any line can be read without those before it.
func (c *content) body(s *Source, lines *text.Reader, layout text.Layout, divisible bool) {
	layout.Type, layout.Most = c.Type, c.Count
	if s.options.Type == 0 && c.Type == scalar.Float64 && !c.floats {
		layout.WarnOfRounding = s.options.Warn
	}
	c.likely = min(c.Count, s.present()/int64(2*(len(layout.Greatest)+layout.Numbers))+1)
	if c.shared = divisible && s.options.Shares > 1 && s.plain != nil; c.shared {
		lines.Share(s.plain, s.options.Share, s.options.Shares)
	}
	c.scan = func(yield yield) error {
		var listed int64
		err := lines.Scan(s.env, layout, func(batch *storage.Entries) error {
			listed += int64(batch.Len())
			return yield(batch)
		})
		if err == nil && !c.shared && listed < layout.Most {
			return lines.Errorf("%w%s", miscount(layout.Most, listed), layout.Doubt)
		}
		return err
	}
}

// WrappingWarning words the overflow of an integer that repeated entries were combined into.
func WrappingWarning(result scalar.Value, estimate float64) string {
	return fmt.Sprintf("repeated entries come to %.6g, which wraps around to %v in %v, as may others; ask for a wider type with taco.ReadType", estimate, result, result.Type)
}

// wrappingWarner returns the OnWrap for a source's entries, which does not keep its buffers alive.
func (s *Source) wrappingWarner() func(scalar.Value, float64) {
	name, warn := s.Name, s.options.Warn
	if warn == nil {
		return nil
	}
	return func(sum scalar.Value, estimate float64) { warn(name + ": " + WrappingWarning(sum, estimate)) }
}

func miscount(stated, listed int64) error {
	return fmt.Errorf("expected %s, as the header states, found %d", text.Plural(stated, "entry", "entries"), listed)
}

// each yields the entries that the file lists, however the content holds them.
func (c *content) each(env storage.Env, yield yield) error {
	switch {
	case c.scan != nil:
		return c.scan(yield)
	case c.load != nil:
		t, err := c.load()
		if err == nil {
			t, err = t.Expanded(env)
		}
		if err != nil {
			return err
		}
		return new(scratch).scan(t, yield)
	}
	for begin := 0; begin < c.entries.Len(); begin += batchLength {
		if err := yield(c.entries.Slice(begin, min(begin+batchLength, c.entries.Len()))); err != nil {
			return err
		}
	}
	return nil
}

// surplus returns the modes of extent 1 to leave out, the last first, so that a
// matrix can be the vector or the scalar that is wanted.
func (c *content) surplus(wanted *int) (modes []int) {
	if wanted = cmp.Or(wanted, c.order); wanted == nil || len(c.Dims) > 2 {
		return nil
	}
	for mode, extent := range slices.Backward(c.Dims) {
		if extent == 1 && len(c.Dims)-len(modes) > *wanted {
			modes = append(modes, mode)
		}
	}
	if len(c.Dims)-len(modes) != *wanted {
		return nil
	}
	return modes
}

// without returns a copy of a list that lacks some places, given from the last.
func without[T any](list []T, places []int) []T {
	list = slices.Clone(list)
	for _, place := range places {
		list = slices.Delete(list, place, place+1)
	}
	return list
}
