package files

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// ScanOptions says how to scan a file.
type ScanOptions struct {
	ReadOptions
	// Shares, if above 1, limits the scan to part Share of so many, which between them
	// hold each entry once. A part of a plain text file is a range of its bytes; of any
	// other file it is every so many batches, and costs as much as the whole.
	Share, Shares int
	// OnePass spares a .tns file the first pass that finds its extents and whether it
	// counts from 0. Dims and Shift then describe the scanned share, and only after
	// Each; and Shift must be added to the coordinates, which may be -1 without it.
	OnePass bool
}

// Scanner reads a file a batch at a time. It holds little of it, unless the format
// has no order to read it in (.npz, and the column pointers and row indices of .rb), or
// it is a table, or a stream without a shape that is not read in one pass.
type Scanner struct {
	Header
	// Listed counts the entries that Each has read, before any were mirrored.
	Listed int64

	source  *Source
	content *content
	surplus []int
}

// Scan opens a file, or standard input for "-", and reads its header.
func Scan(ctx context.Context, env storage.Env, path string, options ScanOptions) (*Scanner, error) {
	source, err := OpenSource(ctx, env, path, options.ReadOptions)
	if err != nil {
		return nil, err
	}
	return source.scan(options)
}

// ScanOnce scans an unread source in one pass. The scanner closes it.
func (s *Source) ScanOnce() (*Scanner, error) {
	return s.scan(ScanOptions{ReadOptions: s.options.ReadOptions, OnePass: true})
}

func (s *Source) scan(options ScanOptions) (*Scanner, error) {
	scanner := &Scanner{source: s}
	if err := scanner.start(options); err != nil {
		s.Close()
		return nil, s.blame(err)
	}
	return scanner, nil
}

func (s *Scanner) start(options ScanOptions) (err error) {
	s.source.options = options
	var settled *Header
	if options.OnePass {
		s.content, err = s.source.content()
	} else {
		s.content, settled, err = s.source.survey()
	}
	if err != nil {
		return err
	}
	if s.Header = s.content.Header; settled != nil {
		s.Dims, s.Shift = settled.Dims, settled.Shift
	}
	if settled != nil || !s.content.unsettled {
		s.surplus = (&content{Header: s.Header, order: s.content.order}).surplus(options.Order)
		s.Dims = without(s.Dims, s.surplus)
	}
	s.Fill, err = storage.Fit(s.Fill, s.Type)
	return err
}

// survey opens the content. If only the entries settle its header, it reads them for
// that, and starts again. A stream cannot start again, so its entries are held.
func (s *Source) survey() (c *content, settled *Header, err error) {
	name, path, options, regular := s.Name, s.path, s.options, s.isRegular()
	if c, err = s.content(); err != nil || !c.unsettled {
		return c, nil, err
	}
	if !regular {
		c.entries, err = c.collect(s.env.Budget)
		c.scan, c.load, c.unsettled, c.Shift = nil, nil, false, 0
		return c, nil, err
	}
	restart := func(options ScanOptions) (*content, error) {
		s.Name, s.path, s.options = name, path, options
		if err := s.reopen(); err != nil {
			return nil, err
		}
		return s.content()
	}
	if options.Warn = nil; c.shared {
		c, err = restart(ScanOptions{ReadOptions: s.options.ReadOptions})
	}
	if err == nil {
		err = c.each(s.env, func(*storage.Entries) error { return nil })
	}
	if err != nil {
		return nil, nil, err
	}
	settled = &c.Header
	c, err = restart(options) // with no warnings, since the first pass has given them
	return c, settled, err
}

// isRegular reports whether the source is a file that can be read again.
func (s *Source) isRegular() bool {
	info, err := os.Stat(s.path)
	return err == nil && info.Mode().IsRegular() && !isStandard(s.path)
}

// reopen takes a regular file's source back to its start.
func (s *Source) reopen() error {
	s.Close()
	s.checked = nil
	return s.open()
}

// Each yields the entries in the file's order, in batches that are valid only during
// the call and must not be changed. Their coordinates are int32 or int64. It may be called once.
func (s *Scanner) Each(yield func(*storage.Entries) error) error {
	c, options := s.content, s.source.options
	m, batches := mirror{symmetry: c.symmetry}, 0
	var refusal error // the caller's, which is no fault of the file
	pass := func(batch *storage.Entries) error {
		refusal = yield(&storage.Entries{Dims: s.Dims, Coords: without(batch.Coords, s.surplus), Values: batch.Values})
		return refusal
	}
	err := c.each(s.source.env, func(batch *storage.Entries) (err error) {
		if batches++; options.Shares > 1 && !c.shared && batches%options.Shares != options.Share {
			return nil
		}
		s.Listed += int64(batch.Len())
		if batch.Values, err = batch.Values.Converted(memory.NewBudget(0), s.Type); err != nil {
			return err
		}
		for _, crd := range batch.Coords {
			shift(crd, s.Shift)
		}
		if err := cmp.Or(s.source.ctx.Err(), pass(batch)); err != nil || c.symmetry == general {
			return err
		}
		images, err := m.image(batch)
		if err == nil && m.lower && m.upper {
			err = fmt.Errorf("the file says that it is %s, but has entries on both sides of the diagonal, which can be checked only in memory; %s", c.symmetry, symmetryRemedy)
		}
		if err != nil || images.Len() == 0 {
			return err
		}
		return pass(images)
	})
	switch {
	case refusal != nil:
		return refusal
	case err == nil:
		err = s.source.finish()
	}
	if options.OnePass && c.unsettled {
		s.Dims, s.Shift = c.Dims, c.Shift
	}
	return s.source.blame(err)
}

// Collect returns the entries that Each yields, in one list.
func (s *Scanner) Collect() (*storage.Entries, error) {
	likely := s.content.likely / int64(max(s.source.options.Shares, 1))
	all := &collector{budget: s.source.env.Budget, likely: likely + likely/8, Entries: emptyEntries(s.Dims, s.Type)}
	if err := s.Each(all.add); err != nil {
		return nil, err
	}
	all.OnWrap = s.source.wrappingWarner()
	return all.finish(), nil
}

// CheckListed compares the sum of all shares' Listed with the count that the file states.
// A scan of the whole file does that itself.
func (s *Scanner) CheckListed(total int64) error {
	if s.content.shared && s.Count >= 0 && total != s.Count {
		return s.source.blame(miscount(s.Count, total))
	}
	return nil
}

// Close releases the file.
func (s *Scanner) Close() { s.source.Close() }
